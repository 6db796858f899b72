"""Looking at the new data, and running the programs on a changed copy of it."""

import dataclasses
import re
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from typing import Any

from workings.confidence.audit import is_empty, is_same
from workings.core.runs import Run
from workings.core.steps import Execution, Program
from workings.core.values import is_frame, is_series, plain
from workings.formats import as_grid
from workings.inputs import Sources, quoted_name
from workings.records.replay.drift.changed import ChangedTable
from workings.runtime import RecordedTools, Rerun, Runner, parts_of
from workings.sandbox import Sandbox

_MOST_VALUES = 200_000  # of one column of a database
_MOST_RERUNS = 20


class Trials:
    """Each question to it is answered with None if it can't be told.

    Args:
        done: The programs' run on the new data as it is. If it is empty, nothing is rerun.
        recorded: The last run in the record.
    """

    def __init__(
        self,
        sandbox: Sandbox,
        sources: Sources,
        done: Sequence[Execution],
        recorded: Run,
        part: str | None,
    ) -> None:
        self._sandbox, self._sources, self._done, self._part = sandbox, sources, done, part
        self._reruns = 0
        self.old_value = self._value(recorded)
        self.new_value = self._value(done[-1].run) if done else None
        self.was_nothing = _is_nothing(self.old_value)
        self.became_nothing = bool(done) and _is_nothing(self.new_value) and not self.was_nothing

    async def counts(self, table: ChangedTable, column: str, *, days: bool = False) -> Any:
        """How many of the new rows have each value, or each day, by its text."""
        if table.frame is not None:
            if list(table.frame.columns).count(column) != 1:
                return None
            counts: dict[str, int] = {}
            for value, rows in table.frame[column].value_counts().items():
                text = _text(value)[: 10 if days else None]
                counts[text] = counts.get(text, 0) + rows
            return {text: rows for text, rows in counts.items() if rows}
        cell = f"CAST({quoted_name(column)} AS TEXT)"
        sql = (
            f"SELECT {f'substr({cell}, 1, 10)' if days else cell}, count(*) FROM {table.name} "
            f"WHERE {quoted_name(column)} IS NOT NULL GROUP BY 1 LIMIT {_MOST_VALUES}"
        )
        run = await self._sources.run(self._sandbox, Program(code=sql, language="sql"), ())
        if not is_frame(run.value) or len(run.value) == _MOST_VALUES:
            return None
        return {str(text): int(rows) for text, rows in run.value.itertuples(index=False)}

    async def same_without(
        self, table: ChangedTable, column: str, values: Sequence[str]
    ) -> bool | None:
        """Whether the value is the same without the rows that have these values."""
        cell, texts = f"CAST({quoted_name(column)} AS TEXT)", ", ".join(map(_literal, values))
        return await self._same_after(
            table,
            lambda frame: frame[~frame[column].map(_text).isin(values)].reset_index(drop=True),
            f"SELECT * FROM {table.name} WHERE {cell} IS NULL OR {cell} NOT IN ({texts})",
        )

    async def same_replaced(
        self, table: ChangedTable, column: str, others: Mapping[str, str]
    ) -> bool | None:
        """Whether the value is the same with these values of a column replaced by the others."""
        kind = next(each.kind for each in table.new.columns if each.name == column)
        typed: Any = str if kind == "text" else int
        pairs = {typed(old): typed(new) for old, new in others.items()}
        cases = " ".join(f"WHEN {_literal(a)} THEN {_literal(b)}" for a, b in pairs.items())
        name = quoted_name(column)
        changed = f"CASE {name} {cases} ELSE {name} END AS {name}"
        cells = (changed if c.name == column else quoted_name(c.name) for c in table.new.columns)

        def edit(frame: Any) -> Any:
            cells = frame[column].astype("str") if kind == "text" else frame[column]
            return frame.assign(**{column: cells.replace(pairs)})

        return await self._same_after(table, edit, f"SELECT {', '.join(cells)} FROM {table.name}")

    async def same_in_old_layout(self, table: ChangedTable) -> bool | None:
        """Whether the value is the same with just the recorded columns, in their order."""
        old, new = ([column.name for column in each.columns] for each in (table.old, table.new))
        gone = {c.name: "?" if c.kind == "text" else 1 for c in table.old.columns}
        gone = {name: filler for name, filler in gone.items() if name not in new}
        cells = (f"{_literal(gone[n])} AS " if n in gone else "" for n in old)
        columns = ", ".join(cell + quoted_name(name) for cell, name in zip(cells, old, strict=True))
        return await self._same_after(
            table,
            lambda frame: frame.assign(**gone)[old],
            f"SELECT {columns} FROM {table.name}",
            seen=lambda value: _by_name(value, set(old), ignored=set(old) ^ set(new)),
        )

    async def _same_after(
        self,
        table: ChangedTable,
        edit: Callable[[Any], Any],
        query: str,
        seen: Callable[[Any], Any] = lambda value: value,
    ) -> bool | None:
        self._reruns += 1
        if not self._done or self._reruns > _MOST_RERUNS:
            return None
        sources, programs = self._sources, [each.program for each in self._done]
        if table.frame is not None:
            sources = sources.with_frame(table.name, edit(table.frame))
        elif not (programs := self._reading_instead(programs, table.name, query)):
            return None
        before, after = self._done[-1].run, await self._run(programs, sources)
        if "ok" not in (before.status, after.status):
            return True  # the failure has another cause, and is reported as it is
        if after.status != "ok":
            return None
        return before.status == "ok" and is_same(seen(self.new_value), seen(self._value(after)))

    def _reading_instead(self, programs: list[Program], name: str, query: str) -> list[Program]:
        """The programs, with a temporary view that hides a database's table from them."""
        code = "\n".join(each.code for each in programs)
        database = self._sources.database
        goes_round = re.search(rf"(?i)\.\W?{re.escape(name)}\b|\bconnect\(", code)
        if "." in name or goes_round or (database and database.engine == "postgresql"):
            return []
        statements = (
            f"CREATE TEMP TABLE IF NOT EXISTS _changed_rows AS {query}",
            f"CREATE TEMP VIEW IF NOT EXISTS {name} AS SELECT * FROM _changed_rows",
        )
        starts = {
            "sql": "".join(f"{each};\n" for each in statements),
            "python": "".join(f"query({each!r})\n" for each in statements),
        }
        return [dataclasses.replace(p, code=starts.get(p.language, "") + p.code) for p in programs]

    async def _run(self, programs: Sequence[Program], sources: Sources) -> Run:
        runner = Runner(self._sandbox, sources, RecordedTools(self._done).tools())
        pairs = zip(programs, self._done, strict=True)
        try:
            done = await runner.run_again(
                Rerun(new, old.run.seed, old.run.now) for new, old in pairs
            )
        finally:
            await runner.aclose()
        return done[-1].run

    def _value(self, run: Run) -> Any:
        if run.value_source == "artifacts":  # a chart's name says nothing of what it shows
            return [hash(each.data) for each in run.artifacts]
        return parts_of(run).get(self._part)


def _is_nothing(value: Any) -> bool:
    """Whether it is what a program gives when no row matches: no rows, blanks or zeros."""
    if is_empty(value):
        return True
    cells = (cell for row in as_grid(value).rows for cell in row)
    return all(
        is_empty(cell) or (isinstance(cell, int | float | Decimal) and cell == 0) for cell in cells
    )


def _by_name(value: Any, columns: set[str], *, ignored: set[str]) -> Any:
    """Whole rows of the table in a result, whatever the order of their columns."""
    if is_frame(value):
        kept = sorted((name for name in value.columns if name not in ignored), key=str)
        return (list(map(str, kept)), value[kept]) if kept else value
    if is_series(value) and columns.intersection(map(str, value.index[:1000])):
        value = value.to_dict()
    value = plain(value)
    if isinstance(value, dict):
        kept = [key for key in value if key not in ignored or len(value) == 1]
        return {key: _by_name(value[key], columns, ignored=ignored) for key in kept}
    if isinstance(value, list):
        return [_by_name(each, columns, ignored=ignored) for each in value]
    return value


def _text(value: Any) -> str:
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _literal(value: Any) -> str:
    return "'" + value.replace("'", "''") + "'" if isinstance(value, str) else str(value)
