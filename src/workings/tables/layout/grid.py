"""A table's cells in named columns, before they have types."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from workings.tables.cells import Column, Row, equals, is_packed, text_at
from workings.tables.table import Account, count, listed


@dataclass(frozen=True, slots=True)
class Grid:
    """Named columns of untyped cells, and the source's number for each row.

    Attributes:
        gaps: The lines that come after a blank line, a heading or a repeated header.
        sections: The title of each section, by the line at which it starts.
    """

    names: list[str]
    columns: list[Column]
    lines: NDArray[np.int32]
    gaps: frozenset[int] = frozenset()
    sections: dict[int, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.lines)

    def row(self, index: int) -> Row:
        return Row(int(self.lines[index]), [text_at(column, index) for column in self.columns])

    def rows_at(self, lines: Sequence[int]) -> list[int]:
        """The index of each of these lines that the grid has."""
        return np.flatnonzero(np.isin(self.lines, lines)).tolist() if len(lines) else []

    def rows_with(self, cells: dict[int, str]) -> NDArray[np.intp]:
        """The rows that have each of these texts in the column at its place."""
        first, *others = sorted(cells, key=lambda at: not is_packed(self.columns[at]))
        rows = np.flatnonzero(equals(self.columns[first], cells[first]))
        for at in others:
            rows = rows[equals(self.columns[at][rows], cells[at])]
        return rows

    def start(self, size: int) -> "Grid":
        columns = [column[:size] for column in self.columns]
        return replace(self, columns=columns, lines=self.lines[:size])

    def without(self, rows: NDArray[np.intp] | list[int]) -> "Grid":
        if not len(rows):
            return self
        keep: slice | NDArray[np.bool_] = slice(len(self) - len(rows))
        if min(rows) < len(self) - len(rows):
            keep = np.isin(np.arange(len(self)), rows, invert=True)
        columns = [column[keep] for column in self.columns]
        return replace(self, columns=columns, lines=self.lines[keep])


def named(grid: Grid, account: Account, *, had_header: bool = True) -> Grid:
    """Drop the columns that have neither name nor cells, and give each of the rest its own name."""
    pairs = zip(grid.names, grid.columns, strict=True)
    kept = [(name, column) for name, column in pairs if name or not equals(column, "").all()]
    if dropped := len(grid.names) - len(kept):
        account.note(f"Left out {count(dropped, 'column')} with no name and no values")
    names = column_names([name for name, _ in kept], account if had_header else Account())
    return replace(grid, names=names, columns=[column for _, column in kept])


def column_names(wanted: list[str], account: Account) -> list[str]:
    """Names that differ even to SQL, which ignores case."""
    reserved = {name.casefold() for name in wanted}
    taken: set[str] = set()
    names = []
    for place, given in enumerate(wanted, 1):
        name = stem = given or f"column_{place}"
        number = 1
        while name.casefold() in taken or (name != given and name.casefold() in reserved):
            number += 1
            name = f"{stem}_{number}"
        taken.add(name.casefold())
        names.append(name)
    if changed := [name for name, given in zip(names, wanted, strict=True) if name != given]:
        account.note(f"Columns with no name, or a repeated one, are called {listed(changed)}")
    return names
