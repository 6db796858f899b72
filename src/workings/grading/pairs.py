"""Comparing two forms: on the host where text work is enough, and otherwise in the sandbox."""

import atexit
import os
import re
import threading
from fractions import Fraction
from typing import TYPE_CHECKING

from workings.core.errors import SandboxUnavailableError
from workings.core.values import from_digits
from workings.grading.forms import Form, show, size
from workings.grading.verdict import Verdict
from workings.guest.grading.closeness import Number, close
from workings.guest.grading.compare import Comparer, NeedsAlgebra
from workings.guest.grading.shapes import from_json

if TYPE_CHECKING:
    from workings.sandbox import Sandbox

MAX_CHARACTERS = 200_000
_HOST_CHARACTERS = 1_000
_WHOLE = re.compile(r"-?[1-9][0-9]*")
_ENTRY = "workings.guest.grading.entry"
# The answers go in as data. The program is always this one.
_PROGRAM = f"from {_ENTRY} import same\nanswer = same(prediction, gold, tolerance)"

_lock = threading.Lock()
_shared: "Sandbox | None" = None


async def compare(prediction: Form, gold: Form, tolerance: float | None, timeout: float) -> Verdict:
    """Compare two answers as they stand, with no search for an answer in either."""
    if prediction == gold:
        return _verdict(True, prediction, gold)
    longest = max(size(prediction), size(gold))
    if all(isinstance(form, str) and _WHOLE.fullmatch(form) for form in (prediction, gold)):
        if not tolerance or longest > MAX_CHARACTERS:
            return _verdict(False, prediction, gold)
        ours, theirs = (Number(Fraction(from_digits(str(form)))) for form in (prediction, gold))
        return _verdict(close(ours, theirs, tolerance), prediction, gold)
    if longest > MAX_CHARACTERS:
        return Verdict("unequal", f"Answers over {MAX_CHARACTERS:,} characters must be identical.")
    if longest <= _HOST_CHARACTERS:
        try:
            same = Comparer(tolerance).same(from_json(prediction), from_json(gold))
        except (NeedsAlgebra, RecursionError):
            pass
        else:
            return _verdict(same, prediction, gold)
    return await _compare_in_sandbox(prediction, gold, tolerance, timeout)


async def _compare_in_sandbox(
    prediction: Form, gold: Form, tolerance: float | None, timeout: float
) -> Verdict:
    variables = {"prediction": prediction, "gold": gold, "tolerance": tolerance}
    run = await _sandbox().run_async(_PROGRAM, variables=variables, timeout=timeout)
    if run.has_value:
        return _verdict(run.value is True, prediction, gold)
    pair = f"{show(prediction)!r} with {show(gold)!r}"
    if run.status == "timeout":
        return Verdict("timeout", f"Comparing {pair} took over {timeout:g} s.")
    if run.error_type in ("ImportError", "ModuleNotFoundError"):
        raise SandboxUnavailableError(f"The grader can't load in the sandbox: {run.error}")
    return Verdict("unequal", f"Could not compare {pair} ({run.error_type or run.status}).")


def _verdict(same: bool, prediction: Form, gold: Form) -> Verdict:
    relation = "equals" if same else "does not equal"
    reason = f"{show(prediction)!r} {relation} {show(gold)!r}."
    return Verdict("equal" if same else "unequal", reason)


def _sandbox() -> "Sandbox":
    """The grader's own sandbox. Gold answers go in, so no model's program ever runs in it."""
    global _shared
    with _lock:
        if _shared is None:
            from workings.sandbox import Sandbox

            _shared = Sandbox(preload=(_ENTRY,))
        return _shared


@atexit.register
def _close() -> None:
    if _shared is not None:
        _shared.close()


def _forget() -> None:
    global _shared, _lock
    _shared, _lock = None, threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget)  # the parent's sandbox stays the parent's
