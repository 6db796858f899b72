"""Which of a program's statements its value depends on."""

import ast
from collections.abc import Iterator, Sequence

from workings.core.steps import Execution
from workings.core.syntax import parse_python

_ANSWER_NAMES = {"answer", "ans"}


def needed_cells(earlier: Sequence[Execution], own: Sequence[Execution]) -> list[Execution]:
    """Those of the earlier cells that set a name which the later ones use."""
    kept: list[Execution] = []
    trees = (parse_python(cell.program.code) for cell in own)
    statements = [each for tree in trees if tree for each in tree.body]
    for cell in reversed(earlier):
        tree = parse_python(cell.program.code)
        if tree is None or not _free_names(statements).isdisjoint(changed_names(tree)):
            kept.insert(0, cell)
            statements = [*(tree.body if tree else ()), *statements]
    return kept


def _free_names(statements: Sequence[ast.stmt]) -> set[str]:
    """The names that these may read before they set them."""
    free: set[str] = set()
    for statement in reversed(statements):
        match statement:
            case ast.Assign([ast.Name(name)]):
                free.discard(name)
            case ast.AugAssign(ast.Name(name)):
                free.add(name)
        free |= {node.id for node in _names(statement) if isinstance(node.ctx, ast.Load)}
    return free


def needed_statements(statements: Sequence[ast.stmt], value_source: str | None) -> list[ast.stmt]:
    """Walk back from the result, keeping each statement that may set a name that is needed."""
    needed = {"variable": set(_ANSWER_NAMES), "function": {"solution"}}.get(value_source or "")
    results = [] if needed else _result_statements(statements, value_source)
    needed, kept = needed or set(), []
    for statement in reversed(statements):
        if statement in results or not needed.isdisjoint(changed_names(statement)):
            match statement:
                case ast.Assign([ast.Name(name)]):
                    needed -= _ANSWER_NAMES if name in _ANSWER_NAMES else {name}
                case _:
                    needed |= set(changed_names(statement))
            needed |= {node.id for node in _names(statement) if isinstance(node.ctx, ast.Load)}
            kept.append(statement)
    return kept[::-1]


def changed_names(statement: ast.AST) -> Iterator[str]:
    """The names that a statement may bind, or whose objects it may change."""
    for node in ast.walk(statement):
        match node:
            case ast.Name(name, ast.Store() | ast.Del()):
                yield name
            case ast.FunctionDef(name) | ast.ClassDef(name):
                yield name
            case ast.alias(name, alias):
                yield alias or name.partition(".")[0]
            case ast.Subscript(ctx=ast.Store() | ast.Del()) | ast.Attribute(ctx=ast.Store()):
                yield from root_name(node)
            case ast.Expr(ast.Call(ast.Name("print" | "display"))):
                pass
            case ast.Expr(ast.Call(ast.Attribute() as method)):
                yield from root_name(method)
            case ast.Expr(ast.Call(ast.Name(), arguments)):
                yield from (name for each in arguments for name in root_name(each))


def root_name(node: ast.AST) -> list[str]:
    """`a`, of `a.b[c].d()`, if it starts with a name."""
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return [node.id] if isinstance(node, ast.Name) else []


def _result_statements(statements: Sequence[ast.stmt], value_source: str | None) -> list[ast.stmt]:
    if value_source == "expression":
        return list(statements[-1:])
    printing = [each for each in statements if any(node.id == "print" for node in _names(each))]
    ends_in_a_print = printing[-1:] and isinstance(printing[-1], ast.Expr)
    return printing if value_source == "stdout" and ends_in_a_print else list(statements)


def _names(statement: ast.AST) -> Iterator[ast.Name]:
    return (node for node in ast.walk(statement) if isinstance(node, ast.Name))
