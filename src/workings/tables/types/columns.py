"""Giving each column its type, and saying what that changed."""

import re
from typing import Any

import numpy as np
import pandas as pd

from workings.core.errors import UsageError
from workings.core.text import did_you_mean
from workings.tables import cells
from workings.tables.layout.grid import Grid
from workings.tables.options import Options, flag
from workings.tables.table import Account, quoted
from workings.tables.types import codes, date_columns, headings, number_columns
from workings.tables.types.context import Context, Misfit
from workings.tables.types.date_orders import date_orders
from workings.tables.types.dates import Dates, is_date, scan_dates
from workings.tables.types.decimal_marks import decimal_marks
from workings.tables.types.durations import looks_like_duration, read_durations
from workings.tables.types.numbers import Numbers, scan_numbers
from workings.tables.types.numerals import parse_numeral
from workings.tables.types.units import holds_sides

_POINTED = re.compile(r"-?[0-9]{1,18}\.")
_WITH_WORD = re.compile(r"-?\d[\d.,]* ([^\W\d]{1,8})\.?|([^\W\d]{1,4})\.? ?-?\d+[.,][\d.,]{2,}")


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
    context = Context(grid.names, grid.lines, options, account)
    found = {name: _scan(name, grid.columns.pop(0), context) for name in grid.names}
    numbers = {name: each for name, each in found.items() if isinstance(each, Numbers)}
    dates = {name: each for name, each in found.items() if isinstance(each, Dates)}
    for name, mark in decimal_marks(numbers, grid.lines, options, account).items():
        found[name] = number_columns.finish_numbers(name, numbers.pop(name), mark, context)
    for name, order in date_orders(dates, grid.lines, options, account).items():
        found[name] = date_columns.finish_dates(name, dates.pop(name), order, context)
    context.finish()
    series = {
        name: pd.Series(values, dtype=values.dtype, copy=False)
        for own in found
        for name, values in ({own: found[own]} | context.added[own]).items()
    }
    return pd.DataFrame(series, copy=False)


def _scan(name: str, column: cells.Column, context: Context) -> Any:
    """The column as `Numbers` or `Dates` if it all fits, or else its finished values."""
    column = _blanked(name, _unwrapped(name, column, context), context)
    wanted, is_new = context.options.types.get(name), not context.is_basic
    if wanted == "text" or (not wanted and context.earlier_types.get(name) == "text"):
        return _codes(name, column, context)
    sample = cells.spread(column)
    if is_new and _end_in_points(sample):
        context.change(name, "The point after whole numbers was taken off in {}")
        rows, texts = cells.distinct(column)
        whole = [text[:-1] if _POINTED.fullmatch(text) else text for text in texts]
        sample = cells.spread(column := cells.column_of(whole)[rows])
    as_numbers = sum(bool(parse_numeral(cell)) for cell in sample)
    if wanted in ("integer", "decimal") or (as_numbers and as_numbers >= len(sample) / 2):
        return _scan_numbers(name, column, context)
    days = list(filter(None, map(date_columns.without_words, sample))) if is_new else sample
    if wanted or sum(map(is_date, days)) > len(days) / 2:
        if not wanted and is_new and date_columns.are_codes(name, days):
            fact = f"{quoted(name)} was kept as text, as its name says that it holds codes"
            found = scan_dates(column)
            usual = found.orders - {"ymd"} or found.orders
            if date_columns.date_misfit(found, context) or found.two_ways(usual) is not None:
                context.account.note(fact, cells=days[:1])  # there is no one other reading
            else:
                context.assume(name, fact, "date", cells=days[:1], settled=True)
            return _codes(name, column, context)
        found = date_columns.scan_with_words(name, column, context)
        misfit = date_columns.date_misfit(found, context)
        return _misfitting(name, column, misfit, context) if misfit else found
    if not sample:
        return _scan_numbers(name, column, context)
    if is_new and sum(map(looks_like_duration, sample)) > len(sample) / 2:
        return _scan_durations(name, column, context)
    if _have_unknown_unit(sample):
        fact = f"{quoted(name)} stays text, as what stands beside its numbers is no known unit"
        warns = is_new and headings.names_money(name)
        context.account.note(fact, cells=sample[:1], warns=warns, matters=True, columns=[name])
    return _text(name, column, context)


def _end_in_points(sample: list[str]) -> bool:
    """Whether there are numbers such as "3504.", as old programs print them, and no ordinals."""
    sizes = [int(cell[:-1]) for cell in sample if _POINTED.fullmatch(cell)]
    others = sum(bool(parse_numeral(cell)) for cell in sample) if sizes else 0
    if not sizes or len(sizes) + others < len(sample):
        return False
    return bool(others) or min(sizes) < 1 or (min(sizes) > 3 and max(sizes) > 31)


def _have_unknown_unit(sample: list[str]) -> bool:
    """Whether all are like "50 dunam" or "Nu. 1,200", with the same word."""
    found = [_WITH_WORD.fullmatch(cell) for cell in sample]
    return all(found) and len({each[1] or each[2] for each in found if each}) == 1 < len({*sample})


def _scan_numbers(name: str, column: cells.Column, context: Context) -> Any:
    found, options = scan_numbers(column), context.options
    if name not in options.types:
        if not found.numerals:
            return _without_values(name, column, context)
        verdict = codes.judge(name, found, is_basic=context.is_basic)
        if verdict and _tell_verdict(name, found, verdict, context):
            return _codes(name, column, context)
    if misfit := number_columns.number_misfit(found, context):
        is_mixed = misfit.why == number_columns.MIXED_UNITS
        mend = number_columns.split_units(name, found, context) if is_mixed else ""
        return _misfitting(name, column, misfit, context, mend)
    if (dates := date_columns.dates_from_numbers(name, found, context)) is None:
        return found
    context.missing(name, [shape.text for shape in found.shapes if not shape.numeral])
    misfit = date_columns.date_misfit(dates, context) if isinstance(dates, Dates) else None
    return _misfitting(name, column, misfit, context) if misfit else dates


def _tell_verdict(name: str, found: Numbers, verdict: codes.Verdict, context: Context) -> bool:
    """Record the choice between codes and numbers, and return whether they are codes."""
    taken = "kept as text, like codes," if verdict.is_code else "read as numbers,"
    fact = f"{quoted(name)} was {taken} {verdict.why}"
    if number_columns.number_misfit(found, context):  # so there is no other reading
        if verdict.is_code:
            context.account.note(fact, cells=[verdict.cell])
        return verdict.is_code
    other = "decimal" if verdict.is_code else "text"
    how = {"settled": verdict.settled, "warns": verdict.warns, "matters": not verdict.settled}
    context.assume(name, fact, other, "type", cells=[verdict.cell], **how)
    return verdict.is_code


def _scan_durations(name: str, column: cells.Column, context: Context) -> Any:
    if not (found := read_durations(name, column)):
        return _text(name, column, context)
    if found.values is None:
        context.account.note(f"{quoted(name)} stays text, as it {found.why}", matters=True)
        return _text(name, column, context)
    fact = f"{quoted(name)} was read as lengths of time (timedelta), as {found.why}"
    context.assume(name, fact, "text", settled=True, matters=True)
    return found.values


def _unwrapped(name: str, column: cells.Column, context: Context) -> cells.Column:
    """Exports write ="007" so that a spreadsheet keeps the zeros."""
    if not any(map(cells.GUARDED.fullmatch, cells.spread(column))):
        return column
    context.change(name, 'The ="…" around the values was taken off in {}')
    texts = cells.unpacked(column)
    return cells.column_of([m[1] if (m := cells.GUARDED.fullmatch(c)) else c for c in texts])


def _blanked(name: str, column: cells.Column, context: Context) -> cells.Column:
    for spelling in filter(None, context.options.missing):
        if (where := cells.equals(column, spelling)).any():
            column = column.copy()
            column[where] = ""
            context.missing(name, [spelling])
    return column


def _text(name: str, column: cells.Column, context: Context) -> Any:
    spellings = () if context.options.types.get(name) == "text" else cells.MISSING_IN_TEXT
    where = cells.among(column, ("", *spellings))
    if holds_sides(column):
        context.change(name, "{} seems to mark each row as a debit or a credit", matters=True)
    column = cells.unpacked(column)
    if where.any():
        context.missing(name, sorted(set(column[where])))
        column = np.where(where, np.array(np.nan, object), column)
        if name in context.names[:2] and _labels_groups(column, where):
            context.change(name, "A blank in {} may stand for the label above it", matters=True)
    if context.account.unit in ("row", "record"):
        shows_units = context.options.types.get(name) == "text" and not context.is_basic
        column = cells.column_of([_plain(cell, shows_units) for cell in column])
    return pd.array(column, dtype="str", copy=False)


def _plain(cell: Any, shows_unit: bool) -> Any:
    if shows_unit and hasattr(cell, "unit"):
        return f"{cell} {cell.unit}"
    return str(cell) if isinstance(cell, str) else cell


def _codes(name: str, column: cells.Column, context: Context) -> Any:
    context.carry(name, "text")
    return _text(name, column, context)


def _without_values(name: str, column: cells.Column, context: Context) -> Any:
    text = _text(name, column, context)
    if len(column) and text.isna().all():
        context.change(name, "There are no values in {}")
        return np.full(len(column), np.nan)
    return text


def _misfitting(
    name: str, column: cells.Column, misfit: Misfit, context: Context, mend: str = ""
) -> Any:
    """A column that doesn't all fit stays text with a warning, unless its type was given."""
    place = context.account.places([int(context.lines[misfit.index])])
    cell = cells.text_at(column, misfit.index)
    if wanted := context.options.types.get(name):
        mend = mend and f"Leave it out of {flag('types')}. {mend}"
        raise UsageError(
            f"the column {quoted(name)} can't be {wanted}: {misfit.why}, as at {place}: "
            f"{quoted(cell)}. " + (mend or f"Mend the cell, or name it with {flag('missing')}.")
        )
    context.account.note(
        f"{quoted(name)} stays text, because {misfit.why}, as at {place}",
        cells=[cell],
        mend=mend or "Mend the cell, or name it with --missing.",
        warns=True,
        columns=[name],
    )
    return _text(name, column, context)


def _labels_groups(column: cells.Column, blank: Any) -> bool:
    """Whether a column is mostly blank under its first cell, as in a pivot table."""
    return len(column) > 3 and not blank[0] and bool(blank.mean() >= 0.5)
