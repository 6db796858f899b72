"""Splitting a block of lines that has no quotes, with NumPy: eight bytes of each cell at a time."""

import numpy as np
from numpy.typing import NDArray

from workings.tables.cells import PACKED_WIDTH, Column
from workings.tables.readers.dialect import Dialect

_MASKS = np.array([2 ** (8 * size) - 1 for size in range(9)], "<u8")


def split_plain(text: str, dialect: Dialect, width: int) -> list[Column] | None:
    """A block's columns as bytes, if each line has `width` short cells."""
    if '"' in text or not dialect.is_simple or not width:
        return None
    data, mark = text.encode(), dialect.separator
    characters = np.frombuffer(data, np.uint8)
    breaks = characters == ord("\n")
    ends = np.flatnonzero(breaks | (characters == ord(mark)))
    if len(ends) != np.count_nonzero(breaks) * width or not breaks[ends[width - 1 :: width]].all():
        return None
    # The eight bytes from each place in the block, as one number.
    words = np.ndarray(
        len(data) + PACKED_WIDTH, "<u8", data + bytes(PACKED_WIDTH + 8), strides=(1,)
    )
    starts = np.concatenate([[0], ends[width - 1 : -1 : width] + 1])
    columns = []
    for at in range(width):
        sizes = ends[at::width] - starts
        if (longest := int(sizes.max())) >= PACKED_WIDTH:
            return None
        columns.append(_gathered(words, starts, sizes, longest))
        starts = ends[at::width] + 1
    return _stripped(columns, data)


def _stripped(columns: list[Column], data: bytes) -> list[Column]:
    if b" " not in data and b"\t" not in data:
        return columns
    return [np.strings.strip(column) if _has_margins(column) else column for column in columns]


def _has_margins(column: Column) -> bool:
    """Whether a cell may start or end in a space, which is quicker to ask than to mend."""
    characters = column.view(np.uint8)
    is_space = (characters == ord(" ")) | (characters == ord("\t"))
    size = column.itemsize
    ends = is_space[:-1] & (characters[1:] == 0)
    return bool(ends.any() or is_space[::size].any() or is_space[size - 1 :: size].any())


def _gathered(
    words: NDArray[np.uint64], starts: NDArray[np.intp], sizes: NDArray[np.intp], longest: int
) -> Column:
    if longest <= 8:
        size = next(size for size in (1, 2, 4, 8) if size >= longest)
        cells: NDArray[np.uint64] = words[starts] & _MASKS.take(sizes)
        return cells.astype(f"<u{size}", copy=False).view(f"S{size}")
    parts = np.empty((len(starts), -(-longest // 8)), "<u8")
    for part in range(parts.shape[1]):
        masks = _MASKS.take(sizes - 8 * part, mode="clip")
        np.bitwise_and(words[8 * part :][starts], masks, out=parts[:, part])
    return parts.view(f"S{parts.shape[1] * 8}").ravel()
