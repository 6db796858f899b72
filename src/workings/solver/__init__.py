"""Private: puts a model, a sandbox and a strategy together, and answers one question."""

from workings.solver.chat import Chat
from workings.solver.shortcuts import ask, ask_async
from workings.solver.solver import Solver

__all__ = ["Chat", "Solver", "ask", "ask_async"]
