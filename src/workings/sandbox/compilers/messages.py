"""Turns what a compiler or a compiled program wrote into an error that a model can act on."""

import dataclasses
import re

from workings.core.runs import Run
from workings.core.text import excerpt
from workings.guest.languages import failures

COMPILE_ERROR = "CompileError"
_QUOTED_CHARACTERS = 1200
_PLACE = re.compile(r"\bmain\.(?:c|cpp|go|rs):(\d{1,9})\b")
# Warnings may come before the first error, which is the one to mend.
_FIRST_ERROR = re.compile(r"^(?:main\.\S+ (?:fatal )?error: |error\b)", re.MULTILINE)
_OUT_OF_MEMORY = re.compile(
    r"out of memory|bad_alloc|memory allocation of \d+ bytes failed|[Cc]annot allocate memory"
    r"|memory exhausted"
)


def failed_build(run: Run, code: str) -> Run:
    """A build that left no program. One that passed a limit has the status of that limit."""
    if run.status == "runtime_error" and _OUT_OF_MEMORY.search(run.stderr[-2000:]):
        error = f"The compiler ran out of its {run.limits.memory_mb} MB of memory."
        return dataclasses.replace(run, status="memory", error=error)
    if run.status not in ("ok", "runtime_error"):
        error = (run.error or "").replace("The program", "The compiler")
        return dataclasses.replace(run, error=error)
    first = _FIRST_ERROR.search(run.stderr)
    said = run.stderr[first.start() if first else 0 :].strip()
    said = said or "the compiler made no program, or one of over 64 MB"
    report = failures.failure("syntax_error", COMPILE_ERROR, said, code, _line_in(said))
    return dataclasses.replace(
        run,
        status="syntax_error",
        error=report["error"],
        error_type=COMPILE_ERROR,
        error_line=report["line"],
        exit_code=run.exit_code or 1,
    )


def failed_run(run: Run, code: str) -> Run:
    """A program that crashed or gave up, with its last words. A panic says its cause first."""
    if not (said := run.stderr.strip()):
        return run
    said = excerpt(said, _QUOTED_CHARACTERS)
    line = _line_in(said)
    return dataclasses.replace(
        run,
        status="memory" if _OUT_OF_MEMORY.search(said) else run.status,
        error=f"{run.error}\n{said}",
        error_line=line if line and line <= code.count("\n") + 1 else None,
    )


def _line_in(said: str) -> int | None:
    return int(found[1]) if (found := _PLACE.search(said)) else None
