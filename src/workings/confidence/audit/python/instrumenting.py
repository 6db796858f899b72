"""A copy of a script that tells the sandbox's watcher of each operation, and gives its report."""

import ast
import copy
from collections.abc import Sequence
from typing import Any

from workings.confidence.audit.probe import Codes
from workings.confidence.audit.python.script import Script, called_name
from workings.confidence.audit.python.slicing import root_name

_START = (
    "exec('from workings.guest.audit.watcher import watch; watch(names, *given)', "
    "{{'names': globals(), 'given': {given!r}}})"
)
_RESULTS = {
    "variable": "globals().get('answer', globals().get('ans'))",
    "function": "solution()",
    "expression": "answer",
}
_OPERATORS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}
_INDEXERS = ("loc", "iloc", "at", "iat")
_NEEDS_WATCHING = (ast.For, ast.comprehension, ast.FunctionDef, ast.Global, ast.Nonlocal)


def instrumented(script: Script, tables: Sequence[str], nouns: Sequence[str]) -> Codes:
    """The cells to run. The last one's value is the watcher's report."""
    copies: dict[int, Any] = {}
    trees = {number: copy.deepcopy(tree, copies) for number, tree in script.trees.items()}
    numbers = {copies.get(id(node)): number for number, node in enumerate(script.nodes)}
    wrapper = _Wrapper(numbers, tables)
    codes = list(script.subject.codes)
    source = script.subject.cells[-1].run.value_source or ""
    for number, tree in trees.items():
        tree.body = [new for old in tree.body for new in wrapper.statement(old)]
        ending = []
        if number == len(codes) - 1:
            if source == "expression" and isinstance(last := tree.body[-1], ast.Expr):
                tree.body[-1] = ast.Assign([ast.Name("answer", ast.Store())], last.value)
            ending = [f"answer = _watcher.report({_RESULTS.get(source)})"]
        is_first = number == min(trees) or not script.is_one_session
        start = [_START.format(given=(list(tables), list(nouns)))] * is_first
        codes[number] = "\n".join([*start, ast.unparse(ast.fix_missing_locations(tree)), *ending])
    return tuple(codes)


def _hook(name: str, *arguments: Any) -> ast.Call:
    values = [each if isinstance(each, ast.expr) else ast.Constant(each) for each in arguments]
    return ast.Call(ast.Attribute(ast.Name("_watcher", ast.Load()), name, ast.Load()), values, [])


class _Wrapper(ast.NodeTransformer):
    def __init__(self, numbers: dict[Any, int], tables: Sequence[str]) -> None:
        self._numbers = numbers
        self._loops: list[int] = []
        self._summed: set[ast.AST] = set()
        self._functions = {node.name for node in numbers if isinstance(node, ast.FunctionDef)}
        self._variables = {*tables, *(node.arg for node in numbers if isinstance(node, ast.arg))}
        self._variables |= {
            node.id
            for node in numbers
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
        }

    def statement(self, node: ast.stmt) -> list[ast.stmt]:
        new = self.visit(node) if node in self._numbers else node
        return new if isinstance(new, list) else [new]

    def _operand(self, node: ast.AST, place: Any, value: ast.expr) -> ast.expr:
        if isinstance(value, ast.Starred):
            value.value = self._operand(node, place, value.value)
            return value
        if isinstance(value, ast.Name) and value.id not in self._variables:
            return value  # the sandbox supplies a forgotten import only if it sees `np.`
        return _hook("operand", self._numbers[node], place, self.visit(value))

    def _result(self, node: ast.expr, name: str) -> ast.expr:
        return _hook("result", self._numbers[node], name, node)

    def _unchanged(self, node: ast.AST) -> ast.AST:
        return node

    visit_Lambda = visit_match_case = visit_ClassDef = visit_arguments = _unchanged

    def visit_Call(self, node: ast.Call) -> ast.expr:
        name = called_name(node)
        if name in self._functions and isinstance(node.func, ast.Name):
            name = "own function"
        elif name == "sum" and node.args and isinstance(node.args[0], ast.GeneratorExp):
            self._summed.add(node.args[0])
        if isinstance(node.func, ast.Attribute):
            node.func.value = self._operand(node, "self", node.func.value)
        node.args = [self._operand(node, n, each) for n, each in enumerate(node.args)]
        for keyword in node.keywords:
            keyword.value = self._operand(node, keyword.arg, keyword.value)
        return self._result(node, name)

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        if not isinstance(node.ctx, ast.Load):
            return node
        name = "[]"
        if isinstance(node.value, ast.Attribute) and node.value.attr in _INDEXERS:
            name = f".{node.value.attr}[]"
            node.value.value = self._operand(node, "self", node.value.value)
        else:
            node.value = self._operand(node, "self", node.value)
        parts = node.slice.elts if isinstance(node.slice, ast.Tuple) else None
        key = (
            ast.Tuple(list(map(self.visit, parts)), ast.Load()) if parts else self.visit(node.slice)
        )
        as_object = ast.Subscript(ast.Name("_watcher", ast.Load()), key, ast.Load())
        node.slice = _hook("operand", self._numbers[node], 0, as_object)
        return self._result(node, name)

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        if not isinstance(node.ctx, ast.Load):
            return node
        node.value = self._operand(node, "self", node.value)
        return self._result(node, node.attr)

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        node.left, node.right = self._tested(node, 0, node.left), self._tested(node, 1, node.right)
        return self._result(node, _OPERATORS.get(type(node.op), "operator"))

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        operands = [node.left, *node.comparators]
        node.left, *node.comparators = (self._tested(node, n, o) for n, o in enumerate(operands))
        return self._result(node, "operator")

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.expr:
        node.operand = self._tested(node, 0, node.operand)
        return self._result(node, "operator")

    def _tested(self, node: ast.AST, place: int, value: ast.expr) -> ast.expr:
        """A literal 5 is the same object as a count of 5, and must not be taken for it."""
        return value if isinstance(value, ast.Constant) else self._operand(node, place, value)

    def _container(self, node: ast.List | ast.Tuple | ast.Set) -> ast.expr:
        if not isinstance(getattr(node, "ctx", ast.Load()), ast.Load):
            return node
        node.elts = [self._tested(node, n, each) for n, each in enumerate(node.elts)]
        return self._result(node, "container")

    visit_List = visit_Tuple = visit_Set = _container

    def visit_Dict(self, node: ast.Dict) -> ast.expr:
        node.values = [self._tested(node, n, each) for n, each in enumerate(node.values)]
        return self._result(node, "container")

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.expr:
        """As a call of `format`, since older Pythons allow few quotes in an f-string."""
        template, arguments = "", []
        for number, part in enumerate(node.values):
            if isinstance(part, ast.FormattedValue):
                template += "{:{}}" if part.conversion < 0 else f"{{!{chr(part.conversion)}:{{}}}}"
                spec = self.visit(part.format_spec) if part.format_spec else ast.Constant("")
                arguments += [self._tested(node, number, part.value), spec]
            elif isinstance(part, ast.Constant):
                template += str(part.value).replace("{", "{{").replace("}", "}}")
        call = ast.Call(ast.Attribute(ast.Constant(template), "format", ast.Load()), arguments, [])
        return _hook("result", self._numbers[node], "container", call)

    def _comprehension(self, node: Any) -> ast.expr:
        number, first = self._numbers[node], node.generators[0]
        first.iter = _hook("loop", number, self.visit(first.iter))
        item = "value" if isinstance(node, ast.DictComp) else "elt"
        hit = "hit_if" if node in self._summed else "hit"
        setattr(node, item, _hook(hit, number, "", getattr(node, item)))
        return _hook("made_by_loop", number, "", node)

    visit_ListComp = visit_SetComp = visit_DictComp = visit_GeneratorExp = _comprehension

    def visit_For(self, node: ast.For) -> list[ast.stmt]:
        number = self._numbers[node]
        built = {name for each in ast.walk(node) for name in _built_by(each)}
        node.iter = _hook("loop", number, self.visit(node.iter))
        self._loops.append(number)
        node.body = self._body(node)
        self._loops.pop()
        after = (f"_watcher.made_by_loop({number}, {n!r}, locals().get({n!r}))" for n in built)
        return [node, *ast.parse("\n".join(sorted(after))).body]

    def visit_While(self, node: ast.While) -> ast.stmt:
        node.body = self._body(node)
        return node

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.stmt:
        node.body = self._body(node)
        return node

    def _body(self, node: ast.For | ast.While | ast.FunctionDef) -> list[ast.stmt]:
        """An innermost body has a second copy that is not watched, to run once it proves long."""
        plain = ast.Module(copy.deepcopy(node.body), [])
        watched = [new for old in node.body for new in self.statement(old)]
        if any(isinstance(each, _NEEDS_WATCHING) for each in ast.walk(plain)):
            return watched
        test = _hook("is_watching", self._numbers[node])
        return [ast.If(test, watched, _WithHits(self._loops).visit(plain).body)]

    def visit_Assign(self, node: ast.Assign) -> list[ast.stmt]:
        hits = _hits(node, self._loops)
        node.value = self.visit(node.value)
        match node.targets:
            case [ast.Subscript(ast.Name(name), key)]:
                label = key.value if isinstance(key, ast.Constant) else None
                container = ast.Name(name, ast.Load())
                node.value = _hook("store", self._numbers[node], container, label, node.value)
            case [ast.Tuple() | ast.List()]:
                node.value = _hook("unpack", node.value)
        return [*hits, node]

    def visit_AugAssign(self, node: ast.AugAssign) -> list[ast.stmt]:
        hits, number = _hits(node, self._loops), self._numbers[node]
        if not isinstance(node.target, ast.Name):
            node.value = self.visit(node.value)
            return [*hits, node]
        node.value = self._tested(node, 1, node.value)
        name = ast.Name(node.target.id, ast.Load())
        before, after = _hook("operand", number, 0, name), _hook("result", number, "operator", name)
        return [*hits, ast.Expr(before), node, ast.Expr(after)]

    def visit_Expr(self, node: ast.Expr) -> list[ast.stmt]:
        hits = _hits(node, self._loops)
        node.value = self.visit(node.value)
        return [*hits, node]


class _WithHits(ast.NodeTransformer):
    def __init__(self, loops: Sequence[int]) -> None:
        self._loops = loops

    def visit(self, node: ast.AST) -> Any:
        hits = _hits(node, self._loops)
        return [*hits, node] if hits else self.generic_visit(node)


def _hits(node: ast.AST, loops: Sequence[int]) -> list[ast.stmt]:
    """Marks the current row of each loop around a statement that adds to a result."""
    return [ast.Expr(_hook("hit", loop, name)) for loop in loops for name in _built_by(node)]


def _built_by(node: ast.AST) -> list[str]:
    """The variable that a statement adds to, if it is one that does."""
    match node:
        case ast.AugAssign(target) | ast.Assign([ast.Subscript() as target]):
            return root_name(target)
        case ast.Expr(ast.Call(ast.Attribute(target, "append" | "add" | "extend" | "update"))):
            return root_name(target)
        case ast.Assign([ast.Name(name)], value):
            return [name] * any(getattr(each, "id", None) == name for each in ast.walk(value))
    return []
