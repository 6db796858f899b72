"""Finishing a column of dates: words among them, day numbers, centuries and zones."""

import re
from typing import Any

import numpy as np

from workings.core.errors import UsageError
from workings.tables import cells
from workings.tables.options import flag
from workings.tables.table import DateForm, quoted
from workings.tables.types import headings
from workings.tables.types.context import Context, Misfit
from workings.tables.types.date_orders import is_sorted
from workings.tables.types.dates import (
    FIRST_YEAR,
    Dates,
    from_figures,
    from_serials,
    is_date,
    scan_dates,
)
from workings.tables.types.numbers import Numbers

# What statements and lists write for a date that is not there yet.
_NOT_YET = re.compile(
    r"pending|processing|scheduled|uncleared|authori[sz]ed|tb[acd]|open|ongoing|present|current"
    r"|never|not yet|vorgemerkt|offen|en attente|en cours|pendiente|reserved|reserverat",
    re.IGNORECASE,
)
_REMARK = re.compile(r"(.{6,30}?)(?: as of .+| ?\([^()]*[a-z][^()]*\)| ?\*+)", re.IGNORECASE)
_YEARS_AHEAD = 10  # a date further off is more likely a century back
_RECENT_SERIALS = (36_526, 51_136)  # 2000 to 2040
_SERIAL_OF_1970 = 25_569


def without_words(cell: str) -> str:
    """The date in "04/17/2026 as of 04/15/2026", or nothing for "Pending"."""
    if _NOT_YET.fullmatch(cell):
        return ""
    found = _REMARK.fullmatch(cell)
    return found[1] if found and is_date(found[1]) else cell


def scan_with_words(name: str, column: cells.Column, context: Context) -> Dates:
    """Scan a column of dates, some of which may have a remark or be a word."""
    found = scan_dates(column)
    odd = [found.texts[code] for code in found.odd]
    if not odd or context.is_basic or any(without_words(t) == t for t in odd):
        return found
    codes, texts = cells.distinct(column)
    cleaned = scan_dates(cells.column_of(list(map(without_words, texts)))[codes])
    if date_misfit(cleaned, context):
        return found
    if words := [text for text in odd if not without_words(text)]:
        fact = f"Words among the dates in {quoted(name)} were read as missing"
        context.assume(name, fact, "text", cells=words, warns=True)
    if remarks := [text for text in odd if without_words(text)]:
        fact = f"What follows a date in {quoted(name)} was left out"
        context.assume(name, fact, "text", cells=remarks, matters=True)
    return cleaned


def date_misfit(found: Dates, context: Context) -> Misfit | None:
    """Why the column can't be dates, if it can't."""
    if odd := found.odd:
        return Misfit("it has cells that can't be read as a date", found.first(odd[0]))
    given = context.options.date_order
    orders = {given} if given else {"dmy", "mdy", "ymd"}
    for code, day in enumerate(found.days):
        if day and not (orders := orders & day.days.keys()):
            return Misfit("its dates don't all fit one date order", found.first(code))
    return None


def are_codes(name: str, sample: list[str]) -> bool:
    """Whether cells such as 20-11-45 are codes, for all that they could be dates."""
    are_short = all(re.fullmatch(r"\d\d?([-./])\d\d?\1\d\d", cell) for cell in sample)
    return are_short and headings.names_numbering(name) and not headings.suggests_time(name)


def dates_from_numbers(name: str, found: Numbers, context: Context) -> Dates | Any | None:
    """Dates that were written as 46027, 20260105 or 010226, if the type or the name says so.

    The last kind come back as `Dates`, as their order is still to be settled.
    """
    is_given = context.options.types.get(name) == "date"
    is_basic = context.is_basic
    if not is_given and (
        name in context.options.types
        or any(numeral.unit for numeral in found.numerals)
        or not headings.suggests_time(name)
    ):
        return None
    if not (is_given or headings.mentions_date(name)):
        _hint_at_day_numbers(name, found, context)
        return None
    numbers = found.approximate(max(found.marks))
    serials = from_serials(numbers)
    # 010226 loses its zero in a spreadsheet, and then looks like a day of 1927.
    is_early = serials is not None and np.nanmin(numbers) < _SERIAL_OF_1970
    is_padded = any(numeral.padded for numeral in found.numerals)
    figures = from_figures(numbers) if (is_early or is_given) and not is_basic else None
    if is_given and figures and (serials is None or is_early or is_padded):
        return figures
    if serials is None:
        if not is_given:
            return None
        raise UsageError(
            f"the column {quoted(name)} holds numbers that are neither a spreadsheet's "
            f"day numbers nor dates such as 20260131. Check {flag('types')}."
        )
    if is_given or is_basic:
        context.change(name, "Day numbers became dates in {}")
        return serials
    cell = [next(shape.text for shape in found.shapes if shape.numeral)]
    if figures and not headings.names_past(name):
        fact = f"{quoted(name)} stays numbers, which may be dates that lost a leading zero"
        context.assume(name, fact, "date", cells=cell, warns=True, mend="If so, give --type.")
        return None
    if not headings.names_date(name, context.names):
        fact = f"{quoted(name)} holds amounts, by its name, and not day numbers"
        context.assume(name, fact, "date", cells=cell, settled=True, noted=False)
        return None
    fact = f"Day numbers became dates in {quoted(name)}, as its name says date"
    context.assume(name, fact, "decimal", cells=cell, settled=True)
    return serials


def _hint_at_day_numbers(name: str, found: Numbers, context: Context) -> None:
    """Under a name such as "created", numbers are too often something else to be converted."""
    mark = max(found.marks)
    if any(len(each.digits) - each.scale(mark) != 5 for each in found.numerals):
        return
    numbers = found.approximate(mark)
    if np.nanmin(numbers) >= _RECENT_SERIALS[0] and np.nanmax(numbers) < _RECENT_SERIALS[1]:
        fact = f"{quoted(name)} stays numbers, which may be a spreadsheet's day numbers"
        context.assume(name, fact, "date", settled=True, matters=True, mend="If so, give --type.")


def finish_dates(name: str, found: Dates, order: str, context: Context) -> Any:
    """The values of a column that all fits."""
    pairs = zip(found.texts, found.days, strict=True)
    context.missing(name, [text for text, day in pairs if not day])
    context.change(name, "Read as dates: {}")
    context.account.forms[name] = DateForm(order)
    written = found.values(order, _first_year(name, found, order, context))
    return _in_one_zone(name, found, written, context)


def _first_year(name: str, found: Dates, order: str, context: Context) -> int:
    """The first of the hundred years in which two-figure years are taken to lie."""
    if not (years := found.short_years(order)):
        return FIRST_YEAR
    now = context.this_year()
    ahead = 1 if min(years) < 1990 else _YEARS_AHEAD  # beside old dates, any to come is odd
    far = {year: text for year, text in years.items() if year > now + ahead}
    first, why, doubted = FIRST_YEAR, "", {}
    if context.is_basic:
        pass
    elif headings.names_past(name):
        first, why = now - 99, ", as its name speaks of the past"
    elif headings.names_future(name):
        first, why = 1980, ", as its name speaks of the future"
    elif doubted := far:
        if min(years) < 1970:  # the years run on from the 1940s into the 1950s
            first = now + ahead - 99
        why = ", though some may be of another century"
    days = found.sequence(order)
    spread = 30 if len(days) > 3 and is_sorted(days) else 1
    are_scattered = max(years) - min(years) > spread
    could_be_codes = are_scattered and re.fullmatch(r"[-\d]{8}", years[min(years)])
    if could_be_codes and not (headings.suggests_time(name) or context.is_basic):
        why, doubted = ", though they may be codes and not dates", years
    context.assume(
        name,
        f"Two-figure years in {quoted(name)} were taken as {first} to {first + 99}{why}",
        "text",
        kind="century",
        cells=list(doubted.values())[:1],
        mend="To keep them as written, make it text with --type.",
        settled=True,
        warns=bool(doubted),
    )
    return first


def _in_one_zone(name: str, found: Dates, written: Any, context: Context) -> Any:
    converted = found.in_one_zone(written, by_calendar=not context.is_basic)
    how = {"kind": "time_zone", "mend": "To keep the zones, make it text with --type."}
    if converted is not None:
        before, after = (times.astype("datetime64[D]") for times in (written, converted))
        warns = not np.array_equal(before, after, equal_nan=True)
        fact = f"Times in several zones were converted to UTC in {quoted(name)}"
        context.assume(name, fact, "text", matters=True, settled=True, warns=warns, **how)
        return converted
    if len(found.zones) > 1:
        fact = f"Times are as written, in summer and winter time, in {quoted(name)}"
        context.assume(name, fact, "text", matters=True, settled=True, **how)
    elif found.zones:
        context.change(name, "Times are as written, without their one zone, in {}", matters=True)
    return written
