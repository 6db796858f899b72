"""Private: backends that start a plain process for a program, where there is no fork server.

Read `backend.py`, then `process.py`. Their other half is `guest/standalone/`.
"""

from workings.sandbox.processes.backend import ProcessBackend
from workings.sandbox.processes.process import Recipe

__all__ = ["ProcessBackend", "Recipe"]
