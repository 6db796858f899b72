"""Turns an exception into a short account that a model can act on."""

import builtins
import errno
import sys

from .. import wire
from . import Report

PROGRAM = "<program>"
_MESSAGE_CHARACTERS = 1500
_LINE_CHARACTERS = 200
_GUARDS = "The sandbox has no network, no host files and few or no subprocesses."
_DENIED_NUMBERS = (errno.EPERM, errno.EACCES, errno.EROFS, errno.EAGAIN)


class DeniedImportError(ImportError):
    """The module is not on the caller's list."""


def failure(
    status: str, kind: str, message: str, code: str = "", line: int | None = None
) -> Report:
    """A report of this failure, which quotes the program's line if it is known."""
    if len(message) > _MESSAGE_CHARACTERS:
        message = message[:_MESSAGE_CHARACTERS] + "…"
    error = f"{kind}: {message}" if message else kind
    lines = code.split("\n")
    if line is not None and 0 < line <= len(lines):
        error += f"\n  line {line}: {lines[line - 1].strip()[:_LINE_CHARACTERS]}"
    else:
        line = None
    return {"status": status, "error": error, "error_type": kind, "line": line, "exit_code": 1}


def describe(error: BaseException, code: str = "", filename: str = PROGRAM) -> Report:
    """Report an exception, at the innermost line of the program that it passed through."""
    kind = type(error).__name__
    if isinstance(error, SyntaxError) and error.filename == filename:
        return failure("syntax_error", kind, error.msg, code, error.lineno)
    line, step = None, error.__traceback__
    while step is not None:
        if step.tb_frame.f_code.co_filename == filename:
            line = step.tb_lineno
        step = step.tb_next
    try:
        message = str(error)
    except Exception:
        message = ""
    status, advice = _classify(error)
    if status == "memory":
        kind = "MemoryError"
    elif isinstance(error, DeniedImportError):
        kind = "ImportError"
    return failure(status, kind, ". ".join(filter(None, (message, advice))), code, line)


def _classify(error: BaseException) -> tuple[str, str]:
    if isinstance(error, DeniedImportError):
        return "denied", ""
    if isinstance(error, EOFError):
        return "runtime_error", "There is no more input: put the values in the program."
    lookup_failure = getattr(sys.modules.get("_socket"), "gaierror", ())
    cause: BaseException | None = error
    for _ in range(8):  # libraries wrap what the system told them
        number = cause.errno if isinstance(cause, OSError) else None
        if isinstance(cause, MemoryError) or number == errno.ENOMEM:
            return "memory", "The program ran out of memory."
        if number in (errno.ENOSPC, errno.EFBIG):
            return "output_limit", "The program wrote more to disk than it may."
        if isinstance(cause, lookup_failure) or number in _DENIED_NUMBERS:
            return "denied", _GUARDS
        if type(cause) is RuntimeError and cause.args == ("can't start new thread",):
            return "denied", "The program has as many threads as it may."
        cause = cause and (cause.__cause__ or cause.__context__)
    return "runtime_error", ""


def too_large() -> Report:
    """The report of a value that no frame can carry."""
    error = f"The value takes over {wire.MAX_FRAME_BYTES >> 20} MB. Return a summary of it."
    return {"status": "output_limit", "error": error}


def raised_by_tool(error: str, otherwise: type[Exception]) -> Exception:
    """The tool's own kind of exception where Python has it, so that `except KeyError` works."""
    name, _, message = error.partition(": ")
    kind = getattr(builtins, name, None)
    if isinstance(kind, type) and issubclass(kind, Exception) and not name.startswith("Unicode"):
        return kind(message)
    return otherwise(error)
