"""Telling a cell that only looks at the data from one that answers the question.

The prompts teach a marker. Models also look without it, by printing `head()`, `dtypes` and the
like. That is a look unless the question asks for just that.
"""

import ast
import re
from collections.abc import Collection

from workings.core.syntax import parse_python
from workings.runtime.effects import changed_names, only_statement

_MARKER = re.compile(r"(?i)\s*(?:#|--|//) ?(look|answer)[ \t]*(?::[^\n]*)?(?:\n|$)")
_KINDS = {
    **dict.fromkeys(("head", "tail", "sample", "readline"), "rows"),
    **dict.fromkeys(("dtypes", "dtype", "columns", "info", "shape", "keys"), "structure"),
    **dict.fromkeys(("isna", "isnull"), "blanks"),
    **dict.fromkeys(("duplicated", "is_unique"), "repeats"),
    "unique": "values",
    "value_counts": "counts",
    "describe": "summary",
}
_QUANTITY = r"\b(how (many|much)|total|sum|average|mean|median|most|least|highest|lowest)\b"
_ASKS_FOR = {
    "rows": r"\b(first|last|top|head|tail|sample|random|preview|few|show|display|print|list)\b"
    r"|look like|what(.s| is) in\b",
    "table": rf"^(?!.*{_QUANTITY})",
    "structure": r"\b(columns|fields|keys|headers|schema|structure|shape|dimensions|dtypes?"
    r"|data ?types?|tables|size|how (big|large)|describe)\b",
    "blanks": r"missing|blank|null|empty|\bnan\b|\bn/?a\b|without|\bno\b|\black",
    "repeats": r"duplicat|repeat|unique|twice|more than once",
    "values": rf"^(?!.*{_QUANTITY}).*\b(distinct|unique|different|list|values|kinds|types|names"
    r"|categories|who|where|what are|(which|what) \w{3,}s)\b",
    "counts": r"\b(each|per|by|every|distribution|breakdown|frequenc\w+|how often|counts?|share"
    r"|proportion|percent\w*)\b",
    "summary": r"descri|summar|statistic|stats|overview|distribution",
}
# These pass on the data, or what was seen of it, without choosing among its rows.
_READS = {"open", "read", "readlines", "read_text", "splitlines", "load", "read_csv", "Path"}
_WRAPS = {"list", "tolist", "to_list", "to_string", "to_dict", "to_markdown", "dropna", "repr", "T"}
_SUMS_UP = {"sum", "any", "sorted", "sort_index"}
_DATA = "data"  # in place of a kind: the data itself, or some of its columns
_MOST_DEPTH = 30


def is_look(code: str, language: str, question: str, data_names: Collection[str]) -> bool:
    """Whether a cell is there to show the model the data, and not to give the answer."""
    if marker := _MARKER.match(code):
        return marker[1].lower() == "look"
    if language == "sql":
        kind = _sql_kind(code, wants_a_quantity=bool(re.search(_QUANTITY, question, re.I)))
    else:
        kind = _python_kind(code, data_names) if language == "python" else None
    return kind is not None and not re.search(_ASKS_FOR[kind], question, re.I | re.S)


def _python_kind(code: str, data_names: Collection[str]) -> str | None:
    """What the last thing that a cell shows is, if it is only a view of the data."""
    tree = parse_python(code)
    if tree is None or changed_names(tree) & {"answer", "ans", "solution"}:
        return None
    known: dict[str, str | None] = dict.fromkeys(data_names, _DATA)
    shown: list[str | None] = []
    statements = tree.body[::-1]
    while statements:
        match statement := statements.pop():
            case ast.For(body=body) | ast.With(body=body):
                for item in getattr(statement, "items", ()):
                    known |= dict.fromkeys(changed_names(item), _kind(item.context_expr, known))
                statements += body[::-1]
            case ast.Assign(targets=[ast.Name(id=name)], value=value):
                known[name] = _kind(value, known)
            case ast.Assign(targets=[ast.Subscript()]):  # a view of a mended column is still one
                known |= {n: "mended" for n in changed_names(statement) if known.get(n) == _DATA}
            case ast.Expr(value=value) if not changed_names(statement):
                kinds = [_kind(each, known) for each in _printed(value) if not _is_aside(each)]
                shown += [kinds[-1]] if kinds else []
            case _:
                known |= dict.fromkeys(changed_names(statement))
    last = shown[-1] if shown else None
    return "table" if last == _DATA else last if last in _ASKS_FOR else None


def _printed(node: ast.expr) -> list[ast.expr]:
    match node:
        case (
            ast.Call(func=ast.Name(id="print" | "display" | "pprint"), args=parts)
            | ast.Tuple(elts=parts)
            | ast.JoinedStr(values=parts)
        ):
            return [each for part in parts for each in _printed(part)]
        case ast.FormattedValue(value=value):
            return [value]
    return [node]


def _is_aside(node: ast.expr) -> bool:
    """A label, or a count that goes with a view as well as with an answer."""
    match node:
        case ast.Constant() | ast.Call(func=ast.Attribute(attr="nunique")):
            return True
    return False


def _kind(node: ast.expr, known: dict[str, str | None], depth: int = 0) -> str | None:
    if depth > _MOST_DEPTH:
        return None
    match node:
        case ast.Name(id=name):
            return known.get(name)
        case ast.Subscript(value=inner, slice=index):
            kind = _kind(inner, known, depth + 1)
            if isinstance(index, ast.Slice):
                return "rows" if kind == _DATA else kind
            is_column = isinstance(index, ast.List | ast.Name) or isinstance(
                getattr(index, "value", None), str
            )
            is_mask = isinstance(index, ast.Name) and index.id in known
            return kind if kind in (_DATA, "mended") and is_column and not is_mask else None
        case ast.Call(func=ast.Name(id="query"), args=[ast.Constant(value=str(sql))]):
            return _sql_kind(sql)
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)) if name in _READS:
            return _DATA
        case ast.Call(func=ast.Name(id=name), args=[inner]):
            return _after(name, _kind(inner, known, depth + 1), is_call=True)
        case ast.Call(func=ast.Attribute(value=inner, attr=name)):
            return _after(name, _kind(inner, known, depth + 1), is_call=True)
        case ast.Attribute(value=inner, attr=name):
            return _after(name, _kind(inner, known, depth + 1), is_call=False)
    return None


def _after(name: str, kind: str | None, *, is_call: bool) -> str | None:
    """What a method or attribute makes of something of this kind."""
    if kind is None or name in _WRAPS:
        return kind
    if kind not in (_DATA, "mended"):
        return kind if name in _SUMS_UP or (name == "head" and kind != "counts") else None
    if name in _KINDS:
        return _KINDS[name]
    return None if is_call or name in ("size", "empty") else kind  # an attribute is a column


def _sql_kind(code: str, *, wants_a_quantity: bool = True) -> str | None:
    if re.match(r"(?i)\s*(describe|show|pragma)\b", code):
        return "structure"
    from sqlglot import exp

    tree = only_statement(code)
    if isinstance(tree, exp.Summarize):
        return "summary"
    if not isinstance(tree, exp.Select):
        return None
    tables = list(tree.find_all(exp.Table))
    if any(t.db == "information_schema" or t.name.lower() == "sqlite_master" for t in tables):
        return "structure"
    if len(tables) != 1 or tree.find(exp.Where, exp.Group, exp.AggFunc, exp.Subquery):
        return None
    if tree.args.get("distinct"):
        return "values" if wants_a_quantity else None
    is_preview = tree.args.get("limit") and not tree.args.get("order")
    return "rows" if is_preview and tree.is_star else None
