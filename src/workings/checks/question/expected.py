"""What kind of value a question calls for, judged from its words alone."""

import re

from workings.checks.question.parser import Question
from workings.checks.question.quantities import Quantity
from workings.checks.question.units import UNITS
from workings.checks.question.words import split, stem, stems

_DIVISIBLE = re.compile(
    r"cups|\w+spoons|tons|acres|hectares|degrees|calories|kilo\w+|milli\w+|micro\w+|nano\w+"
    r"|\w*watts?|kwh|\w*joules|moles|volts|amps|amperes|ohms|newtons|radians|square|cubic|fluid"
    r"|units|percent\w*|times|basis|standard|euros|rupees|yen|yuan|francs|pesos|shares|\w*bytes"
    r"|decades|centuries|half|barrels|bushels|light|nautical|thousands?|billions?|\w{1,2}"
)
_COUNTS = re.compile(
    r"\b(?:how many|^(?:[\w'’]+ ){1,2}the (?:total )?number of) "
    r"(?:(?:more|fewer|less|total|of|the|his|her|their) )*((?:[a-z-]+ ?){1,3})"
)
_OF_A_GROUP = re.compile(r" (of (the|his|her|their|its|those|these|all)|the|as|times)\b")
_VERBS = ("do", "does", "did", "is", "are", "was", "were", "will", "would", "can", "has", "have")
_IRREGULAR = ("people", "children", "men", "women", "fish", "sheep", "mice", "teeth", "geese")
_AVERAGED = (
    r"average|mean|median|typical\w*|expect\w*|per|rate|ratio|approximately|about|estimate\w*"
)
_STATISTIC = r"correlat\w+|coefficient|covariance|skew\w*|kurtosis|slope|z-score|[tf]-statistic"
_QUOTIENT = rf"{_AVERAGED}|each|percent\w*|probability|chance|speed|fast|fraction|times"
_RARELY_EVEN = (
    r"compound\w*|interest|convert\w*|exchange|tax\w*|npv|present value|deviation|variance"
)
_SIGNED = (
    r"changes?(?! (does|did|will|would|should|do|is))|changed|net|npv|return|growth|gain|loss"
    r"|difference|variance|balance|temperature|degrees|elevation|altitude|value|rate|flow|income"
    r"|position|velocity|acceleration|displacement|score|increase|decrease|margin|impact|effect"
    r"|work|energy|heat|charge|lose"
)
_AMOUNT = (
    r"how (many|much|long|old|far|tall|fast|big|high|heavy|wide|deep)|number of|price|cost|age"
    r"|area|volume|length|distance|weight|height|speed|total|bill|pay|what place"
)
_BACKWARDS = r"original\w*|initial\w*|at first|start\w*|before|after (a|the) \w+|each|every|per|tax"
_EXACT = re.compile(
    r"\bexact (value|answer|result|form|fraction|expression|probability)\b|\bexactly\s*(\?|\.?$)",
    re.IGNORECASE,
)
_TAKES_AWAY = re.compile(
    r"\b(sold|sells?|gave|gives?|ate|eats?|spen[dt]s?|los[te]s?|use[sd]?|pa(id|ys?)|thr[eo]ws?"
    r"|broke|removes?d?|donate[sd]?)( away| up)? [$€£]?$"
)


def wants_number(question: Question) -> bool:
    """Whether it asks for an amount of something."""
    is_choice = question.asked.startswith(("which", "is ", "does ", "do "))
    is_formula = question.says("in terms of|expression|formula|function of")
    return question.asks(_AMOUNT) and not is_choice and not is_formula


def counted_thing(question: Question) -> str | None:
    """What the question asks to be counted, if that comes only in whole numbers."""
    asked = re.sub(r"\d+ (\w+ )?per\b", "", question.asked)  # a rate that is given, not asked for
    if re.search(rf"\b({_AVERAGED}|{_STATISTIC})\b", asked) or question.says(
        r"decimal places?|on average,? how"
    ):
        return None
    if not (found := _COUNTS.search(question.asked)):
        is_age = question.asks(r"how old|ages?") and question.people
        return "years of age" if is_age and not question.says(r"months?|half-life") else None
    words = split(found[1])
    if words and words[0] in _VERBS:  # "how many are left?" counts what the question began with
        words = split(question.quantities[0].after)[:2] if question.quantities else []
        words = words if any(map(is_countable, words)) else []
    if not words or any(word in UNITS for word in words[:2]) or _DIVISIBLE.fullmatch(words[0]):
        return None
    thing = next(filter(_is_plural, words), words[0])
    comes_in_parts = any(
        each.number % 1 and stem(thing) in stems(each.after) and not _OF_A_GROUP.match(each.after)
        for each in question.quantities
        if each.form in ("digits", "fraction")
    )
    return None if comes_in_parts or _DIVISIBLE.fullmatch(thing) else thing


def is_countable(word: str) -> bool:
    """Whether a word is the plural of something that is counted, not measured."""
    return _is_plural(word) and word not in UNITS and not _DIVISIBLE.fullmatch(word)


def cannot_be_negative(question: Question) -> bool:
    """Whether it asks for a count, a size or a price, and nothing hints at a sign."""
    has_negatives = re.search(r"(?<![\w)])[-−]\$?\d", question.wording)
    is_gap = question.asks(r"how (many|much) (more|fewer|less)") or (
        question.asks("difference") and not question.context
    )
    is_signed = question.asks(_STATISTIC) or (question.asks(_SIGNED) and not is_gap)
    return (is_gap or wants_number(question)) and not is_signed and not has_negatives


def allows_rounding(question: Question) -> bool:
    """Whether it foresees a result that doesn't come out even."""
    return question.says(
        r"round(ed|ing)?( \w+){0,3} (to|up|down|off)|nearest|decimals?|approximate\w*"
        r"|estimate\w*|roughly"
    )


def wants_exactness(question: Question) -> bool:
    """Whether it asks for an exact value, which "exactly two heads" does not."""
    return bool(_EXACT.search(question.text)) and not allows_rounding(question)


def is_puzzle(question: Question) -> bool:
    """Whether it has several round numbers, which foresees no rounding."""
    if len(question.quantities) < 3 or allows_rounding(question):
        return False
    digits = (f"{each.number:g}" for each in question.quantities if each.form == "digits")
    return all(len(each.replace(".", "").strip("0")) <= 3 for each in digits)


def should_come_out_even(question: Question) -> bool:
    """Whether it is a puzzle that asks for no quotient, and has no growth on growth."""
    is_rarely_even = question.asks(_QUOTIENT) or question.says(_RARELY_EVEN)
    return is_puzzle(question) and not is_rarely_even


def certainty(question: Question) -> int | None:
    """The value of a certain event, 1 or 100, if the question asks for a probability."""
    opening = r"(what|find|calculate|compute|estimate|determine)('s| is| are| was| would be)?"
    if not question.asks(rf"{opening} the (\w+ )?(probability|chances?|likelihood)|how likely"):
        return None
    return 100 if question.says(r"percent\w*") or "%" in question.wording else 1


def whole(question: Question) -> float | None:
    """The most that the result can be, if the question asks for a part of something."""
    if question.asks(r"what (percent(age)?|share|fraction|proportion) of (the|all|his|her|their)"):
        return 1 if question.asks("fraction") and not question.says(r"percent\w*") else 100
    if len(question.quantities) < 2:
        return None
    first, *rest = question.quantities
    if len(rest) == 1 and first.number <= 1 and question.asks(r"what is \S+ of \S*\d(?=\W*$)"):
        return rest[0].number if first.is_factor else None
    if first.is_factor or first.form == "label" or _TAKES_AWAY.search(first.before):
        return None
    if not all(_takes_from(each, first) for each in rest) or question.says(_BACKWARDS):
        return None
    if first.is_money:
        is_part = question.asks(r"left|remain\w*|change|(sale|final|new|discounted) price")
    else:
        is_same = first.noun in stems(question.asked) or question.asks("many (of them|are|were)")
        is_part = (
            is_same and question.asks("how many") and not question.asks("total|all|altogether")
        )
    return first.number if is_part else None


def _takes_from(quantity: Quantity, first: Quantity) -> bool:
    """Whether a quantity is a part of the first one, or is taken from it."""
    if (
        quantity.number >= first.number
        or quantity.form == "multiple"
        or "more" in quantity.after + first.after
    ):
        return False
    is_part = re.match(r" (of (the|them|which|those)|are|were|off|discount)\b", quantity.after)
    return bool(is_part or _TAKES_AWAY.search(quantity.before))


def _is_plural(word: str) -> bool:
    return word in _IRREGULAR or (word.endswith("s") and word[-2:] != "ss" and word not in _VERBS)
