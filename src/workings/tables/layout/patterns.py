"""What kinds of cells a row has, and what the rows of one table have in common."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from statistics import median_high

from workings.tables.cells import is_missing
from workings.tables.types.dates import is_date
from workings.tables.types.numerals import parse_numeral

YEAR = re.compile(r"(?:18|19|20|21)\d\d")
_DIGIT = re.compile(r"\d")
_SAMPLE_CELLS = 4000


def kind_of(cell: str) -> str:
    """ "number", "date", "text", or "" for a cell that is empty or missing."""
    if not cell or is_missing(cell):
        return ""
    return _kind_with_digits(cell) if len(cell) < 500 and _DIGIT.search(cell) else "text"


@lru_cache(maxsize=4096, typed=True)
def _kind_with_digits(cell: str) -> str:
    return "number" if parse_numeral(cell) else "date" if is_date(cell) else "text"


def is_value(cell: str) -> bool:
    return kind_of(cell) in ("number", "date")


@dataclass(frozen=True)
class Line:
    """A row that has cells. `number` is the source's, and `gap` says that a blank row is above."""

    number: int
    cells: Sequence[str]
    gap: bool = False

    @cached_property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    @cached_property
    def places(self) -> list[int]:
        """The columns that are filled."""
        return [at for at, cell in enumerate(self.cells) if cell]

    @cached_property
    def has_value(self) -> bool:
        return any(map(is_value, self.filled))

    @property
    def is_lone(self) -> bool:
        return len(self.filled) == 1

    @property
    def label(self) -> str:
        """Its first words, in whichever column they stand."""
        return next((cell for cell in self.filled if kind_of(cell) == "text"), "")

    def cell(self, at: int) -> str:
        return self.cells[at] if at < len(self.cells) else ""

    def repeats(self, other: "Line") -> bool:
        ours, theirs = ("\0".join(row.filled).casefold() for row in (self, other))
        return ours == theirs and self.places == other.places


@dataclass(frozen=True, slots=True)
class Pattern:
    """What the rows of a table are like.

    Attributes:
        kinds: For each column that holds values, "number" or "date".
        used: The columns that hold anything.
        typical: How many cells a row has filled.
    """

    kinds: dict[int, str]
    used: frozenset[int]
    typical: int

    def values(self, row: Line) -> list[int]:
        """The columns in which the row has the value that belongs there."""
        return [at for at in row.places if kind_of(row.cells[at]) == self.kinds.get(at)]

    def labels(self, row: Line) -> list[int]:
        """The columns in which the row has something else where a value belongs."""
        places = (at for at in row.places if at in self.kinds)
        return [at for at in places if kind_of(row.cells[at]) not in ("", self.kinds[at])]

    def is_heading(self, row: Line) -> bool:
        return len(self.labels(row)) > len(self.kinds) / 2 and not self.values(row)


def pattern_of(rows: Sequence[Line]) -> Pattern:
    tallies: dict[int, Counter[str]] = {}
    for row in rows[: max(20, _SAMPLE_CELLS // max(len(rows[0].cells), 1))] if rows else ():
        for at in row.places:
            tallies.setdefault(at, Counter())[kind_of(row.cells[at])] += 1
    kinds = {
        at: kind
        for at, tally in tallies.items()
        for kind in ("date", "number")
        if tally[kind] >= max((tally.total() - tally[""]) / 2, 1)
    }
    return Pattern(kinds, frozenset(tallies), median_high([len(r.filled) for r in rows] or [0]))
