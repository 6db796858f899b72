"""A query and its SELECTs, with their names resolved. A probe looks at one such `Block`."""

import dataclasses
import functools
from collections.abc import Iterable, Sequence
from typing import TypeVar

from sqlglot import exp

from workings.checks import line_in_sql
from workings.confidence.audit.probe import Codes
from workings.confidence.audit.sql.catalog import Column
from workings.confidence.audit.sql.facts import Rows
from workings.confidence.audit.sql.locating import Place
from workings.confidence.audit.sql.sources import (
    Field,
    Link,
    Source,
    outputs_of,
    read_source,
    visible_ctes,
)
from workings.confidence.audit.sql.statements import Statements
from workings.confidence.audit.sql.trees import (
    ancestors,
    conjuncts,
    has_aggregate,
    is_aggregate,
    remove_condition,
    walk_own,
)

Node = TypeVar("Node", bound=exp.Expr)
_LONGEST_QUOTE = 90


class Query(Statements):
    """Statements, with a block for each of their SELECTs."""

    def __init__(self, place: Place, statements: list[exp.Expr]) -> None:
        super().__init__(place, statements)
        self._blocks: dict[int, Block] = {}
        selects = [each for statement in statements for each in statement.find_all(exp.Select)]
        self.blocks = [self.block(select) for select in reversed(selects)]  # inner ones first
        for block in self.blocks:
            block.attach_join_conditions()

    def block(self, select: exp.Select) -> "Block":
        if id(select) not in self._blocks:
            self._blocks[id(select)] = Block(self, select)
        return self._blocks[id(select)]

    def owner(self, column: exp.Column) -> "tuple[Block, Field] | None":
        """The nearest SELECT that has this column. None if it is an alias, or unknown."""
        for select in ancestors(column):
            if isinstance(select, exp.Select):
                block = self.block(select)
                if field := block.field(column):
                    return block, field
                if block.meaning(column) is not column:
                    break
        return None

    @functools.cached_property
    def used(self) -> set[Column]:
        """The tables' columns that the query names anywhere."""
        return {column for block in self.blocks for column in block.origins(block.select)}

    @functools.cached_property
    def summed(self) -> set[Column]:
        """The tables' columns that go into a sum or an average."""
        return {c for block in self.blocks for each in block.sums for c in block.origins(each)}

    @functools.cached_property
    def grouped(self) -> set[Column]:
        """The tables' columns by which rows are grouped or partitioned."""
        return {
            column
            for block in self.blocks
            for key in (*block.group_keys, *block.own(exp.Window))
            for column in block.origins(key)
        }

    def running(self, sql: str) -> Codes:
        """Programs whose value is the result of `sql`, after the statements that set things up."""
        setup = [self.sql(each) for each in self.statements if not isinstance(each, exp.Query)]
        has_unknown = any(not (s.table or s.inner) for b in self.blocks for s in b.sources)
        return self.place.running(";\n".join([*setup, sql]), needs_setup=has_unknown)


class Block:
    """One SELECT."""

    def __init__(self, query: Query, select: exp.Select) -> None:
        self.query, self.select = query, select
        self._origins: dict[Field, set[Column]] = {}

    # Its parts

    @functools.cached_property
    def sources(self) -> list[Source]:
        first = self.select.args.get("from_")
        joins = self.select.args.get("joins") or ()
        items = [(first.this, None), *((join.this, join) for join in joins)] if first else []
        sources = [read_source(self.query, node, join) for node, join in items]
        for source in sources:
            if (inner := self.inner(source)) and source.outputs is None:
                source.outputs = outputs_of(inner.select, inner.sources)
        return sources

    def inner(self, source: Source) -> "Block | None":
        """The SELECT that a source is, if it is one."""
        return self.query.block(source.inner) if isinstance(source.inner, exp.Select) else None

    @property
    def conditions(self) -> list[exp.Expr]:
        return conjuncts(self.select.args.get("where"))

    @functools.cached_property
    def aggregates(self) -> list[exp.Expr]:
        return [node for node in walk_own(self.select) if is_aggregate(node)]

    @property
    def sums(self) -> list[exp.Expr]:
        """The sums and averages in which every row counts."""
        adding = (each for each in self.aggregates if isinstance(each, exp.Sum | exp.Avg))
        return [each for each in adding if not isinstance(each.this, exp.Distinct)]

    @functools.cached_property
    def group_keys(self) -> list[exp.Expr]:
        group = self.select.args.get("group")
        if group and group.args.get("all"):
            return [each.unalias() for each in self.select.expressions if not has_aggregate(each)]
        return [self.meaning(key) for key in group.expressions] if group else []

    @property
    def is_aggregated(self) -> bool:
        return bool(self.aggregates or self.group_keys)

    @property
    def ordering(self) -> list[exp.Ordered]:
        order = self.select.args.get("order")
        return list(order.expressions) if order else []

    @property
    def limit(self) -> int | None:
        clause = self.select.args.get("limit")
        count = clause and (clause.args.get("expression") or clause.args.get("count"))
        return int(count.name) if isinstance(count, exp.Literal) and count.is_int else None

    @property
    def is_result(self) -> bool:
        return self.select is self.query.result

    @property
    def is_whole_answer(self) -> bool:
        return self.is_result and self.query.stands_alone

    @functools.cached_property
    def is_correlated(self) -> bool:
        return self.reaches_out(self.select)

    def own(self, *types: type[Node], within: exp.Expr | None = None) -> list[Node]:
        """Its nodes of some types, without those of its subqueries."""
        if isinstance(within, exp.Query):
            return []
        return [node for node in walk_own(within or self.select) if isinstance(node, types)]

    def join_conditions(self, source: Source) -> list[exp.Expr]:
        return conjuncts(source.join.args.get("on")) if source.join else []

    def links(self, source: Source) -> list[Link]:
        """The pairs of columns by which a source is matched with those before it."""
        earlier, join = self.sources[: self.sources.index(source)], source.join
        links = []
        for test in self.join_conditions(source):
            if isinstance(test, exp.EQ):
                one, other = self.field(test.this), self.field(test.expression)
                for left, right in ((one, other), (other, one)):
                    if left and right and left.source in earlier and right.source is source:
                        links.append(Link(left, right, test))
        shared = [each.name for each in (join and join.args.get("using")) or ()]
        for name in (source.outputs or ()) if join and join.method == "NATURAL" else shared:
            if first := next((s for s in earlier if name.lower() in (s.outputs or ())), None):
                links.append(Link(self.field_of(first, name), self.field_of(source, name), None))
        return links

    def attach_join_conditions(self) -> None:
        """Write `FROM a, b WHERE a.x = b.x` as `JOIN b ON`, so that probes meet one form."""
        joins = [source.join for source in self.sources if source.join]
        is_loose = any(not (conjuncts(j.args.get("on")) or j.args.get("using")) for j in joins)
        if not is_loose or not all(s.is_inner_join for s in self.sources[1:]):
            return
        for test in [*self.conditions, *(t for s in self.sources for t in self.join_conditions(s))]:
            used = self.sources_in(test)
            join = max(used, key=self.sources.index).join if len(used) > 1 else None
            if isinstance(test, exp.EQ) and join and not (join.method or join.args.get("using")):
                remove_condition(test)
                join.set("on", exp.and_(*conjuncts(join.args.get("on")), test, copy=False))
                join.set("kind", None)

    # Its names

    def field(self, node: exp.Expr | None) -> Field | None:
        """The column of one of its own sources that a node is, if it is one."""
        node = node and node.unnest()
        if not isinstance(node, exp.Column) or node.is_star:
            return None
        if node.table:
            found = [s for s in self.sources if s.node.alias_or_name.lower() == node.table.lower()]
        else:
            found = [s for s in self.sources if node.name.lower() in (s.outputs or ())]
            if not found and not self._aliased(node):
                found = [source for source in self.sources if source.outputs is None]
        return self.field_of(found[0], node.name) if found else None

    def field_of(self, source: Source, name: str) -> Field:
        column = source.table.column(name) if source.table else None
        name = column.name if column else name
        definition = None
        if (inner := self.inner(source)) and name.lower() in (source.outputs or ()):
            selected = inner.select.expressions
            named = [each for each in selected if each.alias_or_name.lower() == name.lower()]
            if not inner.select.is_star:
                named = selected[(source.outputs or []).index(name.lower()) :]
            made = named[0].unalias() if named else exp.column(name)
            passed = inner.field(made)
            column = passed.column if passed else None
            definition = (passed and passed.definition) or (inner.select, made)
        return Field(source, name, source.column(self.query.name(name)), column, definition)

    def fields_in(self, node: exp.Expr) -> list[Field]:
        """The columns of its own sources that a node uses, within subqueries too."""
        owners = (self.query.owner(each) for each in node.find_all(exp.Column))
        return [field for block, field in filter(None, owners) if block is self]

    def sources_in(self, *nodes: exp.Expr) -> set[Source]:
        return {field.source for node in nodes for field in self.fields_in(node)}

    def origins(self, node: exp.Expr) -> set[Column]:
        """The tables' columns that a node is computed from."""
        found = set()
        for field in self.fields_in(node):
            if field.column:
                found.add(field.column)
            elif field.definition:
                if field not in self._origins:  # or a chain of CTEs could take exponential time
                    select, made = field.definition
                    self._origins[field] = self.query.block(select).origins(made)
                found |= self._origins[field]
        return found

    def reaches_out(self, node: exp.Expr) -> bool:
        """Whether a node uses a column of an enclosing query."""
        owners = filter(None, (self.query.owner(each) for each in node.find_all(exp.Column)))
        return any(block.select is outer for block, _ in owners for outer in ancestors(self.select))

    def meaning(self, key: exp.Expr) -> exp.Expr:
        """The expression that a key of GROUP BY or ORDER BY stands for, by number or by alias."""
        selected: list[exp.Expr] = self.select.expressions
        if key.is_int and 0 < int(key.name) <= len(selected):
            return selected[int(key.name) - 1].unalias()
        is_alias_first = isinstance(key.parent, exp.Ordered) or not self.field(key)
        return (is_alias_first and self._aliased(key)) or key

    def _aliased(self, node: exp.Expr) -> exp.Expr | None:
        if not isinstance(node, exp.Column) or node.table:
            return None
        named = (e for e in self.select.expressions if e.alias.lower() == node.name.lower())
        return next((e.unalias() for e in named if not any(a is e for a in ancestors(node))), None)

    # As text

    def sql(self, node: exp.Expr) -> str:
        """A node as SQL that needs none of the select list's aliases."""
        copy = exp.Paren(this=node.copy())
        for own, copied in list(zip(walk_own(node), walk_own(copy.this), strict=True)):
            if (meant := self._aliased(own)) and not self.field(own):
                copied.replace(exp.Var(this=f"({self.sql(meant)})"))
        return self.query.sql(copy.this)

    def words(self, node: exp.Expr) -> str:
        """A node as a message quotes it: short, and without the tables' aliases."""
        copy = exp.Paren(this=node.copy())
        for each in list(walk_own(copy)):
            if isinstance(each, exp.Column):
                each.set("table", None)
            elif isinstance(each, exp.Subquery | exp.Select):
                names = ", ".join(dict.fromkeys(t.name for t in each.find_all(exp.Table)))
                each.replace(exp.Var(this=f"(a query of {names})" if names else "(a query)"))
        text = self.query.sql(copy.this).replace("((a query", "(a query")
        return text if len(text) <= _LONGEST_QUOTE else f"{text[: _LONGEST_QUOTE - 1]}…"

    def line(self, node: exp.Expr) -> int | None:
        lines = (line_in_sql(each) for each in (node, *ancestors(node)))
        return self.query.place.line(next(filter(None, lines), None))

    def cause(self, node: exp.Expr) -> str:
        """Names the condition or the join that a node is in, so that its fault is told once."""
        for source in self.sources:
            if source.join and any(each is source.join for each in (node, *ancestors(node))):
                return f"join {id(source.join)}"
        return f"test of {sorted({str(field) for field in self.fields_in(node)})}"

    # Its rows

    @functools.cached_property
    def rows(self) -> Rows:
        """What FROM and WHERE give, leaving out conditions that need an enclosing query."""
        return self.rows_of(self.sources, self.conditions)

    def rows_of(self, sources: Sequence[Source], conditions: Iterable[exp.Expr] = ()) -> Rows:
        """One source, or the first few as they are joined."""
        joins = (self.query.sql(each.join) for each in sources[1:] if each.join)
        tables = " ".join([*(each.sql for each in sources[:1]), *joins])
        tests = tuple(self.sql(each) for each in conditions if not self.reaches_out(each))
        return Rows(self.query.dialect, tables, tests, self._with_clause)

    def filtered(self, source: Source) -> Rows:
        """One source, under the conditions that concern it alone."""
        tests = (*self.conditions, *self.join_conditions(source))
        return self.rows_of([source], (t for t in tests if self.sources_in(t) == {source}))

    def numbered(self, chosen: Sequence[Source]) -> tuple[Rows, list[str]]:
        """Its rows, with a number for each row of some sources, and the names of those numbers."""
        names = {source: f"_row_{n}" for n, source in enumerate(chosen)}
        parts = []
        for source in self.sources:
            sql = source.sql
            if source in names:
                sql = source.selecting(f"*, row_number() OVER () AS {names[source]}")
            if source.join:
                join = source.join.copy()
                join.set("this", exp.Var(this=sql))
                sql = self.query.sql(join)
            parts.append(sql)
        return dataclasses.replace(self.rows, tables=" ".join(parts)), list(names.values())

    def as_rows(self, select: exp.Expr) -> Rows:
        """The result of a changed copy of this SELECT."""
        select.set("with_", None)
        return Rows(self.query.dialect, f"({self._with_clause} {self.query.sql(select)}) AS result")

    @functools.cached_property
    def _with_clause(self) -> str:
        ctes = list(visible_ctes(self.select).values())
        is_recursive = any(cte.parent and cte.parent.args.get("recursive") for cte in ctes)
        listed = ", ".join(map(self.query.sql, ctes))
        return listed and f"WITH {'RECURSIVE ' * is_recursive}{listed}"
