"""Python where there is no pandas: `query(sql)` runs in a second, SQL session, and gives rows."""

import dataclasses
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from workings.core.runs import Run
from workings.core.tools import Tool
from workings.guest.sql import AS_ROWS
from workings.inputs.prelude.builder import ROWS_TOOL
from workings.inputs.sessions import DataSession, as_table
from workings.sandbox import check_now, check_seed
from workings.tools import ToolError

MAX_ROWS = 100_000
_TABLE = "__table__"  # as in `prelude/rows.py`


class Queries:
    """Serves one Python session's queries, which together may take as long as a cell."""

    def __init__(self, open_sql: Callable[[], Awaitable[DataSession]], seconds: float) -> None:
        self._open_sql, self._seconds = open_sql, seconds
        self._sql: DataSession | None = None
        self.tool = Tool(
            name=ROWS_TOOL,
            signature="(sql: str, parameters: None) -> dict",
            description="Run one query on the data, and return its columns and rows.",
            call=self._call,
        )

    def begin(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """Start a cell. Returns its options, with a seed and a clock that its queries share."""
        self._left = options.get("timeout") or self._seconds
        self._shared = {
            "seed": check_seed(options.get("seed")),
            "now": check_now(options.get("now")),
        }
        return {**options, **self._shared}

    async def close(self) -> None:
        if self._sql:
            await self._sql.close_async()

    async def _call(self, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> Any:
        if not (args and isinstance(args[0], str)):
            raise ToolError("TypeError: query takes the text of one SELECT.")
        if self._left < 0.001:
            raise ToolError(f"TimeoutError: The queries ran for over {self._seconds:g} seconds.")
        self._sql = self._sql or await self._open_sql()
        run = await self._sql.run_async(
            args[0], value_from=AS_ROWS, timeout=self._left, **self._shared
        )
        self._left -= run.seconds
        if run.status != "ok":
            raise ToolError(f"{'TimeoutError: ' * (run.status == 'timeout')}{run.error}")
        found: Any = run.value or {"columns": [], "rows": []}
        if len(found["rows"]) > MAX_ROWS:
            raise ToolError(
                f"OverflowError: The query gives over {MAX_ROWS:,} rows. Aggregate them in SQL."
            )
        return found


class RowsSession:
    """A Python session with its queries. Their rows stay out of the record, as a file's do."""

    def __init__(self, python: DataSession, queries: Queries) -> None:
        self._python, self._queries = python, queries

    async def run_async(self, code: str, **options: Any) -> Run:
        run = await self._python.run_async(code, **self._queries.begin(options))
        value = run.value
        if isinstance(value, dict) and list(value) == [_TABLE]:
            value = as_table(value[_TABLE])
        calls = tuple(call for call in run.tool_calls if call.name != ROWS_TOOL)
        return dataclasses.replace(run, value=value, tool_calls=calls)

    async def close_async(self) -> None:
        try:
            await self._python.close_async()
        finally:
            await self._queries.close()
