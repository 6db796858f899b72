"""The rows under a header: where they end, and gathering them into columns."""

import re
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from workings.core.errors import UsageError
from workings.tables.cells import (
    PACKED_WIDTH,
    Column,
    Row,
    column_of,
    equals,
    is_packed,
    unpacked,
)
from workings.tables.layout.header import Head, find_head, kind_of
from workings.tables.layout.total_labels import is_totals_label
from workings.tables.options import Options, flag
from workings.tables.readers.source import NoDataError, check_shape
from workings.tables.table import Account, count, listed

_SOURCE = r"(?:notes?|sources?|quellen?|fuentes?|fonte|bron|nota|hinweis|stand|legend|key) ?:"
_REMARK = re.compile(
    rf"{_SOURCE}"
    r"|(?:generated|exported|printed|created|prepared|data extracted|last updated|copyright"
    r"|end of|page \d)\b|[*†‡©¹²³※注]|[(\[]\w[)\]]|\d\) |\(\d+ rows?|# |//|[-_=]{3}|.{1,30}:$",
    re.IGNORECASE,
)
_MAX_FOOT_ROWS = 300


@dataclass(frozen=True, slots=True)
class Grid:
    """Named columns of untyped cells, and the source's number for each row."""

    names: list[str]
    columns: list[Column]
    lines: NDArray[np.int32]

    def without(self, rows: NDArray[np.intp] | list[int]) -> "Grid":
        if not len(rows):
            return self
        keep: slice | NDArray[np.bool_] = slice(len(self.lines) - len(rows))
        if min(rows) < len(self.lines) - len(rows):
            keep = np.isin(np.arange(len(self.lines)), rows, invert=True)
        return Grid(self.names, [column[keep] for column in self.columns], self.lines[keep])


class Body:
    """Takes a table's rows, a batch at a time, and gives its grid."""

    def __init__(self, top: list[Row], options: Options, account: Account) -> None:
        rows = [row for row in top if any(row.cells)]
        if not rows:
            raise NoDataError
        check_shape(0, max(len(row.cells) for row in rows[:100]), options.max_file_mb)
        self.head: Head = find_head(rows, options, account)
        self.width = len(self.head.names)
        self.first_line = rows[self.head.start - 1].line + 1 if self.head.start else 0
        self._options, self._account = options, account
        self._parts: list[list[Column]] = [[] for _ in range(self.width)]
        self._lines: list[NDArray[np.int32]] = []
        self._rows = self._blank = 0
        self._short: list[int] = []
        self._fewest = self.width
        self._remarks: list[Row] = []

    def add_rows(self, rows: list[Row], *, last: bool) -> None:
        """Add rows of any length. With `last`, they may end in notes."""
        rows = [row for row in rows if row.line >= self.first_line]
        filled = [row for row in rows if any(row.cells)]
        end = self._options.last_row
        if end:
            self._set_aside([row for row in filled if row.line > end], "after the last row")
            filled = [row for row in filled if row.line <= end]
        elif last:
            filled = self.without_foot(self._first_table(filled, rows), rows)
        if filled:
            stop = filled[-1].line if last else np.inf
            self._blank += sum(row.line < stop and not any(row.cells) for row in rows)
        width = self.width
        odd = {row.line for row in filled if len(row.cells) != width or not row.cells[-1]}
        kept = [row for row in filled if row.line not in odd or self._belongs(row)]
        check_shape(self._rows + len(kept), width, self._options.max_file_mb)
        cells = [[*r.cells, *[""] * width][:width] if r.line in odd else r.cells for r in kept]
        if kept:
            columns = [column_of(column) for column in zip(*cells, strict=True)]
            self.add_columns(columns, np.array([row.line for row in kept], np.int32))

    def add_columns(self, columns: list[Column], lines: NDArray[np.int32]) -> None:
        """Add rows that are known to have the right length."""
        for parts, column in zip(self._parts, columns, strict=True):
            parts.append(column)
        self._lines.append(lines)
        self._rows += len(lines)

    def finish(self) -> Grid:
        """Join the batches, and leave out what is blank or repeats the header."""
        account = self._account
        columns = [_joined(self._parts.pop(0)) for _ in range(self.width)]
        grid = Grid(
            self.head.names, columns, np.concatenate(self._lines or [np.empty(0, np.int32)])
        )
        blank = _rows_equal(grid, [""] * self.width)
        grid = grid.without(blank)
        if skipped := self._blank + len(blank):
            account.note(f"Skipped {count(skipped, 'blank row')}")
        for row in self.head.rows if self.width > 1 or self.head.pattern.kinds else ():
            if len(again := _rows_equal(grid, [*row.cells, *[""] * self.width])):
                places = account.places(grid.lines[again].tolist())
                fact = f"The header comes again at {places}, and the rows under it were joined on"
                account.note(fact, warns=True)
                grid = grid.without(again)
        self._set_aside(self._remarks, "remarks among the rows", warns=True)
        if self._short:
            account.note(
                f"There are too few fields at {account.places(self._short)}; "
                "the last columns were taken to be the missing ones",
                warns=not all(equals(each, "").all() for each in grid.columns[self._fewest :]),
            )
        if len(grid.lines):
            account.detected["last_row"] = int(grid.lines[-1])
        else:
            account.note("There is a header, but no row of data", warns=True)
        return named(grid, account, had_header=bool(self.head.rows))

    def _belongs(self, row: Row) -> bool:
        """Judge a row that is too long, too short or ends in an empty cell."""
        if self.width > 1 and row.cells[0] and not any(row.cells[1:]):
            misplaced = 0 in self.head.pattern.labels(row) and self.head.pattern.typical > 2
            if (misplaced or row.cells[0].startswith("# ")) and not self._options.last_row:
                self._remarks.append(row)
                return False
        if any(row.cells[self.width :]):
            raise UsageError(
                f"{self._account.places([row.line])} has {len(row.cells)} fields, where the table "
                f"has {count(self.width, 'column')}: {listed(row.cells, 8)}. Put quotes around a "
                f"value that holds the separator, or check {flag('separator')} and --header."
            )
        if any(self.head.names[len(row.cells) :]):
            self._short.append(row.line)
            self._fewest = min(self._fewest, len(row.cells))
        return True

    def _first_table(self, filled: list[Row], rows: list[Row]) -> list[Row]:
        """Stop where a blank row is followed by another header."""
        pattern = self.head.pattern
        headers = [row.filled for row in self.head.rows]
        for at in _after_blanks(filled, rows):
            wide = [row for row in filled[at : at + 4] if len(row.filled) > 1][:2]
            if len(wide) < 2 or wide[0].filled in headers or not pattern.kinds:
                continue
            heading, values = ({kind_of(cell) for cell in row.filled} for row in wide)
            if heading == {"text"} and pattern.labels(wide[0]) and values & {"number", "date"}:
                self._account.briefs.append("a second table set aside")
                self._account.note(
                    f"Set aside {self._account.unit}s {filled[at].line}-{filled[-1].line}, "
                    "which look like another table",
                    mend=f"Read that with --header {wide[0].line}, or all with --last-row.",
                    warns=True,
                )
                return filled[:at]
        return filled

    def without_foot(self, filled: list[Row], rows: list[Row]) -> list[Row]:
        """The rows of `filled` above any footnotes. `rows` has the blank ones too."""
        start = len(filled)
        while start > max(len(filled) - _MAX_FOOT_ROWS, 0) and self._may_be_note(filled[start - 1]):
            start -= 1
        gaps = set(_after_blanks(filled, rows)) if start < len(filled) else set()
        if len(gaps) > max(len(filled) / 2, 1):  # double-spaced
            gaps = set()
        for at in range(start, len(filled)):
            if (at or self._rows) and self._is_note(filled[at], after_blank=at in gaps):
                self._set_aside(filled[at:], "below the table")
                return filled[:at]
        return filled

    def _may_be_note(self, row: Row) -> bool:
        pattern, filled = self.head.pattern, row.filled
        has_value = bool(pattern.values(row))
        if has_value and is_totals_label(filled[0]):
            return False
        if len(filled) != pattern.typical and re.match(_SOURCE, filled[0], re.IGNORECASE):
            return True
        if _REMARK.match(filled[0]) and kind_of(filled[0]) == "text":
            return len(filled) < pattern.typical or (bool(pattern.kinds) and not has_value)
        if has_value or len(pattern.used) < 2:
            return False
        return len(filled) <= max(min(2, pattern.typical - 1), 1) or len(row.cells) < self.width

    def _is_note(self, row: Row, *, after_blank: bool) -> bool:
        first = row.filled[0]
        if _REMARK.match(first) or after_blank:
            return True
        is_alone = len(row.filled) == 1 and self.head.pattern.typical > 1
        is_sentence = len(first.split()) > 6 or ": " in first
        return is_alone and (is_sentence or row.cells.index(first) in self.head.pattern.labels(row))

    def _set_aside(self, rows: list[Row], where: str, *, warns: bool = False) -> None:
        if rows:
            self._account.briefs.append(f"{count(len(rows), 'row')} {where} set aside")
            self._account.note(
                f"Set aside {self._account.places([row.line for row in rows])}, {where}",
                cells=[" ".join(row.filled) for row in rows],
                warns=warns,
            )


def grid_of(rows: list[Row], options: Options, account: Account) -> Grid:
    """The table in some rows that are all at hand."""
    body = Body(rows, options, account)
    body.add_rows(rows, last=True)
    return body.finish()


def named(grid: Grid, account: Account, *, had_header: bool = True) -> Grid:
    """Drop the columns that have neither name nor cells, and give each of the rest its own name."""
    pairs = zip(grid.names, grid.columns, strict=True)
    kept = [(name, column) for name, column in pairs if name or not equals(column, "").all()]
    if dropped := len(grid.names) - len(kept):
        account.note(f"Left out {count(dropped, 'column')} with no name and no values")
    names = column_names([name for name, _ in kept], account if had_header else Account())
    return Grid(names, [column for _, column in kept], grid.lines)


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


def _after_blanks(filled: list[Row], rows: list[Row]) -> list[int]:
    lines = {row.line for above, row in pairwise(rows) if not any(above.cells)}
    return [at for at, row in enumerate(filled) if at and row.line in lines]


def _rows_equal(grid: Grid, cells: list[str]) -> NDArray[np.intp]:
    pairs = sorted(zip(grid.columns, cells, strict=False), key=lambda pair: not is_packed(pair[0]))
    rows = np.flatnonzero(equals(*pairs[0]))
    for column, cell in pairs[1:]:
        rows = rows[equals(column[rows], cell)]
    return rows


def _joined(parts: list[Column]) -> Column:
    if any(map(is_packed, parts)):
        loose = [part for part in parts if not is_packed(part)]
        if all(max(map(len, part)) < PACKED_WIDTH for part in loose):
            return np.concatenate([part if is_packed(part) else _pack(part) for part in parts])
    return np.concatenate([unpacked(part) for part in parts] or [column_of([])])


def _pack(column: Column) -> Column:
    return np.array([cell.encode() for cell in column], "S")
