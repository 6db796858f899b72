"""What can be told about Python text without running it."""

import ast

from workings.core.syntax import parse_python

_ANSWER_NAMES = ("answer", "ans")


def parses(code: str) -> bool:
    """Whether `code` is valid Python."""
    return parse_python(code) is not None


def does_something(code: str) -> bool:
    """Whether `code` is a program. `42`, `It is 42` and `Answer: 42` all parse, but are prose."""
    tree = parse_python(code)
    return tree is not None and any(map(_acts, tree.body))


def gives_value(code: str) -> bool:
    """Whether `code` sets an answer, defines `solution`, prints, or ends in an expression."""
    tree = parse_python(code)
    return tree is not None and shows_or_sets_answer(tree)


def shows_or_sets_answer(tree: ast.Module) -> bool:
    """The same for a program's tree."""
    if not tree.body:
        return False
    if isinstance(last := tree.body[-1], ast.Expr) and not _is_method_call(last.value):
        return True
    for node in ast.walk(tree):
        match node:
            case ast.FunctionDef(name="solution") | ast.Call(func=ast.Name(id="print" | "display")):
                return True
            case ast.Name(id=name, ctx=ast.Store()) if name in _ANSWER_NAMES:
                return True
    return False


def bound_names(code: str) -> set[str]:
    """The names that `code` assigns, defines or imports, in any scope."""
    names = set()
    for node in ast.walk(parse_python(code) or ast.Pass()):
        match node:
            case ast.Name(id=name, ctx=ast.Store()) | ast.arg(arg=name):
                names.add(name)
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                names.add(name)
            case ast.alias():
                names.add(node.asname or node.name.partition(".")[0])
    return names


def needed_names(code: str) -> set[str]:
    """The names that `code` reads before it has bound them."""
    bound: set[str] = set()
    needed: set[str] = set()
    for statement in (parse_python(code) or ast.Module([], [])).body:
        names = [node for node in ast.walk(statement) if isinstance(node, ast.Name)]
        needed |= {name.id for name in names if isinstance(name.ctx, ast.Load)} - bound
        for node in ast.walk(statement):
            if isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
                needed |= {node.target.id} - bound
        bound |= {name.id for name in names if isinstance(name.ctx, ast.Store)}
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            bound.add(statement.name)
        elif isinstance(statement, ast.Import | ast.ImportFrom):
            bound |= {alias.asname or alias.name for alias in statement.names}
    return needed


def prints_in_a_loop(code: str) -> bool:
    """Whether the last `print` in `code` repeats, so that its lines together are the result."""
    tree = parse_python(code) or ast.Pass()

    def prints(node: ast.AST) -> list[int]:
        calls = (each for each in ast.walk(node) if isinstance(each, ast.Call))
        return [call.lineno for call in calls if getattr(call.func, "id", "") == "print"]

    last = max(prints(tree), default=0)
    loops = (node for node in ast.walk(tree) if isinstance(node, ast.For | ast.While))
    return any(last in prints(loop) for loop in loops)


def _is_method_call(node: ast.expr) -> bool:
    return isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute)


def _acts(statement: ast.stmt) -> bool:
    match statement:
        case ast.AnnAssign(value=None):
            return False
        case ast.Expr(value=ast.Call(func=ast.Name() as name, args=[first, *_])):
            return first.col_offset <= (name.end_col_offset or 0) + 1 or name.id == "print"
        case ast.Expr(value=expression):
            nodes = list(ast.walk(expression))
            if any(isinstance(node, ast.Call) for node in nodes):
                return True
            has_names = any(isinstance(node, ast.Name) for node in nodes)
            return not has_names and any(isinstance(node, ast.BinOp) for node in nodes)
    return True
