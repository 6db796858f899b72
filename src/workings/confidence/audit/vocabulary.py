"""What the names in the data, and the words of a question, say about the choices in an answer."""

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
_ROWS = "(rows|records|entries|lines|times)"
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
    words = [word for word in words_of(column) if word not in (*_IDENTIFIERS, "name")]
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


class Wording:
    """The choices that a question's own words settle."""

    def __init__(self, question: str) -> None:
        self.text = " ".join(question[:4000].casefold().split())

    def _says(self, pattern: str) -> bool:
        return bool(re.search(rf"\b(?:{pattern})\b", self.text))

    @property
    def counted(self) -> list[str]:
        """The words that could name what it counts, in the singular, nearest first."""
        found = re.search(
            r"\b(?:how many|number of|count of|count the)((?: [\w-]+){1,4}?)"
            r"(?= (?:are|is|were|was|have|has|had|do|does|did|in|of|with|who|that|by|for|from|per"
            r"|at|on|\w+ed)\b|\W*$|[^\w -])",
            self.text,
        )
        words = found[1].split() if found else []
        # The verb that ends the noun may be any word, as in "customers bought".
        plural = [word == "people" or singular(word) != word for word in words]
        end = next((n for n in range(1, len(words)) if plural[n - 1] and not plural[n]), None)
        return [singular(word) for word in reversed(words[:end])]

    @property
    def years(self) -> list[int]:
        return [int(year) for year in re.findall(r"(?<![\d.,])(?:19|20)\d\d(?!\d)", self.text)]

    @property
    def wants_distinct(self) -> bool:
        return self._says("distinct|different|unique")

    @property
    def keeps_repeats(self) -> bool:
        return self._says(r"(including|with|keep\w*) duplicates")

    @property
    def counts_every_row(self) -> bool:
        """Whether a count or a list may be of rows. "How many orders are in the lines?" is not."""
        place = rf"\b(in|from|among|across)( the| our| these)? {_ROWS}\b"
        text = re.sub(place, "", self.text) if self.counted else self.text
        return self.keeps_repeats or bool(re.search(rf"\b{_ROWS}\b", text))

    def settles_repeats(self, *, is_added_up: bool) -> bool:
        """Whether repeated rows are meant to count. To speak of rows doesn't settle that for a sum.

        A program may count by adding up ones, so a question that only counts rows does settle it.
        """
        if self.keeps_repeats or self._says(r"duplicat\w+|repeat\w*"):
            return True
        counting = r"how many|(number|count|share|percent\w*|proportion|fraction) of|count|most"
        counts_rows = self._says(
            rf"({counting}|fewest)( (?!(in|on|from|across)\b)[\w-]+){{0,3}} {_ROWS}"
        )
        also_adds = self._says(
            r"(^|and |with |(?<=[,.?] ))((what|is|are|was|give|show|the|their) )*"
            r"(total|sum|average|mean|how much)"
            rf"(?! (number|count|{_ROWS}|of \W?\d|above|over|below|under)\b)"
        )
        return self.counts_every_row and (not is_added_up or (counts_rows and not also_adds))

    @property
    def settles_blanks(self) -> bool:
        return self._says(r"missing|blanks?|nulls?|nans?|empty|known|non-null|n/a")

    @property
    def settles_spelling(self) -> bool:
        return self._says(r"exactly|case[- ]sensitive|as (written|spelt|spelled|typed)")

    @property
    def spans_years(self) -> bool:
        """Whether it wants the same month of several years together."""
        return self._says(
            r"(all|every|any|each|both)( the)? years?|across|over the years|seasonal\w*|typical\w*"
            r"|calendar month|month of the year|regardless of|born|birthdays?|usually|tends?"
        )

    @property
    def wants_mean_of_means(self) -> bool:
        return self._says(
            r"(average|mean) of( \S+){0,4} (averages?|means?)|unweighted|macro|(average|mean) "
            r"(daily|weekly|monthly|yearly|annual)|(daily|weekly|monthly|yearly) (average|mean)s?"
        )

    @property
    def wants_the_whole(self) -> bool:
        return self._says("overall|in total|aggregate|combined|blended|as a whole")

    @property
    def counts_them_all(self) -> bool:
        """Whether it asks how many there are, with no condition."""
        return self._says(r"how many \w+ (are there|do we have|in (all|total))( in \w+)?(?=\W*$)")

    @property
    def wants_whole_number(self) -> bool:
        return self._says(r"whole|full|complete|integer|round\w* down|floor|decades?|remainder")

    @property
    def wants_ratio(self) -> bool:
        return self._says(r"percent\w*|share|ratio|rate|proportion|fraction|average|mean|per")

    @property
    def wants_by_time(self) -> bool:
        """Whether it asks for the first or the last in time."""
        changes = r"change[ds]?|gr[eo]w\w*|rise|rose|f[ae]ll|(in|de)crease[ds]?|start|end"
        return self.wants_latest or self._says(f"first|earliest|oldest|opening|{changes}")

    @property
    def wants_latest(self) -> bool:
        return self._says("last|latest|recent(ly)?|newest|current(ly)?|final|closing")

    def includes_day(self, day: int) -> bool:
        """Whether it names this day of a month as the end of a range."""
        to = r"to|through|thru|until|and"
        names_it = self._says(rf"({to})( the| \w+| [\d-]+-)? ?0?{day}(st|nd|rd|th)?")
        return names_it and not self._says("exclusive|excluding|not including")

    @property
    def settles_order(self) -> bool:
        """Whether it accepts the file's own order, or any of several."""
        return self._says(
            r"(first|last|top)( \w+)? (rows?|lines?|records?|entr(y|ies))|in the (file|list)"
            r"|ties?|tied|any one|an example|sample|listed|appears?"
        )


def counted(number: int, noun: str) -> str:
    """A number with its noun: "1 row", "1,200 rows"."""
    return f"{number:,} {noun}{'s' * (number != 1)}"


def named(values: Iterable[object], most: int = 3) -> str:
    """The first few of some cells, for a message."""
    texts = [f"'{each[:40]}'" if isinstance(each, str) else str(each) for each in values]
    return ", ".join(texts[:most]) + (f" and {len(texts) - most:,} more" * (len(texts) > most))
