"""The ways in which people write one number."""

import re
import unicodedata
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import lru_cache

from workings.tables.cells import Native

SURE_POINT = "\x01"  # replaces the point of a `Native` number, which no decimal mark overrules
_CURRENCY_CODES = (
    "USD EUR GBP JPY CHF CAD AUD NZD CNY RMB HKD SGD INR KRW SEK NOK DKK PLN CZK HUF RON TRY RUB "
    "UAH BRL MXN ARS CLP COP ZAR AED SAR ILS THB IDR MYR PHP NGN KES kr kr. Fr. Rs Rs. Rp RM zł "
    "Kč Ft lei руб руб. грн 元 円 원"
)
_LATER_CODES = (
    "VND TWD PKR BDT EGP ISK BGN PEN QAR KWD TL Rp. Ksh KSh zl đ лв UGX TZS RWF XOF XAF PYG Gs Gs. "
    "UYU BOB CRC DOP GTQ MAD DZD GHS LKR NPR MMK KHR LAK MNT KZT UZS IRR RSD"
)
_MEASURES = (
    "% kg g mg t lb lbs oz km m cm mm mi ft m² m³ km² ha l L ml h hrs min s ms days pcs Stk "
    "kWh MWh kW °C °F ° KB MB GB"
)
LATER_CURRENCIES = frozenset(_LATER_CODES.split())  # which version 1 of the reader left as text
CURRENCIES = LATER_CURRENCIES.union(_CURRENCY_CODES.split())
MEASURES = frozenset(_MEASURES.split())
_SIDES = dict.fromkeys(("dr", "db", "debit", "d", "soll", "s", "af"), "debit") | dict.fromkeys(
    ("cr", "credit", "c", "haben", "h", "bij"), "credit"
)
_SIDE_MARK = re.compile(r"(.*[^a-zA-Z(])\(?([a-zA-Z]{1,6})\.?\)?|([DC][Rr])\.? (.+)")
_PARTS = re.compile(
    r"(?P<before>[^0-9]*?)(?P<body>(?:(?<![a-zA-Z])[.,])?[0-9](?:[0-9.,' \x01]*[0-9])?)"
    r"(?P<exponent>[eE][-+]?[0-9]{1,3})?(?:(?P<dashed>[.,])-{1,2})?(?P<after>[^0-9]*)"
)
_BODY = {
    ".": re.compile(
        r"(?:\d*|[1-9]\d{0,2}([,' ])\d{3}(?:\1\d{3})*|[1-9]\d?(?:,\d\d)+,\d{3})(?:[.\x01](\d+))?"
    ),
    ",": re.compile(r"(?:\d*|[1-9]\d{0,2}([.' ])\d{3}(?:\1\d{3})*)(?:[,\x01](\d+))?"),
}
_PLAIN = {0x2212: "-", 0x2013: "-", 0x2019: "'"} | {
    wide: chr(wide - 0xFEE0) for wide in range(0xFF01, 0xFF5F)
}
_MAX_LENGTH = 400


@dataclass(frozen=True, slots=True)
class Numeral:
    """A number as it was written.

    Attributes:
        places: For each decimal mark under which it makes sense, the digits after that mark.
        unit: A currency, a measure or "%"; empty if none.
        signs: Where its signs stood around the digits, "#": "-#", "(#)", "#-".
        padded: Whether it has a leading zero, as a code does.
        side: "debit" or "credit", if it is marked as one.
    """

    digits: str
    places: dict[str, int]
    exponent: int | None
    unit: str
    signs: str
    padded: bool
    side: str = ""

    @property
    def negative(self) -> bool:
        return self.signs not in ("#", "+#") or self.side == "debit"

    @property
    def is_two_ways(self) -> bool:
        """Whether its value depends on the decimal mark, as that of 1,234 does."""
        return len(set(self.places.values())) > 1

    def scale(self, mark: str) -> int:
        """The power of ten that divides its digits. A percentage becomes a fraction."""
        return self.places[mark] - (self.exponent or 0) + 2 * (self.unit == "%")

    def value(self, mark: str) -> Decimal:
        return Decimal(f"{'-' * self.negative}{self.digits}e{-self.scale(mark)}")


def parse_numeral(cell: str) -> Numeral | None:
    """Take a cell apart, if it is a number."""
    if len(cell) > _MAX_LENGTH:
        return None
    return _parse(cell.replace(".", SURE_POINT) if type(cell) is Native else cell)


def is_currency(unit: str) -> bool:
    """Whether this is a currency's code or sign, such as "EUR", "€" or "US$"."""
    if unit in CURRENCIES:
        return True
    return bool(re.fullmatch("[A-Z]{0,2}.", unit)) and unicodedata.category(unit[-1]) == "Sc"


def side_of(mark: str) -> str:
    """The side of an account that a mark such as "Dr." or "H" stands for, if any."""
    return _SIDES.get(mark.rstrip(".").lower(), "")


@lru_cache(maxsize=4096)
def _parse(cell: str) -> Numeral | None:
    return _unmarked(cell) or _marked(cell)


def _marked(cell: str) -> Numeral | None:
    """An amount with a debit or credit mark. One letter counts only after cents: 12C is a seat."""
    if not (found := _SIDE_MARK.fullmatch(cell)):
        return None
    mark, amount = found[2] or found[3], (found[1] or found[4]).strip()
    numeral = _unmarked(amount) if side_of(mark) and mark not in ("dB", "db") else None
    if not numeral or numeral.signs != "#" or numeral.unit in MEASURES:
        return None
    if len(mark) == 1 and not (mark.isupper() and 2 in numeral.places.values()):
        return None
    return replace(numeral, side=side_of(mark))


def _unmarked(cell: str) -> Numeral | None:
    parts = _PARTS.fullmatch(cell if cell.isascii() else cell.translate(_PLAIN))
    if not parts:
        return None
    before, body, exponent, dashed, after = parts.groups()
    fits = {mark: pattern.fullmatch(body) for mark, pattern in _BODY.items()}
    places = {mark: len(fit[2] or "") for mark, fit in fits.items() if fit}
    if dashed and places.get(dashed) == 0 and "." in body.replace(",", "."):  # 1.250,- has no cents
        places = {dashed: 0}
    signs = re.sub(r"[^-+()#]", "", f"{before}#{after}")
    if signs == "#+" and 2 in places.values():  # as banks write it; 65+ is no number
        signs = "+#"
    prefix, suffix = (re.sub(r"[-+() ]", "", affix) for affix in (before, after))
    if is_currency(prefix) and len(suffix) == 3 and is_currency(suffix):  # $12.00 USD
        prefix = ""
    if (
        not places
        or signs not in ("#", "+#", "-#", "#-", "(#)")
        or (prefix and (suffix or not is_currency(prefix) or re.search("[A-Za-z]-", before)))
        or (suffix and not (suffix in MEASURES or is_currency(suffix)))
        or (exponent and exponent[1].isdigit() and body.isdigit() and len(body) > 1)  # 12E345
    ):
        return None
    if exponent and len(places) > 1 and not body.isdigit():  # thousands are never marked here
        places = {mark: digits for mark, digits in places.items() if digits}
    return Numeral(
        digits=re.sub(r"\D", "", body),
        places=places,
        exponent=int(exponent[1:]) if exponent else None,
        unit=prefix or suffix,
        signs=signs,
        padded=bool(re.match(r"0\d", body)),
    )
