"""Rewrites a query so that each row of its result carries the ids of the table rows behind it.

Each table gets an id for its rows. A SELECT passes those on, and one that groups joins them into
a text. A subquery in WHERE only tests rows, so its own rows are not counted.
"""

import itertools
from typing import TypeAlias

from sqlglot import exp

from workings.confidence.audit.sql.blocks import Block, Query
from workings.confidence.audit.sql.catalog import Table
from workings.confidence.audit.sql.facts import joined
from workings.confidence.audit.sql.sources import Source
from workings.confidence.audit.sql.trees import selects_of, verbatim

Carried: TypeAlias = list[tuple[Table, str]]  # tables, each with the SQL that gives its ids
_MOST_SELECTS = 60
_RANKS = (exp.RowNumber, exp.Rank, exp.DenseRank)


class UntraceableError(Exception):
    """The message says why the rows can't be known."""


def row_id(table: Table, dialect: str) -> str:
    """What identifies a table's rows. For a file, it counts them from 1."""
    if table.file and dialect != "sqlite":
        return "row_number() OVER ()"
    return "rowid"


def server_row_id(prefix: str = "") -> str:
    """In PostgreSQL, each partition of a table has the same `ctid`s, so the id names it too."""
    return f"CAST({prefix}tableoid AS TEXT) || ':' || CAST({prefix}ctid AS TEXT)"


class Tracer:
    def __init__(self, query: Query) -> None:
        self._query = query
        self._names = (f"_traced_{n}" for n in itertools.count())
        self._selects = 0
        clauses = (exp.Limit, exp.Fetch, exp.Having, exp.Qualify)
        self._picks_rows = any(each.find(*clauses) for each in query.statements)

    def trace(self) -> tuple[str, list[Table]]:
        """A query whose one row has a text of ids for each of these tables, then an empty text.

        Raises:
            UntraceableError: The query has a form through which rows can't be followed.
        """
        sql, carried = self._query_with_ids(self._query.result)
        columns = [f"{self._joined(name)} AS {name}" for _, name in carried]
        select = ", ".join([*columns, "'' AS one"])
        return f"SELECT {select} FROM ({sql}) AS traced", [table for table, _ in carried]

    def _query_with_ids(self, node: exp.Expr) -> tuple[str, Carried]:
        if isinstance(node, exp.Select):
            return self._select_with_ids(self._query.block(node))
        is_union = isinstance(node, exp.Union) and not node.find(exp.Intersect, exp.Except)
        if not is_union or (node.args.get("distinct") and self._picks_rows):
            raise UntraceableError(f"The query combines results by {node.key.upper()}.")
        blocks = [self._query.block(select) for select in selects_of(node)]
        if any(block.select.is_star for block in blocks):
            raise UntraceableError("The query combines whole tables by UNION.")
        copy = node.copy()
        arms = [self._prepared(block) for block in blocks]
        carried = [(table, next(self._names)) for _, ids in arms for table, _ in ids]
        start = 0
        for place, (select, ids) in zip(selects_of(copy), arms, strict=True):
            own = dict(enumerate((sql for _, sql in ids), start))
            for n, (_, name) in enumerate(carried):
                select.append(
                    "expressions", verbatim(f"{own.get(n, 'CAST(NULL AS TEXT)')} AS {name}")
                )
            place.replace(select)
            start += len(ids)
        return self._query.sql(copy), carried

    def _select_with_ids(self, block: Block) -> tuple[str, Carried]:
        select, ids = self._prepared(block)
        carried = [(table, next(self._names)) for table, _ in ids]
        for (_, sql), (_, name) in zip(ids, carried, strict=True):
            select.append("expressions", verbatim(f"{sql} AS {name}"))
        return self._query.sql(select), carried

    def _prepared(self, block: Block) -> tuple[exp.Expr, Carried]:
        """A copy of a SELECT whose sources have ids, and what it must select to pass them on."""
        self._refuse_windows(block)
        self._selects += 1
        if self._selects > _MOST_SELECTS:  # a CTE is written out again wherever it is used
            raise UntraceableError("The query has too many steps to follow.")
        select, ids = block.select.copy(), []
        items = [select.args.get("from_"), *(select.args.get("joins") or ())]
        for source, item in zip(block.sources, filter(None, items), strict=True):
            if source.join and source.join.kind in ("SEMI", "ANTI"):
                continue
            sql, carried = self._source_with_ids(source)
            item.set("this", verbatim(sql))
            ids += carried
        is_grouped = block.is_aggregated
        if select.args.get("distinct") and not select.args["distinct"].args.get("on"):
            select.set("distinct", None)
            if self._picks_rows and (is_grouped or select.is_star):
                raise UntraceableError("The query picks among rows after it drops repeats.")
            if self._picks_rows:
                places = [exp.Literal.number(n + 1) for n in range(len(select.expressions))]
                select.set("group", exp.Group(expressions=places))
                is_grouped = True
        if block.is_result and not self._picks_rows and self._query.dialect == "sqlite":
            for clause in ("group", "order"):  # every group is kept, so spare it the sorting
                select.set(clause, None)
        if is_grouped:
            ids = [(table, self._joined(sql)) for table, sql in ids]
        return select, [*ids, *self._selected_subqueries(block)]

    def _source_with_ids(self, source: Source) -> tuple[str, Carried]:
        dialect = self._query.dialect
        if source.table and source.table.file and dialect == "duckdb":
            name = next(self._names)
            sql = source.selecting(f"*, {row_id(source.table, dialect)} AS {name}")
            return sql, [(source.table, f"CAST({name} AS TEXT)")]
        if source.table and dialect == "postgres":
            return source.sql, [(source.table, server_row_id(source.column("")))]
        if source.table:
            sql = source.column(row_id(source.table, dialect))
            needs_cast = dialect != "sqlite"
            return source.sql, [(source.table, f"CAST({sql} AS TEXT)" if needs_cast else sql)]
        if source.inner is None:
            if isinstance(source.node, exp.Table) and source.node.name:
                raise UntraceableError(f"The rows of {source.name} can't be followed to a table.")
            return source.sql, []
        sql, carried = self._query_with_ids(source.inner)
        alias, parent = source.alias or "unnamed", source.inner.parent
        if renamed := source.node.alias_column_names or (parent and parent.alias_column_names):
            names = ", ".join([*map(self._query.name, renamed), *(name for _, name in carried)])
            sql = f"WITH renamed({names}) AS ({sql}) SELECT * FROM renamed"
        return f"({sql}) AS {alias}", carried

    def _selected_subqueries(self, block: Block) -> Carried:
        """The rows behind subqueries in the select list, such as the whole in a share."""
        ids = []
        for selected in block.select.expressions:
            is_subquery = isinstance(selected, exp.Subquery)
            for node in [selected] if is_subquery else block.own(exp.Subquery, within=selected):
                inner = node.unnest()
                if any(self._query.block(each).is_correlated for each in selects_of(inner)):
                    raise UntraceableError("A subquery is run again for each row of the result.")
                sql, carried = self._query_with_ids(inner)
                ids += [
                    (t, f"(SELECT {self._joined(n)} FROM ({sql}) AS traced)") for t, n in carried
                ]
        return ids

    def _refuse_windows(self, block: Block) -> None:
        """A window's value rests on other rows, which a later step may drop."""
        adding = [w for w in block.own(exp.Window) if not isinstance(w.this, _RANKS)]
        if adding and (self._picks_rows or not block.is_result):
            raise UntraceableError("A window function uses rows that the result does not keep.")

    def _joined(self, sql: str) -> str:
        return joined(sql, " ", self._query.dialect)
