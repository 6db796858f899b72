"""Units of measure, and the numbers that anyone may use without being told them."""

import re
from dataclasses import dataclass

from workings.checks.question.words import split


@dataclass(frozen=True, slots=True)
class Unit:
    """A unit, with its size in the smallest of its family."""

    name: str
    family: str
    size: float


_FAMILIES: dict[str, dict[str, float]] = {
    "clock": {"seconds second secs sec": 1, "minutes minute mins": 60, "hours hour hrs hr": 3600},
    "calendar": {
        "days day daily": 1,
        "weeks week weekly": 7,
        "months month monthly": 30,
        "years year yearly annual annually": 365,
    },
    "length": {
        "millimetres millimeters millimeter millimetre mm": 1,
        "centimetres centimeters centimeter centimetre cm": 10,
        "inches inch": 25.4,
        "feet foot ft": 304.8,
        "yards": 914.4,
        "metres meters meter metre": 1000,
        "kilometres kilometers kilometer kilometre km": 1e6,
        "miles mile": 1_609_344,
    },
    "mass": {
        "milligrams milligram mg": 0.001,
        "grams gram g": 1,
        "ounces ounce oz": 28.349523125,
        "pounds pound lbs lb": 453.59237,
        "kilograms kilogram kilos kg": 1000,
        "tonnes tonne": 1e6,
    },
    "volume": {
        "millilitres milliliters milliliter millilitre ml": 1,
        "pints pint": 473.176473,
        "quarts quart": 946.352946,
        "litres liters liter litre": 1000,
        "gallons gallon": 3785.411784,
    },
    "money": {"cents cent": 1, "dollars dollar usd": 100},
    "data": {"kilobytes kb": 1, "megabytes mb": 1e3, "gigabytes gb": 1e6, "terabytes tb": 1e9},
}
UNITS = {
    word: Unit(words.split()[0], family, size)
    for family, units in _FAMILIES.items()
    for words, size in units.items()
    for word in words.split()
}

MONTHS = (
    r"Jan(uary)?|Feb(ruary)?|Mar(ch)?|Apr(il)?|May|June?|July?|Aug(ust)?|Sep(t|tember)?"
    r"|Oct(ober)?|Nov(ember)?|Dec(ember)?"
)

# Each group is common knowledge once a question has one of its words.
CONVERSIONS: dict[str, tuple[float, ...]] = {
    r"sec\w*|min\w*|hour\w*|hrs?|mph|kmph|km/h|[ap]\.?m|noon|o'clock|time|long": (
        *(60, 3600, 24, 12, 1440, 86400, 3.6, 18, 5, 30, 15),
    ),
    r"\w*days?|daily|\w*week\w*|fortnight\w*|nights?": (7, 5, 6, 14, 24, 52, 365, 366, 30, 31, 4),
    r"\w*month\w*|year\w*|\w*annual\w*|annum|quarter\w*|decades?|centur\w*": (
        *(12, 52, 26, 365, 365.25, 366, 360, 252, 30, 31, 28, 29, 4, 3, 6, 7),
    ),
    rf"{MONTHS}|date": (*range(32), 365),
    r"inch\w*|f[eo][eo]t|ft|yards?|miles?|mph|acres?": (
        *(12, 3, 36, 9, 27, 144, 1728, 5280, 1760, 43560),
        *(2.54, 0.3048, 1.609344, 0.621371, 3.28084),
    ),
    r"ounces?|oz|pounds?|lbs?|tons?|stones?": (
        *(16, 14, 8, 2000),
        *(2.20462, 453.592, 0.453592, 28.3495),
    ),
    r"cups?|pints?|quarts?|gallons?|\w+spoons?": (3, 4, 8, 16, 32, 48, 128, 3.78541),
    r"coins?|quarters?|dimes?|nickels?|penn\w+": (25, 5, 0.25, 0.05, 4, 20),
    r"celsius|fahrenheit|kelvin|[CFK]": (32, 9, 5, 1.8, 273.15, 459.67),
    r"angles?|degrees?|radians?|\w+angles?|\w+gons?|clock": (90, 180, 360, 3, 4, 5, 6, 8, 30),
    r"circ\w+|spher\w+|cylind\w+|cones?|radius|diameter|squares?|cub\w+": (3.14159, 22, 7, 3, 4, 6),
    r"letters?|alphabet|vowels?": (26, 21, 5),
    r"legs?|wheels?|paws?|fingers?|toes?|\w+cycles?": (3, 4, 5, 6, 8),
    r"di[c]?e|cards?|deck": (3, 4, 5, 6, 7, 12, 13, 26, 36, 52),
    r"\w*bytes?|bits?|[kmgt]i?b|[mg]bps": (8, 1024, 1024**2, 1024**3),
}

_PREFIXES = {
    "p pico": 1e-12,
    "n nano": 1e-9,
    "µ μ u micro": 1e-6,
    "m milli": 1e-3,
    "c centi": 1e-2,
    "k K kilo": 1e3,
    "M mega meg": 1e6,
    "G giga": 1e9,
    "T tera": 1e12,
}
_PREFIX_SIZES = {prefix: size for names, size in _PREFIXES.items() for prefix in names.split()}
_METRIC_UNIT = re.compile(
    rf"[ -]?({'|'.join(_PREFIX_SIZES)})?-?(?:[AVWJNFHCTLlgmsBΩ]|Hz|Pa|eV|Wh|Ah|mol|cal|bps|(?i:ohm"
    r"|amp|ampere|volt|watt|joule|newton|farad|hertz|pascal|second|gram|met(?:er|re)|lit(?:er|re)"
    r"|byte|bit)s?)([²³23])?\b"
)


def conversion_factors(text: str) -> set[float]:
    """What turns an amount of the unit at the start of a text into another usual unit."""
    factors: set[float] = set()
    if metric := _METRIC_UNIT.match(text):
        power = {"2": 2, "²": 2, "3": 3, "³": 3}.get(metric[2], 1)
        size = _PREFIX_SIZES.get(metric[1], 1)
        factors |= {(size / other) ** power for other in (1e-6, 1e-3, 1, 1e3)}
    if unit := UNITS.get("".join(split(text)[:1])):
        factors |= {unit.size / each.size for each in UNITS.values() if each.family == unit.family}
    return factors


def units_in(text: str) -> list[Unit]:
    """The units that a phrase or a name mentions, in order."""
    return [UNITS[word] for word in split(text) if word in UNITS]
