"""Whether a question needs one of its quantities, judged by its ties to those that were used."""

import re
from collections.abc import Sequence

from workings.checks.analysis.terms import close
from workings.checks.question.parser import Question
from workings.checks.question.quantities import Quantity
from workings.checks.question.units import Unit, units_in
from workings.checks.question.words import split, stems

# Words that any question may ask with, so that they single nothing out.
_GENERAL = stems(
    "total altogether together left remain end money cost pay spend price dollars more "
    "time take get need buy final overall"
)
_MOST_IN_A_SIMPLE_STORY = 5
_COMPARES = r"how (many|much) (\w+ )?(more|fewer|less|\w+er)\b.*\b(than|now)"
_WHOLE_BILL = r"total|in all|altogether|with|including"
_TIME = ("clock", "calendar")
_PER = re.compile(r"(?:\b(?:per|each|every|an?|many) |/|\b(?=\w+ly\b))(\w+)", re.IGNORECASE)
_DATES = re.compile(r"\b(after|ago|later|past|last|next|within)\b", re.IGNORECASE)
_REFERS_BACK = re.compile(r"\b(the|these|those|all|between|other) $", re.IGNORECASE)
_BY = re.compile(r" ?(x|×|by) ?")
_AT_LEAST = re.compile(r"\b(at least|at most|(more|less|fewer) than|m(in|ax)imum of) [$€£]?$")
_OR_MORE = re.compile(r"\bor (more|less|fewer|higher|lower|over|under|older|younger)\b")
_THRESHOLD = re.compile(r"\b(over|under|below|above|ages?|aged) $", re.IGNORECASE)


def is_descriptive(quantity: Quantity, used: Sequence[Quantity], question: Question) -> bool:
    """Whether it only describes, dates, sums up or counts off what the question gives anyway."""
    if quantity.text.startswith("dozen"):  # a mere unit, if things are also priced by the dozen
        return question.text.count("dozen") > 1 and question.says(r"(\d|s) (a|per|each) dozen")
    if quantity.after.startswith(" a day") and question.says(r"morning\b.{0,300}\b(evening|night)"):
        return True  # "twice a day", and then each of the times
    if quantity.is_factor:  # "20% are red, 10% are blue, and 70% are green"
        shares = [each for each in question.quantities if each.form == quantity.form]
        return close(sum(each.number for each in shares), 1) and any(q in used for q in shares)
    others = [each for each in used if each.number != quantity.number]
    parts = [q.number for q in others if q.noun == quantity.noun and q.number < quantity.number]
    is_condition = _AT_LEAST.search(quantity.before) or _OR_MORE.search(quantity.after)
    if is_condition or close(sum(parts), quantity.number):
        return True
    return not quantity.is_money and (
        _describes(quantity, others, question) or _counts_off(quantity, question)
    )


def is_set_aside(quantity: Quantity, used: Sequence[Quantity], question: Question) -> bool:
    """Whether the question singles out something that a used quantity has, and this one lacks."""
    is_asked = quantity.phrase.lower() in question.asked
    if is_asked and (quantity.unit is None or quantity.unit in _rates(question)):
        return False
    if any(_are_paired(quantity, each) for each in used):
        return False
    is_a_charge = quantity.is_money and any(each.is_money for each in used)
    if is_a_charge and not quantity.subject and question.asks(_WHOLE_BILL):
        return False
    singled = stems(question.asked) - stems(f"{quantity.subject} {quantity.clause}") - _GENERAL
    singled -= {each.noun for each in used if not quantity.noun or each.noun == quantity.noun}
    if not quantity.subject:  # "she" is whoever the story is about
        singled -= question.people
    return any(singled & stems(f"{each.subject} {each.clause}") for each in used)


def is_simple(question: Question) -> bool:
    """Whether it has a few plain amounts, and nothing that scales them."""
    amounts = [each for each in question.quantities if each.form != "label"]
    return len(amounts) <= _MOST_IN_A_SIMPLE_STORY and not any(each.is_factor for each in amounts)


def picks_a_part(question: Question) -> bool:
    """Whether a simple story asks about a part of itself, and so may have numbers to spare.

    It does if it compares two of its amounts, or if it has an unknown change ("some left") and
    tells how things stood both before and after.
    """
    return is_simple(question) and (question.asks(_COMPARES) or question.says("some"))


def is_passed_over(quantity: Quantity, used: Sequence[Quantity], question: Question) -> bool:
    """Whether a simple story has it only as a detail that the question leaves out."""
    if len(used) < 2 or not is_simple(question):
        return False
    asked = stems(question.asked) & question.people
    told_of = stems(f"{quantity.subject} {quantity.after}") & question.people
    is_of_others = bool(asked and told_of - asked)
    if is_of_others and not any(told_of - asked <= stems(f"{q.subject} {q.after}") for q in used):
        return True
    return picks_a_part(question) and (len(used) == 2 or is_set_aside(quantity, used, question))


def is_related(quantity: Quantity, used: Sequence[Quantity], question: Question) -> bool:
    """Whether it is of a thing that is asked about, or that a used quantity speaks of."""
    if quantity.unit and quantity.unit.family in {each.unit.family for each in used if each.unit}:
        return True
    things = stems(question.asked).union(*({each.noun} | stems(each.clause) for each in used))
    return not quantity.noun or quantity.noun in things


def _describes(quantity: Quantity, others: Sequence[Quantity], question: Question) -> bool:
    """As in "2 x 4 boards", "aged 12", "a six-inch sub" or "two weeks later"."""
    if _BY.fullmatch(quantity.after) or _BY.fullmatch(quantity.before):
        return True
    units = [each.unit for each in others if each.unit]
    is_limit = _THRESHOLD.search(quantity.before) or quantity.after.startswith(" years old")
    if is_limit and quantity.unit not in units and not question.says("how old|age of|birthday"):
        return True
    if quantity.unit is None:
        return False
    family = quantity.unit.family
    if family in _TIME and question.asks("long|time|old|age|when"):
        return False
    # A size or a span of time matters only if something else is measured in its kind of unit.
    is_aside = quantity.after.startswith("-") or (
        family in _TIME and _DATES.search(quantity.clause)
    )
    return bool(is_aside) and all(unit.family != family for unit in units + _rates(question))


def _rates(question: Question) -> list[Unit]:
    """The units that something goes by, as in "a day" or "hourly", or that are asked for."""
    return units_in(" ".join(_PER.findall(question.text)))


def _counts_off(quantity: Quantity, question: Question) -> bool:
    """As in "the three friends", "2 plans: ...", "six hens. Four ..., two ..." or "the other"."""
    if quantity.number > 6 or quantity.number % 1:
        return False
    introduces = question.text.startswith(":", quantity.end + len(quantity.after))
    if introduces or _REFERS_BACK.search(quantity.before):
        return True
    later = [q.number for q in question.quantities if q.start > quantity.start and q.form == "word"]
    if quantity.form == "word" and len(later) > 1 and sum(later[:2]) == quantity.number:
        return True
    is_measure = quantity.unit is not None and not quantity.after.startswith("-")
    in_turn = question.says(r"second|third|the other|one of the|first\b.{0,300}\blast")
    return in_turn and not is_measure and (quantity.number <= 4 or question.says("fourth|fifth"))


def _are_paired(one: Quantity, other: Quantity) -> bool:
    """Whether the two make one rate, as in "8 inches in 4 years"."""
    first, second = sorted((one, other), key=lambda each: each.start)
    words = split(first.after)
    is_next = first.end + len(first.after) == second.start
    return is_next and 0 < len(words) <= 3 and words[-1] in ("in", "every", "per", "for")
