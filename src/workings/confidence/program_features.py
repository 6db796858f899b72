"""What a reward model is told of a program: named features, from its data flow and its value.

A saved model holds these names. So a feature may be added, but must never change its meaning.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from workings.checks import Case, Flow, find_signs, read_case, weight_of

_MOST_QUANTITIES = 20
_WORDING = 0.3  # there are many features of wording, and each says little
_WORD = re.compile(r"[a-z]{3,20}")
_NOT_OPERATIONS = ("number", "text", "name", "library", "input")


@dataclass(frozen=True, slots=True)
class Features:
    """A program's features.

    Attributes:
        doubt: The weight of the free checks' signs, by which those alone would rank it.
    """

    values: dict[str, float]
    doubt: float


def features_of(question: str, program: str, value: Any, context: str = "") -> Features:
    """Describe a program that ran to a value. The right answer plays no part."""
    case = read_case(question, program, value, context)
    signs = find_signs(case)
    names = [f"kind:{case.kind.name}", *(f"sign:{sign.name}" for sign in signs), *_of_value(case)]
    values = dict.fromkeys(names, 1.0) | {"doubt": (doubt := weight_of(signs)) / 2}
    if case.flow:
        values |= dict.fromkeys(_of_flow(case, case.flow), 1.0)
        values |= dict.fromkeys(_of_wording(case, case.flow), _WORDING)
    return Features(values, doubt)


def _of_value(case: Case) -> Iterator[str]:
    if (number := case.number) is None or not math.isfinite(number):
        yield f"value:{type(case.value).__name__}"
        return
    places = next((n for n in (0, 1, 2) if abs(round(number, n) - number) < 1e-9), "many")
    yield f"decimals:{case.kind.name}:{places}"
    yield f"value:{'negative' if number < 0 else 'positive' if number else 'zero'}"
    if case.question.gives(number):
        yield "value:given"
    largest = max((abs(each.number) for each in case.question.quantities), default=0)
    if number and 0 < largest < math.inf:
        yield f"times_largest:{_bucket(math.log(abs(number)) - math.log(largest))}"


def _of_flow(case: Case, flow: Flow) -> Iterator[str]:
    quantities, numbers = case.question.quantities, set(flow.numbers)
    unused = sum(numbers.isdisjoint(each.spellings) for each in quantities)
    steps = sum(term.op not in _NOT_OPERATIONS for term in flow.reaching)
    unreached = {term.text for term in flow.terms if term.op == "name"} - flow.names
    yield f"unused:{case.kind.name}:{_bucket(unused)}"
    yield f"brought:{_bucket(sum(not case.question.gives(number) for number in numbers))}"
    yield f"unreached:{_bucket(len(unreached))}"
    yield f"steps:{_bucket(steps / 2)}"
    yield f"steps_over_quantities:{_bucket(steps - len(quantities))}"


def _of_wording(case: Case, flow: Flow) -> Iterator[str]:
    """Pairs such as "loses" with a number that lowers the result, or "each" with a division."""
    operations = {term.op for term in flow.reaching}.difference(_NOT_OPERATIONS)
    yield from (f"uses:{operation}" for operation in operations)
    for word in _WORD.findall(case.question.asked[:300]):
        yield f"asks:{word}:{flow.result.bare.op}"
    for quantity in case.question.quantities[:_MOST_QUANTITIES]:
        effect = _effect(flow, quantity.spellings)
        near = (*_WORD.findall(quantity.before.lower())[-3:], *_WORD.findall(quantity.after)[:3])
        yield from (f"near:{word}:{effect}" for word in (quantity.form, *near))


def _effect(flow: Flow, spellings: tuple[float, ...]) -> str:
    """What becomes of the result if this number of the question grows by one."""
    literals = [term for term in flow.reaching if term.op == "number" and term.number in spellings]
    if not literals:
        return "unused"
    moved = flow.result_if({term: (term.number or 0) + 1 for term in literals})
    if moved is None or flow.result.number is None:
        return "used"
    change = round(moved - flow.result.number, 9)
    return {1.0: "adds", -1.0: "subtracts", 0.0: "nothing"}.get(
        change, "raises" if change > 0 else "lowers"
    )


def _bucket(number: float) -> int:
    return max(-5, min(round(number), 5))
