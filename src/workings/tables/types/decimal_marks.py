"""Settling the decimal mark of a column such as 1.250, 8.400, which either mark fits.

Each piece of evidence in the file counts for one mark, with a weight. The heavier side wins, with
a warning if the other has much for it. If neither is clear, the user is asked.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from workings.core.errors import UsageError
from workings.tables.options import Options, flag
from workings.tables.table import Account, listed, quoted
from workings.tables.types import headings
from workings.tables.types.codes import is_numbering
from workings.tables.types.numbers import Numbers, Shape
from workings.tables.types.numerals import is_currency

_WITHOUT_CENTS = (
    "Rp Rp. IDR ₫ đ VND ¥ 円 JPY ₩ 원 KRW CLP COP Ft HUF ISK ₲ Gs Gs. PYG UGX TZS RWF XOF XAF MMK "
    "KHR LAK UZS IRR"
)
_IN_THOUSANDTHS = ("KWD",)
_OTHER = {".": ",", ",": "."}
_NAMES = {".": "point", ",": "comma"}
_SHOWN = 8  # the weight of a column that only one mark fits
_CLEAR = 4  # a lead that needs no custom behind it
_DOUBT = 3  # so much on the losing side is warned of


class _Evidence(NamedTuple):
    mark: str
    weight: int
    why: str


def decimal_marks(
    columns: dict[str, Numbers], lines: NDArray[np.int32], options: Options, account: Account
) -> dict[str, str]:
    """The decimal mark of each column."""
    marks = {name: min(each.marks) for name, each in columns.items() if len(each.marks) == 1}
    doubtful = {
        n: cell for n, each in columns.items() if n not in marks and (cell := each.two_ways)
    }
    numberings = [
        name
        for name in marks
        if doubtful and marks[name] == "." and is_numbering(name, columns[name])
    ]
    witnesses = {marks[name]: name for name in marks if name not in numberings}
    earlier = options.carried.decimal if options.carried else None
    shared = list(_from_the_file(witnesses, earlier, account))
    for name, cell in doubtful.items():
        if options.decimal or options.as_released:
            marks[name] = options.decimal or earlier or "."
            continue
        evidence = [*shared, *_from_the_column(name, columns[name], cell)]
        place = account.places([int(lines[cell.index])])
        marks[name] = _weigh(name, cell, place, evidence, bool(numberings), account)
    if commas := [name for name, mark in marks.items() if mark == ","]:
        account.briefs.append("decimal comma")
        account.note(f"The decimal mark is a comma in {listed(commas)}")
    used = {marks[name] for name in marks if name not in numberings}
    if len(used := used or {options.decimal or earlier or ""} - {""}) == 1:
        account.carried["decimal"] = used.pop()
    return {name: marks.get(name, ".") for name in columns}


def _from_the_file(
    witnesses: dict[str, str], earlier: str | None, account: Account
) -> Iterator[_Evidence]:
    if len(witnesses) == 1:
        ((mark, name),) = witnesses.items()
        yield _Evidence(mark, _SHOWN, f"it is so in {quoted(name)}")
    elif earlier and not witnesses:
        yield _Evidence(earlier, _SHOWN, "it was so in the earlier file")
    titles = " ".join(account.titles)
    for mark, pattern in {".": r"\d,\d{3}\.\d", ",": r"\d\.\d{3},\d"}.items():
        if re.search(pattern, titles):
            yield _Evidence(mark, 5, "it is so in the text around the table")
    separator = account.detected.get("separator")
    if separator == ",":
        yield _Evidence(".", 2, "commas separate the fields")
    elif separator == ";":
        yield _Evidence(",", 1, "semicolons separate the fields")


def _from_the_column(name: str, found: Numbers, cell: Shape) -> Iterator[_Evidence]:
    written = _written(cell)
    if_thousands = _OTHER[written]
    unit = max(each.unit for each in found.numerals) or headings.unit_in(name)
    marked = np.array([bool(s.numeral and s.numeral.is_two_ways) for s in found.shapes])
    round_ones = found.digits[marked[found.codes]] % 10 == 0
    whole = [len(n.digits) for n in found.numerals if not any(n.places.values()) and int(n.digits)]
    if unit in _WITHOUT_CENTS.split():
        yield _Evidence(if_thousands, 2 * _SHOWN, "its currency has no cents")
    elif (is_currency(unit) or headings.names_money(name)) and unit not in _IN_THOUSANDTHS:
        weight = 1 + bool(unit) + 2 * (len(round_ones) > 1 and bool(round_ones.all()))
        yield _Evidence(if_thousands, weight, "money seldom has three decimal places")
    if unit in ("£", "₹") or (unit == "$" and not headings.names_foreign_money(name)):
        yield _Evidence(".", 2, "its currency is written so")
    elif unit == "€" or headings.names_foreign_money(name):
        yield _Evidence(",", 2 if unit == "€" else 1, "its currency or language is written so")
    if max(whole, default=0) > 3:
        yield _Evidence(written, 3, "other thousands in it have no mark")
    elif whole and round_ones.any():  # whoever wrote 8.250 as a fraction would write 950.000
        yield _Evidence(
            if_thousands, 2 + (len(round_ones) > 1), "only its larger numbers have a mark"
        )


def _weigh(
    name: str,
    cell: Shape,
    place: str,
    evidence: list[_Evidence],
    has_numbering: bool,
    account: Account,
) -> str:
    weights = {mark: sum(e.weight for e in evidence if e.mark == mark) for mark in _OTHER}
    lead = weights[","] - weights["."]
    is_clear, is_customary = abs(lead) >= _CLEAR, _point_is_customary(cell, account)
    outweighs_custom = is_customary and lead >= 2 and weights[","] >= _CLEAR
    is_close = not is_clear and (outweighs_custom or (has_numbering and lead != 0))
    if is_clear or is_close or max(weights.values()) >= _SHOWN:
        mark = "," if lead > 0 else "."
    elif is_customary:
        mark = "."
    else:
        raise UsageError(
            f"in the column {quoted(name)}, {quoted(cell.text)} at {place} could "
            "have a decimal mark or a thousands mark, and nothing in the file settles it. "
            f"Say whether the decimal mark is a point or a comma with {flag('decimal')}."
        )
    other = _OTHER[mark]
    reasons = sorted((e for e in evidence if e.mark == mark), key=lambda e: -e.weight)
    taken = "the decimal mark" if mark == _written(cell) else "a thousands mark"
    account.assume(
        "decimal",
        f"The {_NAMES[_written(cell)]} in {quoted(name)} was taken for "
        f"{taken}, as {reasons[0].why if reasons else 'is usual'}",
        cells=[cell.text],
        options={"decimal": other},
        otherwise=f"With a decimal {_NAMES[other]},",
        columns=[name],
        settled=weights[mark] >= 2 and weights[other] < max(1, weights[mark] / 3),
        mend=f"If not, give --decimal {_NAMES[other]}.",
        warns=is_close or weights[other] >= _DOUBT,
        noted=mark != _written(cell) or not reasons,
    )
    return mark


def _written(cell: Shape) -> str:
    """The mark that stands among the cell's digits."""
    return "," if "," in cell.text else "."


def _point_is_customary(cell: Shape, account: Account) -> bool:
    separator = account.detected.get("separator")
    unit = cell.numeral.unit if cell.numeral else ""
    if "," in cell.text:
        return unit in ("$", "£", "¥", "₹") or (separator == "," and unit != "€")
    return separator != ";" and unit != "€"
