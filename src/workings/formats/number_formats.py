"""How a spreadsheet shows a column's numbers and dates. A format never changes a cell's value."""

import datetime
import math
import re
import unicodedata
from typing import Any

from workings.formats.display import reads_in_groups
from workings.formats.money import has_cents
from workings.formats.text import cell_text, is_number

_MOST_PLACES = 6
_SMALLEST, _LARGEST = 1e-4, 1e15  # beyond these, an exponent reads better
_SHARE = re.compile(r"(?<![a-z])(share|pct|percent(age)?|proportion|fraction)s?(?![a-z])|%", re.I)


def column_formats(name: str, cells: list[Any], unit: str, *, is_mixed: bool) -> list[str]:
    """Excel's number format for each cell: the same throughout, unless the column `is_mixed`."""
    numbers = [cell for cell in cells if is_number(cell)]
    moments = [cell_text(cell) for cell in cells if isinstance(cell, datetime.date)]
    moment = "yyyy-mm-dd hh:mm:ss.000"[: max(map(len, moments), default=0)]
    is_mixed |= len({isinstance(number, int) for number in numbers}) > 1  # counts and amounts
    shared = _number_format(name, numbers, unit) if numbers and not is_mixed else ""

    def of(cell: Any) -> str:
        if isinstance(cell, datetime.date):
            return moment
        if isinstance(cell, datetime.time):
            return "hh:mm:ss.000" if cell.microsecond else "hh:mm:ss"
        if not is_number(cell) or (cell and not _SMALLEST <= abs(cell) < _LARGEST):
            return "General"
        return shared or _number_format(name, [cell], unit)

    return list(map(of, cells))


def shown_width(cell: Any, form: str = "General") -> int:
    """About how many characters a cell takes. A number in too narrow a column shows as ####."""
    if isinstance(cell, datetime.date | datetime.time):
        return len(form)
    if is_number(cell) and form != "General":
        whole = abs(int(cell)) * (100 if form.endswith("%") else 1)
        return len(f"-{whole:,}") + len(form.lstrip("#,0"))
    return max(map(_text_width, cell_text(cell).split("\n")))


def _text_width(line: str) -> int:
    wide = 0 if line.isascii() else sum(unicodedata.east_asian_width(c) in "WF" for c in line)
    return len(line) + wide


def _number_format(name: str, numbers: list[Any], unit: str) -> str:
    texts = [cell_text(number) for number in numbers]
    places = max(len(text.partition(".")[2]) for text in texts)
    if places and (whole := _whole_of(name, numbers, unit)):
        digits = places - 2 if whole == 1 else places
        return _with_places("0", 2 if digits > _MOST_PLACES else digits) + (
            "%" if whole == 1 else '"%"'
        )
    places = max(places, 2) if places and has_cents(unit) else places
    return _with_places("#,##0" if reads_in_groups(name, numbers) else "0", places)


def _with_places(form: str, places: int) -> str:
    if places > _MOST_PLACES:
        return f"{form}.00{'#' * (_MOST_PLACES - 2)}"
    return f"{form}.{'0' * places}" if places > 0 else form


def _whole_of(name: str, numbers: list[Any], unit: str) -> int | None:
    """For percentages, what stands for 100%. A name alone can't tell 0.5% from 50%."""
    if unit == "fraction" and all(abs(number) <= 1 for number in numbers):
        return 1
    if _SHARE.search(name) and len(numbers) > 1 and min(numbers) >= 0:
        total = math.fsum(map(float, numbers))
        is_in_points = bool(re.search("%|pct|percent", name, re.I))
        if math.isclose(total, 1, rel_tol=1e-9 if is_in_points else 0.015):
            return 1
        if is_in_points and math.isclose(total, 100, rel_tol=0.015):
            return 100
    return None
