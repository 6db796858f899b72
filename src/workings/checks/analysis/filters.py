"""The values that a program compares columns with, read from its text."""

import ast
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from workings.core.syntax import parse_python

_FOLDS = ("lower", "upper", "casefold", "strip", "title")
_MOST_SQL_CHARACTERS = 100_000

_TEXT = r"'(?:[^']|'')*+'"
_NAME = r'(?:"(?:[^"]|"")++"|`[^`]++`|\b[^\W\d]\w*+)'
_SQL_SKIPPED = re.compile(rf"({_TEXT}|{_NAME})|--[^\n]*+|/\*(?:.*?\*/|.*)", re.DOTALL)
_SQL_TEST = re.compile(
    rf"""(?:\b(?P<fold>lower|upper|trim)\(\s*+(?:{_NAME}\.)?(?P<inner>{_NAME})\s*+\)|(?P<name>{_NAME}))
    \s*+(?:(?:==?|!=|<>|\bWHEN\b)\s*+(?P<one>{_TEXT})(?!\s*+(?:\|\||::|COLLATE\b))
        |(?:\bNOT\s++)?\bIN\s*+\((?P<many>(?:\s*+{_TEXT}\s*+,?)++)\))
    |{_TEXT}""",
    re.IGNORECASE | re.VERBOSE,
)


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
    if language == "sql":
        return list(_in_sql(code))
    tree = parse_python(code) if language == "python" else None
    try:
        return list(_in_python(tree, _constants(tree))) if tree else []
    except RecursionError:
        return []


def rewritten_in(code: str) -> set[str]:
    """The names, in lower case, that a program may give new values: their tests can't be judged."""
    names = re.findall(rf"(?i)\bAS\s++({_NAME})", code)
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
    return {_unquoted(name).lower() for name in names}


def texts_in(tree: ast.AST) -> list[str]:
    """The string literals in a piece of Python."""
    constants = (node.value for node in ast.walk(tree) if isinstance(node, ast.Constant))
    return [value for value in constants if isinstance(value, str)]


def without_comments(sql: str) -> str:
    """The same SQL on the same lines."""
    sql = sql[:_MOST_SQL_CHARACTERS]
    return _SQL_SKIPPED.sub(lambda found: found[1] or " " + "\n" * found[0].count("\n"), sql)


def _in_sql(sql: str, first_line: int = 1) -> Iterator[Filter]:
    sql = without_comments(sql)
    for found in _SQL_TEST.finditer(sql):
        if name := found["name"] or found["inner"]:
            line = first_line + sql.count("\n", 0, found.start())
            folds = (found["fold"].lower().replace("trim", "strip"),) if found["fold"] else ()
            for text in re.findall(_TEXT, found["one"] or found["many"]):
                yield Filter(_unquoted(name), text[1:-1].replace("''", "'"), line, folds, True)


def _unquoted(name: str) -> str:
    return name[1:-1].replace('""', '"') if name[:1] in ('"', "`") else name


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
            case ast.Constant(str(text)) if re.match(r"(?i)\s*(select|with)\b", text):
                yield from _in_sql(text, node.lineno)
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
