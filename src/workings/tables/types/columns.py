"""Giving each column its type, and saying what that changed."""

import re
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from workings.core.errors import UsageError
from workings.core.text import did_you_mean
from workings.tables import cells
from workings.tables.layout.body import Grid
from workings.tables.options import Options, flag
from workings.tables.table import Account, DateForm, NumberForm, count, listed, quoted
from workings.tables.types.conventions import date_order, decimal_mark
from workings.tables.types.dates import Dates, from_serials, is_date, scan_dates
from workings.tables.types.numbers import Numbers, scan_numbers
from workings.tables.types.numerals import is_currency, parse_numeral

_MEANINGFUL = ("Percentages", "The unit", "A blank", "Times", "Held as Decimal")
_GUARDED = re.compile(r'="([^"]*)"')
_DATE_NAME = re.compile(
    r"(?<![a-z])(?:date|datum|fecha|dob|日期|日付)(?![a-z])(?![ _]?(?:id|key|count))|datum$",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class _Misfit:
    """Why a column is not of the type that most of it is, and a cell that shows it."""

    why: str
    index: int


class UnknownColumnError(UsageError):
    """`types` names a column that the table lacks."""

    def __init__(self, column: str, message: str) -> None:
        super().__init__(message)
        self.column = column


def typed_frame(
    grid: Grid, options: Options, account: Account, *, known: list[str] | None = None
) -> pd.DataFrame:
    """Turn a grid of text into a frame. The grid's columns are used up.

    `known` names the whole file's columns, where the grid has only some.
    """
    known = known or grid.names
    for name in options.types:
        if name not in known and not options.carried:  # a replay reports a lost column itself
            raise UnknownColumnError(
                name,
                f"{flag('types')} names the column {quoted(name)}, which it doesn't have. "
                + did_you_mean(name, known[:50]),
            )
    return _Typing(grid, options, account).frame()


class _Typing:
    def __init__(self, grid: Grid, options: Options, account: Account) -> None:
        self.grid, self.options, self.account = grid, options, account
        self.earlier = options.carried.types if options.carried else {}
        self.changes: dict[str, list[str]] = defaultdict(list)  # the columns that each befell
        self.spellings: dict[str, None] = {}  # of missing values
        self.with_missing: dict[str, None] = {}

    def frame(self) -> pd.DataFrame:
        grid, options, account = self.grid, self.options, self.account
        found = {name: self._scan(name, grid.columns.pop(0)) for name in grid.names}
        numbers = {name: each for name, each in found.items() if isinstance(each, Numbers)}
        dates = {name: each for name, each in found.items() if isinstance(each, Dates)}
        marks = decimal_mark(numbers, grid.lines, options, account)
        orders = date_order(dates, grid.lines, options, account)
        for name in marks:
            found[name] = self._numbers(name, numbers.pop(name), marks[name])
        for name in orders:
            found[name] = self._dates(name, dates.pop(name), orders[name])
        if self.with_missing:
            fact = f"Read as missing in {listed(list(self.with_missing))}"
            account.note(fact, cells=list(self.spellings))
        for change, names in self.changes.items():
            account.note(change.format(listed(names, 8)), matters=change.startswith(_MEANINGFUL))
        series = {name: pd.Series(v, dtype=v.dtype, copy=False) for name, v in found.items()}
        return pd.DataFrame(series, copy=False)

    def _scan(self, name: str, column: cells.Column) -> Any:
        """The column as `Numbers` or `Dates` if it all fits, or else as finished text."""
        column = self._blanked(name, self._unwrapped(name, column))
        wanted = self.options.types.get(name)
        if wanted == "text" or (not wanted and self.earlier.get(name) == "text"):
            return self._codes(name, column)
        sample = cells.spread(column)
        as_numbers = sum(bool(parse_numeral(cell)) for cell in sample)
        as_dates = sum(map(is_date, sample))
        found: Numbers | Dates
        if (wanted == "date" and not as_numbers) or (not wanted and as_dates > len(sample) / 2):
            found = scan_dates(column)
            misfit = self._date_misfit(found)
        elif wanted or as_numbers >= len(sample) / 2:
            found = scan_numbers(column)
            if not wanted and _are_codes(found):
                self.changes["Kept as text, as they look like codes: {}"].append(name)
                return self._codes(name, column)
            if not wanted and not found.numerals:
                return self._without_values(name, column)
            misfit = self._number_misfit(found)
        else:
            return self._text(name, column)
        if misfit:
            self._tell_misfit(name, column, misfit, wanted)
            return self._text(name, column)
        return found

    def _unwrapped(self, name: str, column: cells.Column) -> cells.Column:
        """Exports write ="007" so that a spreadsheet keeps the zeros."""
        if not any(map(_GUARDED.fullmatch, cells.spread(column))):
            return column
        self.changes['The ="…" around the values was taken off in {}'].append(name)
        texts = cells.unpacked(column)
        return cells.column_of([m[1] if (m := _GUARDED.fullmatch(c)) else c for c in texts])

    def _blanked(self, name: str, column: cells.Column) -> cells.Column:
        for spelling in filter(None, self.options.missing):
            if (where := cells.equals(column, spelling)).any():
                column = column.copy()
                column[where] = ""
                self._missing(name, [spelling])
        return column

    def _missing(self, name: str, spellings: list[str]) -> None:
        if errors := [text for text in spellings if cells.SPREADSHEET_ERROR.fullmatch(text)]:
            fact = f"Spreadsheet errors in {quoted(name)} were read as missing"
            self.account.note(fact, cells=errors, warns=True)
        if others := [text for text in spellings if text and text not in errors]:
            self.spellings |= dict.fromkeys(others)
            self.with_missing[name] = None

    def _text(self, name: str, column: cells.Column) -> Any:
        spellings = () if self.options.types.get(name) == "text" else cells.MISSING_IN_TEXT
        where = cells.among(column, ("", *spellings))
        column = cells.unpacked(column)
        if where.any():
            self._missing(name, sorted(set(column[where])))
            column = np.where(where, np.array(np.nan, object), column)
            if name in self.grid.names[:2] and _labels_groups(column, where):
                self.changes["A blank in {} may stand for the label above it"].append(name)
        if self.account.unit in ("row", "record"):
            column = cells.column_of([str(c) if type(c) is cells.Native else c for c in column])
        return pd.array(column, dtype="str", copy=False)

    def _codes(self, name: str, column: cells.Column) -> Any:
        self.account.carried.setdefault("types", {})[name] = "text"
        return self._text(name, column)

    def _without_values(self, name: str, column: cells.Column) -> Any:
        text = self._text(name, column)
        if len(column) and text.isna().all():
            self.changes["There are no values in {}"].append(name)
            return np.full(len(column), np.nan)
        return text

    def _number_misfit(self, found: Numbers) -> _Misfit | None:
        if odd := [shape for shape in found.shapes if shape.is_odd and shape.cells]:
            strays = count(sum(shape.cells for shape in odd), "cell")
            return _Misfit(f"it has {strays} that can't be read as a number", odd[0].index)
        numerals = [(shape.numeral, shape.index) for shape in found.shapes if shape.numeral]
        units = {each.unit: index for each, index in reversed(numerals) if int(each.digits)}
        if any(map(is_currency, units)):  # a sign is often put on the first amount only
            units.pop("", None)
        if len(units) > 1:
            return _Misfit("its numbers have different units", max(units.values()))
        marks = {self.options.decimal} if self.options.decimal else {".", ","}
        for numeral, index in numerals:
            if not (marks := marks & numeral.places.keys()):
                return _Misfit("its numbers have different decimal marks", index)
        return None

    def _date_misfit(self, found: Dates) -> _Misfit | None:
        if odd := found.odd:
            return _Misfit("it has cells that can't be read as a date", found.first(odd[0]))
        orders = {self.options.date_order} if self.options.date_order else {"dmy", "mdy", "ymd"}
        for code, day in enumerate(found.days):
            if day and not (orders := orders & day.days.keys()):
                return _Misfit("its dates don't all fit one date order", found.first(code))
        return None

    def _tell_misfit(
        self, name: str, column: cells.Column, misfit: _Misfit, wanted: str | None
    ) -> None:
        place = self.account.places([int(self.grid.lines[misfit.index])])
        cell = cells.text_at(column, misfit.index)
        if wanted:
            raise UsageError(
                f"the column {quoted(name)} can't be {wanted}: {misfit.why}, as at {place}: "
                f"{quoted(cell)}. Mend the cell, or name it with {flag('missing')}."
            )
        self.account.note(
            f"{quoted(name)} stays text, because {misfit.why}, as at {place}",
            cells=[cell],
            mend="Mend the cell, or name it with --missing.",
            warns=True,
        )

    def _numbers(self, name: str, found: Numbers, mark: str) -> Any:
        wanted, numerals = self.options.types.get(name), found.numerals
        self._missing(name, [s.text for s in found.shapes if not (s.numeral or s.infinity)])
        units = {numeral.unit for numeral in numerals} - {""}
        if wanted == "date" or (not wanted and not units and _DATE_NAME.search(name)):
            if (dates := from_serials(found.approximate(mark))) is not None:
                self.changes["Day numbers became dates in {}"].append(name)
                return dates
            if wanted:
                raise UsageError(
                    f"the column {quoted(name)} holds numbers that are neither a spreadsheet's "
                    f"day numbers nor dates such as 20260131. Check {flag('types')}."
                )
        self._tell_forms(name, found, mark, units)
        self.account.forms[name] = NumberForm(mark, min(units, default=""))
        wanted = wanted or self.earlier.get(name)
        # 12.0 is how programs write a whole number; 12.00 is money.
        looks_whole = "%" not in units and all(
            numeral.places[mark] < 2 or numeral.exponent is not None for numeral in numerals
        )
        if wanted == "integer" or (looks_whole and wanted != "decimal"):
            if (values := found.integers(mark)) is not None:
                return values
            if self.options.types.get(name) == "integer":
                raise UsageError(
                    f"the column {quoted(name)} has fractions, so it can't be integer. "
                    f"Make it decimal with {flag('types')}."
                )
        values = found.decimals(mark)
        self.account.carried.setdefault("types", {})[name] = "decimal"
        if values.dtype == object:
            self.changes["Held as Decimal, having more digits than a float: {}"].append(name)
        return values

    def _tell_forms(self, name: str, found: Numbers, mark: str, units: set[str]) -> None:
        changes = [
            "Percentages became fractions (7% is 0.07) in {}"
            if unit == "%"
            else f"The unit {unit} was taken off the numbers in {{}}"
            for unit in sorted(units)
        ]
        signs = {numeral.signs for numeral in found.numerals}
        if signs & {"(#)", "#-"}:
            changes.append("Numbers in brackets, or with a minus after, are negative in {}")
        written = [shape.text for shape in found.shapes if shape.numeral]
        texts = [text for text in written if type(text) is not cells.Native]
        if any(re.search(rf"\d[ '’{',' if mark == '.' else '.'}]\d", text) for text in texts):
            changes.append("Thousands marks were taken out of {}")
        if texts and self.account.unit in ("row", "record"):
            changes.append("Numbers stored as text became numbers in {}")
        for change in changes:
            self.changes[change].append(name)
        if any(shape.infinity for shape in found.shapes):
            self.account.note(f"{quoted(name)} holds infinite values", warns=True)

    def _dates(self, name: str, found: Dates, order: str) -> Any:
        pairs = zip(found.texts, found.days, strict=True)
        self._missing(name, [text for text, day in pairs if not day])
        self.changes["Read as dates: {}"].append(name)
        self.account.forms[name] = DateForm(order)
        if any(day and day.short_year for day in found.days):
            self.changes["Two-figure years were taken as 1950 to 2049 in {}"].append(name)
        written = found.values(order)
        if (converted := found.in_one_zone(written)) is not None:
            before, after = (times.astype("datetime64[D]") for times in (written, converted))
            self.account.note(
                f"Times in several zones were converted to UTC in {quoted(name)}",
                mend="To keep them as written, make the column text with --type.",
                matters=True,
                warns=not np.array_equal(before, after, equal_nan=True),
            )
            return converted
        if len(found.zones) > 1:
            self.changes["Times are as written, in summer and winter time, in {}"].append(name)
        elif found.zones:
            self.changes["Times are as written, without their one zone, in {}"].append(name)
        return written


def _are_codes(found: Numbers) -> bool:
    """Whether the digits are names: with leading zeros, or telephone numbers."""
    numerals = found.numerals
    return any(numeral.padded for numeral in numerals) or (
        bool(numerals)
        and all(
            each.signs == "+#" and len(each.digits) > 7 and not any(each.places.values())
            for each in numerals
        )
    )


def _labels_groups(column: cells.Column, blank: Any) -> bool:
    """Whether a column is mostly blank under its first cell, as in a pivot table."""
    return len(column) > 3 and not blank[0] and bool(blank.mean() >= 0.5)
