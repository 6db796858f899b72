"""A percentage, a fraction or a ratio that is applied against its wording."""

import re
from collections.abc import Iterator

from workings.checks.case import Case, Sign
from workings.checks.flow import Flow
from workings.checks.quantities import Quantity
from workings.checks.terms import Term, close

_RISE = re.compile(
    r"# (more|increase|raise|higher|bigger|larger|longer|markup)|(increas|rais|ris)\w* (\w+ )?by #"
)
_FALL = re.compile(
    r"# (less|fewer|off|discount|decrease|lower|cheaper|smaller)"
    r"|(decreas|reduc|discount)\w* (\w+ )?(by|of) #"
)
_OF_THE_REST = re.compile(r" of (the|what|his|her|their) ?('s|is|was)? (remain\w+|rest|left\w*)")


def find(case: Case) -> Iterator[Sign]:
    question, flow = case.question, case.flow
    if flow is None or question.is_formal:
        return
    yield from _ratio(flow, case)
    shares = [each for each in question.quantities if each.form in ("percent", "fraction")]
    for share in shares[:20]:
        if sum(close(each.number, share.number) for each in shares) > 1 or not share.number:
            continue
        if _OF_THE_REST.match(share.after):
            yield from _of_the_whole(share, flow, case)
        if share.form == "percent":
            yield from _compounded(share, flow, case)
            yield from _wrong_way(share, flow, case)
            yield from _as_an_amount(share, flow, case)


def _ratio(flow: Flow, case: Case) -> Iterator[Sign]:
    """Parts in the ratio a:b are a/(a+b) and b/(a+b) of their total, not a/b of it."""
    found = re.search(
        r"\bratio\b[^.?]{0,60}?\b(\d{1,4}) ?(?::|to) ?(\d{1,4})\b", case.question.text
    )
    if not found or not case.question.says("total|together|altogether|sum"):
        return
    first, second = int(found[1]), int(found[2])
    totals = {
        q.number for q in case.question.quantities if re.search(r"total|sum|together", q.clause)
    }
    for factor in (first / second, second / first) if first and second and first != second else ():
        for term, base in _scaled(flow, factor):
            if base.number in totals:
                message = f"Line {term.line} divides a total by one side of the ratio {first}:{second}, not by their sum."
                yield Sign("contradicts_wording.ratio", message, term.line)


def _scaled(flow: Flow, factor: float) -> Iterator[tuple[Term, Term]]:
    """Each step that scales something by a factor, and what it scales."""
    for term in flow.reaching:
        if term.op not in ("*", "/") or term.number is None:
            continue
        left, right = term.operands
        # `total * 2 / 5` scales `total` in two steps.
        bases = [left, right] if term.op == "*" else [left, *left.operands[: 2 * (left.op == "*")]]
        for base in bases:
            if base.number and abs(base.number) > 1 and close(term.number, base.number * factor):
                yield term, base


def _of_the_whole(share: Quantity, flow: Flow, case: Case) -> Iterator[Sign]:
    scaled = list(_scaled(flow, share.number))
    first = next((q for q in case.question.quantities if q.form == "digits"), None)
    if first and scaled and all(base.bare.op == "number" for _, base in scaled):
        for term, base in scaled:
            if base.number == first.number:
                message = f"Line {term.line} takes {share.text} of the whole, but the question says “{share.phrase}”."
                yield Sign("contradicts_wording.rest", message, term.line)


def _compounded(share: Quantity, flow: Flow, case: Case) -> Iterator[Sign]:
    """A share of the original amount is the same each time: it doesn't grow on itself."""
    is_flat = re.match(r" of (the|its) (original|initial)", share.after)
    if not (is_flat or case.question.says("simple interest")) or case.question.says(r"compound\w*"):
        return
    for term in flow.reaching:
        is_power = term.op == "**" and close(abs((term.operands[0].number or 1) - 1), share.number)
        is_carried = term.op == "*" and any(
            each.op == "loop" and each.text for each in term.operands
        )
        if is_power or (is_carried and is_flat):
            message = f"Line {term.line} compounds {share.text}, but it is of the original amount."
            yield Sign("contradicts_wording.compounded", message, term.line)


def _wrong_way(share: Quantity, flow: Flow, case: Case) -> Iterator[Sign]:
    around = " ".join(f"{share.before} # {share.after}".lower().split())
    rises, falls = bool(_RISE.search(around)), bool(_FALL.search(around))
    opposite = 1 - share.number if rises else 1 + share.number
    if rises == falls or any(close(each.number, opposite) for each in case.question.quantities):
        return
    for term, base in _scaled(flow, opposite):
        if share.is_spelled(base.number or 0):
            continue
        message = f"Line {term.line} {'lowers' if rises else 'raises'} an amount by {share.text}, but the question says “{share.phrase}”."
        yield Sign("contradicts_wording.direction", message, term.line)


def _as_an_amount(share: Quantity, flow: Flow, case: Case) -> Iterator[Sign]:
    """`price - 20` or `price + 0.2`, for 20%."""
    amounts = [each for each in case.question.quantities if each.form != "percent"]
    for term in flow.reaching:
        if term.op not in ("+", "-"):
            continue
        for rate, other in (term.operands, term.operands[::-1]):
            if rate.bare.op != "number" or rate.number is None or other.number is None:
                continue
            is_rate = close(rate.number, share.number) or close(rate.number, 100 * share.number)
            if (
                not is_rate
                or rate.number in (1, 100)
                or any(q.is_spelled(rate.number) for q in amounts)
            ):
                continue
            if (
                other.number not in (1, 100)
                and other.number > 1
                and any(q.number == other.number for q in amounts)
            ):
                message = f"Line {term.line} uses {share.text} as an amount, not as a share of one."
                yield Sign("contradicts_wording.amount", message, term.line)
