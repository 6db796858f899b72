"""What a cell does to a session's variables, as far as its text shows."""

import ast
from collections.abc import Collection, Sequence
from typing import Any

from workings.checks import parse_sql
from workings.core.steps import Execution, Program
from workings.core.syntax import parse_python
from workings.replies import needed_names

_MUTATING_METHODS = {
    *("append", "appendleft", "extend", "insert", "pop", "popleft", "popitem", "remove", "discard"),
    *("add", "update", "clear", "sort", "reverse", "rotate", "setdefault", "subtract", "fill"),
}
_MUTATING_FUNCTIONS = {"next", "shuffle", "setattr", "heappush", "heappop", "heapify", "insort"}


def changed_names(tree: ast.AST) -> set[str]:
    """The variables that Python code binds, deletes or changes in place."""
    names: set[str | None] = set()
    nodes = [tree]
    while nodes:
        match node := nodes.pop():
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                names.add(name)
                continue
            case ast.comprehension():
                nodes += [node.iter, *node.ifs]
                continue
            case ast.alias():
                names.add(node.asname or node.name.partition(".")[0])
            case ast.Name() | ast.Subscript() | ast.Attribute() if type(node.ctx) is not ast.Load:
                names.add(_root(node))
            case ast.Call(func=function):
                name = getattr(function, "attr", None) or getattr(function, "id", "")
                if name in _MUTATING_FUNCTIONS and node.args:
                    names.add(_root(node.args[0]))
                elif name in _MUTATING_METHODS or any(k.arg == "inplace" for k in node.keywords):
                    names.add(_root(function))
        nodes += ast.iter_child_nodes(node)
    return {name for name in names if name}


def harmless_steps(
    steps: Sequence[Execution], earlier: Sequence[Execution], data_names: Collection[str]
) -> bool:
    """Whether these cells only added variables, so that doing them twice changes nothing."""
    existing, functions = set(data_names), set[str]()
    for number, cell in enumerate((*earlier, *steps)):
        if number >= len(earlier) and not _only_adds(cell.program, existing, functions):
            return False
        if cell.program.language == "python" and (tree := parse_python(cell.program.code)):
            imports = (node for node in tree.body if isinstance(node, ast.Import | ast.ImportFrom))
            existing |= changed_names(tree).difference(*map(changed_names, imports))
            functions |= {node.name for node in tree.body if isinstance(node, ast.FunctionDef)}
    return True


def _only_adds(program: Program, existing: Collection[str], functions: Collection[str]) -> bool:
    """Whether a cell leaves the existing variables alone. The session's functions may not."""
    if program.language != "python":
        return is_one_query(program)
    tree = parse_python(program.code)
    return (
        tree is not None
        and changed_names(tree).isdisjoint(existing)
        and needed_names(program.code).isdisjoint(functions)
    )


def builds_on(code: str, earlier: Program) -> bool:
    """Whether code may use what an earlier cell left in the session."""
    if earlier.language != "python":
        return not is_one_query(earlier)
    tree, before = parse_python(code), parse_python(earlier.code)
    if tree is None or before is None:
        return False
    loops = (
        node.target for node in ast.walk(tree) if isinstance(node, ast.For | ast.comprehension)
    )
    needed = needed_names(code).difference(*map(changed_names, loops))
    repeated = set(_statement_texts(code, tree))
    return any(
        text not in repeated and changed_names(statement) & needed
        for statement, text in zip(before.body, _statement_texts(earlier.code, before), strict=True)
    )


def _statement_texts(code: str, tree: ast.Module) -> list[str]:
    lines = code.split("\n")
    return ["\n".join(lines[each.lineno - 1 : each.end_lineno]) for each in tree.body]


def is_one_query(program: Program) -> bool:
    """Whether this is a single SELECT, which leaves nothing in a session."""
    if program.language != "sql" or program.input_name:
        return False
    from sqlglot import exp

    return isinstance(only_statement(program.code), exp.Query | exp.Describe | exp.Summarize)


def only_statement(sql: str) -> Any:
    """The tree of SQL that is a single statement, or None."""
    statements = parse_sql(sql)
    return statements[0] if len(statements) == 1 else None


def _root(node: ast.expr) -> str | None:
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else None
