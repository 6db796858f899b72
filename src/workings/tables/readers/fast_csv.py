"""Parsing a block of regular lines with pandas, and checking that it hid nothing."""

import io
import re
import unicodedata
from bisect import bisect_left
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from workings.tables.cells import PACKED_WIDTH, Column, Row, column_of, is_packed, tidy
from workings.tables.readers.dialect import Dialect, is_well_quoted

_STRAY = re.compile("[\xa0\u202f\u2009\u200b\ufeff\u3000]")


def usual_width(rows: list[Row]) -> int:
    """How many fields most of these rows have, leaving out titles and blank lines."""
    widths = Counter(len(row.cells) for row in rows[-200:] if len(row.filled) > 1)
    return max(widths, key=widths.__getitem__, default=1)


def storage(rows: list[Row]) -> list[Any]:
    """For each column, bytes with room to spare if its first cells are short, or else objects."""
    width = usual_width(rows)
    whole = (row.cells for row in rows[min(len(rows) // 4, 20) :] if len(row.cells) == width)
    longest = [len(max(cells, key=len).encode()) for cells in zip(*whole, strict=True)]
    sizes = [size + 10 for size in longest] or [PACKED_WIDTH] * width
    return [f"S{size}" if size < PACKED_WIDTH else object for size in sizes]


def read_quickly(
    text: str, lines: int, dialect: Dialect, dtypes: list[Any]
) -> tuple[list[Column], NDArray[np.int32]] | None:
    """A block's columns and the line of each row from 0, if every row has the right width.

    A column that outgrows its bytes becomes objects in `dtypes`, for later blocks too.
    """
    mark, data = dialect.separator, text.encode()
    if not dialect.is_simple:
        return None
    if (columns := _parsed(data, mark, dtypes)) is None:
        return None
    if full := [at for at, c in enumerate(columns) if is_packed(c) and c.dtype == dtypes[at]]:
        for at in full:
            dtypes[at] = object
        return read_quickly(text, lines, dialect, dtypes)
    inside = sum(_count(column, mark) for column in columns) if '"' in text else 0
    if occurrences(data, mark) - inside != len(columns[0]) * (len(dtypes) - 1):
        return None
    if (starts := _starts(columns, text, lines, dialect)) is None:
        return None
    if " " in text or len(starts) < lines:
        columns = [np.strings.strip(column) if is_packed(column) else column for column in columns]
    return [column if is_packed(column) else _tidied(column) for column in columns], starts


def _starts(
    columns: list[Column], text: str, lines: int, dialect: Dialect
) -> NDArray[np.int32] | None:
    """Each row's first line, if well-quoted line breaks account for all the other lines."""
    heights = np.ones(len(columns[0]), np.int32)
    if len(heights) == lines:
        return np.arange(lines, dtype=np.int32)
    for column in columns:
        if is_packed(column) and b"\n" in column.tobytes():
            heights += np.strings.count(column, b"\n")
        elif not is_packed(column):
            heights += [cell.count("\n") for cell in column]
    starts = np.cumsum(heights, dtype=np.int32) - heights
    each = text.split("\n")
    tall = zip(starts[heights > 1].tolist(), heights[heights > 1].tolist(), strict=True)
    records = "\n".join("\n".join(each[start : start + height]) for start, height in tall)
    return starts if heights.sum() == lines and is_well_quoted(records, dialect) else None


def _parsed(data: bytes, mark: str, dtypes: list[Any]) -> list[Column] | None:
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
    if frame.shape[1] != len(dtypes):
        return None
    columns = [np.asarray(frame[at], dtype) for at, dtype in enumerate(dtypes)]
    return [_trimmed(column) if is_packed(column) else column for column in columns]


def _trimmed(column: Column) -> Column:
    """The column in no more bytes than its longest cell."""
    matrix = np.ascontiguousarray(column).view(np.uint8).reshape(len(column), -1)
    width = bisect_left(range(column.itemsize), True, key=lambda at: not matrix[:, at].any())
    return column.astype(f"S{max(width, 1)}")


def occurrences(data: bytes, mark: str) -> int:
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(mark)))


def _count(column: Column, mark: str) -> int:
    if is_packed(column):
        return occurrences(column.tobytes(), mark)
    return "".join(column.tolist()).count(mark)


def _tidied(column: Column) -> Column:
    text = "\0".join(["", *column.tolist(), ""])
    is_tidy = not any(stray in text for stray in (" \0", "\0 ", "\t", "\n"))
    if is_tidy and (
        text.isascii() or (unicodedata.is_normalized("NFC", text) and not _STRAY.search(text))
    ):
        return column
    codes, distinct = pd.factorize(column)
    return column_of([tidy(cell) for cell in distinct])[codes]
