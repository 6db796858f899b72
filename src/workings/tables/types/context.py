"""What the typing of one table's columns shares: its options, its account and its notes."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Any

import numpy as np
from numpy.typing import NDArray

from workings.tables import cells
from workings.tables.options import Options
from workings.tables.table import Account, listed, quoted


@dataclass(frozen=True, slots=True)
class Misfit:
    """Why a column is not of the type that most of it is, and a cell that shows it."""

    why: str
    index: int


@dataclass(slots=True)
class Context:
    """Gathers like changes to several columns, so that each is told once.

    Attributes:
        added: For a column of the file, the new columns that go after it, by name.
    """

    names: list[str]
    lines: NDArray[np.int32]
    options: Options
    account: Account
    added: dict[str, dict[str, Any]] = field(default_factory=lambda: defaultdict(dict))
    _changes: dict[tuple[str, bool], list[str]] = field(default_factory=lambda: defaultdict(list))
    _spellings: dict[str, None] = field(default_factory=dict)
    _with_missing: dict[str, None] = field(default_factory=dict)

    @property
    def is_basic(self) -> bool:
        """Whether to keep to the types of version 1: for its records, and for a view in SQL."""
        return self.options.as_released or self.account.unit == "sampled line"

    @property
    def earlier_types(self) -> Mapping[str, str]:
        return self.options.carried.types if self.options.carried else {}

    def this_year(self) -> int:
        """The year in which this file was first read, so that a replay keeps its centuries."""
        earlier = self.options.earlier
        year = (earlier.year if earlier and earlier.is_same_file else None) or date.today().year
        self.account.detected["year"] = year
        return year

    def change(self, name: str, what: str, *, matters: bool = False) -> None:
        """Tell of a change to a column. `what` has {} where the columns' names go."""
        self._changes[what, matters].append(name)

    def carry(self, name: str, kind: str) -> None:
        """Give the column this type in the next file too."""
        self.account.carried.setdefault("types", {})[name] = kind

    def assume(self, name: str, fact: str, other: str, kind: str = "type", **how: Any) -> None:
        """Record a decision on a column whose other reading is the type `other`."""
        otherwise = f"With {quoted(name)} as {_PLURALS[other]},"
        how.setdefault("mend", f"If not, make it {other} with --type.")
        options = {"types": {name: other}}
        self.account.assume(kind, fact, options=options, otherwise=otherwise, columns=[name], **how)

    def add_column(self, beside: str, word: str, values: Any) -> str:
        """Add a column after another, and return its name."""
        taken = {name.casefold() for name in self.names}
        name = f"{beside} {word}"
        while name.casefold() in taken:
            name += "_"
        self.added[beside][name] = values
        return name

    def missing(self, name: str, spellings: list[str]) -> None:
        """Tell of the cells that were read as missing."""
        if errors := [text for text in spellings if cells.SPREADSHEET_ERROR.fullmatch(text)]:
            fact = f"Spreadsheet errors in {quoted(name)} were read as missing"
            self.account.note(fact, cells=errors, warns=True, columns=[name])
        if others := [text for text in spellings if text and text not in errors]:
            self._spellings |= dict.fromkeys(others)
            self._with_missing[name] = None

    def finish(self) -> None:
        if self._with_missing:
            fact = f"Read as missing in {listed(list(self._with_missing))}"
            self.account.note(fact, cells=list(self._spellings))
        for (what, matters), names in self._changes.items():
            self.account.note(what.format(listed(names, 8)), matters=matters)


_PLURALS = {"text": "text", "integer": "numbers", "decimal": "numbers", "date": "dates"}
