"""Plain numbers in text: decimals, fractions, ratios and number words, with their units."""

import re
from dataclasses import dataclass, replace
from fractions import Fraction

from ..codec.digits import from_digits
from .closeness import Number, close
from .units import Unit, read_unit

_DECIMAL = (
    r"(?:[1-9]\d{0,2}(?:(?:,\d{3})++|(?: \d{3})++|(?:,\d\d)+,\d{3})(?!\d)|\d++)(?:\.\d*+)?|\.\d++"
)
_QUANTITY = re.compile(
    r"(?i:(?:about|approximately|approx\.?|roughly|exactly|only|\\approx) ?)?"
    r"(?P<sign>[-+]|negative|minus)? ?(?:(?:[€£¥₹]|Rs\.?|USD) ?(?P<late_sign>-)?)?(?:"
    r"(?:(?P<whole>\d+) ?)?\\frac ?\{ ?(?P<top>-?\d+) ?\} ?\{ ?(?P<bottom>-?\d+) ?\}"
    r"|(?P<whole2>\d+) (?P<top2>\d+)/(?P<bottom2>\d+)"
    r"|(?P<lead>\d*\.\d*) ?\\(?:overline|bar) ?\{(?P<repeating>\d+)\}"
    rf"|(?P<decimal>{_DECIMAL})(?:"
    rf" ?[/:] ?(?P<divisor>-?(?:{_DECIMAL}))"
    r"|(?:[eE]| ?(?:\\times|\\cdot|[x*]) ?10 ?(?:\^|\*\*) ?[{(]?)(?P<exponent>[-+]?\d{1,4})[})]?"
    r"|_\{?(?P<base>\d\d?)\}?"
    r")?)(?P<tail>\D.*|)",
    re.ASCII,
)
_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = {word: n for n, word in enumerate(_SMALL.split())} | {
    word: 20 + 10 * n for n, word in enumerate(_TENS.split())
}
_IN_WORDS = re.compile(
    rf"(?i)(?:({_TENS.replace(' ', '|')})[- ])?({'|'.join(_WORDS)})(?= (?:\w+s|\w+ion|hundred)$|$)"
)
_COMPOUND = re.compile(r"(\d+ ?[a-z]+),? (?:and )?(\d.*)")


@dataclass(frozen=True, slots=True)
class Quantity:
    """A number with its unit, and the base that it was written in, if one was named."""

    number: Number
    unit: Unit
    base: str | None = None


def read_quantity(text: str) -> Quantity | None:
    """Read tidied text that is one number, with or without a unit."""
    if spelled := _IN_WORDS.match(text):
        value = sum(_WORDS[word.lower()] for word in spelled.groups() if word)
        text = f"{value}{text[spelled.end() :]}"
    found = _QUANTITY.fullmatch(text)
    if not found:
        return None
    if (unit := read_unit(found["tail"])) is None:
        return _compound(text)
    try:
        number = _number(found)
    except ZeroDivisionError:
        return None
    if found["late_sign"] or found["sign"] not in (None, "+"):
        number = replace(number, value=-number.value)
    return Quantity(number, unit, found["base"])


def same_quantity(prediction: Quantity, gold: Quantity, tolerance: float | None) -> bool:
    """Compare two quantities. A unit or scale that only one side names may have been left off."""
    ours, theirs = prediction.unit, gold.unit
    for one, other in (
        (prediction.base, gold.base),
        (ours.dimension, theirs.dimension),
        (ours.direction, theirs.direction),
    ):
        if one and other and one != other:
            return False
    return any(
        close(prediction.number.times(factor), gold.number, tolerance)
        for factor in conversions(ours, theirs)
    )


def conversions(ours: Unit, theirs: Unit) -> list[Fraction]:
    """The factors that may turn a number in one unit into the other."""
    size = ours.size / theirs.size if ours.dimension and theirs.dimension else Fraction(1)
    scaled = size * (ours.scale or 1) / (theirs.scale or 1)
    return [scaled] if (ours.scale is None) == (theirs.scale is None) else [size, scaled]


def read_proportion(text: str) -> list[Fraction] | None:
    """Read a ratio of three or more terms, as each term's share of the whole."""
    if not re.fullmatch(r"\d+(?:\.\d+)?(?: ?: ?\d+(?:\.\d+)?){2,}", text, re.ASCII):
        return None
    terms = [read_decimal(term).value for term in text.split(":")]
    return [term / (sum(terms) or 1) for term in terms]


def read_decimal(text: str) -> Number:
    """Read digits with an optional point and thousands separators."""
    whole, _, places = re.sub("[, ]", "", text).partition(".")
    step = Fraction(1, 10 ** len(places))
    return Number(from_digits(whole + places) * step, step if places else None)


def _number(found: re.Match[str]) -> Number:
    if top := found["top"] or found["top2"]:
        part = Fraction(from_digits(top), from_digits(found["bottom"] or found["bottom2"]))
        return Number(from_digits(found["whole"] or found["whole2"] or "0") + part)
    if repeating := found["repeating"]:
        lead = read_decimal("0" + found["lead"])
        cycle = Fraction(from_digits(repeating), 10 ** len(repeating) - 1)
        return Number(lead.value + cycle * (lead.step or 1))
    number = read_decimal(found["decimal"])
    if divisor := found["divisor"]:
        sign = -1 if divisor.startswith("-") else 1
        return Number(sign * number.value / read_decimal(divisor.lstrip("-")).value)
    if exponent := found["exponent"]:
        return Number(number.value, number.step or Fraction(1)).times(Fraction(10) ** int(exponent))
    return number


def _compound(text: str) -> Quantity | None:
    """Read "2 hours and 45 minutes" in its first unit."""
    parts = _COMPOUND.fullmatch(text) if len(text) < 80 else None
    if not parts or not (large := read_quantity(parts[1])) or not (rest := read_quantity(parts[2])):
        return None
    if not large.unit.dimension or large.unit.dimension != rest.unit.dimension:
        return None
    extra = rest.number.value * rest.unit.size / large.unit.size
    if rest.unit.size >= large.unit.size:
        return None
    return Quantity(Number(large.number.value + extra), large.unit)
