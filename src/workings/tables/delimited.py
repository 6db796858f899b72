"""CSV and its kin.

The file is read in blocks of whole lines. The first and last go through the `csv` module, which
shows each row as it is. Those between go through pandas' faster parser, which hides short and
long rows, so its result is kept only where it accounts for every line and separator.
"""

import io
import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator
from typing import Any, TextIO

import numpy as np
import pandas as pd

from workings.core.errors import UsageError
from workings.tables.body import Body, Grid
from workings.tables.cells import PACKED_WIDTH, Column, Row, column_of, is_packed, tidy
from workings.tables.charsets import detect_encoding, undecodable
from workings.tables.dialect import MAX_FIELD, Dialect, OpenQuoteError, detect_dialect, split_rows
from workings.tables.options import Options
from workings.tables.source import Source
from workings.tables.table import Account

EDGE = 2**16  # characters in the first block, and at least as many in the last
BLOCK = 2**20
_MIN_TOP_LINES = 60
_STRAY = re.compile("[\xa0\u202f\u2009\u200b\ufeff\u3000]")


def read_delimited(source: Source, options: Options, account: Account) -> Grid:
    account.briefs.append("CSV")
    encoding, errors = detect_encoding(source, options, account)
    try:
        with io.TextIOWrapper(source.open(), encoding, errors) as file:
            return _read(_Blocks(file, options), options, account)
    except UnicodeError as error:
        raise undecodable(error) from error


class _Blocks:
    """A text in blocks of whole lines, of which the first and last are small."""

    def __init__(self, file: TextIO, options: Options) -> None:
        self.line = 1
        self.had_nuls = False
        self._file = file
        self._top_lines = _MIN_TOP_LINES + (options.header[1] if options.header else 0)
        self._ahead = self._cut()
        self.text = next(self._ahead).lstrip("\ufeff")
        self._next = next(self._ahead, None)

    @property
    def is_last(self) -> bool:
        return self._next is None

    def advance(self, lines: int) -> None:
        self.line += lines
        self.text, self._next = self._next or "", next(self._ahead, None)

    def rows(self, dialect: Dialect) -> list[Row]:
        """Split this block, joined to the next ones if a quoted field runs on into them."""
        while True:
            try:
                return split_rows(self.text, dialect, self.line)
            except OpenQuoteError:
                if self._next is None or len(self.text) > MAX_FIELD / 2:
                    raise
                self.text, self._next = self.text + self._next, next(self._ahead, None)

    def _cut(self) -> Iterator[str]:
        held = self._lines(EDGE)
        while held.count("\n") < self._top_lines and (more := self._lines(EDGE)):
            held += more
        rest = self._lines(BLOCK)
        if len(rest) < EDGE:
            yield held + rest
            return
        yield held
        while len(more := self._lines(BLOCK)) >= EDGE:
            yield rest
            rest = more
        rest += more
        if cut := rest.rfind("\n", 0, -EDGE) + 1:
            yield rest[:cut]
        yield rest[cut:]

    def _lines(self, size: int) -> str:
        text = self._file.read(size)
        ending = self._file.readline(MAX_FIELD)
        if len(ending) == MAX_FIELD:
            raise UsageError(f"it has a line of over {MAX_FIELD:,} characters. Is it a table?")
        text += ending
        if "\0" in text:
            self.had_nuls, text = True, text.replace("\0", "")
        text = text.removesuffix("\x1a")  # how DOS ended a file
        return text if text.endswith("\n") or not text else text + "\n"


def _read(blocks: _Blocks, options: Options, account: Account) -> Grid:
    separator = options.separator
    if declared := re.match(r'"?sep=(.)"?[,;]*\n', blocks.text, re.IGNORECASE):
        separator = separator or declared[1]
        blocks.text = blocks.text[declared.end() - 1 :]
    dialect = detect_dialect(blocks.text, separator)
    account.detected |= {"separator": dialect.separator, "escape": dialect.escape}
    rows = blocks.rows(dialect)
    body = Body(rows, options, account)
    account.detected["columns"] = body.width
    if body.width > 1:
        account.briefs.append(f"{dialect.name}-separated")
        if dialect.separator != ",":
            account.note(f"The separator is a {dialect.name} ({dialect.separator!r})")
    if _is_untidy(blocks.text, dialect):
        account.note("Spaces around values were removed")
    body.add_rows(rows, last=blocks.is_last)
    lines = blocks.text.count("\n")
    dtypes = [] if blocks.is_last else _storage(rows, body)
    while not blocks.is_last:
        blocks.advance(lines)
        lines = _occurrences(blocks.text.encode(), "\n")
        ends = blocks.is_last or blocks.line + lines > (options.last_row or np.inf)
        columns = None if ends else _quickly(blocks.text, lines, dialect, dtypes)
        if columns:
            body.add_columns(columns, np.arange(blocks.line, blocks.line + lines, dtype=np.int32))
        else:
            body.add_rows(blocks.rows(dialect), last=blocks.is_last)
            lines = blocks.text.count("\n")
    if blocks.had_nuls:
        account.note("NUL characters were removed")
    return body.finish()


def _is_untidy(text: str, dialect: Dialect) -> bool:
    mark = dialect.separator
    return mark != " " and any(
        field != field.strip()
        for line in text[:EDGE].split("\n")
        for field in re.sub(r'"[^"]*"', "x", line).split(mark)
    )


def _storage(rows: list[Row], body: Body) -> list[Any]:
    """For each column, bytes with room to spare if its first cells are short, or else objects."""
    whole = (r.cells for r in rows if r.line >= body.first_line and len(r.cells) == body.width)
    longest = [len(max(cells, key=len).encode()) for cells in zip(*whole, strict=True)]
    sizes = [size + 10 for size in longest] or [PACKED_WIDTH] * body.width
    return [f"S{size}" if size < PACKED_WIDTH else object for size in sizes]


def _quickly(text: str, lines: int, dialect: Dialect, dtypes: list[Any]) -> list[Column] | None:
    """The columns of a block whose every line is a row of the right width, or else None.

    A column that outgrows its bytes becomes objects in `dtypes`, for later blocks too.
    """
    mark, data = dialect.separator, text.encode()
    if dialect.escape or mark == " " or not mark.isascii():
        return None
    if (columns := _parsed(data, mark, lines, dtypes)) is None:
        return None
    if full := [at for at, c in enumerate(columns) if is_packed(c) and c.dtype == dtypes[at]]:
        for at in full:
            dtypes[at] = object
        return _quickly(text, lines, dialect, dtypes)
    inside = sum(_count(column, mark) for column in columns) if '"' in text else 0
    if _occurrences(data, mark) - inside != lines * (len(dtypes) - 1):
        return None
    if " " in text:
        columns = [np.strings.strip(column) if is_packed(column) else column for column in columns]
    return [column if is_packed(column) else _tidied(column) for column in columns]


def _parsed(data: bytes, mark: str, lines: int, dtypes: list[Any]) -> list[Column] | None:
    try:
        frame = pd.read_csv(
            io.BytesIO(data),
            sep=mark,
            header=None,
            dtype=dict(enumerate(dtypes)),
            na_filter=False,
            skipinitialspace=True,
            skip_blank_lines=False,
            low_memory=False,
        )
    except ValueError:
        return None
    if frame.shape != (lines, len(dtypes)):
        return None
    columns = [np.asarray(frame[at], dtype) for at, dtype in enumerate(dtypes)]
    return [_trimmed(column) if is_packed(column) else column for column in columns]


def _trimmed(column: Column) -> Column:
    """The column in no more bytes than its longest cell."""
    matrix = np.ascontiguousarray(column).view(np.uint8).reshape(len(column), -1)
    width = bisect_left(range(column.itemsize), True, key=lambda at: not matrix[:, at].any())
    return column.astype(f"S{max(width, 1)}")


def _occurrences(data: bytes, mark: str) -> int:
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(mark)))


def _count(column: Column, mark: str) -> int:
    if is_packed(column):
        return _occurrences(column.tobytes(), mark)
    return "".join(column.tolist()).count(mark)


def _tidied(column: Column) -> Column:
    text = "\0".join(["", *column.tolist(), ""])
    is_tidy = " \0" not in text and "\0 " not in text and "\t" not in text
    if is_tidy and (
        text.isascii() or (unicodedata.is_normalized("NFC", text) and not _STRAY.search(text))
    ):
        return column
    codes, distinct = pd.factorize(column)
    return column_of([tidy(cell) for cell in distinct])[codes]
