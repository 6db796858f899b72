"""Running programs where the data is: after the prelude in the sandbox, or on a server."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any, Protocol

from workings.core.errors import UsageError
from workings.core.loop import off_loop
from workings.core.runs import Run, RunStatus, ValueSource
from workings.core.tools import Tool
from workings.core.values import decode, encode
from workings.guest.sql.columns import exact_column
from workings.inputs.prelude.builder import POSTGRES_TOOL
from workings.sandbox import Sandbox, Session

_PRELUDE_SECONDS = 120
_STATUSES: dict[str, RunStatus] = {
    "TimeoutError": "timeout",
    "PermissionError": "denied",
    "OverflowError": "output_limit",
    "SyntaxError": "syntax_error",
}


class DataSession(Protocol):
    """Runs cells that have the data."""

    async def run_async(self, code: str, **options: Any) -> Run:
        """Run a cell. The options are those of `Session.run`."""

    async def close_async(self) -> None:
        """Drop its variables."""


class SandboxSession:
    """A session that has run the prelude. `finish` gets each run before the caller does."""

    def __init__(self, session: Session, prelude: str, finish: Callable[[Run], Run]) -> None:
        self._session, self._prelude, self._finish = session, prelude, finish

    async def run_async(self, code: str, **options: Any) -> Run:
        if self._prelude:
            run = await self._session.run_async(self._prelude, timeout=_PRELUDE_SECONDS)
            if run.status != "ok":
                raise UsageError(
                    f"The sandbox can't make the data ready. {run.error}\n"
                    "Check that it has enough memory, and allows the imports that this needs."
                )
            self._prelude = ""
        return self._finish(await self._session.run_async(code, **options))

    async def close_async(self) -> None:
        await self._session.close_async()


class ServerSession:
    """SQL for PostgreSQL. A fixed program makes the call, so it is recorded like any other."""

    def __init__(self, sandbox: Sandbox, tools: Sequence[Tool], finish: Callable[[Run], Run]):
        self._sandbox, self._tools, self._finish = sandbox, tools, finish

    async def run_async(self, code: str, **options: Any) -> Run:
        options |= {"variables": {"sql": code}, "tools": self._tools}
        run = await self._sandbox.run_async(f"answer = {POSTGRES_TOOL}(sql, None)", **options)
        if run.has_value:
            rows = run.value["rows"]
            is_one_cell = len(rows) == len(run.value["columns"]) == 1
            value = rows[0][0] if is_one_cell else await off_loop(as_table, run.value)
            source: ValueSource | None = None if value is None else "expression"
            run = dataclasses.replace(run, value=value, value_source=source)
        elif error := next((call.error for call in run.tool_calls if call.error), None):
            kind = error.partition(":")[0]
            status = _STATUSES.get(kind, "runtime_error")
            run = dataclasses.replace(
                run, status=status, error=error, error_type=kind, error_line=None
            )
        return self._finish(run)

    async def close_async(self) -> None:
        """There is nothing to drop: no statement leaves anything behind."""


def as_table(found: Any) -> Any:
    """A query's columns and rows, as the DataFrame that SQL in the sandbox gives."""
    import pandas

    names, rows = found["columns"], found["rows"]
    columns = {n: exact_column([row[n] for row in rows]) for n in range(len(names))}
    return decode(encode(pandas.DataFrame(columns).set_axis(names, axis=1)))
