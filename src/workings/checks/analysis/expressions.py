"""Turn expressions into terms. `statements.py` adds what binds names and steers control."""

import ast
import re
from collections import ChainMap
from collections.abc import Collection, Iterable

from workings.checks.analysis.terms import Term, fold

MAX_TERMS = 5_000
_LONGEST_NAME = 100

_OPERATORS = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.Pow: "**",
}
_CHANGES_IN_PLACE = re.compile(
    r"append(left)?|extend(left)?|insert|add|update|remove|discard|pop(left|item)?|setdefault"
    r"|sort|reverse|rotate|clear|put|subtract|\w+_update"
)
_CHANGES_ITS_ARGUMENT = re.compile(r"heap\w+|insort\w*|shuffle|setattr|fill_diagonal")
_NUMERAL = re.compile(r"-?\d{1,30}(\.\d{1,30})?")


class TooLargeError(Exception):
    """The program has too many terms, or takes too many steps for its length, to be followed."""


class ExpressionReader:
    """Reads syntax, and runs nothing. What it doesn't understand depends on all its parts."""

    def __init__(self, inputs: Collection[str], steps: int) -> None:
        self.inputs = inputs
        self.steps_left = steps
        self.terms: list[Term] = []
        self.scope: ChainMap[str, Term] = ChainMap()
        self.guards: list[Term] = []  # the conditions and loops around the present line
        self.printed: list[Term] = []

    def call_own(
        self, function: Term, positional: list[Term], named: dict[str, Term]
    ) -> Term | None:
        """What a function that the program defines returns; None for any other."""
        raise NotImplementedError

    def bind(self, target: ast.expr, value: Term) -> None:
        raise NotImplementedError

    def spend(self, steps: int) -> None:
        """Count work that could otherwise grow faster than the program does."""
        self.steps_left -= steps
        if self.steps_left < 0:
            raise TooLargeError

    def add(
        self,
        op: str,
        line: int,
        operands: Iterable[Term] = (),
        influences: Iterable[Term] = (),
        text: str = "",
    ) -> Term:
        if len(self.terms) >= MAX_TERMS:
            raise TooLargeError
        text = text[:_LONGEST_NAME] if op == "name" else text
        term = Term(op, line, text, tuple(operands), list(influences), certain=not self.guards)
        self.spend(len(term.operands) + len(term.influences))
        term.number = fold(op, [operand.number for operand in term.operands])
        term.origin = term.operands[0].bare if op == "name" else None
        self.terms.append(term)
        return term

    def change(self, holder: Term, by: Iterable[Term]) -> None:
        """Note a change in place, on the object itself so that its every alias shows it."""
        changes = [*by, *self.guards]
        waiting = [holder]
        while waiting:
            term = waiting.pop().bare
            self.spend(1 + len(changes))
            if term.op != "library":
                term.influences += changes
            if term.op in ("item", "attribute", "either", "loop", "setdefault", "get"):
                waiting += term.influences[:1] if term.op == "item" else term.operands[:1]

    def read(self, node: ast.expr) -> Term:
        line = node.lineno
        match node:
            case ast.Constant(value):
                return self._literal(value, line)
            case ast.Name(name):
                term = self.look_up(name, line)
                return self.call_own(term, [], {}) or term  # a function handed to another
            case ast.BinOp(left, op, right):
                return self.operate(op, self.read(left), self.read(right), line)
            case ast.UnaryOp(ast.USub(), operand):
                return self.add("negative", line, [self.read(operand)])
            case ast.UnaryOp(ast.UAdd(), operand) | ast.Await(operand):
                return self.read(operand)
            case ast.Call():
                return self._call(node)
            case ast.Attribute(value, name):
                return self.add("attribute", line, [self.read(value)], text=name)
            case ast.Subscript(value, index):
                return self._item(self.read(value), self.read(index), line)
            case ast.NamedExpr(target, value):
                self.bind(target, self.read(value))
                return self.scope[target.id]
            case ast.IfExp(test, body, orelse):
                return self.add(
                    "either", line, [self.read(body), self.read(orelse)], [self.read(test)]
                )
            case ast.Lambda() | ast.ListComp() | ast.SetComp() | ast.DictComp():
                return self._in_own_scope(node)
            case ast.GeneratorExp():
                return self._in_own_scope(node)
            case ast.List() | ast.Tuple() | ast.Set():
                return self.add("list", line, self._parts(node))
            case ast.Dict() | ast.Starred() | ast.Slice() | ast.BoolOp():
                return self.add("either", line, self._parts(node))
            case ast.JoinedStr() | ast.FormattedValue():
                return self.add("format", line, self._parts(node))
            case ast.Compare():
                return self.add("compare", line, self._parts(node))
        return self.add("other", line, self._parts(node))

    def operate(self, op: ast.operator, left: Term, right: Term, line: int) -> Term:
        symbol = _OPERATORS.get(type(op), "other")
        is_text = left.bare.op in ("text", "format", "str") or (
            left.bare.op == "number" and left.bare.text
        )
        if is_text and symbol in ("+", "%"):
            symbol = "format"
        return self.add(symbol, line, [left, right])

    def look_up(self, name: str, line: int) -> Term:
        if name not in self.scope:
            op = "input" if name in self.inputs else "library"
            self.scope.maps[-1][name] = self.add(op, line, text=name)
        return self.scope[name]

    def items(self, term: Term) -> tuple[Term, ...] | None:
        """The items of a list that is written out and can't have changed."""
        bare = term.bare
        return bare.operands if bare.op == "list" and not (bare.influences or self.guards) else None

    def _parts(self, node: ast.AST) -> list[Term]:
        return [
            self.read(part) for part in ast.iter_child_nodes(node) if isinstance(part, ast.expr)
        ]

    def _literal(self, value: object, line: int) -> Term:
        if isinstance(value, int | float) and not isinstance(value, bool):
            term = self.add("number", line)
            term.number = fold("float", [value])
        elif isinstance(value, str) and _NUMERAL.fullmatch(value):
            term = self.add("number", line, text=value)  # as in Decimal("19.99")
            term.number = float(value)
        else:
            term = self.add("text", line, text=str(value))
        return term

    def _item(self, holder: Term, index: Term, line: int) -> Term:
        items, place = self.items(holder), index.number
        known = items and place is not None and -len(items) <= place < len(items)
        picked = [items[int(place)]] if items and place is not None and known else []
        return self.add("item", line, picked, [holder, index])

    def _call(self, node: ast.Call) -> Term:
        line = node.lineno
        positional = [self.read(argument) for argument in node.args]
        named = {word.arg or "**": self.read(word.value) for word in node.keywords}
        if isinstance(node.func, ast.Attribute):
            name, callee = node.func.attr, self.read(node.func.value)
            if _CHANGES_IN_PLACE.fullmatch(name) or "inplace" in named:
                self.change(callee, [self.add(name, line, [*positional, *named.values()])])
        elif isinstance(node.func, ast.Name):
            name, callee = node.func.id, self.look_up(node.func.id, line)
            if returned := self.call_own(callee, positional, named):
                return returned
            name = callee.text if callee.op == "library" else name
        else:
            name, callee = "call", self.read(node.func)
        if positional and _CHANGES_ITS_ARGUMENT.fullmatch(name):
            self.change(positional[0], [self.add(name, line, positional[1:])])
        if name in ("print", "pprint", "write"):
            self.printed.append(self.add("format", line, positional, self.guards))
            return self.add("text", line, text="None")
        name = "call" if name in _RESERVED else name
        operands = [*positional, *named.values()]
        if callee.op != "library":
            return self.add(name, line, [callee, *operands], text="method")
        if name in ("sum", "min", "max") and len(operands) == 1:
            items = self.items(operands[0])
            return self.add(name, line, items or operands, operands)
        return self.add(name, line, operands)

    def _in_own_scope(self, node: ast.expr) -> Term:
        """A lambda or comprehension, which depends on everything in it."""
        outer, self.scope = self.scope, self.scope.new_child()
        whole = self.add("either" if isinstance(node, ast.Lambda) else "loop", node.lineno)
        self.guards.append(whole)
        if isinstance(node, ast.Lambda):
            for parameter in [*node.args.posonlyargs, *node.args.args]:
                self.scope[parameter.arg] = self.add("other", node.lineno)
            whole.influences += self._parts(node.args)
        for loop in getattr(node, "generators", ()):
            turn = self.add("loop", node.lineno, [self.read(loop.iter)])
            self.bind(loop.target, turn)
            whole.influences += [turn, *map(self.read, loop.ifs)]
        whole.influences += self._parts(node)
        self.guards.pop()
        self.scope = outer
        return whole


# A function that happens to share its name with one of our own kinds of term.
_RESERVED = frozenset(
    {"name", "number", "text", "input", "library", "list", "item", "attribute", "function"}
)
