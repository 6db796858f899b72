"""The signs that a row sums up others, and their weight together."""

from bisect import bisect_left
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from workings.tables.cells import spread, text_at
from workings.tables.layout.grid import Grid
from workings.tables.layout.patterns import is_value, kind_of
from workings.tables.layout.totals.amounts import Amounts
from workings.tables.layout.vocabulary import DATE_NAME, says

Word: TypeAlias = Literal["total", "phrase", "statistic", "none"]
SURE, DOUBTFUL = 3, 2
_SAMPLE_ROWS = 30
_WORDS: dict[Word, int] = {"total": 2, "phrase": 1, "statistic": 1, "none": -2}


@dataclass(frozen=True, slots=True, kw_only=True)
class Evidence:
    """What speaks for and against one row being a total.

    Attributes:
        word: "total" for that word alone, and "phrase" for "North total" or "Total Tools".
        proof: How well it adds up: 0 not at all, 1 or 2 as chance might give, 3 or 4 beyond that.
        is_plausible: It doesn't add up, but is of the size that a total would be.
        is_sparse: It is empty where the other rows are filled.
        is_misplaced: It has words in a column of dates or numbers.
        has_details: It has a date or words beyond its label, as an item has.
        is_at_edge: It ends the table or a section, or it starts the table and adds up.
        could_be_name: Its label has a proper name, as a firm's or a product's has.
        has_peers: Other rows like it add up, or it stands under one that does.
    """

    word: Word
    proof: int
    has_numbers: bool
    is_plausible: bool
    is_sparse: bool
    is_misplaced: bool
    is_wordless: bool
    has_details: bool
    has_own_date: bool
    is_at_edge: bool
    is_after_gap: bool
    could_be_name: bool = False
    has_peers: bool = False

    @property
    def weight(self) -> int:
        """From `SURE` up, the row is set aside. At `DOUBTFUL`, it is kept with a warning."""
        weight = _WORDS[self.word] + self.proof + self.is_sparse + 2 * self.is_misplaced
        weight += self.is_at_edge - 3 * self.has_details
        if self.word in ("statistic", "none"):
            weight += self.is_after_gap + 2 * self.has_peers + (self.is_wordless and self.is_sparse)
            if not (self.proof or self.is_misplaced or self.word == "statistic"):
                weight = min(weight, DOUBTFUL if self.has_peers else 1)
            return max(weight, DOUBTFUL) if self.proof > 2 else weight
        is_ordinary = not (self.is_sparse or self.is_misplaced or self.has_peers)
        if self.could_be_name and is_ordinary and 0 < self.proof < 3:
            weight -= 2
        weight += 1 if self.has_peers else 0 if self.is_at_edge else -2
        if not self.proof and (self.has_numbers or self.word == "phrase"):
            weight += self.is_plausible - 1
        if self.word == "phrase" and self.has_own_date and not self.has_peers:
            weight = min(weight, DOUBTFUL)  # a "Lump sum" may well pay off all that is above it
        return max(weight, DOUBTFUL) if self._needs_warning else weight

    @property
    def _needs_warning(self) -> bool:
        if not self.has_numbers or (self.has_own_date and not (self.proof and self.is_at_edge)):
            return self.is_plausible and self.is_at_edge
        return (
            self.word == "total"
            or (self.is_at_edge and (self.proof > 2 or self.is_plausible))
            or (self.has_peers and not self.has_details)
            or (self.proof > 1 and not (self.has_details or self.could_be_name))
        )


class Shape:
    """What a grid's ordinary rows are like, from a sample of them."""

    def __init__(self, grid: Grid, unusual: set[int]) -> None:
        self._grid = grid
        spaced = range(0, len(grid), len(grid) // _SAMPLE_ROWS + 1)
        rows = [at for at in spaced if at not in unusual] or list(spaced)
        self._cells = {at: grid.row(at).cells for at in rows}
        self._valued = [self._holds_values(at) for at in range(len(grid.columns))]
        self.has_dates = any(says(DATE_NAME, name) for name in grid.names) or any(
            kind_of(cell) == "date" for cells in list(self._cells.values())[:5] for cell in cells
        )

    def _holds_values(self, at: int) -> bool:
        cells = [each[at] for each in self._cells.values() if kind_of(each[at])]
        cells = cells or spread(self._grid.columns[at], 8)
        return sum(map(is_value, cells)) > len(cells) / 2

    def is_sparse(self, row: int) -> bool:
        others = [cells for at, cells in self._cells.items() if at != row]
        return any(
            not cell and sum(not cells[at] for cells in others) <= len(others) / 3
            for at, cell in enumerate(self._grid.row(row).cells)
        )

    def is_misplaced(self, row: int) -> bool:
        """Whether the row's first cell is words, in a column of dates or numbers."""
        at, cell = next(((a, c) for a, c in enumerate(self._grid.row(row).cells) if c), (0, ""))
        return self._valued[at] and kind_of(cell) == "text" and not any(map(str.isdigit, cell[:2]))

    def words(self, row: int) -> list[tuple[int, str]]:
        """The row's words and dates, apart from those that every row has, such as a currency."""
        return [
            (at, cell)
            for at, cell in enumerate(self._grid.row(row).cells)
            if len(cell) > 1
            and kind_of(cell) in ("text", "date")
            and (kind_of(cell) == "date" or any(c[at] != cell for c in self._cells.values()))
        ]

    def details(self, row: int, label: str) -> list[tuple[int, str]]:
        """The row's words and dates beyond its label, which if not given is its first words."""
        words = self.words(row)
        label = label or next((cell for _, cell in words if kind_of(cell) == "text"), "")
        return [(at, cell) for at, cell in words if cell != label]

    def own(self, row: int, details: list[tuple[int, str]]) -> list[str]:
        """Those of a row's details that it doesn't share with a neighbour, as with its group."""
        near = [at for at in (row - 1, row + 1) if 0 <= at < len(self._grid)]
        columns = self._grid.columns
        return [c for at, c in details if all(text_at(columns[at], n) != c for n in near)]


def spans_of(row: int, edges: list[int], end: int) -> list[tuple[int, int]]:
    """The runs of rows that a row could sum: back to one of the `edges`, on to the next, or all."""
    at = bisect_left(edges, row)
    above = [(edge, row) for edge in edges[max(at - 30, 0) : at]]
    below = next((edge for edge in edges[at : at + 3] if edge > row + 1), end)
    return [*reversed(above), (0, row), (row + 1, below), (row + 1, end), (0, end)]


def proof_of(row: int, span: tuple[int, int], amounts: list[Amounts], *, lenient: bool) -> int:
    """How strongly the row's numbers show it to be the sum of a span. See `Evidence.proof`.

    Rates and years never add up, so some columns can do. `lenient` accepts small numbers there.
    """
    if span[0] >= span[1]:
        return 0
    filled = [each for each in amounts if np.nan_to_num(each.values[row])]
    if not filled:
        zeros = [each for each in amounts if each.has(row)]
        return int(bool(zeros) and not any(each.total(*span) for each in zeros))
    if not (summed := [each for each in filled if each.sums(row, *span)]):
        return 0
    several = [each for each in summed if each.count(*span) > 1]
    telling = sum(each.figures(row) >= 3 for each in several)
    if telling:
        return 3 if telling == 1 else 4
    if len(summed) < len(filled):
        return 2 * (lenient and any(abs(each.values[row]) > 3 for each in several))
    return 3 if len(several) > 1 else 2 if several or len(summed) > 1 else 1


def is_plausible(row: int, start: int, amounts: list[Amounts], *, any_size: bool) -> bool:
    """Whether the row is near the sum of the items from `start` on, or larger than each."""
    verdicts = []
    for each in (each for each in amounts if each.has(row)):
        items, value = np.abs(np.diff(each.running[start : row + 1])), each.values[row]
        if value - each.values[row - 1] in (0, 1):  # a year or a count of rows
            continue
        is_near = abs(value - each.total(start, row)) <= abs(value) / 10
        is_large = items.max(initial=0) < abs(value) and (
            any_size or abs(value) < items.sum() * 1.5
        )
        verdicts.append(len(items) > 1 and (is_near or is_large))
    return sum(verdicts) >= max(len(verdicts) / 2, 1)
