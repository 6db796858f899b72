"""A number that is used against its wording: "3 fewer than" is added, or taken as an amount."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from workings.checks.case import Case, Sign
from workings.checks.flow import Flow
from workings.checks.quantities import Quantity
from workings.checks.question import Question
from workings.checks.terms import Term, close
from workings.checks.words import split, stems

_UP = "more|older|longer|taller|higher|heavier|larger|bigger|greater|farther|further|wider|later"
_DOWN = "fewer|less|lesser|younger|shorter|lower|lighter|smaller|cheaper|narrower|earlier"
_DIFFERENCE = re.compile(
    rf"((?: [\w-]+){{0,2}}) (?:({_UP})|{_DOWN})\b([\w' -]{{0,40}}?) than ([\w' -]+)"
)
_RATIO = re.compile(
    r"(?: times)?(?: (?:as \w+|the \w+ of|more|of))([\w' -]{0,40}?) (?:as|than) ([\w' -]+)"
)
_RELATIVE = stems(
    f"{_UP} {_DOWN} diff difference extra additional increase decrease gap offset ratio factor "
    "multiplier times delta compared vs minus plus over above below".replace("|", " ")
)


@dataclass(frozen=True, slots=True)
class _Comparison:
    """`subject` is `reference` plus `amount`, or times it if `is_ratio`."""

    quantity: Quantity
    words: str
    subject: frozenset[str]
    reference: frozenset[str]
    is_ratio: bool
    is_more: bool

    def side(self, term: Term) -> int:
        """1 if a term is named for the subject, -1 if for the reference, else 0."""
        named = stems(term.text) if term.op == "name" else frozenset()
        return bool(named & self.subject) - bool(named & self.reference)


def find(case: Case) -> Iterator[Sign]:
    question, flow = case.question, case.flow
    if flow is None or question.is_formal:
        return
    for quantity in question.quantities[:30]:
        if quantity.number and (comparison := _comparison(quantity, question)):
            yield from _against(comparison, flow, question)


def _comparison(quantity: Quantity, question: Question) -> _Comparison | None:
    rest = question.text[quantity.start + len(quantity.text) :][:120]
    is_ratio = quantity.form in ("multiple", "fraction") or rest.startswith(" times")
    if is_ratio and (found := _RATIO.match(rest)):
        about, other, is_more = found[1], found[2], True
    elif not is_ratio and quantity.form != "percent" and (found := _DIFFERENCE.match(rest)):
        about, other, is_more = found[1] + found[3], found[4], bool(found[2])
    else:
        return None
    other = re.split(r" (?:and|but|while|who|which|if|so|how)\b", other, flags=re.I)[0]
    subject, reference = stems(f"{quantity.before} {about}"), stems(other)
    if re.search(r"\b(and|but|twice|half|times|that)\b", f"{about} {other}"):
        return None  # one comparison inside another
    if len(reference) == 1 and not reference & stems(about):
        subject = stems(quantity.before) if other[0].isupper() else subject
    words = (quantity.text + rest[: found.start(found.lastindex or 0)] + other).strip()
    return _Comparison(quantity, words, subject - reference, reference - subject, is_ratio, is_more)


def _against(said: _Comparison, flow: Flow, question: Question) -> Iterator[Sign]:
    amount = said.quantity.number
    rivals = [q for q in question.quantities if q.is_spelled(amount) or q.is_spelled(1 / amount)]
    alone = len(rivals) == 1
    against, agrees = [], False
    for term in flow.reaching:
        if term.op != "name":
            continue
        step = term.operands[0]
        if step.op == "number" and step.number == amount > 1 and alone and not said.is_ratio:
            named = stems(term.text)
            if said.side(term) and not named & _RELATIVE and "than" not in term.text:
                message = f"`{term.text}` is set to {said.quantity.text} on line {term.line}, but that is a difference: “{said.words}”."
                yield Sign("contradicts_wording.absolute", message, term.line)
        for base, direction in _applications(step, said):
            target, source = said.side(term), said.side(base)
            if target * source == -1 or (alone and target != source and base.op == "name"):
                forwards = (target or -source) == 1
                if (direction == 1) == (forwards == said.is_more):
                    agrees = True
                else:
                    against.append(term)
    if against and not agrees:
        term = against[0]
        message = (
            f"Line {term.line} works out `{term.text}` the wrong way round for “{said.words}”."
        )
        yield Sign("contradicts_wording.reversed", message, term.line)


def _applications(step: Term, said: _Comparison) -> Iterator[tuple[Term, int]]:
    """What the comparison's amount is applied to in a step, and 1 if as stated, -1 if undone."""
    amount = said.quantity.number
    if step.op not in (("*", "/", "//") if said.is_ratio else ("+", "-")):
        return
    left, right = step.operands
    direction = 1 if step.op in ("+", "*") else -1
    for base, other in ((left, right), (right, left))[: 2 if direction == 1 else 1]:
        if other.number and close(other.number, amount):
            yield base, direction
        elif other.number and said.is_ratio and close(1 / other.number, amount):
            yield base, -direction
