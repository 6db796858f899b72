"""Excel workbooks. Numbers and dates are real, and text never becomes a formula or a link."""

import datetime
import functools
import io
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from decimal import Decimal
from typing import Any

from workings.core.errors import UsageError
from workings.core.text import printable
from workings.formats.formulas import looks_like_a_formula
from workings.formats.grid import Grid, as_grid
from workings.formats.number_formats import column_formats, shown_width
from workings.formats.text import cell_text, is_number, named_grids

EXCEL_ROWS, EXCEL_CHARACTERS = 1_048_575, 32_767
_EXCEL_COLUMNS, _EXCEL_DIGITS, _NAME_LENGTH = 16_384, 15, 31
_EXCEL_MOMENT = re.compile(r"[\d-]{10}( [\d:]{8}(\.\d{3}000)?)?")  # to the millisecond, no zone
_NARROWEST, _WIDEST = 9, 70
_LINE_POINTS, _TALLEST_POINTS = 15, 409
_HEADER = {"bold": True, "bg_color": "#EEF1F5", "bottom": 1, "bottom_color": "#9AA3AE"}


def as_workbook(value: Any, units: Mapping[str, str] | None = None) -> bytes:
    """A value as a workbook, with a sheet for each table in it."""
    return as_sheets(named_grids(value), units)


def as_sheets(
    tables: Iterable[tuple[str, Any]],
    units: Mapping[str, str] | None = None,
    *,
    mixed: Collection[str] = (),
    title: str = "",
) -> bytes:
    """A workbook with a sheet for each table. The names may repeat, or be illegal in Excel.

    Args:
        units: The currency or unit of the columns that have one, by their names.
        mixed: The columns whose cells are unrelated, and so each get a format of their own.

    Raises:
        UsageError: A table or a cell is too large for Excel.
    """
    import xlsxwriter

    named = [(name, as_grid(table)) for name, table in tables]
    output = io.BytesIO()
    with xlsxwriter.Workbook(output, {"in_memory": True}) as book:
        book.set_properties({"title": "".join(filter(str.isprintable, title[:255]))})
        style = functools.cache(lambda **how: book.add_format({"valign": "top", **how}))
        for name, (_, grid) in zip(sheet_names(name for name, _ in named), named, strict=True):
            _write_sheet(book.add_worksheet(name), grid, style, units or {}, mixed)
    return output.getvalue()


def sheet_names(wanted: Iterable[str]) -> list[str]:
    """The nearest names that Excel allows, no two of them the same."""
    names: list[str] = []
    taken = {"history"}  # Excel keeps that name
    for number, given in enumerate(wanted, 1):
        legal = "".join(c if c.isprintable() and c not in "[]:*?/\\" else " " for c in given)
        base = _shortened(" ".join(legal.split()), 0) or ("Table" if given else "Answer")
        name = base
        while name.casefold() in taken:
            name = f"{_shortened(base, len(f' ({number})'))} ({number})"
            number += 1
        taken.add(name.casefold())
        names.append(name)
    return names


def _shortened(name: str, room: int) -> str:
    """Excel counts a name in UTF-16, and allows no apostrophe at either end."""
    kept = name.encode("utf-16-le")[: 2 * (_NAME_LENGTH - room)]
    return kept.decode("utf-16-le", "ignore").strip(" '")


def _write_sheet(
    sheet: Any,
    grid: Grid,
    style: Callable[..., Any],
    units: Mapping[str, str],
    mixed: Collection[str],
) -> None:
    if len(grid.rows) > EXCEL_ROWS or len(grid.header) > _EXCEL_COLUMNS:
        raise UsageError("The answer is too large for an Excel sheet. Write it to a .csv file.")
    lines: dict[int, int] = {}
    for column, (label, given) in enumerate(zip(grid.header, grid.columns(), strict=True)):
        name = cell_text(label)
        cells = [_held(cell) for cell in given]
        formats = column_formats(name, cells, units.get(name, ""), is_mixed=name in mixed)
        widest = max(map(shown_width, cells, formats), default=0)
        width = min(max(widest + 3, shown_width(name) + 4, _NARROWEST), _WIDEST)
        sheet.set_column(column, column, width)
        has_text = any(isinstance(cell, str) for cell in cells)
        side = "right" if not has_text and any(map(is_number, cells)) else "left"
        indent = int(side == "right")  # clear of the next column, and a name of its filter's button
        heading = style(align=side, indent=2 * indent, **_HEADER)
        _write_text(sheet, 0, column, printable(name), heading)
        for row, (cell, form) in enumerate(zip(cells, formats, strict=True), 1):
            if isinstance(cell, str):
                count = sum(shown_width(line) // (width - 1) + 1 for line in cell.split("\n"))
                if count > 1:
                    lines[row] = max(count, lines.get(row, 1))
                # With the prefix, it stays text even after the cell is edited.
                how = style(text_wrap=count > 1, quote_prefix=looks_like_a_formula(cell))
                _write_text(sheet, row, column, cell, how)
            elif isinstance(cell, bool):
                sheet.write_boolean(row, column, cell, style(align=side, indent=indent))
            elif is_number(cell):
                exact = _AllDigits(cell_text(cell, all_digits=True))
                sheet.write_number(
                    row, column, exact, style(num_format=form, align=side, indent=indent)
                )
            elif cell is not None:
                sheet.write_datetime(
                    row, column, cell, style(num_format=form, align=side, indent=indent)
                )
    for row, count in lines.items():
        sheet.set_row(row, min(count * _LINE_POINTS, _TALLEST_POINTS))
    sheet.freeze_panes(1, 0)
    sheet.repeat_rows(0)
    if len(grid.rows) > 1 and grid.header:
        sheet.autofilter(0, 0, len(grid.rows), len(grid.header) - 1)


def _write_text(sheet: Any, row: int, column: int, text: str, style: Any) -> None:
    if len(text) > EXCEL_CHARACTERS:
        raise UsageError("A cell is too long for Excel. Write the answer to a .csv file.")
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for its own XML
        sheet.write_rich_string(row, column, text[0], text[1], text[2:], style)
    else:
        sheet.write_string(row, column, text, style)


def _held(cell: Any) -> Any:
    """The cell as Excel will hold it. What its numbers and dates would change becomes text."""
    text = cell_text(cell, all_digits=True)
    match cell:
        case bool():
            return cell
        case datetime.date():
            fits = cell.year > 1900 and bool(_EXCEL_MOMENT.fullmatch(text))
        case datetime.time():
            fits = cell.tzinfo is None and not cell.microsecond % 1000
        case _:
            fits = is_number(cell) and _is_excel_number(cell, text)
    return cell if fits else printable(text) or None


def _is_excel_number(number: Any, text: str) -> bool:
    if "/" in text or not (not number or 1e-307 < abs(float(text)) < 1e308):
        return False
    if isinstance(number, float):
        return True
    is_long = text.lstrip("-").isdigit() and len(text.lstrip("-")) > _EXCEL_DIGITS
    return not is_long and Decimal(f"{float(text):.{_EXCEL_DIGITS}g}") == Decimal(text)


class _AllDigits(float):
    """XlsxWriter formats a number with 16 digits, and a float can need 17."""

    def __format__(self, spec: str) -> str:
        return repr(float(self)).removesuffix(".0").upper()
