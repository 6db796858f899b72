"""A percentage, a fraction or a ratio that is applied against its wording."""

import re
from collections.abc import Iterator

from workings.checks.analysis.flow import Flow
from workings.checks.analysis.terms import Term, close
from workings.checks.case import Case, Sign
from workings.checks.question.parser import Question
from workings.checks.question.quantities import Quantity
from workings.checks.scope import Kind

_RISE = re.compile(
    r"# (more|increase|raise|higher|bigger|larger|longer|markup)|(increas|rais|ris)\w* (\w+ )?by #"
)
_FALL = re.compile(
    r"# (less|fewer|off|discount|decrease|lower|cheaper|smaller)"
    r"|(decreas|reduc|discount)\w* (\w+ )?(by|of) #"
)
_OF_THE_REST = re.compile(r" of (the|what|his|her|their) ?('s|is|was)? (remain\w+|rest|left\w*)")
_RATIO = re.compile(r"\bratio\b[^.?]{0,60}?\b([1-9]\d{0,3}) ?(?::|to) ?([1-9]\d{0,3})\b")

_Faults = Iterator[tuple[str, Term, str]]  # a variety, the step, and what that step does


def find(case: Case) -> Iterator[Sign]:
    question, flow = case.question, case.flow
    if flow is None:
        return
    shares = [each for each in question.quantities if each.form in ("percent", "fraction")]
    # In a technical question, only simple against compound growth is plain enough to go by.
    is_everyday = case.kind is not Kind.TECHNICAL
    doubts = [*_one_side_of_a_ratio(flow, question)] if is_everyday else []
    for share in shares:
        if not share.number or sum(close(each.number, share.number) for each in shares) > 1:
            continue
        if is_everyday:
            doubts += _of_the_whole(share, flow, question)
        if share.form == "percent":
            for look in (_compounded, _wrong_way, _as_an_amount) if is_everyday else (_compounded,):
                doubts += look(share, flow, question)
    for variety, term, does in doubts:
        yield Sign(f"contradicts_wording.{variety}", f"Line {term.line} {does}.", term.line)


def _scaled(flow: Flow, factor: float) -> Iterator[tuple[Term, Term]]:
    """Each step that scales something by a factor, and what it scales."""
    for term in flow.reaching:
        if term.op not in ("*", "/") or term.number is None:
            continue
        left, right = term.operands
        bases = [left, right] if term.op == "*" else [left]
        if term.op == "/" and left.op == "*":  # `total * 2 / 5` scales in two steps
            bases += left.operands
        for base in bases:
            if base.number and abs(base.number) > 1 and close(term.number, base.number * factor):
                yield term, base


def _one_side_of_a_ratio(flow: Flow, question: Question) -> _Faults:
    """Parts in the ratio a:b are a/(a+b) and b/(a+b) of their total, not a/b of it."""
    found = _RATIO.search(question.text)
    if not found or found[1] == found[2]:
        return
    ratio = int(found[1]) / int(found[2])
    totals = {q.number for q in question.quantities if re.search("total|sum|together", q.clause)}
    for term, base in [*_scaled(flow, ratio), *_scaled(flow, 1 / ratio)]:
        if base.number in totals:
            does = f"divides a total by one side of {found[1]}:{found[2]}, not by their sum"
            yield "ratio", term, does


def _of_the_whole(share: Quantity, flow: Flow, question: Question) -> _Faults:
    """A share "of the rest" is taken of the number that the question began with."""
    if not _OF_THE_REST.match(share.after):
        return
    scaled = list(_scaled(flow, share.number))
    whole = next((each.number for each in question.quantities if each.form == "digits"), None)
    if all(base.bare.op == "number" for _, base in scaled):
        does = f"takes {share.text} of the whole, but the question says “{share.phrase}”"
        yield from (("rest", term, does) for term, base in scaled if base.number == whole)


def _compounded(share: Quantity, flow: Flow, question: Question) -> _Faults:
    """A share of the original amount is the same each time: it doesn't grow on itself."""
    is_flat = re.match(r" of (the|its) (original|initial)", share.after)
    if not (is_flat or question.says("simple interest")) or question.says(r"compound\w*"):
        return
    for term in flow.reaching:
        is_power = term.op == "**" and close(abs((term.operands[0].number or 1) - 1), share.number)
        is_carried = any(each.op == "loop" and each.text for each in term.operands)
        if is_power or (is_flat and term.op == "*" and is_carried):
            yield "compounded", term, f"compounds {share.text}, but it is of the original amount"


def _wrong_way(share: Quantity, flow: Flow, question: Question) -> _Faults:
    around = " ".join(f"{share.before} # {share.after}".lower().split())
    rises, falls = bool(_RISE.search(around)), bool(_FALL.search(around))
    opposite = 1 - share.number if rises else 1 + share.number
    if rises == falls or any(close(each.number, opposite) for each in question.quantities):
        return
    verb, noun = ("lowers", "rise") if rises else ("raises", "fall")
    for term, base in _scaled(flow, opposite):
        if not share.is_spelled(base.number or 0):
            does = f"{verb} an amount by {share.text}, but the question speaks of a {noun}"
            yield "direction", term, does


def _as_an_amount(share: Quantity, flow: Flow, question: Question) -> _Faults:
    """`price - 20` or `price + 0.2`, for 20%."""
    amounts = {each.number for each in question.quantities if each.form != "percent"}
    rates = {share.number, round(100 * share.number, 9)} - amounts - {1, 100}
    amounts = {number for number in amounts if number > 1} - {100}
    for term in flow.reaching:
        if term.op not in ("+", "-"):
            continue
        for rate, other in (term.operands, term.operands[::-1]):
            is_stated = rate.bare.op == "number" and other.number in amounts
            # A share may be added to 1 or to another share, but to nothing as large as 2.
            is_share = rate.number == share.number < 1 and 2 <= (other.number or 0) != 100
            if rate.number in rates and (is_stated or is_share):
                yield "amount", term, f"uses {share.text} as an amount, not as a share of one"
