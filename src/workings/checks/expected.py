"""What kind of value a question calls for, judged from its words alone."""

import re

from workings.checks.measures import UNITS
from workings.checks.question import Question
from workings.checks.words import split, stem, stems

_DIVISIBLE = re.compile(
    r"cups|\w+spoons|tons|acres|hectares|degrees|calories|kilo\w+|milli\w+|micro\w+|nano\w+"
    r"|\w*watts?|kwh|\w*joules|moles|volts|amps|amperes|ohms|newtons|radians|square|cubic|fluid"
    r"|units|percent\w*|times|basis|standard|euros|rupees|yen|yuan|francs|pesos|shares|\w*bytes"
    r"|decades|centuries|half|barrels|bushels|light|nautical|thousands?|billions?|\w{1,2}"
)
_COUNTS = re.compile(
    r"\b(?:how many|^(?:\w+ ){1,2}the (?:total )?number of) "
    r"(?:(?:more|fewer|less|total|of|the|his|her|their) )*((?:[a-z-]+ ?){1,3})"
)
_VERBS = ("do", "does", "did", "is", "are", "was", "were", "will", "would", "can", "has", "have")
_IRREGULAR = ("people", "children", "men", "women", "fish", "sheep", "mice", "teeth", "geese")
_SMOOTHED = r"average|mean|median|expect\w*|per|rate|ratio|approximately|about|estimate\w*"
_QUOTIENT = rf"{_SMOOTHED}|each|percent\w*|probability|chance|speed|fast|fraction|times"
_SIGNED = (
    r"changes?(?! (does|did|will|would|should|do|is))|changed|net|npv|return|growth|gain|loss"
    r"|difference|variance|balance|temperature|degrees|elevation|altitude|value|rate|flow|income"
    r"|position|velocity|acceleration|displacement|score|increase|decrease|margin|impact|effect"
    r"|work|energy|heat|charge|lose"
)
_AMOUNT = (
    r"how (many|much|long|old|far|tall|fast|big|high|heavy|wide|deep)|number of|price|cost|age"
    r"|area|volume|length|distance|weight|height|speed|total|bill|what place"
)
_GROWS = (
    r"more|another|additional|each|every|per|times|twice|dozens?|add\w*|bought|buys?|gets?|got"
    r"|receiv\w+|earn\w*|finds?|found|interest|increas\w+|tax|tip|join\w*|plus|deposit\w*|\w+ (her|him)"
)


def wants_number(question: Question) -> bool:
    """Whether it asks for an amount of something."""
    is_choice = question.asked.startswith(("which", "is ", "does ", "do "))
    is_formula = question.says("in terms of|expression|formula|function of")
    return question.asks(_AMOUNT) and not is_choice and not is_formula


def counted_thing(question: Question) -> str | None:
    """What the question asks to be counted, if that comes only in whole numbers."""
    found = _COUNTS.search(question.asked)
    if not found or question.asks(_SMOOTHED) or question.says(r"decimal places?"):
        return None
    words = split(found[1])
    if words and words[0] in _VERBS:  # "how many are left?" counts what the question began with
        words = split(question.quantities[0].after)[:2] if question.quantities else []
        words = words if any(map(is_countable, words)) else []
    if not words or any(word in UNITS for word in words[:2]) or _DIVISIBLE.fullmatch(words[0]):
        return None
    thing = next(filter(_is_plural, words), words[0])
    comes_in_parts = any(
        each.noun == stem(thing) and each.number % 1 and not each.after.startswith(" of the")
        for each in question.quantities
        if each.form in ("digits", "fraction")
    )
    return None if comes_in_parts or _DIVISIBLE.fullmatch(thing) else thing


def is_countable(word: str) -> bool:
    """Whether a word is the plural of something that is counted, not measured."""
    return _is_plural(word) and word not in UNITS and not _DIVISIBLE.fullmatch(word)


def cannot_be_negative(question: Question) -> bool:
    """Whether it asks for a count, a size or a price, and nothing hints at a sign."""
    if question.is_formal:
        return counted_thing(question) is not None
    has_negatives = re.search(r"(?<![\w)])[-−]\$?\d", f"{question.text} {question.context}")
    is_gap = question.asks(r"how (many|much) (more|fewer|less)") or (
        question.asks("difference") and not question.is_technical
    )
    is_signed = question.asks(_SIGNED) and not is_gap
    return (is_gap or wants_number(question)) and not is_signed and not has_negatives


def allows_rounding(question: Question) -> bool:
    """Whether it foresees a result that doesn't come out even."""
    return question.says(
        r"round(ed|ing)?( \w+){0,3} (to|up|down|off)|nearest|decimals?|approximate\w*"
        r"|estimate\w*|roughly"
    )


def is_puzzle(question: Question) -> bool:
    """Whether it is a story of several round numbers, which foresees no rounding."""
    if not question.is_story or len(question.quantities) < 3 or allows_rounding(question):
        return False
    digits = (f"{each.number:g}" for each in question.quantities if each.form == "digits")
    return all(len(each.replace(".", "").strip("0")) <= 3 for each in digits)


def should_come_out_even(question: Question) -> bool:
    """Whether it is a puzzle that asks for no quotient, and has no growth on growth."""
    is_ragged = question.asks(_QUOTIENT) or question.says(r"compound\w*|interest|convert\w*")
    return is_puzzle(question) and not is_ragged


def certainty(question: Question) -> int | None:
    """The value of a certain event, 1 or 100, if the question asks for a probability."""
    opening = r"(what|find|calculate|compute|estimate|determine)('s| is| are| was| would be)?"
    if not question.asks(rf"{opening} the (\w+ )?(probability|chances?|likelihood)|how likely"):
        return None
    return 100 if question.says(r"percent\w*") or "%" in question.text + question.context else 1


def whole(question: Question) -> float | None:
    """The most that the result can be, if the question asks for a part of something."""
    if question.asks(
        r"what (percent(age)?|share|fraction|proportion) of (the|all|his|her|their|its)"
    ):
        return 1 if question.asks("fraction") and not question.says(r"percent\w*") else 100
    amounts = [q for q in question.quantities if q.form in ("digits", "word") and not q.is_factor]
    if not question.is_story or not amounts or question.says(_GROWS):
        return None
    largest = max(amounts, key=lambda each: each.number)
    if largest.is_money:
        is_discounted = len(amounts) == 1 and question.says("discount\\w*|off")
        is_discounted = is_discounted and not question.says("original\\w*|before|regular")
        is_part = question.asks("how much") and question.asks(r"left|remain\w*|change")
        return largest.number if is_discounted or (is_part and largest is amounts[0]) else None
    is_same = largest.noun in stems(question.asked) or question.asks("how many (of them|are|were)")
    is_share = len(amounts) == 1 and any(
        " of " in q.after[:4] for q in question.quantities if q.is_factor
    )
    is_part = question.asks(r"how many of|left|remain\w*") or (
        is_share
        and amounts[0] is question.quantities[0]
        and question.asks("how many")
        and not question.asks("total|in all|altogether|original\\w*|start\\w*|first")
    )
    return largest.number if is_part and is_same and largest is amounts[0] else None


def _is_plural(word: str) -> bool:
    return word in _IRREGULAR or (word.endswith("s") and word[-2:] != "ss" and word not in _VERBS)
