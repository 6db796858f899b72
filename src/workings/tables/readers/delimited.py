"""CSV and its kin.

The file is read in blocks of whole lines. The first and last go through the `csv` module, which
shows each row as it is. Those between go through a faster parser if their rows are regular: ours,
in threads, if they have no quotes, and otherwise that of pandas.
"""

import io
import re
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TextIO

import numpy as np

from workings.core.errors import UsageError
from workings.tables.cells import THREADS, Column, Row
from workings.tables.layout.sheet import Sheet
from workings.tables.options import Options
from workings.tables.readers.dialect import (
    MAX_FIELD,
    Dialect,
    OpenQuoteError,
    detect_dialect,
    split_rows,
)
from workings.tables.readers.encoding import detect_encoding, error_handler, undecodable
from workings.tables.readers.fast_csv import occurrences, read_quickly, storage, usual_width
from workings.tables.readers.plain_csv import split_plain
from workings.tables.readers.source import Source
from workings.tables.table import Account

EDGE = 2**15  # characters in the first block, and at least as many in the last
BLOCK = 2**20
_MIN_TOP_LINES = 60


def read_delimited(source: Source, options: Options, account: Account) -> Sheet:
    account.briefs.append("CSV")
    encoding = detect_encoding(source, options, account)
    try:
        with (
            io.TextIOWrapper(source.open(), encoding, error_handler(options)) as file,
            ThreadPoolExecutor(THREADS) as pool,
        ):
            return _read(_Blocks(file, options), pool, options, account)
    except UnicodeError as error:
        raise undecodable(error) from error


class _Blocks:
    """A text in blocks of whole lines, of which the first and last are small."""

    def __init__(self, file: TextIO, options: Options) -> None:
        self.line = 1
        self.had_nuls = False
        self._file = file
        self._top_lines = _MIN_TOP_LINES + (options.header[1] if options.header else 0)
        self._uncut = self._cut()
        self.text = next(self._uncut).lstrip("\ufeff")
        self.split: Future[list[Column] | None] | None = None
        self._start_split: Callable[[str], Future[list[Column] | None]] | None = None
        self._ahead: deque[tuple[str, Future[list[Column] | None] | None]] = deque()
        self._look_ahead(1)

    @property
    def is_last(self) -> bool:
        return not self._ahead

    def split_ahead(self, start: Callable[[str], Future[list[Column] | None]]) -> None:
        """Have the coming blocks split while earlier ones are taken. `split` is this block's."""
        self._start_split = start
        self._ahead = deque((text, start(text)) for text, _ in self._ahead)

    def advance(self, lines: int) -> None:
        self.line += lines
        self.text, self.split = self._ahead.popleft()
        self._look_ahead(THREADS + 1)

    def _look_ahead(self, blocks: int) -> None:
        while len(self._ahead) < blocks and (text := next(self._uncut, None)) is not None:
            self._ahead.append((text, self._start_split(text) if self._start_split else None))

    def rows(self, dialect: Dialect) -> list[Row]:
        """Split this block, joined to the next ones if a quoted field runs on into them."""
        while True:
            try:
                return split_rows(self.text, dialect, self.line)
            except OpenQuoteError:
                if self.is_last or len(self.text) > MAX_FIELD / 2:
                    raise
                self.text += self._ahead.popleft()[0]
                self._look_ahead(1)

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


def _read(blocks: _Blocks, pool: ThreadPoolExecutor, options: Options, account: Account) -> Sheet:
    separator = options.separator
    if declared := re.match(r'"?sep=(.)"?[,;]*\n', blocks.text, re.IGNORECASE):
        separator = separator or declared[1]
        blocks.text = blocks.text[declared.end() - 1 :]
    dialect = detect_dialect(blocks.text, separator)
    account.detected |= {"separator": dialect.separator, "escape": dialect.escape}
    account.has_quotes = blocks.text.startswith('"')
    rows = blocks.rows(dialect)
    sheet = Sheet(options)
    sheet.add_rows(rows)
    account.detected["columns"] = width = usual_width(rows)
    if width > 1:
        account.briefs.append(f"{dialect.name}-separated")
        if dialect.separator != ",":
            account.note(f"The separator is a {dialect.name} ({dialect.separator!r})")
    if _is_untidy(blocks.text, dialect):
        account.note("Spaces around values were removed")
    lines = blocks.text.count("\n")
    dtypes = [] if blocks.is_last else storage(rows)
    blocks.split_ahead(lambda text: pool.submit(split_plain, text, dialect, len(dtypes)))
    while not blocks.is_last:
        blocks.advance(lines)
        if not blocks.is_last and blocks.split and (columns := blocks.split.result()):
            lines = len(columns[0])
            sheet.add_columns(columns, np.arange(blocks.line, blocks.line + lines, dtype=np.int32))
            continue
        lines = occurrences(blocks.text.encode(), "\n")
        if not blocks.is_last and (read := read_quickly(blocks.text, lines, dialect, dtypes)):
            sheet.add_columns(read[0], read[1] + blocks.line)
        else:
            sheet.add_rows(blocks.rows(dialect))
            lines = blocks.text.count("\n")
    if blocks.had_nuls:
        account.note("NUL characters were removed")
    return sheet


def _is_untidy(text: str, dialect: Dialect) -> bool:
    mark = dialect.separator
    return mark != " " and any(
        field != field.strip()
        for line in text[:EDGE].split("\n")
        for field in re.sub(r'"[^"]*"', "x", line).split(mark)
    )
