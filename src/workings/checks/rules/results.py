"""A result that can't be what the question asks for."""

import math
from collections.abc import Iterator
from itertools import chain
from typing import Any

from workings.checks.analysis.flow import Flow
from workings.checks.analysis.terms import is_whole
from workings.checks.case import Case, Sign
from workings.checks.question import expected
from workings.checks.question.parser import Question
from workings.checks.question.words import figure
from workings.checks.scope import EVERYDAY, Kind
from workings.core.values import Opaque, Symbolic

_NEVER_RUN = ("function", "method", "builtin_function_or_method", "generator", "map", "filter")
# Here infinity, a formula or a complex number may be the right answer.
_SYMBOLIC = Kind.MATHEMATICS | Kind.TECHNICAL
_CHANGE = r"more|fewer|less|chang\w+|net|differen\w+|increase\w*|decrease\w*|gain\w*|los[est]+"


def find(case: Case) -> Iterator[Sign]:
    if case.number is None:
        doubts = _not_a_number(case)
    elif math.isfinite(case.number):
        doubts = chain(
            _impossible(case.number, case),
            _unlikely(case.number, case),
            _inexact(case.value, case.question),
        )
    elif math.isnan(case.number) or case.kind not in _SYMBOLIC:
        doubts = iter([("type", f"is {case.number}, which is not a finite number")])
    else:
        return
    for variety, words in doubts:
        yield Sign(f"implausible_result.{variety}", f"The result {words}.", case.result_line)


def _not_a_number(case: Case) -> Iterator[tuple[str, str]]:
    value, question = case.value, case.question
    if isinstance(value, Opaque) and value.type_name in _NEVER_RUN:
        yield "type", f"is a {value.type_name} that was never run to give a value"
    if not expected.wants_number(question):
        return
    if isinstance(value, Symbolic) and case.kind not in _SYMBOLIC:
        if value.approximation is None:
            yield "type", "still has an unknown in it, but a number is asked for"
        value = value.approximation or value
    if isinstance(value, complex) and value.imag and case.kind not in _SYMBOLIC:
        yield "type", "is a complex number, but an amount is asked for"
    is_empty = isinstance(value, list | dict) and not value
    openings = ("how", "what", "calc") if case.kind in EVERYDAY else ("how m",)
    if question.asked.startswith(openings) and (
        value is None or isinstance(value, bool) or is_empty
    ):
        yield "type", f"is {value}, but a number is asked for"


def _impossible(number: float, case: Case) -> Iterator[tuple[str, str]]:
    question, flow, said = case.question, case.flow, f"is {figure(number)}"
    # A document may count in millions, or give a decrease as a negative count.
    thing = None if case.kind is Kind.DOCUMENT else expected.counted_thing(question)
    # A formula's count, as of the bacteria after an hour, is rightly left unrounded.
    if thing and not is_whole(number) and case.kind is not Kind.TECHNICAL:
        yield "fraction", f"{said}, but a count of {thing} should be a whole number"
    is_unsigned = case.kind in EVERYDAY or (thing and not question.asks(_CHANGE))
    if number < 0 and is_unsigned and expected.cannot_be_negative(question):
        yield "negative", f"{said}, but what is asked for can't be below zero"
    certainty = expected.certainty(question)
    if certainty and flow and 100 in flow.numbers and not question.gives(100):
        certainty = 100  # the program chose to give a percentage
    if certainty and not -1e-9 <= number <= certainty + 1e-9:
        yield "probability", f"{said}, but a probability lies between 0 and {certainty}"
    if case.kind in EVERYDAY and (whole := expected.whole(question)) and number > whole + 1e-9:
        yield "above_whole", f"{said}, more than the {figure(whole)} that it is a part of"


def _unlikely(number: float, case: Case) -> Iterator[tuple[str, str]]:
    """The author of a word problem picks numbers that give a neat result."""
    if case.kind is not Kind.STORY:
        return
    question, said = case.question, f"is {figure(number)}"
    if number == 0 and expected.cannot_be_negative(question):
        yield "zero", f"{said}, though the question supposes that there is some"
    if is_whole(number) or expected.counted_thing(question):
        return
    if not is_whole(1000 * number) and _should_end(question, case.flow):
        yield "uneven", f"{said}, which doesn't come out even, though the question's numbers do"
    elif expected.is_puzzle(question) and _all_whole(question):
        yield "not_whole", f"{said}, though the question's amounts are all whole"


def _inexact(value: Any, question: Question) -> Iterator[tuple[str, str]]:
    """A float that uses all its digits has most likely lost some."""
    if isinstance(value, float) and expected.wants_exactness(question):
        is_short = math.isclose(value, float(f"{value:.11g}"), rel_tol=1e-14)
        if not (is_short or value.is_integer()) or abs(value) > 2**53:
            yield "inexact", "is rounded to floating point, but an exact value is asked for"


def _should_end(question: Question, flow: Flow | None) -> bool:
    """Powers and roots leave endless decimals, and so may the one division of a short question."""
    if flow is None or not expected.should_come_out_even(question):
        return False
    if any(term.op in ("**", "sqrt", "loop", "attribute") for term in flow.reaching):
        return False
    return flow.result.bare.op != "/" or sum(q.number != 1 for q in question.quantities) > 3


def _all_whole(question: Question) -> bool:
    return all(each.is_factor or is_whole(each.number) for each in question.quantities)
