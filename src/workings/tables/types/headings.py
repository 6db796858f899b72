"""What a column's name says of its cells. It is evidence, to be weighed with the cells."""

import re
import unicodedata

from workings.tables.types.numerals import MEASURES, is_currency

_DATE = r"date|\w*datum|fecha|dob|\w*日期|\w*日付"
_CODE = (
    r"id|ids|code|codes|no|nr|num|number|nummer|numero|ref|reference|sku|key|zip|postcode|plz|bsb"
    r"|blz|\w{3,}(?:code|nummer|nr)|codigo|isbn|ean|upc|gtin|iban|serial|plate|batch|lot|part"
    r"|account|acct|konto|phone|seat|ticket|order|invoice|gene|well"
)
# No amount or measurement is called so, where "Invoice", "NO" and "Mach number" may be one.
_SURE_CODE = (
    r".+ (?:id|code)|code|sku|\w+nummer|(?:gl |ledger |nominal )?account|(?:sach|gegen)?konto"
    r"|(?:account|acct|article|item|part|product|konto|artikel) ?(?:no|nr|number)"
    r"|cost cent(?:re|er)|kostenstelle|wbs"
)
_NUMBERING = (
    r"versions?|ver|release|build|firmware|pos|position|oz|item|section|clause|chapter|paragraph"
    r"|wbs|question|step|task|icd\d*|nace|punkt|ziffer|lfd"
)
_FOREIGN_MONEY = (  # in languages whose decimal mark is a comma
    r"\w*betrag|\w*preis|umsatz|kosten|summe|saldo|montant|prix|solde|importe|importo|precio|prezzo"
    r"|monto|valor|preco|bedrag|prijs|belopp|belob|kwota|cena|castka|tutar|fiyat|harga|jumlah|сумма"
    r"|ventas|ventes|gastos"
)
_MONEY = (
    r"amounts?|amt|price|costs?|total|balance|revenue|sales|salary|wages?|fees?|paid|payment|debit"
    rf"|credit|budget|income|spend|profit|{_FOREIGN_MONEY}"
)
_QUANTITY = r"qty|quantity|count|units|menge|anzahl|weight|hours|days|cantidad|quantite"
_PAST = (
    r"birth\w*|dob|born|geb\w*|\w*naissance|nacimiento|nascimento|nascita|founded|died|death"
    r"|urodzenia|narozeni|fodelse\w*|fodsels\w*|syntyma\w*|dogum|lahir|рождения|生年月日|出生\w*"
)
_FUTURE = r"due|expir\w*|exp|matur\w*|ends?|until|deadline|renewal|retire\w*|\w*fallig\w*|ablauf"
_WHEN = r"day|time\w*|when|at|on|created|updated|posted|booked|start\w*|from|to|\w*tag|data|valuta"
_UNIT_NAME = re.compile(r"[(\[]\s*(?:in )?([^()\[\]]{1,24}?)\s*[)\]]|(?:^|[ _,])([^ _,()\[\]]+)$")
_SCALED = r"'?000s?|[kKmM]|bn|mn|Mio\.?|Mrd\.?|Tsd\.?|[Tt]housands?|[Mm]illions?|[Bb]illions?"


def _words(name: str) -> str:
    """The name in lower case and without accents, with a space between its words."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name.replace("#", " no "))
    letters = (c for c in unicodedata.normalize("NFD", name) if not unicodedata.combining(c))
    return " ".join(re.findall(r"[^\W_]+", "".join(letters).casefold()))


def _has(name: str, words: str) -> bool:
    return bool(re.search(rf"\b(?:{words})\b", _words(name)))


def _ends_in(name: str, words: str) -> bool:
    """Whether the name's main word is one of these: "cost centre" is no cost."""
    return bool(re.search(rf"\b(?:{words})(?: \d)?$", _words(re.sub(r"[(\[].*", "", name))))


def mentions_date(name: str) -> bool:
    return _has(name, rf"(?:{_DATE})(?! (?:id|key|count)\b)")


def names_date(name: str, others: list[str]) -> bool:
    """Whether it names dates, and not amounts as "Year to date" and "Sales by date" do."""
    if _words(name) == "to date":
        return any(_has(other, "from|start") for other in others)
    measured = r"(?!valid|effective|ship|up\b)\w+ (?:to|by|per|at|on|of|since|until|before|after)"
    return mentions_date(name) and not (
        _has(name, rf"{measured} (?:\w+ )?date")
        or _has(name, rf"(?:{_MONEY}|{_QUANTITY}) (?:bis|zum|tot|a|hasta) (?:\w+ )?(?:{_DATE})")
        or (_ends_in(name, f"{_MONEY}|{_QUANTITY}") and not _has(name, "date (?:of|paid)"))
    )


def suggests_time(name: str) -> bool:
    return _has(name, f"{_DATE}|{_WHEN}|{_PAST}|{_FUTURE}")


def names_past(name: str) -> bool:
    return _has(name, _PAST)


def names_future(name: str) -> bool:
    return _has(name, _FUTURE)


def names_code(name: str) -> bool:
    is_measure = _has(name, f"per|by|avg|average|mean|{_MONEY}|{_QUANTITY}")
    return _ends_in(name, "id|code" if is_measure else _CODE)


def names_only_codes(name: str) -> bool:
    is_measure = _has(name, "per|by|avg|average|mean")
    return bool(re.fullmatch(_SURE_CODE, _words(name))) and not is_measure


def names_numbering(name: str) -> bool:
    """Whether it names an outline's numbers or versions, in which 1.10 follows 1.9."""
    return names_code(name) or (_ends_in(name, _NUMBERING) and not _has(name, f"per|{_MONEY}"))


def names_money(name: str) -> bool:
    return _ends_in(name, _MONEY) or is_currency(unit_in(name))


def names_foreign_money(name: str) -> bool:
    return _has(name, _FOREIGN_MONEY)


def names_amount(name: str) -> bool:
    return names_money(name) or _ends_in(name, _QUANTITY)


def order_in(name: str) -> str | None:
    """The date order that a pattern such as "dd/mm/yyyy" or "TT.MM.JJ" spells out."""
    patterns = {
        "dmy": r"(?:dd|tt|jj|gg) ?mm ?(?:yy|jj|aa)",
        "mdy": r"mm ?dd ?yy",
        "ymd": r"(?:yy|jj|aa) ?mm ?(?:dd|tt|jj)",
    }
    return next((order for order, each in patterns.items() if re.search(each, _words(name))), None)


def unit_in(name: str) -> str:
    """The unit in "Weight (kg)", "cost_eur" or "Sales (£m)"; empty if there is none."""
    for bracketed, last in reversed(_UNIT_NAME.findall(name)):
        unit = bracketed or last
        if unit.upper() in ("USD", "EUR", "GBP", "CHF", "JPY", "INR", "CAD", "AUD"):
            return str(unit.upper())
        # Outside brackets, a short word is seldom a unit: "temp min", "plan m".
        is_plain = bracketed or unit in ("%", "kg", "km", "cm", "mm", "ml", "lbs", "kWh", "MWh")
        if (unit in MEASURES and is_plain) or (is_currency(unit) and unit != name):
            return str(unit)
        if currency_in(unit):
            return str(unit)
    return ""


def currency_in(text: str) -> str:
    """The currency, with its scale, if a text is no more than "£ million" or "thousand EUR"."""
    bare = re.sub(
        rf"^(?:{_SCALED}) (?:of )?|(?<![A-Za-z]) ?(?:{_SCALED})$| (?:{_SCALED})$", "", text
    )
    return text if is_currency(bare) and (bare != text or len(bare) != 2) else ""
