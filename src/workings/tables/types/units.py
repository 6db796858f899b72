"""What numbers are counted in: from the cells, their formats, the column's name and the titles."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from workings.tables import cells
from workings.tables.types import headings
from workings.tables.types.numbers import Numbers
from workings.tables.types.numerals import side_of

_SAME = {"€": "EUR", "£": "GBP", "₹": "INR", "US$": "USD", "zł": "PLN", "Kč": "CZK", "₩": "KRW"}
_STATED = re.compile(r"(?:\b[iIeE]n |[:(] ?(?:in |en )?)([^(),;:]{1,24}?)\.? ?(?=[),;]|$)")


def cell_units(found: Numbers) -> tuple[NDArray[Any], list[str]]:
    """The different units in a column, "" for none, and which of them each row has."""
    by_shape = [shape.numeral.unit if shape.numeral else "" for shape in found.shapes]
    if cells.is_packed(found.column) or not any(hasattr(cell, "unit") for cell in found.column):
        return found.codes, alike(by_shape)
    each = zip(found.column, found.codes.tolist(), strict=True)
    units = [getattr(cell, "unit", by_shape[code]) for cell, code in each]
    codes, names = cells.distinct(cells.column_of(units))
    return codes, alike(names)


def alike(units: list[str]) -> list[str]:
    """The units, with a sign spelled as its code where the column has both: € and EUR."""
    return [_SAME[unit] if _SAME.get(unit) in units else unit for unit in units]


def stated_unit(name: str, titles: list[str]) -> str:
    """The unit in a column's name, or for money in a title such as "Amounts in EUR"."""
    if (unit := headings.unit_in(name)) or not headings.names_money(name):
        return unit
    texts = [text for title in titles for text in (title, *_STATED.findall(title))]
    stated = set(map(headings.currency_in, texts)) - {""}
    return stated.pop() if len(stated) == 1 else ""


def holds_sides(column: cells.Column) -> bool:
    """Whether a column of text says of each row that it is a debit or a credit."""
    sample = cells.spread(column, 40)
    return all(map(side_of, sample)) and len(set(map(side_of, sample))) == 2


def labels(codes: NDArray[Any], units: list[str]) -> cells.Column:
    """Each row's unit, for a column of its own."""
    return np.array([unit or np.nan for unit in units], object).take(codes)
