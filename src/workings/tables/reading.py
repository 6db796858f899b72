"""From a path or a DataFrame to a `Table`."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any, Unpack

import numpy as np
import pandas as pd

from workings.core.errors import UsageError
from workings.core.text import printable
from workings.tables.archives import is_archive, read_member, read_members
from workings.tables.names import table_name
from workings.tables.options import Options, ReadOptions, check_options, inherit
from workings.tables.readers.delimited import read_delimited
from workings.tables.readers.frames import adopt_frame, frame_hash, read_parquet
from workings.tables.readers.json_files import Document
from workings.tables.readers.markup import MarkupBook
from workings.tables.readers.source import Source, TooLargeError, open_source, release_memory
from workings.tables.readers.workbook import Workbook
from workings.tables.released import split_as_released
from workings.tables.sheets import Found, names_for, read_book, read_sheet
from workings.tables.sniffing import format_of
from workings.tables.table import Account, Table, count


def read_table(
    source: str | os.PathLike[str] | pd.DataFrame, **options: Unpack[ReadOptions]
) -> Table:
    """Read a CSV, Excel, Parquet or JSON file as its owner saved it, or adopt a DataFrame.

    Each option overrides a guess. Lines, rows and sheets are counted from 1.

    Args:
        source: A path, or a DataFrame, whose types are kept.
        name: What programs call the table. By default, from the file's name.
        encoding: The text's encoding, such as "cp1252".
        separator: One character, or "comma", "semicolon", "tab", "pipe" or "space".
        decimal: The decimal mark: "." or ",".
        date_order: How to read a date such as 01/02/03: "dmy", "mdy" or "ymd".
        header: The line of the columns' names, the first and last of several, or 0 for none.
        last_row: The last line of data.
        sheet: A sheet's name or number; in JSON, the key of the list of records.
        block: Which table of a sheet or text file that has several, or 0 to read them as one.
        keep_rows: Lines to keep as data, whatever they look like.
        skip_rows: Lines to set aside.
        missing: More spellings of a missing value.
        types: For some columns by name, "text", "integer", "decimal" or "date".
        keep_totals: Keep rows of totals as data.
        max_file_mb: The largest file to read into memory.
        like: An earlier table's `options`, which settle whatever this file leaves open.

    Raises:
        UsageError: The file can't be read, is too large, or is ambiguous without an option.
    """
    if isinstance(source, pd.DataFrame):
        sha256, account = frame_hash(source), Account()
        settled = inherit(check_options(options), options.get("like"), sha256)
        with naming("the DataFrame"):
            frame = adopt_frame(source, settled, account)
        return _table(frame, settled.name or "data", None, sha256, settled, account, options)
    if is_archive(source):
        return read_member(source, options, read_table)
    return _read(source, options, every=False)[0]


def read_tables(path: str | os.PathLike[str], **options: Unpack[ReadOptions]) -> dict[str, Table]:
    """Read every table of a file, by name: each sheet, and each block on a sheet.

    Raises:
        UsageError: The file can't be read, is too large, or is ambiguous without an option.
    """
    return {table.name: table for table in list_tables(path, **options)}


def list_tables(path: str | os.PathLike[str], **options: Unpack[ReadOptions]) -> list[Table]:
    """What `read_tables` gives, in the file's order."""
    if is_archive(path):
        return read_members(path, options, list_tables)
    return _read(path, options, every=True)


@contextmanager
def naming(what: object) -> Iterator[None]:
    """Say which file a complaint is about."""
    try:
        yield
    except UsageError as error:
        kind = TooLargeError if isinstance(error, TooLargeError) else UsageError
        raise kind(printable(f"Can't read {what}: {error}")) from error
    except OSError as error:
        why = error.strerror or error
        raise UsageError(printable(f"Can't read {what}: {why}. Check the path.")) from error


def _read(path: str | os.PathLike[str], given: Mapping[str, Any], *, every: bool) -> list[Table]:
    if not isinstance(path, str | os.PathLike):
        mend = "Pass rows as pandas.DataFrame(rows), and save anything else as a file."
        raise UsageError(
            f"A table is a path or a pandas DataFrame, not {type(path).__name__}. {mend}"
        )
    if re.match(r"(https?|s3|gs)://", os.fspath(path)):
        raise UsageError("A table is read from this machine. Download the file, and give its path.")
    options = check_options(given)
    with naming(path), ExitStack() as stack:
        source = open_source(path, options.max_file_mb)
        kind, sha256, account = format_of(source), source.sha256(), Account()
        options = inherit(options, given.get("like"), sha256)
        found = _tables_in(source, kind, options, account, stack, every)
    names = names_for(options.name or source.path.stem, found)
    return [
        _table(each.frame, name, os.fspath(path), sha256, options, each.account, given)
        for name, each in zip(names, found, strict=True)
    ]


def _tables_in(
    source: Source, kind: str, options: Options, account: Account, stack: ExitStack, every: bool
) -> list[Found]:
    if kind == "parquet":
        frame = read_parquet(source, options, account)
        account.unit, account.lines = "row", np.arange(1, len(frame) + 1, dtype=np.int32)
        return [Found("", frame, account, is_main=True)]
    if kind == "delimited":
        sheet = read_delimited(source, split_as_released(options), account)
        return read_sheet(sheet, options, account, every)
    if kind == "json":
        return read_book(Document(source, options, account), options, account, every)
    if kind == "markup":
        return read_book(MarkupBook(source, options, account), options, account, every)
    return read_book(Workbook(source, options, stack), options, account, every)


def _table(
    frame: pd.DataFrame,
    name: str,
    source: str | None,
    sha256: str,
    options: Options,
    account: Account,
    given: Mapping[str, Any],
) -> Table:
    release_memory(frame)
    return Table(
        frame=frame,
        name=table_name(name),
        summary=account.summary(f"{count(len(frame), 'row')}, {count(frame.shape[1], 'column')}"),
        **account.notes(),
        source=source,
        sha256=sha256,
        options=account.options(options, sha256),
        **account.decisions(given),
        lines=account.lines,
        row_noun=account.unit,
        units=account.units,
    )
