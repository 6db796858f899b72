"""Private: the languages. Each module has an `Interpreter`, which runs under the same guards."""

from collections.abc import Callable
from typing import Any, NamedTuple

# What a cell came to, as JSON data. With no "status" it is ok. With the "source" "stdout", the
# host takes the value from what was printed.
Report = dict[str, Any]
DECLINED: Report = {"declined": True}
ANSWER_NAMES = ("answer", "ans")
DISPLAY = 'display = lambda *values: print(*values, sep="\\n")'  # supplied as a notebook would
# Written to standard error, with the number and the language, when an input loses digits.
ROUNDED = "[Rounded: {} has more digits than a number in {} can hold.]"


class Cell(NamedTuple):
    """One program, as the host sends it."""

    code: str
    stdin: bytes = b""
    variables: dict[str, Any] = {}  # noqa: RUF012
    tools: tuple[str, ...] = ()
    seed: int = 0
    now: int = 0
    utc_offset: int = 0
    value_from: str | None = None
    trace: bool = False
    shares_process: bool = False  # if so, it must be declined unless it is plain arithmetic
    time_zone: str | None = None  # an IANA name; without one, `utc_offset` holds all year


class BaseInterpreter:
    """Made once in the fork server, where it must hold nothing of any one run."""

    rehearsals: tuple[str, ...] = ()  # programs to run there, so that forks find caches filled

    def __init__(self, config: dict[str, Any]) -> None:
        self._config = config

    def forget(self) -> None:
        """Drop all that a rehearsal, or a program that shared its process, has left."""

    def open(self, tables: dict[str, Any], files: list[str], *, session: bool) -> None:
        """Get ready for the first cell, in a process that is now confined."""
        raise NotImplementedError

    def bind(self, variables: dict[str, Any], tools: dict[str, Callable[..., Any]]) -> None:
        """Give the next cell these names."""
        raise NotImplementedError

    def run(self, cell: Cell) -> Report:
        """Run a cell."""
        raise NotImplementedError
