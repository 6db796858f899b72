"""Units of measure, and telling a unit after a number from the rest of a formula."""

import re
from dataclasses import dataclass
from fractions import Fraction

# For each dimension: a unit's names, and its size in the first unit.
_MEASURES = {
    "length": {
        "m meter metre": "1", "km kilometer kilometre": "1000", "cm centimeter centimetre": "0.01",
        "mm millimeter millimetre": "0.001", "in inch inches": "0.0254", "ft foot feet": "0.3048",
        "yd yard": "0.9144", "mi mile": "1609.344",
    },
    "mass": {
        "g gram": "1", "kg kilogram": "1000", "mg milligram": "0.001", "tonne": "1000000",
        "lb pound": "453.59237", "oz ounce": "28.349523125",
    },
    "time": {
        "s sec second": "1", "ms millisecond": "0.001", "min minute": "60", "h hr hour": "3600",
        "day": "86400", "week": "604800",
    },
    "months": {"month": "1", "yr year": "12"},
    "volume": {"l liter litre": "1", "ml milliliter millilitre": "0.001", "gallon": "3.785411784"},
    "speed": {"mph": "1609.344", "kph kmph": "1000"},
    "money": {"usd dollar": "1", "cent": "0.01"},
    "angle": {"° deg degree": "1"},
    "radians": {"rad radian": "1"},
    "celsius": {"celsius": "1"},
    "fahrenheit": {"fahrenheit": "1"},
}  # fmt: skip
_UNITS = {
    spelling: (dimension, Fraction(size))
    for dimension, units in _MEASURES.items()
    for names, size in units.items()
    for name in names.split()
    for spelling in ((name, f"{name}s") if len(name) > 1 else (name,))
}
_SCALES = {
    "%": Fraction(1, 100), "percent": Fraction(1, 100), "dozen": Fraction(12),
    "hundred": Fraction(100), "thousand": Fraction(10**3), "million": Fraction(10**6),
    "billion": Fraction(10**9), "trillion": Fraction(10**12),
}  # fmt: skip
_DIRECTIONS = {
    word: group.split()[0]
    for group in (
        "more gain profit increase higher", "less loss fewer decrease lower", "north", "south",
        "east", "west", "left", "right", "clockwise", "counterclockwise anticlockwise", "bc bce",
    )
    for word in group.split()
}  # fmt: skip
_POWERS = {"square": 2, "sq": 2, "cubic": 3}
# After a number, these change its value or offer another.
_NOT_UNITS = re.compile(
    r"\b(?:or|not|maybe|perhaps|pi|sqrt|root|a?(?:sin|cos|tan|cot)h?|log|ln|exp|squared|cubed|plus"
    r"|minus|factorial|half|halves|(?:third|fourth|fifth|tenth|hundredth)s|theta|alpha|beta|abc|xyz)\b"
)
_TAIL = re.compile(r"(?:%|°)?(?: ?/?[a-z][a-z'.-]*+(?: ?\^ ?\{?[23]\}?)?,?| ?/)*+")


@dataclass(frozen=True, slots=True)
class Unit:
    """What the words after a number say.

    Attributes:
        scale: The factor that "%" or "million" stands for.
        dimension: What is measured, or None if the words name no known unit.
        size: The unit's size within its dimension.
        direction: "more", "north" and the like.
    """

    scale: Fraction | None = None
    dimension: str | None = None
    size: Fraction = Fraction(1)
    direction: str | None = None


def read_unit(tail: str) -> Unit | None:
    """Read what follows a number. Return None if it may be algebra, as in "2k" or "3 pi"."""
    if re.fullmatch(r" ?(?:(?![万亿百倍])[\u4e00-\u9fff]){1,4}", tail):
        return Unit()  # a Chinese measure word
    tail = tail.lower().replace("per cent", "percent")
    tail = re.sub(r"(?:°|degrees?) ?c(?:elsius)?$", " celsius", tail)
    tail = re.sub(r"(?:°|degrees?) ?f(?:ahrenheit)?$", " fahrenheit", tail)
    tail = tail.replace("  ", " ")
    if not _TAIL.fullmatch(tail) or _NOT_UNITS.search(tail):
        return None
    names = re.findall(r"[%°/]|[a-z]+|[23]", tail.replace(" per ", "/"))
    if not names or names in (["st"], ["nd"], ["rd"], ["th"]):
        return Unit()
    spaced, first = tail[0] in " %°", names[0]
    known = first in _UNITS or first in _SCALES or first in _POWERS
    if not (known and (spaced or len(first) > 1)) and not (spaced and len(first) > 2):
        return None
    scale = _SCALES.get(first)
    direction = next((_DIRECTIONS[name] for name in names if name in _DIRECTIONS), None)
    if first in ("%", "percent"):
        return Unit(scale, "share", direction=direction)
    return Unit(scale, *_measure(names[1:] if scale else names), direction)


def _measure(names: list[str]) -> tuple[str | None, Fraction]:
    power = 1
    if names and names[0] in _POWERS:
        power, names = _POWERS[names[0]], names[1:]
    if not names or names[0] not in _UNITS:
        return None, Fraction(1)
    (dimension, size), rest = _UNITS[names[0]], names[1:]
    if rest[:1] in (["2"], ["3"]):
        power = int(rest[0])
    if dimension == "length" and len(rest) == 2 and rest[0] == "/":
        per, seconds = _UNITS.get(rest[1], (None, Fraction(1)))
        if per == "time":
            return "speed", size * 3600 / seconds
    if "/" in rest:
        return None, Fraction(1)
    return dimension if power == 1 else f"{dimension}^{power}", size**power
