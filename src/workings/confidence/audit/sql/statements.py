"""A piece of SQL under audit: its trees, and changed copies of it."""

import functools
import numbers
from collections.abc import Iterable

from sqlglot import ErrorLevel, exp

from workings.checks import sql_tokens
from workings.confidence.audit.comparison import is_empty
from workings.confidence.audit.probe import Codes
from workings.confidence.audit.sql.locating import Place
from workings.confidence.audit.sql.trees import remove_condition, verbatim
from workings.confidence.audit.words import Wording
from workings.core.values import is_frame

_LONG_LINE = 100
# Words that sqlglot adds, drops or moves when it writes a query out, with no change of meaning.
_FILLERS = {"AS", "ON", "WHERE", "AND", "JOIN", "CROSS", "TRUE", ",", ";", "!=", "<>", "==", "="}


class Statements:
    """The statements at one place. The last of them gives the result."""

    def __init__(self, place: Place, statements: list[exp.Expr]) -> None:
        self.place, self.statements = place, statements
        self.subject, self.dialect = place.subject, place.dialect
        self.catalog = place.catalog()
        self.wording = Wording(self.subject.question)
        if self.dialect == "sqlite":
            self._mark_texts_in_double_quotes()

    @property
    def result(self) -> exp.Expr:
        return self.statements[-1].unnest()

    @property
    def is_whole_program(self) -> bool:
        return self.place.call is None

    @property
    def stands_alone(self) -> bool:
        """Whether all that the question asks must be done here, with no Python or earlier cell."""
        return self.is_whole_program and len(self.subject.cells) == 1

    def find_all(self, *types: type[exp.Expr]) -> list[exp.Expr]:
        return [node for statement in self.statements for node in statement.find_all(*types)]

    @functools.cached_property
    def gives_nothing(self) -> bool:
        """Whether the value is what no rows would give: no rows, or only blanks and zeros."""
        value = self.subject.value
        if is_frame(value):
            return bool(len(value) <= 1 and (value.isna() | value.isin([0])).all(axis=None))
        return is_empty(value) or (isinstance(value, numbers.Number) and not value)

    def made_as(self, name: str) -> exp.Expr | None:
        """The query from which an earlier statement made a view or table of this name."""
        for each in self.statements:
            if isinstance(each, exp.Create) and each.this.name.lower() == name.lower():
                return each.expression if isinstance(each.expression, exp.Query) else None
        return None

    def sql(self, node: exp.Expr, *, pretty: bool = False) -> str:
        options = {"comments": False, "unsupported_level": ErrorLevel.IGNORE}
        return node.sql(self.dialect, pretty=pretty, **options)  # type: ignore[arg-type]

    def literal(self, text: str) -> str:
        return self.sql(exp.Literal.string(text))

    def name(self, name: str) -> str:
        """A column's name, in quotes unless the query itself shows that it needs none."""
        is_plain = name.lower() in self._plain_names
        is_folded = self.dialect == "postgres" and name != name.lower()
        return self.sql(exp.to_identifier(name, quoted=is_folded or not is_plain))

    def draft(self) -> "Draft":
        return Draft(self)

    def replacing(self, *changes: tuple[exp.Expr, str]) -> Codes:
        """The programs, with other SQL in place of some nodes."""
        draft = self.draft()
        for node, sql in changes:
            draft.replace(node, sql)
        return draft.codes()

    def is_written_back_alike(self) -> bool:
        """Whether sqlglot writes it with the same words, so that it surely means the same."""
        written = ";".join(map(self.sql, self.statements))
        before, after = (
            {token.text.upper() for token in sql_tokens(text)} - _FILLERS
            for text in (self.place.sql or "", written)
        )
        return before == after

    def _mark_texts_in_double_quotes(self) -> None:
        """SQLite takes a quoted name that no column has for text."""
        nodes = [node for statement in self.statements for node in statement.dfs()]
        tables = (self.catalog.table(n.name, n.db) for n in nodes if isinstance(n, exp.Table))
        names = {column.name.lower() for table in tables if table for column in table.columns}
        names |= {node.alias.lower() for node in nodes if isinstance(node, exp.Alias)}
        names |= {name.lower() for node in nodes for name in node.alias_column_names}
        for node in nodes:
            is_quoted = (
                isinstance(node, exp.Column) and not node.table and node.this.args.get("quoted")
            )
            if is_quoted and node.name.lower() not in names:
                text = exp.Literal.string(node.name)
                text.meta.update(node.this.meta)
                node.replace(text)

    @functools.cached_property
    def _plain_names(self) -> set[str]:
        names = (each for s in self.statements for each in s.find_all(exp.Identifier))
        return {each.name.lower() for each in names if not each.quoted}


class Draft:
    """A copy of a query to change. `draft[node]` is the copy of one of the query's nodes."""

    def __init__(self, query: Statements) -> None:
        self._query = query
        self._holder = exp.Tuple(expressions=[each.copy() for each in query.statements])
        self._copies: dict[int, exp.Expr] = {
            id(node): copy
            for statement, copied in zip(query.statements, self._holder.expressions, strict=True)
            for node, copy in zip(statement.dfs(), copied.dfs(), strict=True)
        }

    def __getitem__(self, node: exp.Expr) -> exp.Expr:
        return self._copies[id(node)]

    def replace(self, node: exp.Expr, sql: str, *, keeps_name: bool = True) -> "Draft":
        """By default, a selected column keeps its name."""
        if keeps_name and isinstance(node, exp.Column) and isinstance(node.parent, exp.Select):
            sql = f"{sql} AS {self._query.sql(node.this)}"
        self[node].replace(verbatim(sql))
        return self

    def add_condition(self, select: exp.Select, sql: str) -> "Draft":
        copy = self[select]
        assert isinstance(copy, exp.Select)
        copy.where(verbatim(sql), copy=False)
        return self

    def remove(self, conditions: Iterable[exp.Expr]) -> "Draft":
        """Take out conditions that are joined to the others by AND."""
        for condition in conditions:
            remove_condition(self[condition])
        return self

    def extend(self, node: exp.Expr, items: Iterable[str]) -> "Draft":
        """Add to the list that a SELECT, GROUP BY or ORDER BY holds."""
        for item in items:
            self[node].append("expressions", verbatim(item))
        return self

    def codes(self) -> Codes:
        query, statements = self._query, self._holder.expressions
        text = ";\n".join(map(query.sql, statements))
        if len(text) > _LONG_LINE:
            text = ";\n".join(query.sql(each, pretty=True) for each in statements)
        return query.place.replacing(text)
