"""What the names and texts in the data stand for, and the words in which a finding counts them."""

import re
import unicodedata
from collections.abc import Iterable
from fractions import Fraction

_IDENTIFIERS = {"id", "no", "nr", "num", "number", "code", "key", "ref", "reference", "uuid"}
_IDENTIFIERS_OF = {"sku": "product", "mrn": "patient", "isbn": "book", "vin": "vehicle"}
_SYNONYMS = (
    {"customer", "cust", "client", "buyer", "shopper"},
    {"employee", "emp", "worker", "staff"},
    {"supplier", "vendor"},
    {"student", "pupil"},
    {"user", "visitor"},
)
_PEOPLE = {"person", "patient", "member", "donor", "guest", "email"}.union(*_SYNONYMS)
_UNIT_NAMES = {"unit", "units", "uom", "currency", "ccy", "cur", "curr", "waehrung", "währung"}
_UNIT_NAMES |= {"devise", "moneda", "valuta", "einheit", "unidad", "unité", "unidade"}
_BALANCES = re.compile(
    r"\b(balances?|saldo|solde|bestand|kontostand|headcount|on hand|in stock|stock( level)?"
    r"|inventory|outstanding|cumulative|running total|ytd|year to date|population|aum"
    r"|subscribers|backlog|odometer|meter reading)\b"
)
_NOT_BALANCES = re.compile(r"\b(change|delta|in(?! stock)|out|added|sold|movement|new|id|code)\b")
_OPTIONAL_AMOUNTS = {"discount", "tip", "fee", "bonus", "refund", "rebate", "surcharge", "overtime"}
_PER_ITEM = {"price", "rate", "cost", "weight", "page", "duration", "length", "millisecond"}
_PER_ITEM |= {"minute", "calorie", "point", "credit", "distance", "fare", "age"}
_TOTAL_LABEL = re.compile(
    r"(grand |sub-? ?)?totals?\b.*|.*\b(sub-? ?)?total|all( [^\W\d]+){0,2}|overall|sum|combined"
    r"|(gesamt|zwischen)?summe\b.*|(ins)?gesamt|totaal|totale|ensemble|world|company-?wide|合计|总计"
)
_CURRENCIES = """
    usd eur gbp chf jpy cad aud nzd cny inr sek nok dkk pln czk huf mxn brl zar sgd hkd krw $ € £ ¥
"""
_PACKS = {"each", "ea", "pc", "piece", "box", "case", "pack", "pallet", "dozen", "stk", "stück"}
_PACKS |= {"day", "hour", "gal", "ton", "tonne", "gram", "litre", "liter", "mb", "gb", "thousand"}
# Each unit with what it measures, and its size in that measure's first unit.
_MEASURES = {
    "kg": {"kg": "1", "g": "0.001", "mg": "0.000001", "t": "1000", "lb": "0.45359237"}
    | {"lbs": "0.45359237", "oz": "0.028349523125"},
    "m": {"m": "1", "km": "1000", "cm": "0.01", "mm": "0.001", "mi": "1609.344", "ft": "0.3048"}
    | {"miles": "1609.344"},
    "l": {"l": "1", "ml": "0.001", "cl": "0.01", "hl": "100", "m3": "1000"},
    "h": {"h": "1", "hr": "1", "hours": "1", "min": "1/60", "minutes": "1/60", "s": "1/3600"}
    | {"sec": "1/3600", "seconds": "1/3600", "ms": "1/3600000"},
    "kwh": {"kwh": "1", "wh": "0.001", "mwh": "1000", "gwh": "1000000"},
}


def words_of(name: str) -> list[str]:
    """The words of a name such as `customerID` or `order_no`, in lower case."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def singular(word: str) -> str:
    if word.endswith("ies"):
        return f"{word[:-3]}y"
    return re.sub(r"(?<=ch|sh|ss)es$|(?<=x)es$|(?<![su])s$", "", word)


def is_identifier(column: str) -> bool:
    """Whether a column's name says that it identifies something, as `invoice_no` does."""
    words = words_of(column)
    return bool(words) and (words[-1] in {*_IDENTIFIERS, *_IDENTIFIERS_OF} or words[0] == "id")


def entity_of(column: str) -> str:
    """What a column's values stand for: `customer` for `customer_id` and `CustomerName`."""
    words = [word for word in words_of(column) if word not in (*_IDENTIFIERS, "name", "abbr")]
    return _IDENTIFIERS_OF.get(words[-1], singular(words[-1])) if words else ""


def names_for(noun: str) -> set[str]:
    """The words by which a column could name what a question calls `noun`."""
    if noun in ("people", "person", "individual"):
        return _PEOPLE
    return next((each for each in _SYNONYMS if noun in each), {_IDENTIFIERS_OF.get(noun, noun)})


def is_balance(column: str) -> bool:
    """Whether a column holds a level at a date, which can't be added up over time."""
    name = " ".join(words_of(column))
    return bool(_BALANCES.search(name)) and not _NOT_BALANCES.search(name)


def is_per_item(column: str) -> bool:
    """Whether a column describes one of a kind, as a price does, and so counts with each use."""
    return not _PER_ITEM.isdisjoint(map(singular, words_of(column)))


def is_optional_amount(column: str) -> bool:
    """Whether a blank in this column usually means zero."""
    return not _OPTIONAL_AMOUNTS.isdisjoint(map(singular, words_of(column)))


def is_total_label(text: str) -> bool:
    """Whether a cell could label a row of totals. The numbers must still bear that out."""
    return len(text) <= 60 and bool(_TOTAL_LABEL.fullmatch(text.casefold().strip(" :*()")))


def holds_units(column: str, values: Iterable[str]) -> bool:
    """Whether a text column says which unit or currency the amounts beside it are in."""
    units = {value.strip().casefold() for value in values}
    if len(units) < 2:
        return False
    if units <= set(_CURRENCIES.split()):
        return True
    if not _UNIT_NAMES.isdisjoint(words_of(column)[-1:]):
        # A unit is also a part of a firm or a flat in a house, so one must be known as a measure.
        known = {*_CURRENCIES.split(), *_PACKS}.union(*_MEASURES.values())
        is_code = all(len(unit) == 3 for unit in units) and "unit" not in words_of(column)
        return is_code or any(singular(each) in known or each in known for each in units)
    is_sizes = units <= {"s", "m", "l"}
    return not is_sizes and any(units <= sizes.keys() for sizes in _MEASURES.values())


def conversion(units: Iterable[str], question: str) -> tuple[str, dict[str, Fraction]] | None:
    """A unit to convert to, and each unit's factor. None where no factor is fixed, as for money.

    It is the unit that the question names, or else the first.
    """
    keys = {unit: unit.strip().casefold() for unit in units}
    for sizes in _MEASURES.values():
        if sizes.keys() >= set(keys.values()):
            named = re.findall(r"\bin (\w+)", question.casefold())
            target = next(unit for unit in (*named, *keys.values()) if unit in sizes)
            return target, {
                u: Fraction(sizes[k]) / Fraction(sizes[target]) for u, k in keys.items()
            }
    return None


def spelling_key(text: str) -> str:
    """What is left of a category when case, spacing, accents and joining marks are ignored."""
    bare = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    joined = re.sub(r"(?<=[^\W\d])[\s._-]+(?=[^\W\d])", "", bare.casefold())
    return " ".join(joined.split()).rstrip(".")


def is_typo_of(one: str, other: str) -> bool:
    """Whether two long words differ by a doubled, missing or swapped letter inside them."""
    short, long = sorted((one, other), key=len)
    if len(short) < 5 or short[:2] != long[:2] or short[-1] != long[-1] or short == long:
        return False
    at = next(
        (n for n, pair in enumerate(zip(short, long, strict=False)) if len(set(pair)) > 1), -1
    )
    if at < 0 or not long[at - 1 : at + 2].isalpha():
        return False
    swapped = long[:at] + long[at : at + 2][::-1] + long[at + 2 :]
    return short in (long[:at] + long[at + 1 :], swapped, long.replace("z", "s"))


def counted(number: int, noun: str) -> str:
    """A number with its noun: "1 row", "1,200 rows"."""
    return f"{number:,} {noun}{'s' * (number != 1)}"


def named(values: Iterable[object], most: int = 3) -> str:
    """The first few of some cells, for a message."""
    texts = [f"'{each[:40]}'" if isinstance(each, str) else str(each) for each in values]
    return ", ".join(texts[:most]) + (f" and {len(texts) - most:,} more" * (len(texts) > most))


def have(number: int) -> str:
    return "has" if number == 1 else "have"
