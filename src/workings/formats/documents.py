"""A value as a JSON, YAML, XML, CSV or Markdown document, or an Excel workbook."""

import csv
import datetime
import io
import json
import re
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any
from xml.etree import ElementTree

from workings.core.errors import UsageError
from workings.core.text import printable
from workings.formats.data import as_data
from workings.formats.grid import Grid
from workings.formats.text import (
    as_text,
    cell_text,
    is_number,
    named_grids,
    numeric_columns,
    row_texts,
)

_EXCEL_ROWS, _EXCEL_COLUMNS, _EXCEL_CHARACTERS = 1_048_575, 16_384, 32_767
_EXCEL_DIGITS = 15
_EXCEL_MOMENT = re.compile(r"[\d-]{10}( [\d:]{8}(\.\d{3}000)?)?")  # to the millisecond, no zone


def as_json(value: Any) -> str:
    """Write strict JSON."""
    text = json.dumps(as_data(value), indent=2, ensure_ascii=False)
    return text if printable(text) == text else json.dumps(as_data(value), indent=2)


def as_yaml(value: Any) -> str:
    """Write YAML that a safe loader reads."""
    import yaml

    text = yaml.safe_dump(as_data(value), allow_unicode=True, sort_keys=False)
    return text.removesuffix("...\n").rstrip("\n")


def as_xml(value: Any) -> str:
    """Write XML. A key that can't be an element's name becomes an attribute."""

    def legal(text: str) -> str:
        return re.sub("[\ufffe\uffff]", "\ufffd", printable(text))

    def fill(element: ElementTree.Element, data: Any) -> ElementTree.Element:
        if isinstance(data, dict):
            for key, item in data.items():
                named = re.fullmatch(r"(?!xml)[A-Za-z_][\w.-]*", key, re.ASCII | re.IGNORECASE)
                tag, attributes = (key, {}) if named else ("item", {"key": legal(key)})
                fill(ElementTree.SubElement(element, tag, attributes), item)
        elif isinstance(data, list):
            for item in data:
                fill(ElementTree.SubElement(element, "item"), item)
        elif data is not None:
            text = legal(as_text(data, all_digits=True))
            element.text = text.lower() if isinstance(data, bool) else text
        return element

    root = fill(ElementTree.Element("answer"), as_data(value))
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="unicode")


def as_csv(value: Any) -> str:
    """Write CSV, with an apostrophe before any text that a spreadsheet would take for a formula."""

    def cell(item: Any) -> str:
        text = cell_text(item, all_digits=True)
        acts = text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r"))
        is_figure = is_number(item) or re.fullmatch(r"-\d+(\.\d+)?", text)
        return f"'{text}" if acts and not is_figure else text

    blocks: list[Sequence[Any]] = []
    for name, grid in named_grids(value):
        blocks += [[], *([[name]] if name else []), grid.header, *grid.rows]
    output = io.StringIO()
    for row in ([cell(item) for item in row] for row in blocks[1:]):
        quoting: Any = csv.QUOTE_ALL if any("\r" in item for item in row) else csv.QUOTE_MINIMAL
        csv.writer(output, lineterminator="\n", quoting=quoting).writerow(row)
    return output.getvalue().removesuffix("\n")


def as_markdown(value: Any) -> str:
    """Write a Markdown table, in which text stays text."""

    def escaped(cell: Any) -> str:
        text = re.sub(r"[\\|`*<>\[\]&~]|\b_|_\b", r"\\\g<0>", cell_text(cell))
        return " ".join(text.splitlines())

    def table(name: str, grid: Grid) -> str:
        rule = ["---:" if is_numeric else "---" for is_numeric in numeric_columns(grid)]
        rows = (map(escaped, grid.header), rule, *(map(escaped, row) for row in row_texts(grid)))
        title = f"**{escaped(name)}**\n\n" if name else ""
        return title + "\n".join(f"| {' | '.join(row)} |" for row in rows)

    return "\n\n".join(table(name, grid) for name, grid in named_grids(value))


def as_workbook(value: Any) -> bytes:
    """Write an Excel workbook, in which text never becomes a formula or a link."""
    import xlsxwriter

    output = io.BytesIO()
    with xlsxwriter.Workbook(output, {"in_memory": True}) as book:
        taken = {"history"}  # Excel keeps that name
        for number, (key, grid) in enumerate(named_grids(value), 1):
            name = " ".join(re.findall(r"\w+", key))[:25] or ("Table" if key else "Answer")
            name = f"{name} ({number})" if name.lower() in taken else name
            taken.add(name.lower())
            _write_sheet(book, book.add_worksheet(name), grid)
    return output.getvalue()


def _write_sheet(book: Any, sheet: Any, grid: Grid) -> None:
    if len(grid.rows) > _EXCEL_ROWS or len(grid.header) > _EXCEL_COLUMNS:
        raise UsageError("The answer is too large for an Excel sheet. Write it to a .csv file.")
    bold = book.add_format({"bold": True})
    for column, name in enumerate(grid.header):
        sheet.write_string(0, column, printable(cell_text(name)), bold)
    for row, cells in enumerate(grid.rows, 1):
        for column, cell in enumerate(cells):
            _write_cell(book, sheet, row, column, cell)
    sheet.freeze_panes(1, 0)
    sheet.autofit()


def _write_cell(book: Any, sheet: Any, row: int, column: int, cell: Any) -> None:
    """What Excel's numbers and dates can't hold is written as text, so that it stays exact."""
    text = cell_text(cell, all_digits=True)
    if isinstance(cell, bool):
        sheet.write_boolean(row, column, cell)
    elif is_number(cell) and _is_excel_number(cell, text):
        has_cents = isinstance(cell, Decimal) and cell.as_tuple().exponent == -2
        style = book.add_format({"num_format": "0.00"}) if has_cents else None
        sheet.write_number(row, column, _AllDigits(text), style)
    elif isinstance(cell, datetime.date) and cell.year > 1900 and _EXCEL_MOMENT.fullmatch(text):
        shown = "yyyy-mm-dd hh:mm:ss.000"[: len(text)]
        sheet.write_datetime(row, column, cell, book.add_format({"num_format": shown}))
    elif len(text) > _EXCEL_CHARACTERS:
        raise UsageError("A cell is too long for Excel. Write the answer to a .csv file.")
    elif text:
        sheet.write_string(row, column, printable(text))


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


FORMATS: dict[str, Callable[[Any], str]] = {
    "text": as_text,
    "json": as_json,
    "yaml": as_yaml,
    "xml": as_xml,
    "csv": as_csv,
    "markdown": as_markdown,
}
