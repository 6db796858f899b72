"""The code that Monty is fed around a program. The host only parses the program, never runs it."""

import ast

from workings.core.syntax import parse_python
from workings.guest.codec.encoding import MAX_DEPTH, MAX_LAZY_ITEMS
from workings.guest.languages import DISPLAY

OPAQUE = "__opaque__"
CALL_TOOL = "__call_tool"
# Monty would hand over a range, an iterator or a list that holds itself as mere text.
PRELUDE = f"""
__print = print
def print(*values, **options):
    if not __printed and options.get("file") is None:
        __printed.append(values)
    __print(*values, **options)
def input(prompt=""):
    __print(prompt, end="")
    if not __stdin:
        raise RuntimeError("There is no more input: put the values in the program.")
    return __stdin.pop()
def __keep(name, value):
    __kept[name] = value
    return value
def __plain(value, depth=0):
    if value is None or type(value).__name__ in (
        "bool", "int", "float", "complex", "str", "bytes", "Decimal", "date", "datetime", "time",
        "timedelta",
    ):
        return value
    if depth > {MAX_DEPTH}:
        raise ValueError("the value contains itself, or is nested over {MAX_DEPTH} deep")
    if isinstance(value, dict):
        return {{key: __plain(item, depth + 1) for key, item in value.items()}}
    if hasattr(value, "__dataclass_fields__") and not isinstance(value, type):
        fields = value.__dataclass_fields__
        return {{name: __plain(getattr(value, name), depth + 1) for name in fields}}
    if isinstance(value, (set, frozenset)):
        return value
    try:
        items = iter(value)
    except TypeError:
        return {{"{OPAQUE}": (type(value).__name__, repr(value)[:2000])}}
    found = []
    for item in items:
        found.append(__plain(item, depth + 1))
        if len(found) > {MAX_LAZY_ITEMS} and not isinstance(value, (list, tuple)):
            raise ValueError("the value yields more than {MAX_LAZY_ITEMS:,} items")
    return tuple(found) if isinstance(value, tuple) else found
def __find(names, wanted, assigned):
    for source, name in wanted:
        value = __kept.get(name) if source == "expression" else names.get(name)
        if value is __before.get(name) and name not in assigned:
            continue
        if source == "function" and value is not None:
            value = __kept[name] if name in __kept else value()
        if value is not None:
            return source, __plain(value)
    if __printed and len(__printed[0]) == 1 and type(__printed[0][0]).__name__ != "range":
        try:
            return "stdout", (str(__printed[0][0]), __plain(__printed[0][0]))
        except ValueError:
            pass
    return "stdout", None
"""
_LAST = "<last>"
_MODULES = "bisect collections copy csv datetime decimal functools itertools json math random re"
_FORGOTTEN = {name: f"import {name}" for name in (*_MODULES.split(), "statistics", "time")}
_MEMBERS = {
    name: f"from {module} import {name}"
    for module, names in {
        "collections": "Counter defaultdict deque namedtuple",
        "datetime": "date datetime timedelta",
        "decimal": "Decimal",
        "functools": "reduce",
        "itertools": "combinations permutations",
        "math": "ceil comb factorial floor gcd isqrt lcm sqrt",
    }.items()
    for name in names.split()
}
_CLASS_METHODS = ("now", "today", "strptime", "fromisoformat", "fromtimestamp")


class Source:
    """A program, with what its syntax tree says. Monty may accept one that the host can't parse."""

    def __init__(self, code: str, value_from: str | None) -> None:
        self._code, self._value_from = code, value_from
        self._function = (value_from or "solution()").removesuffix("()")
        self.tree = parse_python(code)
        self._nodes = list(ast.walk(self.tree)) if self.tree else []

    def program(self) -> str:
        """The code, with calls added that keep its last expression and its function's result."""
        kept: list[tuple[str, ast.expr]] = [
            (self._function, node)
            for node in self._nodes
            if isinstance(node, ast.Call)
            and getattr(node.func, "id", None) == self._function
            and not (node.args or node.keywords)
            and not self._is_in_text(node)
        ]
        if self.tree and self.tree.body and isinstance(last := self.tree.body[-1], ast.Expr):
            kept.append((_LAST, last.value))
        edits = [(n.lineno, n.col_offset, i, f"__keep({k!r}, (") for i, (k, n) in enumerate(kept)]
        edits += [(n.end_lineno or 0, n.end_col_offset or 0, 0, "))") for _, n in kept]
        lines = self._code.encode(errors="replace").splitlines(keepends=True)
        for line, column, _, text in sorted(edits, key=lambda e: (-e[0], -e[1], e[2])):
            lines[line - 1] = lines[line - 1][:column] + text.encode() + lines[line - 1][column:]
        return b"".join(lines).decode()

    def _is_in_text(self, call: ast.Call) -> bool:
        """Whether it is in an f-string, where Python 3.11 may report the wrong place."""
        texts = (node for node in self._nodes if isinstance(node, ast.JoinedStr))
        return any(call in ast.walk(text) for text in texts)

    def opening(self, tools: list[str], seed: int | None) -> str:
        """What runs before the program. Its value is the names that are bound by then."""
        lines = ["__printed = []", "__kept = {}"]
        if seed is not None:
            lines += ["import random as __random", f"__random.seed({seed})"]
        lines += [
            f"if {name!r} not in locals():\n"  # a session may have a variable of that name by now
            f"  def {name}(*args, **kwargs):\n"
            f"    return {CALL_TOOL}({name!r}, __plain(args), __plain(kwargs))"
            for name in tools
        ]
        watched = () if self._value_from else ("answer", "ans", "solution")
        saved = ", ".join(f"{name!r}: locals().get({name!r})" for name in watched)
        return "\n".join([*lines, f"__before = {{{saved}}}", "list(locals())"])

    def closing(self) -> str:
        """An expression for where the program's value was found, and that value."""
        if self._value_from is None:
            wanted = [("variable", "answer"), ("variable", "ans"), ("function", "solution")]
            wanted.append(("expression", _LAST))
        else:
            source = "function" if self._value_from.endswith("()") else "variable"
            wanted = [] if self._value_from == "stdout" else [(source, self._function)]
        if self._needs_arguments():
            wanted = [pair for pair in wanted if pair[0] != "function"]
        assigned = [
            node.id
            for statement in (self.tree.body if self.tree else ())
            if isinstance(statement, ast.Assign | ast.AugAssign | ast.AnnAssign)
            for node in ast.walk(statement)
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
        ]
        return f"__find(locals(), {wanted!r}, {assigned!r})"

    def _needs_arguments(self) -> bool:
        return any(
            isinstance(node, ast.FunctionDef)
            and node.name == self._function
            and len(node.args.args) > len(node.args.defaults)
            for node in self._nodes
        )

    def imports(self) -> list[tuple[str, int]]:
        """What it imports, each with its line."""
        return [
            (f"{node.module}.{alias.name}" if hasattr(node, "module") else alias.name, node.lineno)
            for node in self._nodes
            if isinstance(node, ast.Import | ast.ImportFrom)
            for alias in node.names
        ]

    def forgotten(self, bound: set[str]) -> list[str]:
        """Imports for names that it uses as a module or its function, and that nothing binds."""
        found: dict[str, str | None] = {}
        for node in self._nodes:
            match node:
                case ast.Attribute(ast.Name(name), attribute):
                    found[name] = (_MEMBERS if attribute in _CLASS_METHODS else _FORGOTTEN).get(
                        name
                    )
                case ast.Call(ast.Name(name)):
                    found[name] = DISPLAY if name == "display" else _MEMBERS.get(name)
                case ast.Name(name, ast.Store()) | ast.FunctionDef(name) | ast.ClassDef(name):
                    bound.add(name)
                case ast.alias(name, alias):
                    bound.add(alias or name)
        return [line for name, line in sorted(found.items()) if line and name not in bound]
