"""A quantity in the question that has no bearing on the result.

Questions do hold numbers that aren't needed, so a sign's variety says how closely the quantity
is tied to those that the program did use.
"""

from collections import Counter
from collections.abc import Iterator

from workings.checks.analysis.flow import Flow
from workings.checks.analysis.terms import ARITHMETIC, Term, close, sources
from workings.checks.case import Case, Sign
from workings.checks.question.parser import Question
from workings.checks.question.quantities import Quantity, numbers_in
from workings.checks.question.relevance import (
    is_descriptive,
    is_passed_over,
    is_related,
    is_set_aside,
    picks_a_part,
)
from workings.checks.question.words import figure, stems

_MOST_QUANTITIES = 14  # beyond this it is a listing of data, from which a question picks
_CONVERSIONS = (0, 1, 2, 7, 12, 60, 100)  # likely conversions, not mental arithmetic


def find(case: Case) -> Iterator[Sign]:
    question, flow = case.question, case.flow
    stated = [each for each in question.quantities if each.form != "label"]
    if flow is None or len(stated) > _MOST_QUANTITIES:
        return
    written = _written(flow)
    used = [each for each in stated if any(map(each.is_spelled, written))]
    unexplained = [n for n in written if n not in _CONVERSIONS and not question.gives(n)]
    for each in stated:
        is_trivial = each.number == 0 or (each.number == 1 and not each.is_money)
        if each in used or is_trivial or is_descriptive(each, used, question):
            continue
        if not _is_merged(each, question, unexplained[:30]) and not _is_built_in(each, flow):
            variety = _variety(each, used, question)
            if variety == "factor" or not question.context:  # a table's question picks from it
                yield _sign(each, variety, flow)
    if flow.result.number is not None and not question.context:
        yield from _used_too_seldom(used, flow, question)
        yield from _cancelled(flow, question)


def _written(flow: Flow) -> list[float]:
    """The numbers that reach the result, those inside strings too."""
    return sorted({*flow.numbers, *numbers_in(" ; ".join(flow.texts)[:2000])})


def _is_merged(quantity: Quantity, question: Question, unexplained: list[float]) -> bool:
    """Whether a literal comes from it by mental arithmetic, as 36 does from "three dozen"."""
    own = quantity.number
    outcomes = [own * factor for factor in (1 / 100, 1 / 60, 1 / 12, 7, 12, 60, 100, 1000)]
    outcomes += [own + 1, own - 1]
    for other in (each.number for each in question.quantities if each is not quantity):
        outcomes += [own * other, own / (other or 1), other / own, own + other, abs(own - other)]
        outcomes += [60 * own + other, 60 * other + own]
    return any(close(outcome, literal) for outcome in outcomes for literal in unexplained)


def _is_built_in(quantity: Quantity, flow: Flow) -> bool:
    """Whether the program has it as a subtotal, a length of list or sum, or a run of steps."""
    steps = (term for term in flow.reaching if term.op in ARITHMETIC)
    if quantity.number > 12 and any(term.number == quantity.number for term in steps):
        return True
    if quantity.is_factor or quantity.is_money:
        return False
    counts = {len(term.operands) for term in flow.reaching if term.op == "list"}
    is_span = quantity.unit is not None and quantity.unit.family == "calendar"
    if quantity.form == "word" and (quantity.unit is None or is_span):
        counts |= {_addends(term) for term in flow.reaching if term.op in ("+", "-")}
    if is_span:
        steps = (term for term in flow.reaching if term.op in ("+", "-", "*", "/"))
        runs = Counter((term.op, term.operands[1].number) for term in steps)
        counts |= {count for (_, number), count in runs.items() if number}
    return quantity.number in counts


def _addends(term: Term) -> int:
    count = 1
    while term.op in ("+", "-") and count < _MOST_QUANTITIES:
        count, term = count + 1, term.operands[0]
    return count


def _variety(quantity: Quantity, used: list[Quantity], question: Question) -> str:
    if quantity.is_factor:
        return "factor"
    if question.text.startswith(
        ", each ", quantity.end + len(quantity.after)
    ) and not question.asks("each|per"):
        return "factor"  # "6 shelves, each with ..."
    if not is_related(quantity, used, question):
        return "stray"
    if is_passed_over(quantity, used, question):
        return "aside"
    if is_set_aside(quantity, used, question):
        # A question that needs nearly all its numbers seldom has one to spare.
        return "odd_one_out" if len(used) >= 3 else "aside"
    return "related"


def _sign(quantity: Quantity, variety: str, flow: Flow) -> Sign:
    said, line = f"The question's “{quantity.phrase}”", flow.result.bare.line
    for term in flow.terms:
        is_literal = term.op == "name" and term.operands[0].op == "number"
        if is_literal and term.number is not None and quantity.is_spelled(term.number):
            said, line = (
                f"`{term.text}` on line {term.line} holds “{quantity.phrase}”, but",
                term.line,
            )
            break
    return Sign(f"ignored_quantity.{variety}", f"{said} never reaches the result.", line)


def _used_too_seldom(used: list[Quantity], flow: Flow, question: Question) -> Iterator[Sign]:
    """The question gives one number in several roles, and the program uses it in fewer."""
    uses = [
        abs(operand.number)
        for term in flow.reaching
        for operand in term.operands
        if term.op != "name" and operand.number and operand.bare.op == "number"
    ]
    groups: dict[float, list[Quantity]] = {}
    for each in used:
        is_echo = each.phrase.lower() in question.asked or each.before.endswith("other ")
        if not is_echo and not is_descriptive(each, used, question):
            number = 2 if each.number == 0.5 else each.number  # "half" and "twice" both give a 2
            groups.setdefault(number, []).append(each)
    for number, twins in groups.items():
        roles = {stems(each.clause) if each.is_factor else each.noun for each in twins}
        count = sum(any(each.is_spelled(use) for each in twins) for use in uses)
        if number not in (1, 12) and 0 < count < len(roles):
            phrases = " and ".join(f"“{each.phrase}”" for each in twins[:3])
            message = f"The question has {phrases}, but the program doesn't use each of them."
            factors = len({stems(q.after) for q in twins if q.is_factor and q.form != "percent"})
            variety = "factor" if factors > count else "twin"
            yield Sign(f"ignored_quantity.{variety}", message, flow.result.bare.line)


def _cancelled(flow: Flow, question: Question) -> Iterator[Sign]:
    """A number is put in and taken out again, as in `(a + b) - b`."""
    if any(term.op not in ("number", "name", "+", "-", "*", "/") for term in flow.reaching):
        return
    if picks_a_part(question):
        return  # as in `before - after`, for "how many fewer has she now?"
    divisors = sources(term.operands[1] for term in flow.reaching if term.op == "/")
    for term in flow.reaching:
        # A divisor that cancels is an ordinary way to take a share.
        if term.op != "number" or not term.number or term in divisors:
            continue
        moved = flow.result_if({term: term.number * 1.37})
        if (
            moved is not None
            and moved
            and close(moved, flow.result.number or 0)
            and question.gives(term.number)
        ):
            message = (
                f"The {figure(term.number)} on line {term.line} cancels out: "
                "the result is the same whatever it is."
            )
            yield Sign("ignored_quantity.cancelled", message, term.line)
