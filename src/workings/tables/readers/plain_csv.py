"""Splitting a block of lines that has no quotes, with NumPy: eight bytes of each cell at a time."""

import numpy as np
from numpy.typing import NDArray

from workings.tables.cells import PACKED_WIDTH, Column

_MASKS = np.array([2 ** (8 * size) - 1 for size in range(9)], "<u8")


def split_plain(data: bytes, mark: str, width: int) -> list[Column] | None:
    """A block's columns as bytes, if each line has `width` short cells."""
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
    return columns


def _gathered(
    words: NDArray[np.uint64], starts: NDArray[np.intp], sizes: NDArray[np.intp], longest: int
) -> Column:
    if longest <= 8:
        size = next(size for size in (1, 2, 4, 8) if size >= longest)
        cells = words[starts] & _MASKS.take(sizes)
        return cells.astype(f"<u{size}", copy=False).view(f"S{size}")
    parts = np.empty((len(starts), -(-longest // 8)), "<u8")
    for part in range(parts.shape[1]):
        masks = _MASKS.take(sizes - 8 * part, mode="clip")
        np.bitwise_and(words[8 * part :][starts], masks, out=parts[:, part])
    return parts.view(f"S{parts.shape[1] * 8}").ravel()
