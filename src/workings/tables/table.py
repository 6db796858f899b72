"""A table that has been read, and the account of how."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from workings.core.text import printable
from workings.tables.assumptions import Assumption, Doubt, merged_options
from workings.tables.cells import Row
from workings.tables.options import Options

_MAX_NOTES = 60


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Table:
    """A file or DataFrame, as a program will see it.

    Attributes:
        frame: The data.
        name: What a program calls it: an identifier in both Python and SQL.
        summary: Its size and what was detected, in one line.
        notes: What was detected, set aside or retyped. They may quote cells.
        warnings: Those of the notes that could make an answer wrong.
        model_notes: Those that a model needs to write a right program.
        bare_notes: The same, without any cell's value.
        source: The path that it was read from, or None for a DataFrame.
        sha256: The hash of the file's bytes, or of the DataFrame's contents.
        options: How it was read, as JSON data. Pass it as `like=` to read another file alike.
        assumptions: Each decision that could change a number, with the other reading.
        doubts: The warnings that have no assumption behind them, with their columns.
        lines: For each row of `frame`, its number in the file, or None for a DataFrame.
        row_noun: What those numbers count: "line", "row" or "record".
        units: The currency or unit of each column that has one.
        set_aside: The text of each line that is neither data nor names, by its number.
        sheet_notes: What the workbook's sheets of notes say. `notes` and `model_notes` have it too.
    """

    frame: pd.DataFrame = field(repr=False)
    name: str
    summary: str
    notes: tuple[str, ...] = field(repr=False)
    warnings: tuple[str, ...] = field(repr=False)
    model_notes: tuple[str, ...] = field(repr=False)
    bare_notes: tuple[str, ...] = field(repr=False)
    source: str | None
    sha256: str = field(repr=False)
    options: dict[str, Any] = field(repr=False)
    assumptions: tuple[Assumption, ...] = field(default=(), repr=False)
    doubts: tuple[Doubt, ...] = field(default=(), repr=False)
    lines: NDArray[np.int32] | None = field(default=None, repr=False)
    row_noun: str = field(default="row", repr=False)
    units: dict[str, str] = field(default_factory=dict, repr=False)
    set_aside: dict[int, str] = field(default_factory=dict, repr=False)
    sheet_notes: tuple[str, ...] = field(default=(), repr=False)


@dataclass(frozen=True, slots=True)
class _Note:
    fact: str
    cells: str
    mend: str
    warns: bool
    matters: bool


@dataclass(frozen=True, slots=True)
class NumberForm:
    mark: str
    unit: str


@dataclass(frozen=True, slots=True)
class DateForm:
    order: str


@dataclass(slots=True)
class Account:
    """Gathers what a reading found, as it goes.

    Attributes:
        unit: What the source calls a row: line, row or record.
        briefs: A few words on each main finding, for the summary.
        carried: Guesses that should hold for the next file from the same source.
        detected: Guesses that hold for this file only.
        forms: How each column of numbers or dates was written.
        units: The currency or unit of each column that has one.
        titles: The cells above and below the table, which may show how dates are written.
        place: The options that pick this table out of its file: its sheet and block.
        lines: The source's number for each row of the finished table.
        has_quotes: Whether a text file starts with a quoted field.
    """

    unit: str = "line"
    briefs: list[str] = field(default_factory=list)
    carried: dict[str, Any] = field(default_factory=dict)
    detected: dict[str, Any] = field(default_factory=dict)
    forms: dict[str, NumberForm | DateForm] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    titles: list[str] = field(default_factory=list)
    place: dict[str, Any] = field(default_factory=dict)
    lines: NDArray[np.int32] | None = None
    sheet_notes: list[str] = field(default_factory=list)
    has_quotes: bool = False
    _set_aside: dict[int, str] = field(default_factory=dict)
    _notes: list[_Note] = field(default_factory=list)
    _assumptions: list[Assumption] = field(default_factory=list)
    _doubts: list[Doubt] = field(default_factory=list)

    def note(
        self,
        fact: str,
        *,
        cells: Sequence[str] = (),
        mend: str = "",
        warns: bool = False,
        matters: bool = False,
        columns: Sequence[str] = (),
    ) -> None:
        """Add a note. Cells' values go in `cells` and never in `fact`, which may be sent alone.

        A model is told only of warnings, and of what `matters` to the meaning of the data.
        A warning is also a `Doubt` about `columns`. If an option gives another reading, `assume`.
        """
        shown = f": {listed(cells)}" if cells else ""
        self._notes.append(_Note(fact, shown, mend, warns, matters or warns))
        if warns:
            self._doubts.append(Doubt(message=printable(f"{fact}{shown}."), columns=tuple(columns)))

    def assume(
        self,
        kind: str,
        fact: str,
        *,
        options: Mapping[str, Any],
        otherwise: str,
        columns: Sequence[str] = (),
        settled: bool = False,
        cells: Sequence[str] = (),
        mend: str = "",
        warns: bool = False,
        matters: bool = False,
        noted: bool = True,
    ) -> None:
        """Record a decision, and note it as `note` would unless `noted` is false.

        `options` holds only what differs in the other reading. One that warns is never settled.
        """
        shown = f": {listed(cells)}" if cells else ""
        if noted or warns or matters:
            self._notes.append(_Note(fact, shown, mend, warns, matters or warns))
        self._assumptions.append(
            Assumption(
                kind=kind,
                message=printable(f"{fact}{shown}."),
                options=dict(options),
                columns=tuple(columns),
                settled=settled and not warns,
                otherwise=otherwise,
            )
        )

    def set_aside(self, rows: Iterable[Row]) -> str:
        """Keep the text of rows that are not data, and name them as `places` does."""
        lines = []
        for row in rows:
            lines.append(row.line)
            texts = [*filter(None, [self._set_aside.get(row.line)]), " | ".join(row.filled)]
            self._set_aside[row.line] = " | ".join(dict.fromkeys(texts))
        return self.places(sorted(set(lines)))

    def decisions(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """The fields of a table that hold decisions. `given` has the caller's own options."""
        base = {name: value for name, value in given.items() if value is not None} | self.place
        assumptions = (
            replace(each, options=merged_options(base, each.options)) for each in self._assumptions
        )
        return {
            "assumptions": tuple(assumptions),
            "doubts": tuple(self._doubts),
            "set_aside": dict(sorted(self._set_aside.items())),
            "sheet_notes": tuple(map(printable, self.sheet_notes)),
        }

    def places(self, lines: Sequence[int]) -> str:
        """Name some rows as the source numbers them: "lines 1-3, 9"."""
        runs: list[list[int]] = []
        for line in lines:
            if runs and line <= runs[-1][1] + 1:
                runs[-1][1] = line
            else:
                runs.append([line, line])
        text = ", ".join(f"{a}" if a == b else f"{a}-{b}" for a, b in runs[:5])
        return f"{self.unit}{'s' * (len(lines) > 1)} {text}{', …' * (len(runs) > 5)}"

    def notes(self) -> dict[str, Any]:
        """The fields of a table that hold notes, with the warnings first in each."""
        notes = sorted(self._notes, key=lambda note: not note.warns)
        told = tuple(map(printable, self.sheet_notes))
        whole = [f"{note.fact}{note.cells}. {note.mend}" for note in notes]
        return {
            "notes": _bounded(whole) + told,
            "warnings": _bounded(whole[: sum(note.warns for note in notes)]),
            "model_notes": _bounded([f"{n.fact}{n.cells}." for n in notes if n.matters]) + told,
            "bare_notes": _bounded([f"{note.fact}." for note in notes if note.matters]),
        }

    def options(self, given: Options, sha256: str | None) -> dict[str, Any]:
        """How the table was read, in the form that `like=` takes."""
        return {
            "version": given.version,
            "sha256": sha256,
            "given": given.given(),
            "carried": self.carried,
            "detected": self.detected,
        }

    def summary(self, size: str) -> str:
        """One line: the size, then the main findings."""
        warnings = sum(note.warns for note in self._notes)
        briefs = [*dict.fromkeys(self.briefs), *[count(warnings, "warning")] * bool(warnings)]
        return printable(f"{size} ({', '.join(briefs)})")


def _bounded(notes: list[str]) -> tuple[str, ...]:
    more = [f"There are {len(notes) - _MAX_NOTES} more notes."] * (len(notes) > _MAX_NOTES)
    return tuple(printable(note.strip()) for note in notes[:_MAX_NOTES] + more)


def quoted(text: str, limit: int = 60) -> str:
    """A cell or a name, short and on one line, for a message."""
    text = " ".join(text[: limit * 4].split())
    return f"'{text[: limit - 1]}…'" if len(text) > limit else f"'{text}'"


def listed(texts: Sequence[str], most: int = 4) -> str:
    """The first few of some cells or names, for a message."""
    more = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(quoted(text, 100 if len(texts) < 3 else 60) for text in texts[:most]) + more


def count(number: int, noun: str) -> str:
    """A number with its noun: "1 row", "1,200 rows"."""
    return f"{number:,} {noun}{'s' * (number != 1)}"
