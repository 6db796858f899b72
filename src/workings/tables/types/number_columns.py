"""Finishing a column of numbers: its type, its signs and its unit."""

import re
from typing import Any

import numpy as np
import pandas as pd

from workings.core.errors import UsageError
from workings.tables import cells
from workings.tables.options import flag
from workings.tables.table import NumberForm, count, listed, quoted
from workings.tables.types import headings, units
from workings.tables.types.context import Context, Misfit
from workings.tables.types.numbers import Numbers
from workings.tables.types.numerals import LATER_CURRENCIES, is_currency

MIXED_UNITS = "its numbers have different units"


def number_misfit(found: Numbers, context: Context) -> Misfit | None:
    """Why the column can't be numbers, if it can't."""
    options = context.options
    if odd := [shape for shape in found.shapes if shape.is_odd and shape.cells]:
        strays = count(sum(shape.cells for shape in odd), "cell")
        return Misfit(f"it has {strays} that can't be read as a number", odd[0].index)
    numerals = [(shape.numeral, shape.index) for shape in found.shapes if shape.numeral]
    marks = {options.decimal} if options.decimal else {".", ","}
    for numeral, index in numerals:
        if not (marks := marks & numeral.places.keys()):
            return Misfit("its numbers have different decimal marks", index)
    seen = {each.unit: index for each, index in reversed(numerals) if int(each.digits)}
    if any(map(is_currency, seen)):  # a sign is often put on the first amount only
        seen.pop("", None)
    if len(seen if context.is_basic else set(units.alike(list(seen)))) > 1:
        return Misfit(MIXED_UNITS, max(seen.values()))
    sides = {each.side: index for each, index in numerals if each.side or int(each.digits)}
    if len(sides) > 2:
        return Misfit("some amounts are marked as neither debit nor credit", sides[""])
    if context.is_basic and any(sides):
        return Misfit("it has debit or credit marks", max(sides.values()))
    for shape in found.shapes if options.as_released else ():
        if shape.numeral and (shape.numeral.unit in LATER_CURRENCIES or shape.text[-1] == "+"):
            return Misfit("the earlier version of Workings read it so", shape.index)
    return None


def split_units(name: str, found: Numbers, context: Context) -> str:
    """Beside a column that stays text for its mixed units, add its numbers and its units.

    Returns:
        The advice for its warning.
    """
    codes, each = units.cell_units(found)
    if context.is_basic or (found.two_ways and len(found.marks) > 1):
        return "Write them all in one unit."
    amounts = context.add_column(name, "amount", found.decimals(max(found.marks)))
    labels = _add_labels(name, codes, each, context)
    context.account.note(
        f"{quoted(amounts)} has the numbers of {quoted(name)}, and {quoted(labels)} their units. "
        "Don't add numbers whose units differ",
        matters=True,
    )
    return f"Use the added columns {quoted(amounts)} and {quoted(labels)}."


def finish_numbers(name: str, found: Numbers, mark: str, context: Context) -> Any:
    """The values of a column that all fits."""
    context.missing(name, [s.text for s in found.shapes if not (s.numeral or s.infinity)])
    written = {numeral.unit for numeral in found.numerals} - {""}
    _tell_forms(name, found, mark, written, context)
    _keep_unit(name, found, context)
    context.account.forms[name] = NumberForm(mark, min(written, default=""))
    return _signed(name, found, _values(name, found, mark, context), context)


def _values(name: str, found: Numbers, mark: str, context: Context) -> Any:
    given = context.options.types.get(name)
    wanted = given or context.earlier_types.get(name)
    # 12.0 is how programs write a whole number; 12.00 is money.
    looks_whole = all(
        each.unit != "%" and (each.places[mark] < 2 or each.exponent is not None)
        for each in found.numerals
    )
    if wanted == "integer" or (looks_whole and wanted != "decimal"):
        if (values := found.integers(mark)) is not None:
            return values
        if given == "integer":
            raise UsageError(
                f"the column {quoted(name)} has fractions, so it can't be integer. "
                f"Make it decimal with {flag('types')}."
            )
    values = found.decimals(mark)
    context.carry(name, "decimal")
    if values.dtype == object:
        context.change(name, "Held as Decimal, having more digits than a float: {}", matters=True)
    return values


def _signed(name: str, found: Numbers, values: Any, context: Context) -> Any:
    """Debits are negative. Where only credits are marked, as on a card's bill, they are."""
    sides = {each.side for each in found.numerals if each.side or int(each.digits)}
    if not any(sides):
        return values
    if sides == {"credit", ""}:
        credits = np.array([bool(s.numeral and s.numeral.side) for s in found.shapes])[found.codes]
        values[credits] = -values[credits]
    negative = "credits" if sides == {"credit", ""} else "debits"
    context.assume(
        name,
        f"The debit and credit marks in {quoted(name)} became signs: {negative} are negative",
        "text",
        cells=[next(s.text for s in found.shapes if s.numeral and s.numeral.side)],
        mend="To keep the marks, make it text with --type.",
        settled="" not in sides,
        matters=True,
    )
    return values


def _keep_unit(name: str, found: Numbers, context: Context) -> None:
    codes, each = units.cell_units(found)
    used = sorted(set(each) - {""})
    if len(used) > 1:  # a zero is the same in any unit
        used = sorted({each[code] for code in pd.unique(codes[found.digits != 0])} - {""})
    if any(map(is_currency, used)):
        fact = f"The amounts in {quoted(name)} were taken apart from their currency"
        context.assume(name, fact, "text", "currency", cells=used, settled=True, noted=False)
    if len(used) < 2:
        stated = units.stated_unit(name, context.account.titles)
        unit = used[0] if used and used[0] not in stated else stated
        if unit:
            context.account.units[name] = "fraction" if used == ["%"] else unit
    elif not context.is_basic:
        labels = _add_labels(name, codes, each, context)
        context.account.note(
            f"The cells' formats give {quoted(name)} different units or currencies "
            f"({listed(used)}), so its numbers can't be added up. {quoted(labels)} has each row's",
            warns=True,
            columns=[name],
        )


def _add_labels(name: str, codes: Any, each: list[str], context: Context) -> str:
    word = "currency" if any(map(is_currency, each)) else "unit"
    return context.add_column(name, word, pd.array(units.labels(codes, each), dtype="str"))


def _tell_forms(name: str, found: Numbers, mark: str, written: set[str], context: Context) -> None:
    for unit in sorted(written):
        change = f"The unit {unit} was taken off the numbers in {{}}"
        percent = "Percentages became fractions (7% is 0.07) in {}"
        context.change(name, percent if unit == "%" else change, matters=True)
    if {numeral.signs for numeral in found.numerals} & {"(#)", "#-"}:
        context.change(name, "Numbers in brackets, or with a minus after, are negative in {}")
    texts = [s.text for s in found.shapes if s.numeral and type(s.text) is not cells.Native]
    if any(re.search(rf"\d[ '’{',' if mark == '.' else '.'}]\d", text) for text in texts):
        context.change(name, "Thousands marks were taken out of {}")
    if texts and context.account.unit in ("row", "record"):
        context.change(name, "Numbers stored as text became numbers in {}")
    if any(shape.infinity for shape in found.shapes):
        context.account.note(f"{quoted(name)} holds infinite values", warns=True, columns=[name])
    shortened = [text for text in texts if re.fullmatch(r"\d[.,]\d{1,5}E\+[12]\d", text)]
    if shortened and headings.names_code(name):
        fact = f"A spreadsheet seems to have rounded the long codes in {quoted(name)}"
        mend = "Export them again as text."
        context.account.note(fact, cells=shortened[:1], mend=mend, warns=True, columns=[name])
