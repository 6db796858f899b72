"""A session that can be put back to any earlier state, in any backend.

A backend undoes only a cell that has just failed. To go further back, this starts a new session
and runs the cells that are kept again, with their seeds, their clocks and their tools' results.
"""

import dataclasses
import operator
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from workings.core.errors import SandboxUnavailableError
from workings.core.loop import off_loop
from workings.core.runs import Run
from workings.core.steps import Execution, Program
from workings.core.tools import Tool
from workings.core.values import encode
from workings.inputs import DataSession, Sources
from workings.runtime.effects import is_one_query
from workings.runtime.recorded_tools import RecordedTools
from workings.sandbox import Sandbox

_TIME_TO_SPARE = 3  # times the limit, so that a busy machine doesn't fail a cell that once passed
_MAY_WRITE_A_FILE = re.compile(
    r"(?i)open|write|save|dump|connect|shutil|\bos\b|path|mkdir|copy|export"
    r"|to_(csv|excel|json|parquet|pickle|sql|feather|html|xml)"
)


@dataclass(frozen=True, slots=True, eq=False)
class Cell:
    """A cell that ran cleanly, with the variables that it was handed."""

    execution: Execution
    variables: Mapping[str, Any] | None


class RestorableSession:
    """The session of one language.

    Attributes:
        has_drifted: Whether a cell gave another value when it was run again.
    """

    def __init__(
        self, sandbox: Sandbox, sources: Sources, tools: Sequence[Tool], language: str
    ) -> None:
        self._sandbox, self._sources, self._language = sandbox, sources, language
        self._tools = tools
        self._live: DataSession | None = None
        self._holds: list[Cell] | None = []  # None if that is not known
        self._recorded: RecordedTools | None = None
        self.has_drifted = False

    async def run(
        self,
        program: Program,
        after: Sequence[Cell],
        options: dict[str, Any],
        *,
        tools_from: Execution | None = None,
    ) -> Run:
        """Run a cell in the state that `after` leaves. Call `keep` if it is ok."""
        await self._restore(after)
        self._holds = None  # if this is cancelled, the cell may or may not have been kept
        run = await self._run(program.code, options, tools_from)
        codes = (program.code, *(cell.execution.program.code for cell in after))
        if run.status == "syntax_error" or (
            run.status == "runtime_error"
            and run.error_type
            and self._language != "bash"
            and not any(map(_MAY_WRITE_A_FILE.search, codes))  # a backend doesn't undo files
        ):
            self._holds = list(after)
        return run

    def keep(self, cells: Sequence[Cell]) -> None:
        """Note that the session holds these cells, the last of which has just run."""
        self._holds = list(cells)

    async def aclose(self) -> None:
        live, self._live, self._holds = self._live, None, []
        if live:
            await live.close_async()

    async def _restore(self, wanted: Sequence[Cell]) -> None:
        holds = self._holds
        if holds is not None and len(holds) == len(wanted) and _starts_with(wanted, holds):
            return
        wanted = await off_loop(_with_effects, wanted)
        holds = holds and await off_loop(_with_effects, holds)
        if holds is None or not _starts_with(wanted, holds):
            await self.aclose()
            holds = []
        self._holds = None
        for cell in wanted[len(holds) :]:
            await self._run_again(cell)

    async def _run_again(self, cell: Cell) -> None:
        program, old = cell.execution.program, cell.execution.run
        timeout = max(self._sandbox.limits.timeout, old.limits.timeout) * _TIME_TO_SPARE
        options = {"seed": old.seed, "now": old.now, "variables": cell.variables}
        new = await self._run(program.code, options | {"timeout": timeout}, cell.execution)
        if new.status != "ok":
            raise SandboxUnavailableError(
                "The session can't be rolled back, because an earlier program now fails "
                f"({new.status}). Ask again, or start a new chat."
            )
        self.has_drifted |= await off_loop(_differ, old, new)

    async def _run(self, code: str, options: dict[str, Any], tools_from: Execution | None) -> Run:
        if self._live is None:
            self._live = await self._sources.session(
                self._sandbox, self._language, self._tools, wrap=self._switched
            )
        self._recorded = RecordedTools([tools_from]) if tools_from else None
        return await self._live.run_async(code, **options)

    def _switched(self, tool: Tool) -> Tool:
        """The same tool, served from the record while a cell is being run again."""

        async def call(args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> Any:
            if self._recorded:
                return await self._recorded.serve(tool.name, args, kwargs)
            return await tool.call(args, kwargs)

        return dataclasses.replace(tool, call=call)


def _starts_with(cells: Sequence[Cell], first: Sequence[Cell]) -> bool:
    return len(first) <= len(cells) and all(map(operator.is_, cells, first))


def _with_effects(cells: Sequence[Cell]) -> list[Cell]:
    return [cell for cell in cells if not is_one_query(cell.execution.program)]


def _differ(old: Run, new: Run) -> bool:
    if old.value_source in ("stdout", "artifacts"):
        return old.stdout != new.stdout
    return bool(encode(old.value) != encode(new.value))
