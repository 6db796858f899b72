"""A function or constant that the library doesn't have."""

import ast
import importlib
import re
from collections.abc import Iterator

from workings.checks.case import Case, Sign
from workings.checks.question.words import word_set
from workings.core.runs import Run

# The only modules that are ever imported to look a name up. Each is part of Python, quick to
# load and free of side effects; a program can pick among them, but can't add to them.
_TRUSTED = word_set(
    """bisect calendar cmath collections datetime decimal fractions functools heapq itertools json
    math operator random re statistics string time"""
)
_NO_SUCH_NAME = re.compile(
    r"(module|type object) '[\w.]+' has no attribute|cannot import name"
    r"|'(?!NoneType)\w+' object has no attribute|(unexpected|invalid) keyword argument"
)


def invented_api(run: Run) -> bool:
    """Whether a run died of a module, function, method or keyword that doesn't exist."""
    if run.error_type == "ModuleNotFoundError":
        return True
    suspects = ("AttributeError", "ImportError", "TypeError")
    return run.error_type in suspects and bool(_NO_SUCH_NAME.search(run.error or ""))


def find(case: Case) -> Iterator[Sign]:
    """The program ran cleanly, so any such name is in a branch not taken, or a `try` hid it."""
    if case.flow is None:
        return
    for module, name, line in _references(case.flow.tree):
        if module in _TRUSTED and name not in dir(importlib.import_module(module)):
            message = f"`{module}.{name}` on line {line} doesn't exist, so that code never worked."
            yield Sign("unknown_api.missing", message, line)


def _references(tree: ast.Module) -> Iterator[tuple[str, str, int]]:
    modules: dict[str, str] = {}
    rebound: set[str] = set()
    attributes = []
    for node in ast.walk(tree):
        match node:
            case ast.Import(names):
                modules |= {alias.asname or alias.name: alias.name for alias in names}
            case ast.ImportFrom(str(module), names, 0):
                rebound.update(alias.asname or alias.name for alias in names)
                yield from ((module, n.name, node.lineno) for n in names if n.name != "*")
            case ast.Name(name, ast.Store()) | ast.arg(name) | ast.FunctionDef(name):
                rebound.add(name)
            case ast.Attribute(ast.Name(holder), name, ast.Load()):
                attributes.append((holder, name, node.lineno))
    for holder, name, line in attributes:
        if holder in modules and holder not in rebound:
            yield modules[holder], name, line
