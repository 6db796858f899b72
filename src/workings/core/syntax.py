"""Parsing untrusted Python on the host: bounded, quiet, and never run."""

import ast
import threading
import warnings

MAX_CHARACTERS = 100_000

_quiet = threading.Lock()  # the warning filters belong to the whole process


def parse_python(code: str) -> ast.Module | None:
    """Return the syntax tree of `code`, or None if it is too long, too deep or not Python."""
    if len(code) > MAX_CHARACTERS:
        return None
    try:
        with _quiet, warnings.catch_warnings(action="ignore"):
            return ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
