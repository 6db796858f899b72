"""Writing a new value in the form that an old one had. Nothing here evaluates code.

A value that does not fit raises ValueError, whose message says what would.
"""

import ast
import datetime
import json
import re
import shlex
from decimal import Decimal
from fractions import Fraction
from typing import Any

from workings.core.syntax import parse_python
from workings.core.values import plain

_EXACT = ("Decimal", "Fraction", "Rational", "Integer", "as_decimal")
_MOMENTS = ("date", "datetime", "Timestamp")
_NUMBER = re.compile(
    r"[-+]?(?:\d{1,4000}\.?\d{0,4000}|\.\d{1,4000})(?:[eE][-+]?\d{1,2})?", re.ASCII
)
_RATIO = re.compile(r"[-+]?\d{1,1000} */ *[1-9]\d{0,999}", re.ASCII)
_DEEPEST = 20


def is_literal(node: ast.expr | None, depth: int = 0) -> bool:
    """Whether an expression is a value written out, such as `12.5`, `7 / 100` or `date(…)`."""
    if depth > _DEEPEST:
        return False
    match node:
        case ast.Constant(value):
            return isinstance(value, int | float | str) or (depth > 0 and value is None)
        case ast.UnaryOp() | ast.BinOp():
            return _is_arithmetic(node, depth)
        case ast.Call(_, [_, *_] as parts, []) if _called(node) in (*_EXACT, *_MOMENTS):
            return all(is_literal(part, depth + 1) for part in parts)
        case ast.List(parts) | ast.Tuple(parts) | ast.Set(parts):
            return bool(parts or depth) and all(is_literal(part, depth + 1) for part in parts)
        case ast.Dict(keys, values):
            return bool(keys or depth) and all(is_literal(p, depth + 1) for p in (*keys, *values))
    return False


def rewritten(old: str, value: Any) -> str:
    """Python source for `value`, which may be given as text, of the same type as `old`."""
    node = _expression(old)
    match node:
        case ast.Constant(bool()):
            if str(value).lower() not in ("true", "false"):
                raise ValueError("true or false")
            return str(value).title()
        case ast.Constant(str(text)):
            return old if _text(value) == text else repr(_text(value))
        case ast.List() | ast.Tuple() | ast.Set() | ast.Dict():
            return _collection(node, value)
        case ast.Call() if _called(node) in _MOMENTS:
            return _moment(node, value)
    return _number(node, value)


def rewritten_plainly(old: str, value: Any, language: str) -> str:
    """The same for a number or a text in another language."""
    is_typed = language in ("c", "cpp", "go", "rust")
    if old[0] not in "'\"":
        digits = _digits(value)
        if is_typed and "." not in old and not digits.lstrip("-").isdigit():
            raise ValueError("a whole number")  # C would drop the fraction
        return _number(_expression(old), value) if is_typed else digits
    text = _text(value)
    if language == "sql":
        return "'" + text.replace("'", "''") + "'"
    return shlex.quote(text) if language == "bash" else json.dumps(text, ensure_ascii=not is_typed)


def _is_arithmetic(node: ast.expr, depth: int) -> bool:
    match node:
        case ast.UnaryOp(ast.USub() | ast.UAdd(), inner) if depth <= _DEEPEST:
            return _is_arithmetic(inner, depth + 1)
        case ast.BinOp(left, _, right) if depth <= _DEEPEST:
            return _is_arithmetic(left, depth + 1) and _is_arithmetic(right, depth + 1)
        case ast.Call():
            return _called(node) in _EXACT and is_literal(node, depth + 1)
    return isinstance(node, ast.Constant) and type(node.value) in (int, float)


def _expression(source: str) -> ast.expr:
    match (parse_python(f"({source}\n)") or ast.Module([], [])).body:
        case [ast.Expr(value)]:
            return value
    return ast.Name("")


def _called(node: ast.AST) -> str:
    match node:
        case ast.Call(ast.Name(name) | ast.Attribute(ast.Name(), name)):
            return name
    return ""


def _exact_call(node: ast.expr) -> ast.Call | None:
    calls = (each for each in ast.walk(node) if isinstance(each, ast.Call))
    return next((call for call in calls if _called(call) in _EXACT), None)


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError("text")
    return value[1:-1] if re.fullmatch(r"""'[^']*'|"[^"]*\"""", value) else value


def _digits(value: Any) -> str:
    text = str(float(value) if isinstance(value, Fraction) else plain(value)).strip()
    if not _NUMBER.fullmatch(text := text.replace("_", "")):
        raise ValueError("a number, written like 1250 or 12.5")
    return str(Decimal(text)).lower()


def _number(old: ast.expr, value: Any) -> str:
    if (call := _exact_call(old)) is None:
        digits = _digits(value)
        was_float = any(type(getattr(each, "value", None)) is float for each in ast.walk(old))
        return f"{digits}.0" if was_float and digits.lstrip("-").isdigit() else digits
    maker, kind = ast.unparse(call.func), _called(call)
    if kind in ("Fraction", "Rational"):
        is_ratio = _RATIO.fullmatch(str(value))
        ratio = Fraction(str(value).replace(" ", "") if is_ratio else _digits(value))
        return f"{maker}({ratio.numerator}, {ratio.denominator})"
    if kind == "Integer" and not _digits(value).lstrip("-").isdigit():
        raise ValueError("a whole number")
    return f'{maker}("{_digits(value)}")'


def _moment(old: ast.Call, value: Any) -> str:
    try:
        moment = datetime.datetime.fromisoformat(str(value))
    except ValueError:
        raise ValueError("a date, written like 2026-01-31") from None
    maker = ast.unparse(old.func)
    if _called(old) == "date":
        return f"{maker}({moment.year}, {moment.month}, {moment.day})"
    return f"{maker}.fromisoformat({moment.isoformat()!r})"


def _collection(old: ast.expr, value: Any) -> str:
    """Its numbers are of the exact type that the old one's were, if they were."""
    source = value if isinstance(value, str) else repr(plain(value))
    source = re.sub(r"\bDecimal\('([-\d.]+)'\)", r"\1", source)
    new, exact = _expression(source), _exact_call(old)
    wanted = "a mapping" if isinstance(old, ast.Dict) else "a list"
    problem = ValueError(f"{wanted} of plain numbers or texts, written as in Python")

    def written(node: ast.expr | None, *, is_key: bool = False) -> str:
        match node:
            case ast.Constant(str() | bool() | None as item):
                return repr(item)
            case ast.Constant(int() | float()) | ast.UnaryOp(ast.USub(), ast.Constant()):
                digits = ast.get_source_segment(f"({source}\n)", node)
                return _number(exact, digits) if exact and not is_key else _digits(digits)
            case ast.Dict(keys, items):
                pairs = zip(keys, items, strict=True)
                return (
                    f"{{{', '.join(f'{written(k, is_key=True)}: {written(v)}' for k, v in pairs)}}}"
                )
            case ast.List(items) | ast.Tuple(items) | ast.Set(items):
                return _bracketed(old if node is new else node, [written(item) for item in items])
        raise problem

    is_collection = isinstance(new, ast.List | ast.Tuple | ast.Set | ast.Dict)
    if not (is_collection and is_literal(new, 1)) or (type(old) is ast.Dict) != (
        type(new) is ast.Dict
    ):
        raise problem
    return written(new)


def _bracketed(like: ast.expr, items: list[str]) -> str:
    inside = ", ".join(items)
    if isinstance(like, ast.Tuple):
        return f"({inside}{',' * (len(items) == 1)})"
    if isinstance(like, ast.Set):
        return f"{{{inside}}}" if items else "set()"
    return f"[{inside}]"
