"""Exact answers from language models: the model writes a program, and a sandbox runs it.

The names in `__all__` are public. Every module is private, unless `docs/api.md` lists it.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from workings.checks import check
    from workings.core.answers import Answer
    from workings.core.errors import (
        ModelUnavailableError,
        NoValueError,
        SandboxUnavailableError,
        UnavailableError,
        UsageError,
        WorkingsError,
    )
    from workings.core.runs import Run
    from workings.core.steps import Finding
    from workings.core.values import Symbolic
    from workings.grading import grade
    from workings.records import replay
    from workings.sandbox import Sandbox
    from workings.solver import Solver, ask, ask_async
    from workings.tables import read_table

__version__ = "0.1.0"

__all__ = [
    "Answer",
    "Finding",
    "ModelUnavailableError",
    "NoValueError",
    "Run",
    "Sandbox",
    "SandboxUnavailableError",
    "Solver",
    "Symbolic",
    "UnavailableError",
    "UsageError",
    "WorkingsError",
    "ask",
    "ask_async",
    "check",
    "grade",
    "read_table",
    "replay",
]

# Each name is imported on first use, so that `import workings` stays quick.
_HOMES = {
    "Answer": "core.answers",
    "Finding": "core.steps",
    "Run": "core.runs",
    "Sandbox": "sandbox",
    "Solver": "solver",
    "Symbolic": "core.values",
    "ask": "solver",
    "ask_async": "solver",
    "check": "checks",
    "grade": "grading",
    "read_table": "tables",
    "replay": "records",
} | {name: "core.errors" for name in __all__ if name.endswith("Error")}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'workings' has no attribute {name!r}")
    found = globals()[name] = getattr(importlib.import_module(f"workings.{_HOMES[name]}"), name)
    return found


def __dir__() -> list[str]:
    return __all__
