"""What a SELECT reads from: its tables and subqueries, their columns, and how they are matched."""

from dataclasses import dataclass, field

from sqlglot import exp

from workings.confidence.audit.sql.catalog import Column, Table
from workings.confidence.audit.sql.statements import Statements
from workings.confidence.audit.sql.trees import ancestors


@dataclass(eq=False, slots=True)
class Source:
    """One item of a FROM clause.

    Attributes:
        alias: What qualifies its columns, as SQL. Empty for a subquery with no name.
        table: The table that it is, if it is one.
        inner: The query that it is, if it is a subquery, a CTE or a view made by the program.
        outputs: The names of its columns, in lower case. None if they are not known.
    """

    node: exp.Expr
    sql: str
    alias: str
    join: exp.Join | None
    table: Table | None = None
    inner: exp.Expr | None = None
    outputs: list[str] | None = None

    @property
    def name(self) -> str:
        """What a message calls it."""
        return self.node.name or self.node.alias or "the subquery"

    @property
    def side(self) -> str:
        return self.join.side if self.join else ""

    @property
    def is_inner_join(self) -> bool:
        join = self.join
        return join is not None and not join.side and join.kind in ("", "INNER", "CROSS")

    def column(self, sql: str) -> str:
        return f"{self.alias}.{sql}" if self.alias else sql

    def selecting(self, columns: str, ending: str = "") -> str:
        """A subquery over this source, to stand in its place."""
        inner = f"SELECT {columns} FROM {self.sql} {ending}".strip()
        return f"({inner}) AS {self.alias or 'unnamed'}"


@dataclass(frozen=True, slots=True)
class Field:
    """A column of a source.

    Attributes:
        column: The table's column that it is, or that a subquery passes on unchanged.
        definition: What a subquery computes it from, after the SELECT that does so.
    """

    source: Source
    name: str
    sql: str
    column: Column | None = None
    definition: tuple[exp.Select, exp.Expr] | None = field(default=None, compare=False)

    @property
    def kind(self) -> str:
        return self.column.kind if self.column else "other"

    def __str__(self) -> str:
        return f"{self.source.name}.{self.name}"


@dataclass(frozen=True, slots=True)
class Link:
    """Two columns that a join matches. `node` is None where USING or NATURAL says so."""

    earlier: Field
    later: Field
    node: exp.Expr | None

    @property
    def sql(self) -> str:
        return f"{self.earlier.sql} = {self.later.sql}"

    def side(self, source: Source) -> Field:
        return self.earlier if self.earlier.source is source else self.later

    def other_side(self, source: Source) -> Field:
        return self.later if self.earlier.source is source else self.earlier


def read_source(query: Statements, node: exp.Expr, join: exp.Join | None) -> Source:
    """Find out what an item of a FROM clause is."""
    alias = node.args.get("alias")
    identifier = alias.this if alias else node.this
    name = query.sql(identifier) if isinstance(identifier, exp.Identifier) else ""
    source = Source(node, query.sql(node), name, join)
    renamed = node.alias_column_names
    if isinstance(node, exp.Subquery) and isinstance(node.unnest(), exp.Query):
        source.inner = node.unnest()
    elif isinstance(node, exp.Table) and not node.args.get("pivots"):
        cte = None if node.db else visible_ctes(node).get(node.name.lower())
        made = cte.this if cte else query.made_as(node.name)
        renamed = renamed or (cte.alias_column_names if cte else [])
        if made is None and not renamed:
            source.table = query.catalog.table(node.name, node.db)
        elif made is not None and not any(each is made for each in ancestors(node)):
            source.inner = made.unnest()
    if source.table:
        source.outputs = [column.name.lower() for column in source.table.columns]
    elif isinstance(source.inner, exp.Select) and renamed:
        source.outputs = [each.lower() for each in renamed]
    return source


def visible_ctes(node: exp.Expr) -> dict[str, exp.CTE]:
    """The CTEs that a node can name, in the order in which they are defined."""
    chain = [node, *ancestors(node)]
    found = {}
    for outer in reversed(chain):
        clause = outer.args.get("with_")
        for cte in clause.expressions if clause else ():
            if any(cte is each for each in chain) and not (clause and clause.args.get("recursive")):
                break
            found[cte.alias.lower()] = cte
    return found


def outputs_of(select: exp.Select, sources: list[Source]) -> list[str] | None:
    """The names of a SELECT's columns, in lower case. None if a `*` hides some."""
    names = [each.alias_or_name.lower() for each in select.expressions if not each.is_star]
    if not select.is_star:
        return names
    if any(source.outputs is None for source in sources):
        return None
    starred = {each.text("table").lower() for each in select.expressions if each.is_star}
    passed = (s for s in sources if starred & {"", s.node.alias_or_name.lower()})
    return [*(name for source in passed for name in source.outputs or ()), *names]
