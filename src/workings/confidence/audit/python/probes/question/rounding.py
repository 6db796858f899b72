"""Rounding that nobody asked for, and that costs more than the last digits."""

import ast
import math
import numbers
from collections.abc import Iterator
from typing import Any

from workings.confidence.audit.probe import Offer, Trial
from workings.confidence.audit.python.script import Script, receiver
from workings.confidence.audit.python.watched import Watched
from workings.confidence.audit.words import says

_ASKS_FOR_IT = (
    r"round\w*|decimals?|places?|d\.?p|nearest|whole|full|integers?|approx\w*|about|roughly"
    r"|significant|precision|digits?|cents?"
)
_NOTICEABLE = 0.005


def probe(watched: Watched) -> Iterator[Offer]:
    script, value = watched.script, watched.script.subject.value
    # Only in English can we tell that it was not asked for.
    is_unasked = says(watched.wording, "what|how|the") and not says(watched.wording, _ASKS_FOR_IT)
    # An earlier step may be rounded for a reason, as to put ages into groups.
    call = next((each for each in script.calls("round") if each is script.result), None)
    if not (is_unasked and call and isinstance(value, numbers.Real)):
        return
    unrounded, places = _operands(script, call)

    def matters(other: Any) -> bool:
        return not places or not math.isclose(other, value, rel_tol=_NOTICEABLE)

    yield Trial(
        kind="unasked_rounding",
        tried="not rounding",
        seen="The program rounds, and the question doesn't ask for that.",
        otherwise="Unrounded,",
        line=script.line(call),
        codes=script.replacing((call, script.operand(unrounded))),
        strong=True,
        matters=matters,
    )


def _operands(script: Script, call: ast.Call) -> tuple[ast.expr, bool]:
    """What is rounded, and whether it keeps some decimal places."""
    is_function = isinstance(call.func, ast.Name) or script.text(receiver(call)) in ("np", "numpy")
    arguments = [*call.args, *(each.value for each in call.keywords)]
    unrounded, *places = arguments if is_function else (receiver(call), *arguments)
    return unrounded, any(getattr(each, "value", None) != 0 for each in places)
