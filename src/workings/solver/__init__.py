"""Private: puts a model, a sandbox and a strategy together, and answers one question.

Read `solver.py` first, then `setup.py` and `answering.py`.
"""

from workings.solver.answering import without_secrets
from workings.solver.chat import Chat, Savepoint
from workings.solver.conversation import Conversation
from workings.solver.editing import Editable, editable, run_edited
from workings.solver.many import ask_each
from workings.solver.options import (
    MAX_QUESTION_CHARACTERS,
    AskOptions,
    QuestionOptions,
    SolverOptions,
    check_question,
)
from workings.solver.setup import Setup
from workings.solver.shortcuts import ask, ask_async
from workings.solver.solver import Solver, setup_of

__all__ = [
    "MAX_QUESTION_CHARACTERS",
    "AskOptions",
    "Chat",
    "Conversation",
    "Editable",
    "QuestionOptions",
    "Savepoint",
    "Setup",
    "Solver",
    "SolverOptions",
    "ask",
    "ask_async",
    "ask_each",
    "check_question",
    "editable",
    "run_edited",
    "setup_of",
    "without_secrets",
]
