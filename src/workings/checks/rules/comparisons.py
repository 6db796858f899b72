"""A comparison in the question, such as "3 fewer than Ann", that the variables don't keep."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from workings.checks.analysis.flow import Flow
from workings.checks.analysis.terms import Term, close
from workings.checks.case import Case, Sign
from workings.checks.question.parser import Question
from workings.checks.question.quantities import Quantity
from workings.checks.question.words import figure, stems

_UP = "more|older|longer|taller|higher|heavier|larger|bigger|greater|farther|further|wider|later"
_DOWN = "fewer|less|lesser|younger|shorter|lower|lighter|smaller|cheaper|narrower|earlier"
_THAN = re.compile(
    rf"(?P<unit>(?: [\w-]+){{0,2}}) (?:(?P<up>{_UP})|{_DOWN})\b(?P<about>[\w' -]{{0,40}}?)"
    r" than (?P<other>[\w' -]+)"
)
_AS = re.compile(
    r"(?P<unit> times)? (?:as \w+|the \w+ of)(?P<about>[\w' -]{0,40}?) as (?P<other>[\w' -]+)"
)
_NESTED = re.compile(r"\b(and|but|twice|half|times|double|that|combined|together|sum|total|\d+)\b")
_RELATIVE = stems(
    f"{_UP} {_DOWN} diff difference extra additional increase decrease gap offset ratio factor "
    "multiplier times delta compared vs minus plus over above below percent rate fraction"
)
_BOTH = "they|both|total|in all|altogether|together|combined"
_MOST_VARIABLES = 60


@dataclass(frozen=True, slots=True)
class _Comparison:
    """The subject is `scale * reference + shift`; each side is known by the words it alone has."""

    words: str
    subject: frozenset[str]
    reference: frozenset[str]
    scale: float
    shift: float

    def side(self, term: Term) -> int:
        """1 if a variable is named for the subject, -1 if for the reference, else 0."""
        named = stems(term.text)
        return bool(named & self.subject) - bool(named & self.reference)

    def holds(self, subject: Term, reference: Term) -> bool:
        return close(subject.number or 0, self.scale * (reference.number or 0) + self.shift)


def find(case: Case) -> Iterator[Sign]:
    question, flow = case.question, case.flow
    if flow is None or flow.result.number is None:
        return
    for quantity in question.quantities:
        if quantity.number and (comparison := _read(quantity, question)):
            yield from _against(comparison, quantity, flow, question)


def _read(quantity: Quantity, question: Question) -> _Comparison | None:
    rest, amount = question.text[quantity.end :][:120], quantity.number
    if quantity.is_factor and question.text.endswith("than ", 0, quantity.start):
        return None  # the inner half of "3 more than twice as many"
    if found := _THAN.match(rest):
        sign = 1 if found["up"] else -1
        scale, shift = 1.0, sign * amount
        if quantity.is_factor and amount >= 1 and quantity.form != "percent":
            scale, shift = amount**sign, 0  # "three times more" mostly means three times as many
        elif quantity.is_factor:
            scale, shift = 1 + sign * amount, 0
    elif quantity.is_factor and (found := _AS.match(rest)):
        scale, shift = amount, 0
    else:
        return None
    other = re.split(r" (?:and|but|while|who|which|if|so|how)\b", found["other"], flags=re.I)[0]
    if _NESTED.search(f"{found['about']} {other}"):
        return None
    subject, reference = stems(f"{quantity.subject} {quantity.before}"), stems(other)
    if not (subject & question.people and reference & question.people):
        subject |= stems(f"{found['unit'] or ''} {found['about']}")
    else:
        subject, reference = subject & question.people, reference & question.people
    words = f"{quantity.text}{rest[: found.start('other')]}{other}"
    return _Comparison(words, subject - reference, reference - subject, scale, shift)


def _against(
    said: _Comparison, quantity: Quantity, flow: Flow, question: Question
) -> Iterator[Sign]:
    variables = [term for term in flow.reaching if term.op == "name" and term.number is not None]
    variables = [term for term in variables[:_MOST_VARIABLES] if not stems(term.text) & _RELATIVE]
    subjects, references = ([t for t in variables if said.side(t) == side] for side in (1, -1))
    pairs = [(subject, reference) for subject in subjects for reference in references]
    if any(said.holds(*pair) for pair in pairs):
        return
    # `boys = 9; answer = girls - boys` is only badly named, if just one side is asked for.
    asks_for_both = question.asks(_BOTH) or all(
        side & stems(question.asked) for side in (said.subject, said.reference)
    )
    is_one_step = len(flow.numbers) == 2
    for term in subjects + references if asks_for_both or not is_one_step else ():
        is_copied = term.operands[0].op == "number" and term.number == abs(said.shift) > 1
        if is_copied and flow.numbers.count(abs(said.shift)) == 1:
            message = (
                f"`{term.text}` is set to {quantity.text} on line {term.line}, "
                f"but that is a difference: “{said.words}”."
            )
            yield Sign("contradicts_wording.absolute", message, term.line)
            return
    reversed_pairs = [pair for pair in pairs if said.holds(*pair[::-1])]
    # Only two names that differ just as the two sides do are surely of the same thing.
    alike = [
        (subject, reference)
        for subject, reference in pairs
        if stems(subject.text) - said.subject == stems(reference.text) - said.reference
    ]
    for subject, reference in (reversed_pairs or alike)[:1]:
        message = (
            f"`{subject.text}` is {figure(subject.number or 0)} and `{reference.text}` is "
            f"{figure(reference.number or 0)}, but the question says “{said.words}”."
        )
        variety = "reversed" if reversed_pairs else "unmet"
        yield Sign(f"contradicts_wording.{variety}", message, max(subject.line, reference.line))
