"""Private: Monty, a Python interpreter with no access to the system, in worker processes."""

from workings.sandbox.backends.monty.backend import MontyBackend

__all__ = ["MontyBackend"]
