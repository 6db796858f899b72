"""Units that clash: hours added to minutes, or a weekly amount to a monthly one."""

import re
from collections.abc import Iterator
from itertools import combinations, pairwise

from workings.checks.analysis.flow import Flow
from workings.checks.analysis.terms import Term
from workings.checks.case import Case, Sign
from workings.checks.question.parser import Question
from workings.checks.question.relevance import is_descriptive
from workings.checks.question.units import UNITS, Unit, units_in
from workings.checks.question.words import split, stems

_PERIODS = {"hourly": "hour", "daily": "day", "weekly": "week", "monthly": "month"}
_PERIODS |= {"yearly": "year", "annual": "year"}


def find(case: Case) -> Iterator[Sign]:
    question, flow = case.question, case.flow
    if flow is None:
        return
    units: dict[Term, Unit | None] = {}
    for term in flow.reaching:
        units[term] = _unit(term, units, question)
        if term.op in ("+", "-"):
            yield from _mixed(term, *(units.get(operand) for operand in term.operands))
        elif term.op in ("*", "/", "//"):
            yield from _upside_down(term)
    made, wanted = units[flow.result], _asked_unit(question)
    if made and wanted and made != wanted and made.family == wanted.family:
        message = f"The result is in {made.name}, but the question asks for {wanted.name}."
        yield Sign("unit_clash.sum", message, case.result_line)
    yield from _unconverted(question, flow)


def _unit(term: Term, known: dict[Term, Unit | None], question: Question) -> Unit | None:
    """A term's unit, from the question's wording, or else from its name."""
    operands = [known.get(operand) for operand in term.operands]
    if term.op == "number":
        stated = question.stating(term.number)
        return stated.unit if stated and not stated.is_factor else None
    if term.op == "name":
        head = re.split(r"(?:^|_)(?:per|a|each)_", term.text)[0]
        named = [UNITS[word] for word in split(head) if word in UNITS and word.endswith("s")]
        own = named[0] if len(named) == 1 and term.bare.op == "number" else None
        return own or operands[0]
    if term.op in ("+", "-") and (operands[0] == operands[1]):
        return operands[0]
    if term.op in ("*", "/"):  # halving or doubling keeps a unit
        for place in range(2 if term.op == "*" else 1):
            if term.operands[1 - place].number in (0.5, 1, 2) and not operands[1 - place]:
                return operands[place] if _doubles(question) else None
    return None


def _doubles(question: Question) -> bool:
    """Whether every 2 in the question is a "half" or a "twice"."""
    twos = [each for each in question.quantities if each.number in (0.5, 2)]
    return bool(twos) and all(each.is_factor for each in twos)


def _mixed(term: Term, left: Unit | None, right: Unit | None) -> Iterator[Sign]:
    if left and right and left != right:
        message = f"Line {term.line} combines {left.name} with {right.name}, without converting."
        yield Sign("unit_clash.sum", message, term.line)
    first, second = (_period(operand) for operand in term.operands)
    if first and second and first != second:
        message = f"Line {term.line} combines an amount per {first} with one per {second}."
        yield Sign("unit_clash.period", message, term.line)


def _period(term: Term) -> str | None:
    """The period that a name such as `rent_per_month` or `weekly_pay` is for."""
    period = None
    for _ in range(20):  # a sum has the period of its first part, whatever it is then called
        words = split(term.text) if term.op == "name" else []
        periods = [_PERIODS[word] for word in words if word in _PERIODS]
        periods += [b for a, b in pairwise(words) if a == "per" and b in _PERIODS.values()]
        if len(periods) == 1:
            period = periods[0]
        elif term.op not in ("+", "-"):
            break
        term = term.operands[0]
    return period


def _upside_down(term: Term) -> Iterator[Sign]:
    """`miles * miles_per_hour`, or `hours / miles_per_hour`."""
    left, right = term.operands
    for other, rate in ((left, right), (right, left))[: 2 if term.op == "*" else 1]:
        if rate.op != "name" or other.op != "name" or rate.text.count("_per_") != 1:
            continue
        above, below = map(stems, rate.text.split("_per_"))
        clashing = above if term.op == "*" else below
        if clashing and above != below and clashing == stems(other.text) - {"total"}:
            verb = "multiplies" if term.op == "*" else "divides"
            message = (
                f"Line {term.line} {verb} `{other.text}` by `{rate.text}`, "
                "so their units don't cancel."
            )
            yield Sign("unit_clash.rate", message, term.line)


def _asked_unit(question: Question) -> Unit | None:
    found = re.search(r"\b(?:how many(?: more)?|in) (\w+s|feet)\b", question.asked)
    return UNITS.get(found[1]) if found else None


def _unconverted(question: Question, flow: Flow) -> Iterator[Sign]:
    """The question mixes units, and the program has no number that could convert them."""
    stated = {each.number for each in question.quantities}
    factors = [each for each in question.quantities if each.is_factor]
    spare = {
        n for n in flow.numbers if n not in stated and not any(q.is_spelled(n) for q in factors)
    }
    if flow.result.number is None or spare - {0, 1, 2, 100 if factors else 0}:
        return
    used = [each for each in question.quantities if each.number in flow.numbers]
    mentions = [_asked_unit(question)]
    for each in used:
        if not is_descriptive(each, used, question):
            per = re.search(r"(?:\b(?:per|an?|each|every) |/)(\w+)", each.after)
            mentions += [each.unit, UNITS.get(per[1]) if per else None]
    units = sorted({unit for unit in mentions if unit}, key=lambda unit: unit.size)
    everywhere = units_in(question.text)
    for small, large in combinations(units, 2):
        # Each unit that comes twice may cancel itself, as in "5 an hour for 3 hours".
        if small.family != large.family or min(map(everywhere.count, (small, large))) > 1:
            continue
        # "5 days a week" and "4 times a week" do the converting themselves.
        bridged = any(
            (each.unit == small or each.is_factor) and large in units_in(each.after)
            for each in used
        )
        factor = large.size / small.size
        candidates = [*flow.numbers, *(2 * number for number in stated if 2 in flow.numbers)]
        candidates += [7] * (5 in flow.numbers)  # a working week
        if not bridged and not any(abs(number / factor - 1) < 0.1 for number in candidates):
            message = (
                f"The question mixes {small.name} and {large.name}, "
                "but the program never converts them."
            )
            yield Sign("unit_clash.unconverted", message, flow.result.bare.line)
