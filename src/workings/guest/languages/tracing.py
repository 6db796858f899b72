"""Records what each line of a Python program bound, during the run itself."""

import ast
import copy
import reprlib
from typing import Any

_NOTE = "__trace__"
_MAX_LINES = 1000
_CHARACTERS = 120
_DESCRIBED_AT_ONCE = 100  # later passes keep only a reference, so a hot loop stays quick

_short = reprlib.Repr()
_short.maxlong = _short.maxstring = _short.maxother = _CHARACTERS
_short.maxlist = _short.maxtuple = _short.maxset = _short.maxdict = 8
_short.maxlevel = 3


class Tracer:
    """Puts a call to itself after each statement that binds a name."""

    def __init__(self) -> None:
        self._counts: dict[tuple[int, tuple[str, ...]], int] = {}
        self._latest: dict[tuple[int, tuple[str, ...]], tuple[Any, ...]] = {}

    def instrument(self, statements: list[ast.stmt], names: dict[str, Any]) -> list[ast.stmt]:
        """A copy of the statements that reports to this tracer when run in `names`."""
        names[_NOTE] = self._note
        module = _Instrumenter().visit(ast.Module(copy.deepcopy(statements), []))
        return list(ast.fix_missing_locations(module).body)

    def _note(self, place: tuple[int, tuple[str, ...]], *values: Any) -> None:
        count = self._counts[place] = self._counts.get(place, 0) + 1
        self._latest[place] = (
            tuple(map(_describe, values)) if count <= _DESCRIBED_AT_ONCE else values
        )

    def lines(self) -> list[Any]:
        """Each line's number, its names with their values as text, and how often it ran."""
        merged: dict[int, list[Any]] = {}
        for (line, names), count in sorted(self._counts.items())[:_MAX_LINES]:
            values = self._latest[line, names]
            texts = values if count <= _DESCRIBED_AT_ONCE else map(_describe, values)
            merged.setdefault(line, [line, {}, count])[1].update(zip(names, texts, strict=True))
        return list(merged.values())


def _describe(value: Any) -> str:
    try:
        shape = getattr(value, "shape", None)
        if type(value).__name__ in ("DataFrame", "Series") and shape:
            return f"{type(value).__name__} of {' × '.join(map(str, shape))}"
        if shape == () and hasattr(value, "item"):
            return str(value)
        if isinstance(value, int) and value.bit_length() > 10_000:
            return f"a whole number of about {int(value.bit_length() * 0.30103) + 1:,} digits"
        return " ".join(_short.repr(value).splitlines())[:_CHARACTERS]
    except Exception:
        return type(value).__name__


class _Instrumenter(ast.NodeTransformer):
    def visit_Assign(self, node: ast.Assign) -> list[ast.stmt]:
        return [node, *_noting(node, node.targets)]

    def visit_AugAssign(self, node: ast.AugAssign) -> list[ast.stmt]:
        return [node, *_noting(node, [node.target])]

    def visit_AnnAssign(self, node: ast.AnnAssign) -> list[ast.stmt]:
        return [node, *_noting(node, [node.target] if node.value else [])]

    def visit_For(self, node: ast.For) -> ast.stmt:
        self.generic_visit(node)
        node.body[:0] = _noting(node, [node.target])
        return node

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.stmt:
        node.body = [
            self.visit(each) if isinstance(each, ast.FunctionDef) else each for each in node.body
        ]
        return node


def _noting(statement: ast.stmt, targets: list[ast.expr]) -> list[ast.stmt]:
    names = tuple(dict.fromkeys(name for target in targets for name in _names(target)))
    if not names:
        return []
    place: Any = (statement.lineno, names)
    values = [ast.Name(name, ast.Load()) for name in names]
    call = ast.Call(ast.Name(_NOTE, ast.Load()), [ast.Constant(place), *values], [])
    return [ast.copy_location(ast.Expr(call), statement)]


def _names(target: ast.expr) -> list[str]:
    match target:
        case ast.Name(name):
            return [name]
        case ast.Tuple(parts) | ast.List(parts):
            return [name for part in parts for name in _names(part)]
        case ast.Starred(inner) | ast.Subscript(inner):
            return _names(inner)
    return []
