"""Supplies the imports that a Python program forgot.

A name counts only where it is used as the module or function would be, and is bound nowhere. So a
variable named `time` that was never set stays a NameError.
"""

import ast
import importlib
from collections.abc import Callable
from typing import Any

from . import DISPLAY
from .rewriting import Program

_PLAIN = """
    bisect calendar cmath collections copy csv datetime decimal fractions functools heapq itertools
    json math mpmath numpy operator os pandas random re scipy sqlite3 statistics string sympy sys
    time
"""
_MODULES = {name: (name,) for name in _PLAIN.split()} | {
    "dt": ("datetime",),
    "go": ("plotly.graph_objects",),
    "np": ("numpy",),
    "pd": ("pandas",),
    "plt": ("matplotlib.pyplot",),
    "px": ("plotly.express",),
    "sp": ("sympy", "scipy"),
    "sym": ("sympy",),
}
_MEMBERS = {
    name: module
    for module, names in {
        "collections": "Counter OrderedDict defaultdict deque namedtuple",
        "datetime": "date datetime timedelta",
        "dateutil.relativedelta": "relativedelta",
        "decimal": "Decimal getcontext",
        "fractions": "Fraction",
        "functools": "lru_cache reduce",
        "itertools": "combinations permutations",
        "math": "ceil comb factorial floor gcd isqrt lcm sqrt",
        "sympy": "Eq Rational Symbol simplify solve symbols",
    }.items()
    for name in names.split()
}
_KNOWN = frozenset([*_MODULES, *_MEMBERS, "display"])
_CALLED = "__call__"


def suspects_in(program: Program, names: dict[str, Any]) -> set[str]:
    """The names that may have been forgotten. Most programs have none, and are spared more."""
    return {
        name
        for code in program.codes()
        for name in _KNOWN.intersection(code.co_names)
        if name not in names and _may_be_forgotten(name, program.code)
    }


def supply(
    program: Program, suspects: set[str], names: dict[str, Any], allows: Callable[[str], bool]
) -> list[str]:
    """Bind those that were forgotten, and return the import statements that would have."""
    added = []
    for name, uses in sorted(_unbound_uses(program.tree(), suspects).items()):
        if name == "display" and uses == {_CALLED}:
            exec(DISPLAY, names)
            added.append(DISPLAY)
        for module, member, statement in _candidates(name):
            found = _load(module, member) if allows(module) else None
            if found is not None and all(hasattr(found, use) for use in uses):
                names[name] = found
                added.append(statement)
                break
    return added


def _may_be_forgotten(name: str, code: str) -> bool:
    is_used = f"{name}." in code or f"{name}(" in code or f"@{name}" in code
    return is_used and f"\nimport {name}\n" not in f"\n{code}"


def _unbound_uses(tree: ast.Module, suspects: set[str]) -> dict[str, set[str]]:
    uses: dict[str, set[str]] = {}
    bound: set[str] = set()
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(ast.Name(name), attribute):
                uses.setdefault(name, set()).add(attribute)
            case ast.Call(ast.Name(name)):
                uses.setdefault(name, set()).add(_CALLED)
            case ast.Name(name, ast.Store()) | ast.ClassDef(name):
                bound.add(name)
            case ast.FunctionDef(name):
                bound.add(name)
                for decorator in node.decorator_list:
                    uses.setdefault(getattr(decorator, "id", ""), set()).add(_CALLED)
            case ast.ImportFrom(module, [ast.alias("*")]):
                source = _load(module or "", None)
                bound.update(name for name in suspects if hasattr(source, name))
            case ast.alias(name, alias):
                bound.add(alias or name.partition(".")[0])
    return {name: uses[name] for name in suspects - bound if name in uses}


def _candidates(name: str) -> list[tuple[str, str | None, str]]:
    found: list[tuple[str, str | None, str]] = [
        (module, None, f"import {module}" if module == name else f"import {module} as {name}")
        for module in _MODULES.get(name, ())
    ]
    if name in _MEMBERS:
        found.append((_MEMBERS[name], name, f"from {_MEMBERS[name]} import {name}"))
    return found


def _load(module: str, member: str | None) -> Any:
    if module not in _MEMBERS.values() and not any(module in each for each in _MODULES.values()):
        return None
    try:
        found = importlib.import_module(module)
    except ImportError:
        return None
    return getattr(found, member) if member else found
