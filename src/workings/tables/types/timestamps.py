"""Whole columns of dates with times, with no Python object for each row.

As with numbers, a column has few shapes: `0000-00-00 00:00`. One cell of each is parsed, which
tells where the day, the figures of the time and the zone stand in all the others.
"""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from workings.tables.cells import SLICE, Column, distinct_rows, in_parallel, matrix_of
from workings.tables.types.times import find_clock

_MOST_SHAPES = 400


class Parts(NamedTuple):
    """Each cell's day as text, its time of day, and its zone as text."""

    days: Column
    microseconds: NDArray[np.int64]
    zones: Column


def split_timestamps(column: Column) -> Parts | None:
    """Take a packed column apart, unless it is too uneven or has an impossible time."""
    slices = [column[start : start + SLICE] for start in range(0, len(column), SLICE)]
    parts = list(in_parallel(_split, slices))
    if not parts or None in parts:
        return None
    return Parts(*map(np.concatenate, zip(*parts, strict=True)))


def _split(column: Column) -> Parts | None:
    matrix = matrix_of(column)
    figures = matrix - np.uint8(ord("0"))
    codes, firsts = distinct_rows(matrix - figures * (figures < 10))
    if len(firsts) > _MOST_SHAPES:
        return None
    texts = [column[first].decode("latin-1") for first in firsts]  # a character for each byte
    clocks = list(map(find_clock, texts))
    day_ends = [
        len(text[: clock.start() - 1].rstrip(", ") if clock else text)
        for text, clock in zip(texts, clocks, strict=True)
    ]
    zone_spans = [slice(*clock.span("zone")) if clock else slice(0, 0) for clock in clocks]
    days = _blank(len(column), max(day_ends))
    zones = _blank(len(column), max(span.stop - span.start for span in zone_spans))
    microseconds = np.zeros(len(column), np.int64)
    for code, (clock, day_end, zone) in enumerate(zip(clocks, day_ends, zone_spans, strict=True)):
        rows = np.flatnonzero(codes == code) if len(firsts) > 1 else slice(None)
        cells = matrix.take(rows, axis=0) if isinstance(rows, np.ndarray) else matrix
        days[rows, :day_end] = cells[:, :day_end]
        if zone.stop > zone.start:
            zones[rows, : zone.stop - zone.start] = cells[:, zone]
        if clock:
            if (times := _times(cells, clock)) is None:
                return None
            microseconds[rows] = times
    return Parts(_as_column(days), microseconds, _as_column(zones))


def _times(cells: NDArray[np.uint8], clock: re.Match[str]) -> NDArray[np.int64] | None:
    def number(group: str) -> NDArray[np.int32]:
        value = np.zeros(len(cells), np.int32)
        for place in range(*clock.span(group))[:6]:
            value = value * 10 + (cells[:, place] - np.uint8(ord("0")))
        return value

    hours, minutes, seconds = number("hour"), number("minute"), number("second")
    if hours.max() > (12 if clock["half"] else 23) or minutes.max() > 59 or seconds.max() > 59:
        return None
    if clock["half"]:
        hours = hours % 12 + 12 * (clock["half"][0] in "pP")
    fractions = number("fraction") * 10 ** max(6 - len(clock["fraction"] or ""), 0)
    whole: NDArray[np.int64] = (hours * 3600 + minutes * 60 + seconds).astype(np.int64)
    whole *= 10**6
    whole += fractions
    return whole


def _blank(rows: int, width: int) -> NDArray[np.uint8]:
    return np.zeros((rows, 1 if width < 2 else -(-width // 8) * 8), np.uint8)


def _as_column(matrix: NDArray[np.uint8]) -> Column:
    return matrix.view(f"S{matrix.shape[1]}").ravel()
