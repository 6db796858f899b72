"""A constant that the question doesn't give, and that is no known conversion."""

import math
from collections.abc import Iterator
from itertools import combinations

from workings.checks.analysis.terms import ARITHMETIC, close
from workings.checks.case import Case, Sign
from workings.checks.question.parser import Question
from workings.checks.question.units import CONVERSIONS
from workings.checks.question.words import figure

_ALWAYS_ALLOWED = (0, 1, 2, 0.5)
_COMMON_CONSTANTS = (3.14159, 2.71828, 1.41421, 9.81)


def find(case: Case) -> Iterator[Sign]:
    question, flow = case.question, case.flow
    if flow is None:
        return
    # Only operands of arithmetic: a bound of a search or an index needs no source.
    operands = [
        operand.bare
        for term in flow.reaching
        if term.op in ARITHMETIC - {"%", "**"}
        for operand in term.operands
    ]
    literals = {t.number: t for t in operands if t.op == "number" and t.number is not None}
    unexplained = {n: term for n, term in literals.items() if not question.gives(n)}
    known = _common_knowledge(question) if unexplained else []
    unexplained = {n: term for n, term in unexplained.items() if not _is_known(n, known)}
    given = sum(question.gives(number) for number in literals if number != 1)
    if len(unexplained) >= min(given, 3):
        return  # so many must come from a text that we weren't shown
    for number, term in unexplained.items():
        variety = "derived" if _is_derived(number, question) else "unknown"
        message = (
            f"The {figure(number)} on line {term.line} isn't in the question, "
            "and is no known conversion."
        )
        yield Sign(f"unexplained_constant.{variety}", message, term.line)


def _common_knowledge(question: Question) -> list[float]:
    topical = [n for words, numbers in CONVERSIONS.items() if question.says(words) for n in numbers]
    return [*_ALWAYS_ALLOWED, *_COMMON_CONSTANTS, *topical]


def _is_known(number: float, known: list[float]) -> bool:
    if number > 0 and close(math.log10(number), round(math.log10(number))):
        return True
    tolerance = 0 if number.is_integer() and number < 1e6 else 0.006
    return any(math.isclose(number, each, rel_tol=tolerance) for each in known)


def _is_derived(number: float, question: Question) -> bool:
    """Whether it is one step of mental arithmetic away from the question's numbers."""
    if number in (3, 4, 5) or any(question.gives(number * 10.0**n) for n in (-6, -3, 3, 4, 6)):
        return True  # a count of the things that it lists, or a change of scale
    stated = [each.number for each in question.quantities]
    pairs = [*combinations(stated, 2), *((n, k) for n in stated for k in (1, 2, 12, 60, 100, 1000))]
    return any(
        close(number, outcome)
        for a, b in pairs
        for outcome in (
            a + b,
            abs(a - b),
            a * b,
            a + b / 60,
            60 * a + b,
            a / (b or 1),
            b / (a or 1),
        )
    )
