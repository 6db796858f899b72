"""Finding the SQL in an answer's programs, and putting other SQL in its place."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from workings.confidence.audit.probe import Codes, Subject
from workings.confidence.audit.sql.catalog import Catalog
from workings.core.syntax import parse_python
from workings.inputs import engine_of

_DIALECTS = {"sqlite": "sqlite", "postgresql": "postgres"}


@dataclass(frozen=True, slots=True)
class Place:
    """SQL that is a whole cell, or with `call` a literal that a Python cell passes to a database.

    Attributes:
        sql: Its text. None if the program builds it as it runs.
    """

    subject: Subject
    sql: str | None
    dialect: str
    cell: int
    call: ast.Call | None = None
    literal: ast.expr | None = None

    def line(self, line: int | None) -> int | None:
        """A line of the SQL, as the answer's program numbers it."""
        first = self.literal.lineno if self.literal else 1
        return self.subject.line_of(first + (line or 1) - 1, self.cell)

    def replacing(self, sql: str) -> Codes:
        """The same programs, with this in place of the SQL."""
        if (node := self.literal) is None:
            return self.subject.replacing(sql, self.cell)
        lines = self.subject.codes[self.cell].encode().splitlines(keepends=True)
        before = b"".join(lines[: node.lineno - 1]) + lines[node.lineno - 1][: node.col_offset]
        last = node.end_lineno or node.lineno
        after = lines[last - 1][node.end_col_offset :] + b"".join(lines[last:])
        is_block = "\n" in sql and "\\" not in sql and '"""' not in sql
        text = f'"""\n{sql}\n"""' if is_block else repr(sql)
        return self.subject.replacing(before.decode() + text + after.decode(), self.cell)

    def running(self, sql: str, *, needs_setup: bool) -> Codes:
        """Programs whose value is the result of `sql`, run where this SQL ran."""
        if self.call is None:
            return self.replacing(sql)
        callee, codes = ast.unparse(self.call.func), self.subject.codes
        arguments = [repr(sql), *map(ast.unparse, _connection(self.call))]
        arguments += ["table=True"] * (callee == "query" and self.subject.sources.as_rows)
        call = f"answer = {callee}({', '.join(arguments)}){'.df()' * _is_duckdb(self.call)}"
        if callee == "query" and not needs_setup:
            return (*["pass"] * (len(codes) - 1), call)
        tree = parse_python(codes[self.cell]) or ast.Module([], [])
        start = (self.call.lineno, self.call.col_offset)
        setup = [ast.unparse(s) for s in tree.body if (s.end_lineno, s.end_col_offset) < start]
        idle = ["pass"] * (len(codes) - self.cell - 1)
        return (*codes[: self.cell], *idle, "\n".join([*setup, call]))

    def catalog(self) -> Catalog:
        """The tables that this SQL can reach, as they were read."""
        sources = self.subject.sources
        stored = sources.database.relations if sources.database else ()
        if self.call is None or sources.as_rows:
            return Catalog(() if self.dialect == "postgres" else sources.tables, stored)
        if _is_duckdb(self.call):  # a DataFrame that Python touches may have been changed
            touched = python_names(self.subject)
            return Catalog((t for t in sources.tables if t.input.name not in touched), stored)
        return Catalog((table for table in sources.tables if table.frame is None), stored)


def places_in(subject: Subject) -> Iterator[Place]:
    """The SQL that the value comes from."""
    dialect = _DIALECTS.get(engine_of(subject.sources.inputs) or "", "duckdb")
    last = len(subject.cells) - 1
    if subject.cells[last].program.language == "sql":
        yield Place(subject, subject.codes[last], dialect, last)
        return
    for cell in range(subject.earlier, last + 1):
        is_python = subject.cells[cell].program.language == "python"
        tree = parse_python(subject.codes[cell]) if is_python else None
        calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call)] if tree else []
        for call in sorted(filter(_runs_sql, calls), key=lambda call: call.lineno):
            assert tree
            literal = _literal(call.args[0], tree)
            sql = str(literal.value) if literal else None
            own = "duckdb" if _is_duckdb(call) else dialect
            yield Place(subject, sql, own, cell, call, literal)


def python_names(subject: Subject) -> set[str]:
    trees = filter(None, map(parse_python, subject.codes))
    return {node.id for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Name)}


def _runs_sql(call: ast.Call) -> bool:
    is_query = isinstance(call.func, ast.Name) and call.func.id == "query"
    return bool(call.args) and (is_query or _is_duckdb(call) or bool(_connection(call)))


def _is_duckdb(call: ast.Call) -> bool:
    match call.func:
        case ast.Attribute(ast.Name("duckdb"), "sql" | "query" | "execute"):
            return True
    return False


def _connection(call: ast.Call) -> list[ast.expr]:
    """The connection that `read_sql` is given, if this is a call of it."""
    match call.func:
        case ast.Attribute(attr="read_sql" | "read_sql_query"):
            return [*call.args[1:2], *(each.value for each in call.keywords if each.arg == "con")]
    return []


def _literal(node: ast.expr, tree: ast.Module) -> ast.Constant | None:
    """The text that is passed: written in the call, or in a variable that is set just once."""
    if isinstance(node, ast.Name):
        name, nodes = node.id, list(ast.walk(tree))
        stores = [
            each
            for each in nodes
            if isinstance(each, ast.Name) and each.id == name and isinstance(each.ctx, ast.Store)
        ]
        values = [n.value for n in nodes if isinstance(n, ast.Assign) and n.targets == stores]
        node = values[0] if values else node
    return node if isinstance(node, ast.Constant) and isinstance(node.value, str) else None
