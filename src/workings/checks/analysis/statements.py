"""Follow a program's statements: assignments, branches, loops and its own functions."""

import ast
from collections import ChainMap
from collections.abc import Collection, Iterable, Sequence

from workings.checks.analysis.expressions import ExpressionReader
from workings.checks.analysis.terms import Term

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_MAX_CALLS = 8  # of one function; later calls share the terms of the last


class ProgramReader(ExpressionReader):
    """Builds the terms of a whole program, in one pass. A function is read at each call.

    Attributes:
        effects: Terms that do something other than make a value: calls, assertions, raises.
    """

    def __init__(self, inputs: Collection[str], steps: int) -> None:
        super().__init__(inputs, steps)
        self.effects: list[Term] = []
        self._functions: dict[Term, tuple[_Function, ChainMap[str, Term]]] = {}
        self._calls: dict[_Function, list[Term]] = {}
        self._returns: list[tuple[_Function, Term]] = []
        self._loops: list[Term] = []
        self._shared: set[str] = set()

    def follow(self, body: Sequence[ast.stmt]) -> Term | None:
        """Read statements in order, and give the last one's term if it is an expression."""
        last = None
        for statement in body:
            last = self._statement(statement)
            if isinstance(statement, ast.Return | ast.Raise | ast.Break | ast.Continue):
                break
        return last

    def bind(self, target: ast.expr, value: Term) -> None:
        match target:
            case ast.Name(name):
                self._assign(name, self.add("name", target.lineno, [value], text=name))
            case ast.Tuple(targets) | ast.List(targets):
                items = self.items(value) or ()
                if len(items) != len(targets):
                    items = tuple(self.add("item", target.lineno, (), [value]) for _ in targets)
                for inner, item in zip(targets, items, strict=True):
                    self.bind(inner, item)
            case ast.Starred(inner):
                self.bind(inner, self.add("other", target.lineno, [value]))
            case ast.Subscript(holder, index):
                self.change(self.read(holder), [value, self.read(index)])
            case ast.Attribute(holder):
                self.change(self.read(holder), [value])

    def call_own(
        self, function: Term, positional: list[Term], named: dict[str, Term]
    ) -> Term | None:
        if function.bare not in self._functions:
            return None
        node, home = self._functions[function.bare]
        calls = self._calls.setdefault(node, [])
        if len(calls) >= _MAX_CALLS or any(node is active for active, _ in self._returns):
            calls[-1].influences += [*positional, *named.values(), *self.guards]
            return self.add("loop", node.lineno, [calls[-1]])
        outcome = self.add("either", node.lineno)
        calls.append(outcome)
        outer, self.scope = self.scope, home.new_child()
        self._pass_arguments(node.args, positional, named)
        self._returns.append((node, outcome))
        self.follow(node.body)
        self._returns.pop()
        self.scope = outer
        return outcome.influences[0] if len(outcome.influences) == 1 else outcome

    def _pass_arguments(
        self, parameters: ast.arguments, positional: list[Term], named: dict[str, Term]
    ) -> None:
        ordered = [*parameters.posonlyargs, *parameters.args]
        defaults = dict(zip(reversed(ordered), reversed(parameters.defaults), strict=False))
        defaults |= {
            parameter: default
            for parameter, default in zip(
                parameters.kwonlyargs, parameters.kw_defaults, strict=True
            )
            if default
        }
        given = {each.arg: term for each, term in zip(ordered, positional, strict=False)} | named
        for each in [*ordered, *parameters.kwonlyargs, parameters.vararg, parameters.kwarg]:
            if each is None:
                continue
            if each.arg in given:
                value = given[each.arg]
            elif each in defaults:
                value = self.read(defaults[each])
            else:
                value = self.add("other", each.lineno, [*positional, *named.values()])
            self.scope[each.arg] = self.add("name", each.lineno, [value], text=each.arg)

    def _assign(self, name: str, term: Term) -> None:
        if name in self._shared and len(self.scope.maps) > 1:
            # We don't know when the function runs, so the outer name may hold either value.
            outer = self.scope.maps[1:]
            home = next((names for names in outer if name in names), outer[-1])
            home[name] = self.add("loop", term.line, [home.get(name, term)], [term, *self.guards])
        else:
            self.scope[name] = term

    def _statement(self, node: ast.stmt) -> Term | None:
        match node:
            case ast.Expr(ast.Yield(value) | ast.YieldFrom(value)) | ast.Return(value):
                self._return(value, node.lineno)
            case ast.Expr(value):
                term = self.read(value)
                if isinstance(value, ast.Call | ast.Await):
                    self.effects.append(self.add("other", node.lineno, [term], self.guards))
                return term
            case ast.Assign(targets, value):
                term = self.read(value)
                for target in targets:
                    self.bind(target, term)
            case ast.AnnAssign(target, _, value) if value:
                self.bind(target, self.read(value))
            case ast.AugAssign(target, op, value):
                self.bind(
                    target, self.operate(op, self.read(target), self.read(value), node.lineno)
                )
            case ast.If(test, body, orelse):
                self._branch(self.read(test), [body, orelse])
            case ast.Match(subject, cases):
                self._branch(self.read(subject), [[], *(case.body for case in cases)])
            case ast.Try() | ast.TryStar():
                tried = [*node.body, *node.orelse]
                handlers = [handler.body for handler in node.handlers]
                self._branch(self.add("either", node.lineno), [tried, *handlers])
                self.follow(node.finalbody)
            case ast.For() | ast.AsyncFor() | ast.While():
                self._loop(node)
            case ast.Break() | ast.Continue() if self._loops:
                self._loops[-1].influences += self.guards
            case ast.With(items, body) | ast.AsyncWith(items, body):
                for item in items:
                    term = self.read(item.context_expr)
                    if item.optional_vars:
                        self.bind(item.optional_vars, term)
                self.follow(body)
            case _:
                self._declare(node)
        return None

    def _declare(self, node: ast.stmt) -> None:
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                self.scope[node.name] = self.add("function", node.lineno, text=node.name)
                self._functions[self.scope[node.name]] = (node, self.scope)
            case ast.ClassDef():
                parts = [n for n in ast.walk(node) if isinstance(n, ast.Name | ast.Constant)]
                self.scope[node.name] = self.add("other", node.lineno, map(self.read, parts))
            case ast.Import(names) | ast.ImportFrom(_, names):
                for alias in names:
                    name = alias.asname or alias.name.partition(".")[0]
                    self.scope[name] = self.add("library", node.lineno, text=alias.name)
            case ast.Global(shared) | ast.Nonlocal(shared):
                self._shared.update(shared)
            case ast.Assert() | ast.Raise():
                self.effects.append(self.add("other", node.lineno, self._parts(node), self.guards))

    def _return(self, value: ast.expr | None, line: int) -> None:
        if not self._returns:
            return
        term = self.read(value) if value else self.add("text", line, text="None")
        if self.guards:
            term = self.add("either", line, [term], self.guards)
        self._returns[-1][1].influences.append(term)

    def _branch(self, test: Term, bodies: Iterable[Sequence[ast.stmt]]) -> None:
        names = self.scope.maps[0]
        before = dict(names)
        outcomes = []
        self.guards.append(test)
        for body in bodies:
            self.spend(len(names))
            self.follow(body)
            outcomes.append(dict(names))
            names.update(before)
        self.guards.pop()
        for name in list(names):
            options = list(dict.fromkeys(each[name] for each in outcomes if name in each))
            if options != [before.get(name)] and options[0].op not in ("library", "function"):
                names[name] = self.add("either", options[0].line, options, [test])

    def _loop(self, node: ast.For | ast.AsyncFor | ast.While) -> None:
        turn = self.add("loop", node.lineno)
        if not isinstance(node, ast.While):
            turn.operands = (self.read(node.iter),)
        carried = {}
        for name in self._assigned(node):
            earlier = [self.look_up(name, node.lineno)]
            carried[name] = self.add("loop", node.lineno, earlier, [turn], text=name)
            self._assign(name, carried[name])
        self.guards.append(turn)
        self._loops.append(turn)
        if isinstance(node, ast.While):
            turn.influences.append(self.read(node.test))
        else:
            self.bind(node.target, turn)
        self.follow(node.body)
        self._loops.pop()
        self.guards.pop()
        for name, term in carried.items():
            term.influences.append(self.scope[name])
            self._assign(name, term)
        self._branch(turn, [[], node.orelse])

    def _assigned(self, node: ast.stmt) -> list[str]:
        nodes = list(ast.walk(node))
        self.spend(len(nodes))
        stored = (n for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store))
        return list(dict.fromkeys(name.id for name in stored))
