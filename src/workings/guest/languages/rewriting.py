"""Compiles a Python program so that its last expression, and more, can be read afterwards."""

import ast
import linecache
from types import CodeType
from typing import Any

from . import Cell
from .tracing import Tracer

_REMEMBER = "__remember__"
_AWAIT = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
_IS_COROUTINE = 0x80


class Program:
    """A compiled cell. Building its tree costs more than most runs, so that is put off."""

    def __init__(
        self, cell: Cell, filename: str, names: dict[str, Any], *, needs_tree: bool
    ) -> None:
        self.code, self.filename, self._names = cell.code, filename, names
        self.tracer = Tracer() if cell.trace else None
        self._tree: ast.Module | None = None
        self._results: dict[str, Any] = {}
        self._last: CodeType | None = None
        wanted = cell.value_from or "solution()"
        calls = wanted.endswith("()") and cell.code.count(wanted) > cell.code.count(f"def {wanted}")
        if "\0" in cell.code:
            raise SyntaxError("the program contains a null character", (filename, 1, 1, ""))
        # For `inspect` and for warnings. Other line breaks than this one don't end a line of code.
        linecache.cache[filename] = (
            0,
            None,
            [f"{line}\n" for line in cell.code.split("\n")],
            filename,
        )
        if not (needs_tree or calls or cell.trace or _may_end_in_expression(cell.code)):
            self.body = self._compile(cell.code, "exec")
            return
        tree = self.tree()
        if calls:
            names[_REMEMBER] = self._remember
            tree = ast.fix_missing_locations(_Remembering(wanted[:-2]).visit(self._parse()))
        statements = tree.body
        if statements and isinstance(last := statements[-1], ast.Expr):
            self._last = self._compile(ast.Expression(last.value), "eval")
            statements = statements[:-1]
        if self.tracer is not None:
            statements = self.tracer.instrument(statements, names)
        self.body = self._compile(ast.Module(statements, []), "exec")

    def _compile(self, source: Any, mode: str, flags: int = 0) -> Any:
        return compile(source, self.filename, mode, flags | _AWAIT, dont_inherit=True)

    def _parse(self) -> ast.Module:
        tree: ast.Module = self._compile(self.code, "exec", ast.PyCF_ONLY_AST)
        return tree

    def tree(self) -> ast.Module:
        """The program's syntax tree."""
        if self._tree is None:
            self._tree = self._parse()
        return self._tree

    def codes(self) -> list[CodeType]:
        """All of its code, with that of its functions."""
        found = [self.body, self._last] if self._last else [self.body]
        for code in found:
            found += [inner for inner in code.co_consts if type(inner) is CodeType]
        return found

    def assigns(self, name: str) -> bool:
        """Whether a statement at its top level gives `name` a value."""
        return any(
            isinstance(node, ast.Name) and node.id == name and isinstance(node.ctx, ast.Store)
            for statement in self.tree().body
            if isinstance(statement, ast.Assign | ast.AugAssign | ast.AnnAssign)
            for node in ast.walk(statement)
        )

    def run(self) -> Any:
        """Run it, and return its last expression's value."""
        self._evaluate(self.body)
        return None if self._last is None else self._evaluate(self._last)

    def _evaluate(self, code: CodeType) -> Any:
        result = eval(code, self._names)
        if code.co_flags & _IS_COROUTINE:
            import asyncio

            return asyncio.run(result)
        return result

    def result_of(self, name: str) -> Any:
        """What a function without arguments returns. It is called only if the program didn't."""
        if name in self._results:
            return self._results[name]
        function = self._names.get(name)
        code = getattr(function, "__code__", None)
        if not callable(function) or (code and code.co_argcount > len(function.__defaults__ or ())):
            return None
        return function()

    def _remember(self, name: str, result: Any) -> Any:
        self._results[name] = result
        return result


def _may_end_in_expression(code: str) -> bool:
    """False only where the last line is plainly a whole assignment or a `return`."""
    line = code.rstrip().rpartition("\n")[2]
    target, equals, _ = line.partition(" = ")
    if not ((equals and target.isidentifier()) or line.lstrip().startswith("return ")):
        return True
    # The line could be the tail of a call or a string that began above it.
    return line.count("(") != line.count(")") or any(sign in line for sign in ";#'\"")


class _Remembering(ast.NodeTransformer):
    def __init__(self, name: str) -> None:
        self._name = name

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        if getattr(node.func, "id", None) != self._name or node.args or node.keywords:
            return node
        call = ast.Call(ast.Name(_REMEMBER, ast.Load()), [ast.Constant(self._name), node], [])
        return ast.copy_location(call, node)
