"""The ways in which people write dates, and whole columns of them."""

import re
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from workings.tables.cells import Column, column_of, distinct, is_missing, is_packed, spread
from workings.tables.types.times import in_utc, is_summer_time, offset_of, split_clock
from workings.tables.types.timestamps import Parts, split_timestamps

_MONTH_NAMES = (
    "january januar jänner janvier enero gennaio janeiro januari",
    "february februar février febrero febbraio fevereiro februari",
    "march märz mrz mars marzo março maart mrt",
    "april avril abril aprile",
    "may mai mayo maggio maio mei maj",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august août agosto augustus augusti",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember décembre diciembre dicembre dezembro",
)
_MONTHS = {
    spelling: number
    for number, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for spelling in (name, name[:3], name[:4])
    if spelling != "jui"
}
_YEAR_FIRST = re.compile(r"(\d{4})(?:[-/.年년] ?)(\d\d?)(?:[-/.月월] ?)(\d\d?)[日일.]?")
_YEAR_LAST = re.compile(r"(\d\d?)([-/]|\. ?)(\d\d?)\2(\d{4}|\d\d)")
_WEEKDAY = r"(?:[^\W\d]{2,10}\.?,? )?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|\.)?"
_MONTH = r"(?P<month>[^\W\d]{3,10})\.?"
_NAMED = (
    re.compile(
        rf"{_WEEKDAY}{_DAY}[- /]?(?:de |of )?{_MONTH},?[- /]?(?:de )?(?P<year>\d{{4}}|\d\d)"
    ),
    re.compile(rf"{_WEEKDAY}{_MONTH}[- /]{_DAY}(?:, ?|[- /])(?P<year>\d{{4}}|\d\d)"),
    re.compile(rf"(?P<year>\d{{4}})[- /]{_MONTH}[- /]{_DAY}"),
)
_EPOCH = date(1970, 1, 1).toordinal()
_MICROSECONDS_A_DAY = 86_400 * 10**6
_NOT_A_TIME = np.iinfo(np.int64).min
FIRST_YEAR = 1950  # of the hundred in which a two-figure year is taken to lie
ORDERS = ("dmy", "mdy", "ymd")


@dataclass(frozen=True, slots=True)
class Day:
    """A date as it was written: its days since 1970, under each order that makes sense of it."""

    days: dict[str, int]
    ordered: bool = False  # all in figures, with no four-figure year first
    short_year: bool = False
    dotted: bool = False

    def since_1970(self, order: str, first_year: int) -> int:
        days = self.days[order]
        if not self.short_year or first_year == FIRST_YEAR:
            return days
        day = _date(days)
        moved = _days(first_year + (day.year - first_year) % 100, day.month, day.day)
        return days if moved is None else moved


@dataclass(frozen=True, slots=True)
class Dates:
    """A column that may be dates: its distinct days and times, and which each cell has.

    Attributes:
        zones: The offsets from UTC that were written, in minutes.
        offsets: Each cell's, where there are several.
    """

    texts: list[str]
    days: list[Day | None]
    codes: NDArray[np.intp]
    microseconds: NDArray[np.int64] | int
    zones: frozenset[int]
    offsets: NDArray[np.int64] | None = None

    @property
    def odd(self) -> list[int]:
        """The codes of the cells that are neither dates nor missing."""
        pairs = enumerate(zip(self.texts, self.days, strict=True))
        return [code for code, (text, day) in pairs if not day and not is_missing(text)]

    @property
    def orders(self) -> set[str]:
        """The orders under which every date makes sense."""
        return set(ORDERS).intersection(*(day.days for day in self.days if day))

    def first(self, code: int) -> int:
        return int(np.argmax(self.codes == code))

    def two_ways(self, orders: set[str]) -> int | None:
        """The code of a date on which these orders disagree."""
        for code, day in enumerate(self.days):
            if day and len({day.days[order] for order in orders}) > 1:
                return code
        return None

    def sequence(self, order: str) -> NDArray[np.int64]:
        """The different days under an order, as they first come in the column."""
        return np.array([day.days[order] for day in self.days if day], np.int64)

    def short_years(self, order: str) -> dict[int, str]:
        """The years that were written with two figures, from `FIRST_YEAR`, and a date in each."""
        pairs = zip(self.days, self.texts, strict=True)
        return {_date(day.days[order]).year: text for day, text in pairs if day and day.short_year}

    def values(self, order: str, first_year: int) -> NDArray[Any]:
        """The dates and times as they were written, with two-figure years from `first_year`."""
        starts = [
            day.since_1970(order, first_year) * _MICROSECONDS_A_DAY if day else _NOT_A_TIME
            for day in self.days
        ]
        values = np.array(starts, np.int64)[self.codes]
        np.add(values, self.microseconds, out=values, where=values != _NOT_A_TIME)
        return values.view("datetime64[us]")

    def in_one_zone(self, written: NDArray[Any], *, by_calendar: bool) -> NDArray[Any] | None:
        """The `values` in UTC, if they are from several places. Summer time is not another one."""
        if self.offsets is None:
            return None
        times, present = written.view(np.int64), ~np.isnat(written)
        if is_summer_time(times[present], self.offsets[present], by_calendar=by_calendar):
            return None
        return np.where(present, in_utc(times, self.offsets), times).view("datetime64[us]")


def is_date(cell: str) -> bool:
    return parse_day(split_clock(cell)[0]) is not None


def scan_dates(column: Column) -> Dates:
    """Parse each distinct day and each distinct zone once."""
    is_timed = is_packed(column) and any(":" in cell for cell in spread(column, 30))
    if not (parts := split_timestamps(column) if is_timed else None):
        codes, texts = distinct(column)
        if not any(":" in text for text in texts):
            return Dates(texts, [parse_day(text) for text in texts], codes, 0, frozenset())
        days, times, names = zip(*map(split_clock, texts), strict=True)
        parts = Parts(column_of(days)[codes], np.array(times)[codes], column_of(names)[codes])
    codes, texts = distinct(parts.days)
    zone_codes, zone_names = distinct(parts.zones)
    zones = frozenset(offset_of(name) for name in zone_names if name)
    offsets = np.array(list(map(offset_of, zone_names)))[zone_codes] if len(zones) > 1 else None
    return Dates(texts, list(map(parse_day, texts)), codes, parts.microseconds, zones, offsets)


def from_serials(numbers: NDArray[np.float64]) -> NDArray[Any] | None:
    """Dates from a spreadsheet's day counts or from 20260131, if all the numbers are such."""
    present = numbers[~np.isnan(numbers)]
    if not len(present):
        return None
    if present.min() >= 10_000 and present.max() < 80_000:
        seconds = np.round((numbers - 25_569) * 86_400)
        return seconds.astype("datetime64[s]").astype("datetime64[us]")
    if present.min() >= 18_000_101 and present.max() < 22_000_101 and not (present % 1).any():
        codes, figures = pd.factorize(numbers)
        days = [_days(int(n) // 10_000, int(n) // 100 % 100, int(n) % 100) for n in figures]
        if None not in days:
            return np.array([*days, "NaT"], "datetime64[D]")[codes].astype("datetime64[us]")
    return None


def from_figures(numbers: NDArray[np.float64]) -> Dates | None:
    """Dates from 010226 or 01022026, with or without the first zero, if all are such."""
    codes, figures = pd.factorize(numbers, use_na_sentinel=False)
    present = figures[~np.isnan(figures)]
    if not len(present) or present.min() < 10_000 or present.max() >= 10**8 or (present % 1).any():
        return None
    width = 6 if present.max() < 10**6 else 8
    texts = ["" if np.isnan(each) else f"{each:0{width}.0f}" for each in figures]
    days = [_in_figures(text[:2], "/", text[2:4], text[4:]) if text else None for text in texts]
    found = Dates(texts, days, codes, 0, frozenset())
    return None if found.odd or not found.orders else found


@lru_cache(maxsize=4096)
def parse_day(text: str) -> Day | None:
    """Take a date without a time apart, if it is one."""
    if not 6 <= len(text) <= 48:
        return None
    if found := _YEAR_FIRST.fullmatch(text):
        return _settled(*map(int, found.groups()))
    if found := _YEAR_LAST.fullmatch(text):
        return _in_figures(*found.groups())
    for pattern in _NAMED:
        if (found := pattern.fullmatch(text.lower())) and found["month"] in _MONTHS:
            month, year = _MONTHS[found["month"]], found["year"]
            return _settled(_year(year), month, int(found["day"]), short_year=len(year) == 2)
    return None


def _in_figures(first: str, mark: str, second: str, last: str) -> Day | None:
    short_year, dotted = len(last) == 2, "." in mark
    if short_year and mark != "/" and len(first + second) < 4:  # a version or a score: 1.2.10
        return None
    readings = {
        "dmy": _days(_year(last), int(second), int(first)),
        "mdy": _days(_year(last), int(first), int(second)),
        "ymd": _days(_year(first), int(second), int(last)) if short_year else None,
    }
    days = {order: value for order, value in readings.items() if value is not None}
    return Day(days, True, short_year, dotted) if days else None


def _settled(year: int, month: int, day: int, *, short_year: bool = False) -> Day | None:
    days = _days(year, month, day)
    return None if days is None else Day(dict.fromkeys(ORDERS, days), short_year=short_year)


def _year(figures: str) -> int:
    year = int(figures)
    return year if len(figures) == 4 else FIRST_YEAR + (year - FIRST_YEAR) % 100


def _date(days: int) -> date:
    return date.fromordinal(days + _EPOCH)


def _days(year: int, month: int, day: int) -> int | None:
    try:
        return date(year, month, day).toordinal() - _EPOCH
    except ValueError:
        return None
