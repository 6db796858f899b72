"""What comes back from running a program."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, TypeAlias

from workings.core.time_zones import in_zone, zone_name
from workings.core.tools import ToolCall
from workings.core.values import Binary, Value

RunStatus: TypeAlias = Literal[
    "ok", "syntax_error", "runtime_error", "timeout", "memory", "output_limit", "denied"
]
ValueSource: TypeAlias = Literal["variable", "function", "expression", "stdout", "artifacts"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Limits:
    """What one run may use.

    Attributes:
        timeout: Seconds on the clock, not counting time spent in host tools.
        memory_mb: Memory beyond what the preloaded libraries take.
        output_mb: Standard output and error together.
        disk_mb: Files that it writes.
        processes: Child processes that it may have at once.
    """

    timeout: float = 10.0
    memory_mb: int = 2048
    output_mb: float = 4.0
    disk_mb: int = 256
    processes: int = 0


_DEFAULT_LIMITS = Limits()


@dataclass(frozen=True, slots=True, kw_only=True)
class Isolation:
    """What stood between a program and the host.

    Attributes:
        backend: The sandbox backend's name.
        level: The name that `require=` compares with.
        guards: The mechanisms in force.
        gaps: What this level does not stop, in words.
    """

    backend: str
    level: str
    guards: tuple[str, ...] = ()
    gaps: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Artifact:
    """A file or figure that a program made. Its name is relative, and safe to join to a folder.

    Attributes:
        name: The file's name.
        media_type: Its type, such as `image/png`.
        data: Its bytes.
    """

    name: str
    media_type: str
    data: Binary = field(repr=False)


@dataclass(frozen=True, slots=True, kw_only=True)
class TracedLine:
    """What one line of a program produced.

    Attributes:
        line: Its number, from 1.
        values: The names that it bound, with a short text of each value, the last time it ran.
        count: How often it ran.
    """

    line: int
    values: dict[str, str]
    count: int = 1


@dataclass(frozen=True, slots=True, kw_only=True)
class Run:
    """The result of one program. Everything that the program wrote here is untrusted.

    Attributes:
        status: `ok`, `syntax_error`, `runtime_error`, `timeout`, `memory`, `output_limit` or
            `denied`.
        value: The program's value, or None if it has none (see `has_value`).
        value_source: Where the value was found.
        stdout: What it printed.
        stderr: What it wrote to standard error.
        error: A short account of the failure, for a person or a model; None if the status is ok.
        error_type: The exception's name, if one ended the program.
        error_line: The program's line at which it failed, if known.
        exit_code: The status with which it ended.
        artifacts: The files and charts that it made.
        tool_calls: Its calls of your tools.
        trace: What each line produced, if that was asked for.
        added_imports: Import statements that the program forgot and the sandbox supplied.
        seed: What the random number generators started from.
        now: The time that the program saw at its start.
        time_zone: The name of its local time zone. None if that was the fixed offset of `now`.
        seconds: How long it took.
        limits: The limits that it ran under.
        isolation: What stood between it and the host.
    """

    status: RunStatus
    value: Value = None
    value_source: ValueSource | None = None
    stdout: str = ""
    stderr: str = ""
    error: str | None = None
    error_type: str | None = None
    error_line: int | None = None
    exit_code: int = 0
    artifacts: tuple[Artifact, ...] = ()
    tool_calls: tuple[ToolCall, ...] = ()
    trace: tuple[TracedLine, ...] = ()
    added_imports: tuple[str, ...] = ()
    seed: int = 0
    now: datetime | None = None
    time_zone: str | None = None
    seconds: float = 0.0
    limits: Limits = field(default=_DEFAULT_LIMITS, repr=False)
    isolation: Isolation = field(repr=False)

    def __post_init__(self) -> None:
        # JSON keeps only the offset of `now`. With its zone back, `now` alone repeats the clock.
        if self.now is not None and (name := zone_name(self.now) or self.time_zone):
            object.__setattr__(self, "time_zone", name)
            object.__setattr__(self, "now", in_zone(self.now, name))

    @property
    def has_value(self) -> bool:
        """Whether the program ended cleanly with a value. Zero, False and `[]` are values."""
        return self.status == "ok" and self.value_source is not None
