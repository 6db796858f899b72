"""The values that a program compares columns with, read from its text."""

import ast
import itertools
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from workings.checks.analysis.sql import line_in_sql, parse_sql, sql_in, sql_tokens
from workings.core.syntax import parse_python

if TYPE_CHECKING:
    from sqlglot import exp

_FOLDS = ("lower", "upper", "casefold", "strip", "title")
_SQL_FOLDS = {"lower": "lower", "upper": "upper", "trim": "strip"}


@dataclass(frozen=True, slots=True)
class Filter:
    """A test of a column for one value.

    Attributes:
        folds: The string methods, such as `lower`, that the column goes through first.
        in_sql: Whether it is in SQL, which casts what it compares and ignores a name's case.
    """

    column: str
    value: Any
    line: int
    folds: tuple[str, ...] = ()
    in_sql: bool = False


def filters_in(code: str, language: str) -> list[Filter]:
    """Every test of something that could be a column, against a value that is written out."""
    in_sql = [each for sql, line in sql_in(code, language) for each in _in_sql(sql, line)]
    tree = parse_python(code) if language == "python" else None
    try:
        return [*(_in_python(tree, _constants(tree)) if tree else ()), *in_sql]
    except RecursionError:
        return in_sql


def rewritten_in(code: str, language: str) -> set[str]:
    """The names, in lower case, that a program may give new values: their tests can't be judged."""
    names = [name for sql, _ in sql_in(code, language) for name in _aliases(sql)]
    for node in ast.walk(parse_python(code) or ast.Module([], [])):
        match node:
            case ast.Subscript(ctx=ast.Store(), slice=key):
                names += texts_in(key.elts[-1] if isinstance(key, ast.Tuple) else key) or ["*"]
            case ast.Attribute(ctx=ast.Store(), attr=name):
                names.append(name)
            case ast.Call(ast.Attribute(attr="assign" | "agg"), keywords=keywords):
                names += [keyword.arg or "*" for keyword in keywords]
            case ast.Call(ast.Attribute(ast.Name(), "replace" | "fillna" | "rename")):
                names.append("*")
    return {name.lower() for name in names}


def texts_in(tree: ast.AST) -> list[str]:
    """The string literals in a piece of Python."""
    constants = (node.value for node in ast.walk(tree) if isinstance(node, ast.Constant))
    return [value for value in constants if isinstance(value, str)]


def _aliases(sql: str) -> Iterator[str]:
    """Several cells may not parse as one text, so the words after AS are taken as well."""
    from sqlglot import exp

    for before, token in itertools.pairwise(sql_tokens(sql)):
        if before.token_type.name == "ALIAS":
            yield token.text
    for statement in parse_sql(sql):
        yield from (each.alias for each in statement.find_all(exp.Alias))
        yield from (c.name for each in statement.find_all(exp.TableAlias) for c in each.columns)


def _in_sql(sql: str, first_line: int) -> Iterator[Filter]:
    from sqlglot import exp

    for node in (node for statement in parse_sql(sql) for node in statement.dfs()):
        for subject, others in _sql_tests(node):
            folds: list[str] = []
            while subject.key in _SQL_FOLDS and not subject.args.get("expression"):
                folds.insert(0, _SQL_FOLDS[subject.key])
                subject = subject.this
            if isinstance(subject, exp.Column):
                line = first_line + (line_in_sql(subject) or 1) - 1
                texts = (other.name for other in others if other.is_string)
                yield from (Filter(subject.name, text, line, tuple(folds), True) for text in texts)


def _sql_tests(node: "exp.Expr") -> "list[tuple[exp.Expr, list[exp.Expr]]]":
    """What this node tests, and against what."""
    if node.key in ("eq", "neq") and node.parent and node.parent.key != "update":
        return [(node.this, [node.expression]), (node.expression, [node.this])]
    if node.key == "in":
        return [(node.this, node.expressions)]
    if node.key == "case" and node.this:
        return [(node.this, [branch.this for branch in node.args["ifs"]])]
    return []


def _in_python(tree: ast.AST, constants: dict[str, ast.expr], at: int = 0) -> Iterator[Filter]:
    """With `at`, this is the text of a pandas query on that line, and bare names are columns."""

    def tests(subject: ast.expr, other: ast.expr) -> Iterator[Filter]:
        if column := _column(subject, bare=bool(at)):
            for value in _literals(other, constants):
                yield Filter(column[0], value, at or subject.lineno, column[1])

    for node in ast.walk(tree):
        match node:
            case ast.Compare(left, [ast.Eq() | ast.NotEq()], [right]):
                yield from (*tests(left, right), *tests(right, left))
            case ast.Compare(left, [ast.In() | ast.NotIn()], [ast.List() | ast.Tuple() as right]):
                yield from tests(left, right)
            case ast.Call(ast.Attribute(subject, "isin" | "eq" | "ne"), [other]):
                yield from tests(subject, other)
            case ast.Call(ast.Attribute(attr="query"), [ast.Constant(str(text)), *_]) if not at:
                if inner := parse_python(re.sub("`([^`]*)`", r'_["\1"]', text.strip())):
                    yield from _in_python(inner, {}, node.lineno)
            case ast.If(test) | ast.IfExp(test) | ast.Call(ast.Attribute(attr="where"), [test, *_]):
                yield from tests(test, ast.Constant(True))


def _column(node: ast.expr, *, bare: bool) -> tuple[str, tuple[str, ...]] | None:
    match node:
        case ast.Call(ast.Attribute(ast.Attribute(inner, "str") | inner, fold), []):
            column = _column(inner, bare=bare) if fold in _FOLDS else None
            return column and (column[0], (*column[1], fold))
        case ast.Attribute(ast.Name(), name) | ast.Subscript(slice=ast.Constant(str(name))):
            return name, ()
        case ast.Name(name) if bare:
            return name, ()
    return None


def _literals(node: ast.expr, constants: dict[str, ast.expr]) -> list[Any]:
    match constants.get(node.id) if isinstance(node, ast.Name) else node:
        case ast.Constant(str() | int() | float() as value):
            return [value]
        case ast.List(items) | ast.Tuple(items) | ast.Set(items):
            return [value for item in items for value in _literals(item, {})]
    return []


def _constants(tree: ast.AST) -> dict[str, ast.expr]:
    """The variables that are set just once, with what they are set to."""
    values: dict[str, ast.expr] = {}
    stores: Counter[str] = Counter()
    for node in ast.walk(tree):
        match node:
            case ast.Assign([ast.Name(name)], value):
                values[name] = value
            case ast.Name(name, ast.Store()) | ast.arg(name):
                stores[name] += 1
    return {name: value for name, value in values.items() if stores[name] == 1}
