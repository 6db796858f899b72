"""Whether a question needs one of its quantities, judged by its ties to those that were used."""

import re
from collections.abc import Sequence

from workings.checks.measures import units_in
from workings.checks.quantities import Quantity
from workings.checks.question import Question
from workings.checks.terms import close
from workings.checks.words import split, stems

# Words that any question may ask with, so that they single nothing out.
_GENERAL = stems(
    "total altogether together left remain now still end money cost pay spend price dollars more "
    "time take get need buy final overall"
)
_TIME = ("clock", "calendar")
_PER = re.compile(r"(?:\b(?:per|each|every|an?|many) |/|\b(?=\w+ly\b))(\w+)", re.IGNORECASE)
_DATES = re.compile(r"\b(after|ago|later|past|last|next|within)\b", re.IGNORECASE)
_REFERS_BACK = re.compile(r"\b(the|these|those|all|between|other) $", re.IGNORECASE)
_BY = re.compile(r" ?(x|×|by) ?")
_THRESHOLD = re.compile(r"\b(over|under|below|above|ages?|aged) $", re.IGNORECASE)


def is_scenery(quantity: Quantity, used: Sequence[Quantity], question: Question) -> bool:
    """Whether it only describes, dates, sums up or counts off what the question gives anyway."""
    if quantity.text.startswith("dozen"):  # a mere unit, if things are also priced by the dozen
        return question.text.count("dozen") > 1 and question.says(r"(\d|s) (a|per|each) dozen")
    if quantity.is_factor:  # "20% are red, 10% are blue, and 70% are green"
        shares = [each.number for each in question.quantities if each.form == quantity.form]
        return (
            len(shares) > 1 and close(sum(shares), 1) and any(q.form == quantity.form for q in used)
        )
    others = [each for each in used if each.number != quantity.number]
    parts = [
        each.number
        for each in used
        if each is not quantity and each.noun == quantity.noun and each.number < quantity.number
    ]
    return (
        _describes(quantity, others, question)
        or _counts_off(quantity, question)
        or close(sum(parts), quantity.number)
    )


def is_set_aside(quantity: Quantity, used: Sequence[Quantity], question: Question) -> bool:
    """Whether the question singles out something that a used quantity has, and this one lacks."""
    if quantity.phrase.lower() in question.asked or any(
        _are_paired(quantity, each) for each in used
    ):
        return False
    own = stems(quantity.clause)
    singled = stems(question.asked) - own - _GENERAL
    singled -= {each.noun for each in used if not quantity.noun or each.noun == quantity.noun}
    if not stems(quantity.subject) & question.people:  # "she" is whoever the story is about
        singled -= question.people
    singled -= stems(quantity.subject)
    return any(singled & stems(f"{each.subject} {each.clause}") for each in used)


def is_related(quantity: Quantity, used: Sequence[Quantity], question: Question) -> bool:
    """Whether it is of a thing that is asked about, or that a used quantity speaks of."""
    if quantity.unit and quantity.unit.family in {each.unit.family for each in used if each.unit}:
        return True
    things = stems(question.asked).union(*({each.noun} | stems(each.clause) for each in used))
    return not quantity.noun or quantity.noun in things


def _describes(quantity: Quantity, others: Sequence[Quantity], question: Question) -> bool:
    """As in "a six-inch sub", "2 x 4 boards" or "two weeks later", where nothing else is timed."""
    if _BY.fullmatch(quantity.after) or _BY.fullmatch(quantity.before):
        return True
    is_age = _THRESHOLD.search(quantity.before) or quantity.after.startswith(" years old")
    if (
        is_age
        and not any(each.unit and each.unit == quantity.unit for each in others)
        and not question.says(r"how old|age (of|is)|birthday")
    ):
        return not quantity.is_money
    if quantity.unit is None or quantity.is_money:
        return False
    family = quantity.unit.family
    if family in _TIME and question.asks("long|time|old|age|when"):
        return False
    if family in _TIME and (_DATES.search(quantity.clause) or quantity.after.startswith("-")):
        # A span of time matters only if something goes by it, or is itself a span.
        spans = [each.unit for each in others if each.unit] + units_in(
            " ".join(_PER.findall(question.text))
        )
        return not any(unit.family == family for unit in spans)
    elsewhere = [question.asked, *(each.after for each in others if each.after != quantity.before)]
    is_alone = not any(unit.family == family for unit in units_in(" ".join(elsewhere)))
    return is_alone and quantity.after.startswith("-")


def _counts_off(quantity: Quantity, question: Question) -> bool:
    """As in "the three friends", "2 plans: ..." or "3 bags. The first ..."."""
    if quantity.number > 6 or quantity.number % 1 or quantity.is_money:
        return False
    later = [q.number for q in question.quantities if q.start > quantity.start and q.form == "word"]
    if _REFERS_BACK.search(quantity.before) or (
        quantity.form == "word" and len(later) > 1 and sum(later[:2]) == quantity.number
    ):
        return True
    if question.text.startswith(":", quantity.end + len(quantity.after)):
        return True
    in_turn = question.says("second|third|the other|one of the") or (
        question.says("first") and question.says("last")
    )
    return (
        in_turn
        and quantity.number <= 4
        and (quantity.unit is None or quantity.after.startswith("-"))
    )


def _are_paired(one: Quantity, other: Quantity) -> bool:
    """Whether the two make one rate, as in "8 inches in 4 years"."""
    first, second = sorted((one, other), key=lambda each: each.start)
    words = split(first.after)
    is_next = first.end + len(first.after) == second.start
    return is_next and 0 < len(words) <= 3 and words[-1] in ("in", "every", "per", "for")
