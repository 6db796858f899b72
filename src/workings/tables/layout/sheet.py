"""All the cells of a sheet or text file, as a reader delivers them.

The cells are held in columns. The layout is worked out from an outline, which for a long sheet has
only the rows near its start, its end and its blank rows, so that length costs next to nothing.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np
from numpy.typing import NDArray

from workings.tables.cells import (
    PACKED_WIDTH,
    Column,
    Row,
    column_of,
    equals,
    is_packed,
    text_at,
    unpacked,
)
from workings.tables.layout.grid import Grid
from workings.tables.layout.patterns import Line
from workings.tables.options import Options
from workings.tables.readers.source import check_shape

_WHOLE_ROWS = 1500  # a batch of no more is outlined whole
_EDGE_ROWS = 300
_NEAR_ROWS = 12  # outlined on each side of a break
_MOST_BREAKS = 500  # in the middles of long batches


@dataclass(frozen=True, slots=True)
class Batch:
    """Rows that are not blank. `lengths` has how many fields each had, unless all had all."""

    columns: list[Column]
    lines: NDArray[np.int32]
    lengths: NDArray[np.int32] | None = None

    def between(self, first: int, last: int) -> "Batch":
        rows = slice(*np.searchsorted(self.lines, [first, last + 1]))
        lengths = None if self.lengths is None else self.lengths[rows]
        return Batch([column[rows] for column in self.columns], self.lines[rows], lengths)

    def within(self, left: int, right: int | None) -> "Batch":
        """The rows that have cells in these columns."""
        if not left and right is None:
            return self
        columns = self.columns[left:right]
        if not columns:
            return self.between(0, 0)
        grid = Grid([], columns, self.lines)
        grid = grid.without(grid.rows_with(dict.fromkeys(range(len(columns)), "")))
        return Batch(grid.columns, grid.lines)

    def row(self, index: int) -> Row:
        cells = [text_at(column, index) for column in self.columns]
        if self.lengths is not None:
            cells = (cells + [""] * self.lengths[index])[: self.lengths[index]]
        return Row(int(self.lines[index]), cells)


class Sheet:
    """Takes rows in order, a batch at a time."""

    def __init__(self, options: Options) -> None:
        self.outline: list[Line] = []
        self.blanks: list[int] = []
        self._options = options
        self._batches: list[Batch] = []
        self._rows = 0
        self._after_blank = False
        self._breaks_left = _MOST_BREAKS
        self._columns_seen: set[int] = set()

    @classmethod
    def of(cls, table: Sequence[Sequence[str]], options: Options) -> "Sheet":
        """The sheet that has these rows of cells, numbered from 1."""
        sheet = cls(options)
        sheet.add_rows([Row(*each) for each in enumerate(table, 1)])
        return sheet

    def add_rows(self, rows: list[Row]) -> None:
        """Add rows of any length, blank ones too."""
        filled, gaps = list[Row](), set[int]()
        for row in rows:
            if not (has_cells := any(row.cells)):
                self.blanks.append(row.line)
            else:
                gaps.update([len(filled)] * self._after_blank)
                filled.append(row)
            self._after_blank = not has_cells
        if not filled:
            return
        lengths = np.array([len(row.cells) for row in filled], np.int32)
        self._rows += len(filled)
        check_shape(self._rows, int(lengths.max()), self._options.max_file_mb)
        columns = zip_longest(*(row.cells for row in filled), fillvalue="")
        lines = np.array([row.line for row in filled], np.int32)
        self._batches.append(Batch([column_of(column) for column in columns], lines, lengths))
        lone = {at for at, row in enumerate(filled) if len(row.cells) - row.cells.count("") == 1}
        breaks = gaps | (lone if len(lone) < len(filled) / 2 else set())
        for at in self._outlined(len(filled), breaks, filled[0].line, edge=_EDGE_ROWS):
            self.outline.append(Line(*filled[at], gap=at in gaps))

    def add_columns(self, columns: list[Column], lines: NDArray[np.int32]) -> None:
        """Add rows that all have the same length."""
        grid = Grid([], columns, lines)
        blank = grid.rows_with(dict.fromkeys(range(len(columns)), ""))
        gaps = set((blank - np.arange(len(blank))).tolist()) | set([0] * self._after_blank)
        self.blanks += lines[blank].tolist()
        grid = grid.without(blank)
        self._after_blank = len(grid) in gaps
        if not len(grid):
            return
        self._rows += len(grid)
        self._batches.append(Batch(grid.columns, grid.lines))
        for at in self._outlined(len(grid), gaps, int(lines[0]), edge=0):
            self.outline.append(Line(*grid.row(at), gap=at in gaps))

    def _outlined(self, size: int, breaks: set[int], line: int, *, edge: int) -> Sequence[int]:
        if edge and size <= _WHOLE_ROWS:
            return range(size)
        chosen = sorted(breaks)[: self._breaks_left]
        self._breaks_left -= len(chosen)
        near = {at + step for at in chosen for step in range(-_NEAR_ROWS, _NEAR_ROWS)}
        for at in self._column_starts():
            near.update(range(at, at + _NEAR_ROWS))
        if header := self._options.header:  # its row is no further down than its line
            near.update(range(min(header[1] - line + edge, size)) if edge else ())
        return sorted(
            at for at in near.union(range(edge), range(size - edge, size)) if 0 <= at < size
        )

    def _column_starts(self) -> Iterator[int]:
        """The rows of the latest batch at which a column has its first cell, as a table may."""
        for at, column in enumerate(self._batches[-1].columns):
            if at in self._columns_seen:
                continue
            filled = [0] if column[0] else np.flatnonzero(~equals(column, ""))
            if len(filled):
                self._columns_seen.add(at)
                yield int(filled[0])

    def between(self, first: int, last: int) -> list[Batch]:
        """The rows from one line to another."""
        parts = (b for b in self._batches if b.lines[0] <= last and b.lines[-1] >= first)
        return [part for batch in parts if len((part := batch.between(first, last)).lines)]

    def release(self) -> None:
        """Let go of the cells, so that those taken with `between` are freed as they are joined."""
        self._batches = []


def joined(parts: list[Column]) -> Column:
    """One column from its parts, packed if any is and all can be."""
    if any(map(is_packed, parts)):
        loose = [part for part in parts if not is_packed(part)]
        if all(max(map(len, part)) < PACKED_WIDTH for part in loose):
            return np.concatenate([part if is_packed(part) else _pack(part) for part in parts])
    return np.concatenate([unpacked(part) for part in parts] or [column_of([])])


def _pack(column: Column) -> Column:
    return np.array([cell.encode() for cell in column], "S")
