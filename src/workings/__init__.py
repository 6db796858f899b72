"""Exact answers from language models: the model writes a program, and a sandbox runs it.

The names in `__all__` are public. Every module is private, unless `docs/reference/api.md` lists it.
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
    from workings.core.steps import Execution, Finding, Note, Program, Reply, Step
    from workings.core.tools import ToolCall
    from workings.core.values import Symbolic
    from workings.evals.api import Evaluation, evaluate, evaluate_async
    from workings.grading import Verdict, grade, grade_async
    from workings.records.replay import Replay, as_function, replay, replay_async
    from workings.sandbox import Sandbox
    from workings.solver import Solver, ask, ask_async
    from workings.tables import Table, read_table, read_tables

__version__ = "0.1.0"

__all__ = [
    "Answer",
    "Evaluation",
    "Execution",
    "Finding",
    "ModelUnavailableError",
    "NoValueError",
    "Note",
    "Program",
    "Replay",
    "Reply",
    "Run",
    "Sandbox",
    "SandboxUnavailableError",
    "Solver",
    "Step",
    "Symbolic",
    "Table",
    "ToolCall",
    "UnavailableError",
    "UsageError",
    "Verdict",
    "WorkingsError",
    "as_function",
    "ask",
    "ask_async",
    "check",
    "evaluate",
    "evaluate_async",
    "grade",
    "grade_async",
    "read_table",
    "read_tables",
    "replay",
    "replay_async",
]

# Each name is imported on first use, so that `import workings` stays quick.
_HOMES = {
    name: home
    for home, names in {
        "checks": ["check"],
        "core.answers": ["Answer"],
        "core.errors": [name for name in __all__ if name.endswith("Error")],
        "core.runs": ["Run"],
        "core.steps": ["Execution", "Finding", "Note", "Program", "Reply", "Step"],
        "core.tools": ["ToolCall"],
        "core.values": ["Symbolic"],
        "evals.api": ["Evaluation", "evaluate", "evaluate_async"],
        "grading": ["Verdict", "grade", "grade_async"],
        "records.replay": ["Replay", "as_function", "replay", "replay_async"],
        "sandbox": ["Sandbox"],
        "solver": ["Solver", "ask", "ask_async"],
        "tables": ["Table", "read_table", "read_tables"],
    }.items()
    for name in names
}
_MODULES = ("extend", "integrations", "tools", "training")


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return importlib.import_module(f"workings.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'workings' has no attribute {name!r}")
    found = globals()[name] = getattr(importlib.import_module(f"workings.{_HOMES[name]}"), name)
    return found


def __dir__() -> list[str]:
    return __all__
