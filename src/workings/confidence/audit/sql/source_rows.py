"""Fetches the table rows behind a query's result, by the ids that `tracing.py` carries to it."""

import functools
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from workings.confidence.audit.probe import Lookup, Offer
from workings.confidence.audit.source_rows import rows_at
from workings.confidence.audit.sql.blocks import Query
from workings.confidence.audit.sql.catalog import Table
from workings.confidence.audit.sql.locating import python_names
from workings.confidence.audit.sql.tracing import Tracer, UntraceableError, row_id, server_row_id
from workings.core.errors import NoValueError
from workings.core.lineage import PREVIEW_ROWS, LineageStep, Provenance, SourceRows

MAX_FETCHED = 10_000  # rows of one table of a database, or of a file too large for memory
MAX_TRACED = 2_000_000
MAX_TRACED_ON_A_SERVER = 100_000
_FAILED = "The database could not list them, in the time allowed or through a view."


def source_rows(queries: list[Query], steps: tuple[LineageStep, ...]) -> Offer:
    """The lookup that leads to the provenance, or one that says why the rows are not known."""
    try:
        _refuse_what_python_does(queries, steps)
        _refuse_too_many(queries[0], steps)
        traced = [Tracer(query).trace() for query in queries]
    except UntraceableError as why:
        return Provenance(steps=steps, unknown=str(why))
    tables = [table for _, found in traced for table in found]
    if not tables:
        return Provenance(steps=steps, unknown="The query reads no table.")
    collector = _Collector(queries[-1], steps)
    parts = (f"({sql}) AS q{n}" for n, (sql, found) in enumerate(traced) if found)
    return Lookup(
        about="",
        codes=queries[-1].running(f"SELECT * FROM {' CROSS JOIN '.join(parts)}"),
        then=lambda frame: collector.start(tables, frame),
        failed=collector.give_up,
    )


def _refuse_what_python_does(queries: list[Query], steps: tuple[LineageStep, ...]) -> None:
    """Python may choose among a result's rows, unless there is one, or the value has them all."""
    subject = queries[0].subject
    if queries[0].is_whole_program:
        return
    if python_names(subject).intersection(each.input.name for each in subject.sources.tables):
        raise UntraceableError("The program mixes queries with DataFrames.")
    ends = [
        step
        for step, after in zip(steps, [*steps[1:], None], strict=True)
        if not after or after.rows_in is None
    ]
    is_sized = hasattr(subject.value, "__len__") and not isinstance(subject.value, str)
    whole = (1, len(subject.value) if is_sized else 1)
    if any(step.rows_out not in whole for step in ends):
        raise UntraceableError("Python goes on to work on the rows that the query gives.")


def _refuse_too_many(query: Query, steps: tuple[LineageStep, ...]) -> None:
    most = MAX_TRACED_ON_A_SERVER if query.dialect == "postgres" else MAX_TRACED
    if steps and steps[0].rows_out is None:
        raise UntraceableError("There was no time to count them.")
    kept = (
        step.rows_out or 0
        for step, after in zip(steps, [*steps[1:], None], strict=True)
        if not (after and after.description.startswith(("where ", "joined ")))
    )
    if max(kept, default=0) > most:
        raise UntraceableError(f"They are more than the {most:,} that are followed.")


class _Collector:
    """Turns ids into rows: at once for a table in memory, and by one more query for any other."""

    def __init__(self, query: Query, steps: tuple[LineageStep, ...]) -> None:
        self._query, self._steps = query, steps
        self._waiting: list[tuple[Table, str]] = []
        self._found: list[SourceRows] = []

    def start(self, tables: list[Table], frame: Any) -> Iterator[Offer]:
        cells = frame.loc[:, frame.columns.str.startswith("_traced_")].iloc[0].tolist()
        ids: dict[str, list[str]] = {}
        for table, cell in zip(tables, cells, strict=True):
            ids.setdefault(table.name, []).append(cell if isinstance(cell, str) else "")
        by_name = {table.name: table for table in tables}
        self._waiting = [(by_name[name], " ".join(texts).strip()) for name, texts in ids.items()]
        has_lost_rows = self._steps[-1].rows_out and all(s.rows_out for s in self._steps)
        if has_lost_rows and not self._waiting[0][1]:  # a view's rows have no ids in SQLite
            return self.give_up()
        return self._next()

    def give_up(self) -> Iterator[Offer]:
        yield Provenance(steps=self._steps, unknown=_FAILED)

    def _next(self) -> Iterator[Offer]:
        while self._waiting:
            table, ids = self._waiting.pop(0)
            if not (table.file and table.file.frame is not None):
                yield self._fetching(table, ids)
                return
            self._found.append(rows_at(table.file, _numbers(ids) - 1))
        yield Provenance(steps=self._steps, rows=tuple(self._found))

    def _fetching(self, table: Table, text: str) -> Lookup:
        query = self._query
        is_server = query.dialect == "postgres"
        ids = sorted(set(text.split())) if is_server else np.unique(_numbers(text))
        chosen = [
            str(each) for each in ids[: MAX_FETCHED if len(ids) <= MAX_FETCHED else PREVIEW_ROWS]
        ]
        sql = f"{_selecting(query, table, chosen)} LIMIT {len(chosen)}"

        def keep(frame: Any) -> Iterator[Offer]:
            rows = _indexed(frame, table, is_server)
            is_all = len(ids) <= MAX_FETCHED
            load = rows.copy if is_all else functools.partial(_too_many, table.name, len(ids))
            preview = rows.head(PREVIEW_ROWS)
            self._found.append(
                SourceRows(table=table.name, count=len(ids), preview=preview, load=load)
            )
            return self._next()

        return Lookup(about="", codes=query.running(sql), then=keep, failed=self.give_up)


def _selecting(query: Query, table: Table, ids: list[str]) -> str:
    """The query for the rows that have these ids."""
    if query.dialect != "postgres":
        numbered = f"SELECT {row_id(table, query.dialect)} AS _row, * FROM {table.sql}"
        return f"SELECT * FROM ({numbered}) AS numbered WHERE _row IN ({', '.join(ids) or 'NULL'})"

    def array(items: Iterable[str]) -> str:
        return query.literal("{" + ",".join(f'"{each}"' for each in items) + "}")

    places = array({each.partition(":")[2] for each in ids})  # these spare it a scan
    return (
        f"SELECT {server_row_id()} AS _row, * FROM {table.sql} WHERE ctid = ANY({places}::tid[]) "
        f"AND {server_row_id()} = ANY({array(ids)}::text[])"
    )


def _numbers(text: str) -> Any:
    return np.fromstring(text, dtype=np.int64, sep=" ")


def _indexed(frame: Any, table: Table, is_server: bool) -> Any:
    """By rowid, or by the place in a large file. PostgreSQL's ids don't last, so there by key."""
    if not is_server:
        return frame.set_index("_row").rename_axis("row" if table.file else "rowid").sort_index()
    rows = frame.drop(columns="_row")
    if table.key and table.key.name in rows:
        return rows.set_index(table.key.name, drop=False).rename_axis("key").sort_index()
    return rows


def _too_many(table: str, count: int) -> Any:
    raise NoValueError(
        f"{count:,} rows of {table} are behind the value, and at most {MAX_FETCHED:,} are fetched. "
        "Ask about fewer, or select them with the query's own conditions."
    )
