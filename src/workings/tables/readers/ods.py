"""The currencies of an OpenDocument sheet's cells, which the reader of its values doesn't give."""

import io
import zipfile
from itertools import product
from xml.etree.ElementTree import Element, iterparse

from workings.core.errors import UsageError
from workings.tables.readers.cell_formats import CellFormat, Formats

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_CURRENCY = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}currency"
_MOST_CELLS = 5_000_000  # a few bytes can repeat a cell without end


def ods_formats(archive: zipfile.ZipFile) -> dict[str, Formats]:
    """For each sheet, the numbers that have a currency."""
    sheets: dict[str, Formats] = {}
    found: Formats = {}
    top = 0
    if b":currency=" in (content := archive.read("content.xml")):
        for _, element in iterparse(io.BytesIO(content)):
            if element.tag == f"{_TABLE}table-row":
                rows = range(top, top := top + _repeats(element, "rows"))
                _add_row(element, rows, found)
                element.clear()
            elif element.tag == f"{_TABLE}table":
                sheets[element.get(f"{_TABLE}name", "")] = found
                found, top = {}, 0
    return sheets


def _add_row(row: Element, rows: range, found: Formats) -> None:
    left = 0
    for cell in row:
        columns = range(left, left := left + _repeats(cell, "columns"))
        if currency := cell.get(_CURRENCY):
            if len(found) + len(rows) * len(columns) > _MOST_CELLS:
                raise UsageError(f"it has over {_MOST_CELLS:,} amounts of money. Save it as CSV.")
            found |= dict.fromkeys(product(rows, columns), CellFormat(unit=currency))


def _repeats(element: Element, what: str) -> int:
    return int(element.get(f"{_TABLE}number-{what}-repeated", 1))
