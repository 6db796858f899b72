"""Rows and columns of cells, before they have types."""

import os
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

# An array of `str`, or of UTF-8 bytes where a large file's cells would be dear as objects.
Column: TypeAlias = NDArray[Any]

_Part = TypeVar("_Part")
_Result = TypeVar("_Result")

THREADS = min(os.cpu_count() or 1, 4)
UNCALCULATED = "#FORMULA"  # stands for a formula whose result the workbook doesn't hold
PACKED_WIDTH = 64
SLICE = 2**15  # rows worked on at a time, so that they stay in the processor's cache
# No word, name or code is spelled so. "NA" (Namibia) and "None" are, and stay in columns of text.
MISSING_IN_TEXT = ("N/A", "n/a", "#N/A", "NULL", "null", "NaN", "nan", "\\N", "<NA>")
SPREADSHEET_ERROR = re.compile(r"#[A-ZÜ/0_]{2,12}[!?]|#N/?[AVD]|Err:\d{3}|#{3,}")
MISSING = re.compile(
    r"[$€£¥]? ?[-–—−.…*?/:_x ]* ?€?|n[./ ]?[ad]\.?|k\. ?a\.|nan|nat|null|nil|none|missing|unknown"
    r"|\\n|<na>|\((?:blank|null|na|x)\)|not available|no data|0000-00-00(?: 00:00:00)?",
    re.IGNORECASE,
)
GUARDED = re.compile(r'="([^"]*)"')  # how exports keep a spreadsheet from changing a cell
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_INVISIBLE = {0xA0: " ", 0x202F: " ", 0x2009: " ", 0x200B: None, 0xFEFF: None}
_INVISIBLE_PATTERN = re.compile(f"[{''.join(map(chr, _INVISIBLE))}]")


class Native(str):
    """A number that its file stored as a number, so that its point is a decimal point.

    `unit` is set only where the cell's format shows one.
    """

    __slots__ = ("unit",)
    unit: str


class Elapsed(str):
    """A length of time that its file stored as one, so that it is no time of day."""

    __slots__ = ()


class Row(NamedTuple):
    """Cells, and the line or row of the source at which they start."""

    line: int
    cells: Sequence[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


def tidy(cell: str) -> str:
    """A cell without stray spaces, and with its accents in the usual form."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFC", _INVISIBLE_PATTERN.sub(_visible, cell))
    return cell.strip()


def _visible(found: re.Match[str]) -> str:
    return _INVISIBLE[ord(found[0])] or ""


def is_missing(cell: str) -> bool:
    """Whether a cell among numbers or dates says that there is no value."""
    return bool(
        MISSING.fullmatch(cell) or SPREADSHEET_ERROR.fullmatch(cell) or cell == UNCALCULATED
    )


def column_of(cells: Sequence[str]) -> Column:
    return np.fromiter(cells, object, len(cells))


def is_packed(column: Column) -> bool:
    return column.dtype.kind == "S"


def unpacked(column: Column) -> Column:
    """The column as tidy `str` objects."""
    if not is_packed(column):
        return column
    sample = column[:: len(column) // 4000 + 1].tolist()
    if len(set(sample)) < len(sample) * 0.9:
        codes, texts = distinct(column)
        return column_of(texts)[codes]
    cells = np.empty(len(column), object)
    for start in range(0, len(column), SLICE):
        cells[start : start + SLICE] = _decoded(column[start : start + SLICE])
    return cells


def distinct(column: Column) -> tuple[NDArray[np.intp], list[str]]:
    """The different cells of a column, in order of appearance, and which of them each row has."""
    if not is_packed(column):
        codes, texts = pd.factorize(column)
        return codes, texts.tolist()
    codes, first = distinct_rows(matrix_of(column))
    return codes, _decoded(column[first])


def matrix_of(column: Column) -> NDArray[np.uint8]:
    """A packed column's bytes, a row for each cell, padded to 1, 2, 4 or a multiple of 8."""
    size = column.itemsize
    width = size if size in (1, 2, 4) else -(-size // 8) * 8
    return np.ascontiguousarray(column, f"S{width}").view(np.uint8).reshape(-1, width)


def distinct_rows(matrix: NDArray[np.uint8]) -> tuple[NDArray[np.intp], list[int]]:
    """A code for each row of what `matrix_of` gives, and the first row with each code."""
    words = matrix.view(f"u{min(matrix.shape[1], 8)}")
    if len(words) and (words[-1] == words[0]).all() and (words[1:] == words[:-1]).all():
        return np.zeros(len(words), np.intp), [0]
    keys = words[:, 0]
    for word in words.T[1:]:
        keys = (keys ^ (keys >> np.uint64(29))) * _MIXER + word
    codes, first = _factorized(keys)
    if words.shape[1] > 1 and not np.array_equal(words[first].take(codes, axis=0), words):
        return _factorized(np.unique(words, axis=0, return_inverse=True)[1].ravel())  # keys clash
    return codes, first


def in_parallel(work: Callable[[_Part], _Result], parts: Sequence[_Part]) -> Iterable[_Result]:
    """Map over some slices in threads, which NumPy lets run side by side."""
    if len(parts) < 3 or THREADS == 1:
        return map(work, parts)
    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(work, parts))


def _factorized(keys: NDArray[Any]) -> tuple[NDArray[np.intp], list[int]]:
    codes, different = pd.factorize(keys, size_hint=256)
    early = codes[:2048]
    highest = np.maximum.accumulate(early if early.max(initial=0) + 1 == len(different) else codes)
    return codes, np.searchsorted(highest, np.arange(len(different))).tolist()


def _decoded(column: Column) -> list[str]:
    texts = list(map(bytes.decode, column.tolist()))
    data = column.tobytes()
    if data.isascii() and b"\t" not in data:  # spaces were trimmed as it was packed
        return texts
    return list(map(tidy, texts))


def among(column: Column, texts: Sequence[str]) -> NDArray[np.bool_]:
    """Which cells are one of these texts."""
    if not is_packed(column):
        return np.fromiter(map(frozenset(texts).__contains__, column), bool, len(column))
    wanted = np.array([text.encode() for text in texts])
    starts = np.zeros(256, bool)
    starts[wanted.astype("S1").view(np.uint8)] = True
    where = starts[np.ascontiguousarray(column).view(np.uint8)[:: column.itemsize]]
    where[where] = np.isin(column[where], wanted)
    return where


def text_at(column: Column, index: int) -> str:
    cell = column[index]
    return tidy(cell.decode()) if isinstance(cell, bytes) else cell


def equals(column: Column, text: str) -> NDArray[np.bool_]:
    return np.asarray(column == (text.encode() if is_packed(column) else text))


def spread(column: Column, size: int = 120) -> list[str]:
    """Some cells from all along a column, none of them empty or missing."""
    cells = _spread(column, size)
    if len(cells) < size / 4 < len(column) / 4:
        cells = _spread(column[~equals(column, "")], size)
    return cells


def _spread(column: Column, size: int) -> list[str]:
    cells = (text_at(column, at) for at in range(0, len(column), max(len(column) // size, 1)))
    return [cell for cell in cells if not is_missing(cell)]
