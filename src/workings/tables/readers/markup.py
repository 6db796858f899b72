"""Tables in HTML or in Excel 2003's XML, which many sites export under the name `.xls`.

They are laid out as a spreadsheet program would: all on one sheet, with the text around them.
"""

import io
from dataclasses import dataclass, field
from html.parser import HTMLParser

from workings.core.errors import UsageError
from workings.tables.cells import Native, tidy
from workings.tables.options import Options
from workings.tables.readers.encoding import detect_encoding, undecodable
from workings.tables.readers.source import MAX_COLUMNS, MB, Source, check_shape
from workings.tables.readers.workbook import SHEET_CELL_COST, Merged, Workbook
from workings.tables.table import Account
from workings.tables.types.numerals import parse_numeral

_CELLS = ("td", "th", "cell")
_ROWS = ("tr", "row")
_UNSEEN = ("script", "style", "title", "xml", "documentproperties", "excelworkbook", "comment")
_BREAKS = ("br", "p", "div", "li", "caption", "h1", "h2", "h3", "h4", "h5", "h6")


class MarkupBook(Workbook):
    """A page's tables, as a workbook of one sheet."""

    def __init__(self, source: Source, options: Options, account: Account) -> None:
        self._options = options
        self._parser = _TableParser(options.max_file_mb / SHEET_CELL_COST)
        account.briefs.append("HTML")
        encoding = detect_encoding(source, options, account)
        try:
            with io.TextIOWrapper(source.open(), encoding) as file:
                while text := file.read(MB):
                    self._parser.feed(text)
                self._parser.close()
        except UnicodeError as error:
            raise undecodable(error) from error
        except AssertionError as error:  # how the parser refuses a broken declaration
            raise UsageError(f"its HTML is damaged ({error}). Export it again.") from error
        if not self._parser.has_cells:
            raise UsageError(
                "it is HTML or XML with no table in it. "
                "Open it in a spreadsheet program and save it as xlsx."
            )
        self.parts, self.hidden = ["page"], set()

    def _cells(self, part: str, account: Account) -> tuple[list[list[str]], Merged]:
        rows = self._parser.rows
        width = max(map(len, rows))
        check_shape(len(rows), width, self._options.max_file_mb / SHEET_CELL_COST)
        return [row + [""] * (width - len(row)) for row in rows], self._parser.merged


@dataclass(slots=True)
class _Cell:
    attributes: dict[str, str]
    texts: list[str] = field(default_factory=list)

    def number(self, name: str, otherwise: int) -> int:
        value = self.attributes.get(name, "").strip()
        return int(value) if value.isdecimal() and len(value) < 8 else otherwise

    @property
    def text(self) -> str:
        text = tidy(" ".join("".join(self.texts).split()))
        stored = self.attributes.get("num") or text * (self.attributes.get("type") == "Number")
        is_amount = parse_numeral(stored) and parse_numeral(text)  # dates are stored so too
        return Native(stored) if is_amount and "%" not in text else text


class _TableParser(HTMLParser):
    """Gathers rows. End tags are optional, and a table inside a cell has rows of its own."""

    def __init__(self, max_file_mb: float) -> None:
        super().__init__()
        self.rows: list[list[str]] = [[]]
        self.merged: Merged = []
        self.has_cells = False
        self._max_file_mb = max_file_mb
        self._cell: _Cell | None = None
        self._loose: list[str] = []  # text outside any cell
        self._unseen = ""
        self._spanned: dict[int, int] = {}  # for each column, the last row that a cell above covers

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        tag = tag.rpartition(":")[2]
        attributes = {name.rpartition(":")[2]: value or "" for name, value in attrs}
        if tag in _UNSEEN:
            self._unseen = self._unseen or tag
        elif tag in _CELLS:
            self._end_cell()
            self._cell, self.has_cells = _Cell(attributes), True
        elif tag == "data" and self._cell and not self._unseen:
            self._cell.attributes |= attributes
        else:
            self._divide(tag)

    def handle_endtag(self, tag: str) -> None:
        tag = tag.rpartition(":")[2]
        if tag == self._unseen:
            self._unseen = ""
        elif tag in _CELLS:
            self._end_cell()
        else:
            self._divide(tag)

    def handle_data(self, data: str) -> None:
        if not self._unseen:
            (self._cell.texts if self._cell else self._loose).append(data)

    def close(self) -> None:
        super().close()
        self._end_row()

    def _divide(self, tag: str) -> None:
        if tag in _BREAKS and self._cell:
            self._cell.texts.append(" ")
        elif tag in (*_BREAKS, *_ROWS, "table"):
            self._end_row()
        if tag == "table":
            self._spanned = {}
            if len(self.rows) > 1 and any(self.rows[-2]):
                self.rows.append([])

    def _end_row(self) -> None:
        self._end_cell()
        if self.rows[-1]:
            check_shape(len(self.rows), len(self.rows[-1]), self._max_file_mb)
            self.rows.append([])
        if text := _Cell({}, self._loose).text:
            self.rows[-1:] = [[text], []]
        self._loose = []

    def _end_cell(self) -> None:
        if not (cell := self._cell):
            return
        self._cell, row, top = None, self.rows[-1], len(self.rows) - 1
        row += [""] * (min(cell.number("index", 0), MAX_COLUMNS + 1) - 1 - len(row))
        while self._spanned.get(len(row), -1) >= top:
            row.append("")
        left = len(row)
        across = min(cell.number("colspan", cell.number("mergeacross", 0) + 1), 1000)
        down = cell.number("rowspan", cell.number("mergedown", 0) + 1)
        row += [cell.text, *[""] * (across - 1)]
        check_shape(0, len(row), self._max_file_mb)
        if down > 1 or across > 1:
            bottom = top + max(down, 1) - 1
            self.merged.append(((top, left), (bottom, len(row) - 1)))
            self._spanned |= dict.fromkeys(range(left, len(row)), bottom)
