"""Which earlier answers a program needs, so that it can be run again without the others."""

import ast
import functools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from workings.core.steps import Program
from workings.core.syntax import parse_python
from workings.runtime import changed_names, is_one_query

_SEES_EVERY_NAME = {"globals", "locals", "vars", "dir", "eval", "exec"}
_NAMES_IN_TEXT = {"query", "eval"}  # as in frame.query("amount > @least")


@dataclass(frozen=True, slots=True, kw_only=True)
class _Effects:
    """What a cell does with a session's variables.

    Attributes:
        reads: The names that it may read before it has bound them.
        binds: Those that it may bind, and `always_binds` those that it surely does.
        does_more: Whether it changes something in place, and so may matter to any later cell.
        has_function: Whether it leaves code behind, which reads variables when it is called.
    """

    reads: frozenset[str] = frozenset()
    binds: frozenset[str] = frozenset()
    always_binds: frozenset[str] = frozenset()
    does_more: bool = False
    has_function: bool = False


def needed_turns(own: Sequence[Program], earlier: Mapping[int, Sequence[Program]]) -> list[int]:
    """The turns whose cells must run before these programs. Where in doubt, a turn is kept."""
    languages = {program.language for program in own}
    turns = {
        turn: [_effects(each) for each in programs if each.language in languages]
        for turn, programs in earlier.items()
    }
    wanted, needed = _wanted_before([_effects(each) for each in own], frozenset()), list[int]()
    for turn, cells in reversed(turns.items()):
        is_called = any(each.has_function and each.binds & wanted for each in cells)
        if is_called or wanted & _SEES_EVERY_NAME:
            return [turn for turn, cells in turns.items() if cells]
        if any(each.does_more or each.binds & wanted for each in cells):
            needed.append(turn)
            wanted = _wanted_before(cells, wanted)
    return needed[::-1]


def _wanted_before(cells: Sequence[_Effects], wanted: frozenset[str]) -> frozenset[str]:
    for cell in reversed(cells):
        wanted = (wanted - cell.always_binds) | cell.reads
    return wanted


@functools.lru_cache(maxsize=1024)
def _effects(program: Program) -> _Effects:
    tree = parse_python(program.code) if program.language == "python" else None
    if tree is None:
        return _Effects(does_more=not is_one_query(program))
    reads, bound = set[str](), set[str]()
    for statement in tree.body:
        reads |= {name for node in ast.walk(statement) for name in _read_by(node)} - bound
        if isinstance(statement, ast.Import | ast.ImportFrom):
            bound |= changed_names(statement)
        elif isinstance(statement, ast.Assign):
            bound |= {each.id for each in statement.targets if isinstance(each, ast.Name)}
    nodes = list(ast.walk(tree))
    return _Effects(
        reads=frozenset(reads),
        binds=frozenset(changed_names(tree)),
        always_binds=frozenset(bound),
        does_more=any(map(_changes_in_place, nodes)),
        has_function=any(map(_is_function, nodes)),
    )


def _read_by(node: ast.AST) -> list[str]:
    match node:
        case ast.Name(ctx=ast.Load() | ast.Del(), id=name):
            return [name]
        case ast.AugAssign(target=ast.Name(id=name)):
            return [name]
        case ast.Call(func=ast.Attribute(attr=method)) if method in _NAMES_IN_TEXT:
            return re.findall(r"@(\w+)", ast.unparse(node))
        case ast.Constant(value=str(text)):  # DuckDB finds frames by the names in a query
            return re.findall(r"(?i)\b(?:from|join)\s+(\w+)", text)
    return []


def _changes_in_place(node: ast.AST) -> bool:
    match node:
        case (
            ast.Subscript(ctx=ast.Store() | ast.Del()) | ast.Attribute(ctx=ast.Store() | ast.Del())
        ):
            return True
        case ast.AugAssign() | ast.Global() | ast.alias(name="*"):
            return True
        case ast.Expr(value=ast.Call(func=function)):  # a call whose result is dropped
            return getattr(function, "id", None) != "print"
        case ast.Call():
            return bool(changed_names(node))
    return False


def _is_function(node: ast.AST) -> bool:
    is_named_lambda = isinstance(node, ast.Assign) and isinstance(node.value, ast.Lambda)
    return is_named_lambda or isinstance(node, ast.FunctionDef | ast.ClassDef)
