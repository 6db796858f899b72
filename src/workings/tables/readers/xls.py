"""The number formats of an old Excel workbook, which the reader of its values doesn't give."""

import io

import xlrd

from workings.tables.readers.cell_formats import Formats, parse_format
from workings.tables.readers.source import Source

# These show the currency of whichever computer opens the file, and xlrd spells them with "$".
_LOCAL_CURRENCY = (5, 6, 7, 8, 42, 44)


def xls_formats(source: Source) -> dict[str, Formats]:
    """For each sheet, the numbers whose format shows a unit or a side."""
    with source.open() as file:
        data = file.read()
    try:
        book = xlrd.open_workbook(
            file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
        )
    except Exception:  # xlrd fails in many ways on files whose values can still be read
        return {}
    meanings = {key: parse_format(each.format_str or "") for key, each in book.format_map.items()}
    for key in _LOCAL_CURRENCY:
        meanings.pop(key, None)
    styles = [meanings.get(style.format_key) for style in book.xf_list]
    used = {at: each for at, each in enumerate(styles) if each and not each.width}
    return {
        sheet.name: {
            (row, column): used[cell.xf_index]
            for row in range(sheet.nrows if used else 0)
            for column, cell in enumerate(sheet.row(row))
            if cell.ctype == xlrd.XL_CELL_NUMBER and cell.xf_index in used
        }
        for sheet in book.sheets()
    }
