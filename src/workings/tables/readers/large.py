"""Files too large for memory, which DuckDB queries in place from inside the sandbox.

The start and end of the file are read as any table is. The view that results checks every cell
as it casts it, so that a row unlike those sampled fails the query and is never misread.
"""

import io
import os
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import pandas as pd

from workings.core.errors import UsageError
from workings.tables.cells import Row
from workings.tables.layout.blocks import Section, block_as_given
from workings.tables.layout.body import gather
from workings.tables.layout.grid import Grid, column_names
from workings.tables.layout.headings import names_of
from workings.tables.layout.sheet import Sheet
from workings.tables.layout.vocabulary import is_bare_totals_label, is_totals_label
from workings.tables.names import sql_name, sql_path, sql_text, table_name
from workings.tables.options import Options, ReadOptions, check_options, inherit
from workings.tables.profiles import Profile, profile
from workings.tables.readers import large_sql
from workings.tables.readers.dialect import Dialect, detect_dialect, split_rows
from workings.tables.readers.encoding import detect_encoding, undecodable
from workings.tables.readers.fast_csv import usual_width
from workings.tables.readers.frames import (
    parquet_connection,
    parquet_scan,
    parquet_size,
    read_parquet,
)
from workings.tables.readers.source import MB, NoDataError, Source, TooLargeError
from workings.tables.reading import naming
from workings.tables.sniffing import format_of
from workings.tables.table import Account, count
from workings.tables.types.columns import typed_frame

_SAMPLE_ROWS = 20_000
_PROBES = 16
_PROBE_BYTES = 2**15
_ENCODINGS = {"utf-8": "utf-8", "utf-8-sig": "utf-8", "ascii": "utf-8", "iso8859-1": "latin-1"}
_FILE = "\0file\0"


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class LargeTable:
    """A file to be queried where it lies. The fields that `Table` has too mean the same.

    Attributes:
        sample: Some of its rows, which `profile` describes.
        query: What `view` wraps.
    """

    name: str
    path: Path
    summary: str
    notes: tuple[str, ...] = field(repr=False)
    warnings: tuple[str, ...] = field(repr=False)
    model_notes: tuple[str, ...] = field(repr=False)
    bare_notes: tuple[str, ...] = field(repr=False)
    options: dict[str, Any] = field(repr=False)
    sample: pd.DataFrame = field(repr=False)
    profile: Profile = field(repr=False)
    query: str = field(repr=False)

    def view(self, path: str) -> str:
        """The statement that makes this table's view, given the file's path in the sandbox."""
        query = self.query.replace(sql_text(_FILE), sql_path(path))
        return f"CREATE VIEW {sql_name(self.name)} AS {query}"

    def sha256(self) -> str:
        """The hash of the file, which takes a pass over all of it."""
        return Source(self.path).sha256()


def open_large(path: str | os.PathLike[str], **given: Unpack[ReadOptions]) -> LargeTable:
    """Prepare a CSV or Parquet file of any size for SQL. The options are `read_table`'s.

    Raises:
        UsageError: It is of another kind, or is ambiguous without an option.
    """
    options = inherit(check_options(given), given.get("like"), sha256="")
    source, account = Source(Path(path).expanduser().resolve()), Account()
    with naming(path):
        size = source.path.stat().st_size
        kind = format_of(source) if source.path.is_file() else None
        if kind == "parquet":
            sample = read_parquet(source, replace(options, types={}), account, limit=_SAMPLE_ROWS)
            query = f"SELECT * FROM {parquet_scan(_FILE)}"
            with parquet_connection() as connection:
                rows = f"{parquet_size(connection, source.path)[0]:,} rows"
        elif kind == "delimited":
            sample, query = _open_delimited(source, size, options, account)
            rows = f"{size / MB:,.0f} MB"
        else:
            raise TooLargeError("only CSV and Parquet files are queried in place. Save it as one.")
    account.briefs.append("queried in place")
    return LargeTable(
        name=table_name(options.name or Path(path).stem),
        path=source.path,
        summary=account.summary(f"{rows}, {count(sample.shape[1], 'column')}"),
        **account.notes(),
        options=account.options(options, sha256=None),
        sample=sample,
        profile=replace(profile(sample), sampled=True),
        query=query,
    )


def _open_delimited(
    source: Source, size: int, options: Options, account: Account
) -> tuple[pd.DataFrame, str]:
    account.briefs.append("CSV")
    pieces = _pieces(source, size)
    encoding = detect_encoding(Source(source.path, b"".join(pieces)), options, account)
    if encoding == "cp1252" and not re.search(b"[\x80-\x9f]", b"".join(pieces)):
        encoding = "iso8859-1"  # the same but for those bytes, at which DuckDB stops
    if encoding not in _ENCODINGS or options.last_row or options.block or options.skip_rows:
        raise UsageError(
            "a file is queried in place only if it is UTF-8 or Latin-1, "
            "and without --last-row, --block or --skip-rows. "
            "Save it so, or raise --max-file-mb to read it into memory."
        )
    try:
        texts = [io.TextIOWrapper(io.BytesIO(each), encoding).read() for each in pieces]
    except UnicodeError as error:
        raise undecodable(error) from error
    dialect = detect_dialect(texts[0].lstrip("\ufeff"), options.separator)
    account.detected["separator"] = dialect.separator
    account.briefs.append(f"{dialect.name}-separated")
    top = _whole_rows(texts[0].lstrip("\ufeff"), dialect, 1)
    rows, width = top, usual_width(top)
    for text in texts[1:]:
        rows = rows + _from_middle(text, dialect, rows[-1].line + 1, width)
    sheet = Sheet(options)
    sheet.add_rows(rows)
    if not sheet.outline:
        raise NoDataError
    block = block_as_given(sheet, None, replace(options, block=0), account.unit)
    account.unit = "sampled line"
    foot = _cut_totals(block.sections[0], options, account)
    head, names = block.head, names_of(block.head, options, Account())[0]
    grid = gather(block, block.batches(sheet), options, account, plain=True)
    places = _places(grid, names)
    sample = typed_frame(grid, options, account)
    account.note("Types come from a sample; a cell that doesn't fit them fails the query")
    skip = sum(row.line < head.first_line for row in top)
    pad = any(len(row.cells) < head.width for row in rows[skip:] if row.filled)
    scan = large_sql.csv_scan(
        sql_text(_FILE), dialect, _ENCODINGS[encoding], skip, head.width, pad=pad
    )
    return sample, large_sql.typed_query(scan, sample, places, foot, options, account)


def _pieces(source: Source, size: int) -> list[bytes]:
    """Whole lines from the start of a file, from all along it, and from its end."""
    if size < 2 * MB:
        return [source.start(size) + b"\n"]
    with source.path.open("rb") as file:
        pieces = [file.read(MB // 2) + file.readline(MB)]
        for start in np.linspace(MB, size - _PROBE_BYTES, _PROBES).astype(int).tolist():
            file.seek(start)
            file.readline(MB)
            pieces.append(file.read(_PROBE_BYTES) + file.readline(MB))
    return [piece if piece.endswith(b"\n") else piece + b"\n" for piece in pieces]


def _whole_rows(text: str, dialect: Dialect, line: int) -> list[Row]:
    """The rows of a text that may stop inside a quoted field."""
    while text.count('"') % 2 and text.count("\n") > 1 and not dialect.escape:
        try:
            return split_rows(text, dialect, line)
        except UsageError:
            text = text[: text.rfind("\n", 0, text.rfind('"')) + 1]
    return split_rows(text, dialect, line)


def _from_middle(text: str, dialect: Dialect, line: int, width: int) -> list[Row]:
    """The rows of a text that may start inside a quoted field: none, if it seems to."""
    try:
        rows = _whole_rows(text, dialect, line)
    except UsageError:
        return []
    return rows if rows and len(rows[0].cells) == width else []


def _cut_totals(section: Section, options: Options, account: Account) -> list[Row]:
    """Take labelled totals off the end of the rows. Gives them, and the footnotes beneath."""
    body, cut = section.body, list(section.foot)
    while body and not options.keep_totals and is_totals_label(body[-1].filled[0]):
        row, pattern = body[-1], section.head.pattern
        has_gaps = len(row.filled) < pattern.typical
        if not (has_gaps and (is_bare_totals_label(row.filled[0]) or pattern.labels(row))):
            account.note("Kept the last row, which may be totals", cells=row.filled, warns=True)
            break
        account.briefs.append("totals set aside")
        account.note("Set aside the totals at the end", cells=[" | ".join(row.filled)])
        cut.append(body.pop())
        section.stop = row.number - 1
    return [Row(row.number, row.cells) for row in cut]


def _places(grid: Grid, header: list[str]) -> dict[str, int]:
    """Each column's place in the file, where some without names or cells were left out."""
    if len(grid.names) == len(header):
        return {name: at for at, name in enumerate(grid.names)}
    places = [at for at, name in enumerate(header) if name]
    if column_names([header[at] for at in places], Account()) != grid.names:
        raise UsageError("some of its columns have no name. Name them, or remove the empty ones.")
    return dict(zip(grid.names, places, strict=True))
