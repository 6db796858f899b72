"""Money that is added to something that isn't money."""

from collections.abc import Iterator

from workings.checks.analysis.terms import Term
from workings.checks.case import Case, Sign
from workings.checks.question import expected
from workings.checks.question.parser import Question
from workings.checks.question.quantities import Quantity
from workings.checks.question.words import split


def find(case: Case) -> Iterator[Sign]:
    question, flow = case.question, case.flow
    if flow is None:
        return
    powers: dict[Term, int | None] = {}
    for term in flow.reaching:
        operands = [powers.get(operand) for operand in term.operands]
        powers[term] = _literal(term, question) if term.op == "number" else _power(term, operands)
        if term.op in ("+", "-") and set(operands) == {0, 1}:
            message = f"Line {term.line} combines an amount of money with something that isn't one."
            yield Sign("unit_clash.money", message, term.line)


def _literal(term: Term, question: Question) -> int | None:
    """The exponent of money in a literal's unit: 1 for $4, 0 for 4 pens, None if unknown."""
    stated = [each for each in question.quantities if each.is_spelled(term.number or 0)]
    if term.number in (0, 1, 2, 100) or not stated:
        return None
    if all(each.is_money for each in stated):
        return 1
    return 0 if all(map(_is_not_money, stated)) else None


def _is_not_money(quantity: Quantity) -> bool:
    """A bare number may be money with its sign left off."""
    if quantity.is_money or quantity.noun in ("cent", "coin", "quarter", "dim", "nickel", "penny"):
        return False
    word = "".join(split(quantity.after)[:1])
    return quantity.is_factor or quantity.unit is not None or expected.is_countable(word)


def _power(term: Term, operands: list[int | None]) -> int | None:
    if term.op in ("name", "negative", "int", "float", "round", "ceil", "floor") and operands:
        return operands[0]
    if term.op not in ("+", "-", "*", "/", "//"):
        return None
    left, right = operands
    if term.op in ("+", "-"):
        known = {left, right} - {None}
        return known.pop() if len(known) == 1 else None
    if left is None or right is None:
        return None
    return left + right if term.op == "*" else left - right
