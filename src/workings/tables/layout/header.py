"""Where a table starts: its titles, its header rows and its columns' names."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median_high

from workings.core.errors import UsageError
from workings.tables.cells import Row, is_missing
from workings.tables.options import Options, flag
from workings.tables.table import Account, count, listed
from workings.tables.types.dates import is_date
from workings.tables.types.numerals import MEASURES, is_currency, parse_numeral

_SAMPLE_ROWS = 200
_MAX_HEADER_ROWS = 4
_YEAR = re.compile(r"(?:18|19|20|21)\d\d")
_UNIT = re.compile(r"[(\[].{1,20}[)\]]|in \S{1,12}|\S{1,4}/\S{1,4}")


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

    def values(self, row: Row) -> list[int]:
        """The columns in which the row has the value that belongs there."""
        cells = enumerate(row.cells)
        return [at for at, cell in cells if at in self.kinds and kind_of(cell) == self.kinds[at]]

    def labels(self, row: Row) -> list[int]:
        """The columns in which the row has something else where a value belongs."""
        cells = ((at, cell) for at, cell in enumerate(row.cells) if at in self.kinds)
        return [at for at, cell in cells if kind_of(cell) not in ("", self.kinds[at])]

    def is_heading(self, row: Row) -> bool:
        return len(self.labels(row)) > len(self.kinds) / 2 and not self.values(row)


@dataclass(frozen=True, slots=True)
class Head:
    """The top of a table. `names` has "" for a column without one; data starts at `start`."""

    names: list[str]
    rows: list[Row]
    start: int
    pattern: Pattern


def kind_of(cell: str) -> str:
    """ "number", "date", "text", or "" for a cell that is empty or missing."""
    if not cell or is_missing(cell):
        return ""
    return "number" if parse_numeral(cell) else "date" if is_date(cell) else "text"


def find_head(rows: list[Row], options: Options, account: Account) -> Head:
    """Find the header among the first rows, none of which is blank."""
    if options.header:
        first, last = options.header
        header = [row for row in rows if first <= row.line <= last]
        if first and not header:
            raise UsageError(
                f"{account.places([first])} is blank or too far down to be the header. "
                f"Check {flag('header')}, which counts from 1."
            )
        start = sum(row.line <= last for row in rows)
        pattern = _pattern(_block(rows[start : start + _SAMPLE_ROWS]))
    else:
        sample = rows[:_SAMPLE_ROWS]
        pattern = _pattern(_likely_data(sample))
        header, start = _guess(sample, pattern)
    _tell(rows[: start - len(header)], header, options, account)
    width = max(len(row.cells) for row in header or rows[start : start + 1] or rows)
    names = _names(header, width, pattern, account, join_all=bool(options.header))
    return Head(names, header, start, pattern)


def _block(rows: list[Row]) -> list[Row]:
    """The rows down to a gap after which the columns change, as where a second table starts."""
    for at, (above, row) in enumerate(pairwise(rows), 1):
        if at > 1 and row.line > above.line + 1 and _has_value(above) and not _has_value(row):
            return rows[:at]
    return rows


def _has_value(row: Row) -> bool:
    return any(kind_of(cell) in ("number", "date") for cell in row.cells)


def _likely_data(rows: list[Row]) -> list[Row]:
    wide = [row for row in rows if len(row.filled) > 1]
    rows = wide if len(wide) > len(rows) / 5 else rows
    block = _block(rows)
    is_preamble = all(len(row.filled) <= 2 for row in block) and len(block) < len(rows) / 2
    is_preamble |= max(len(row.filled) for row in block) < max(len(row.filled) for row in rows) - 1
    rows = rows[len(block) :] if is_preamble and len(block) < 20 else block
    return rows[max(1, min(len(rows) // 3, 20)) :] or rows


def _pattern(rows: list[Row]) -> Pattern:
    tallies: dict[int, Counter[str]] = {}
    for row in rows[: max(20, 4000 // max(len(rows[0].cells), 1))] if rows else ():
        for at, cell in enumerate(row.cells):
            if cell:
                tallies.setdefault(at, Counter())[kind_of(cell)] += 1
    kinds = {
        at: kind
        for at, tally in tallies.items()
        for kind in ("date", "number")
        if tally[kind] >= max((tally.total() - tally[""]) / 2, 1)
    }
    return Pattern(kinds, frozenset(tallies), median_high([len(r.filled) for r in rows] or [0]))


def _guess(rows: list[Row], pattern: Pattern) -> tuple[list[Row], int]:
    """The header rows, and the index of the first row of data."""
    start = _first_values(rows, pattern)
    candidates = [at for at in range(start) if not _is_title(rows[at], pattern)]
    if start == len(rows):  # nothing but text, so the first full row names the columns
        enough = min(pattern.typical, len(pattern.used) * 2 // 3 + 1)
        full = [at for at in candidates if len(rows[at].filled) >= enough]
        main = (full or candidates or [0])[0]
        return [rows[main]], main + 1
    if not candidates:
        return [], start
    first = last = max(candidates, key=lambda at: _merit(rows, at, start, pattern))
    while last + 1 < start and last - first + 1 < _MAX_HEADER_ROWS:
        if not _continues(rows[first : last + 1], rows[last + 1], pattern):
            break
        last += 1
    while first - 1 in candidates and last - first + 1 < _MAX_HEADER_ROWS:
        if not _groups(rows[first - 1], rows[first], pattern):
            break
        first -= 1
    return rows[first : last + 1], last + 1


def _first_values(rows: list[Row], pattern: Pattern) -> int:
    """The first row that has the table's values, and is neither export details nor years."""
    for at, row in enumerate(rows):
        values = pattern.values(row)
        if (
            len(values) >= max(len(pattern.labels(row)), 1)
            and not _names_periods(row, values, rows[:at], pattern)
            and not _above_header(rows, at, pattern)
        ):
            return at
    return len(rows)


def _names_periods(row: Row, values: list[int], above: list[Row], pattern: Pattern) -> bool:
    """Whether the row's numbers are names, as in "Country, 2024, 2025" or "Shop, 1, 2, 3"."""
    if any(set(values) <= set(pattern.labels(each)) and len(each.filled) > 1 for each in above):
        return False
    cells = [row.cells[at] for at in values]
    if all(_YEAR.fullmatch(cell) for cell in cells):
        return True
    return len(cells) > 2 and cells in (
        [str(start + n) for n in range(len(cells))] * (len(row.filled) > len(cells))
        for start in (0, 1)
    )


def _above_header(rows: list[Row], at: int, pattern: Pattern) -> bool:
    """Whether a better header than any so far follows, as one does "Account, 12345"."""
    widest = max(len(row.filled) for row in rows[: at + 1])
    headed = any(pattern.is_heading(row) and not _is_title(row, pattern) for row in rows[:at])
    for above, row in pairwise(rows[at : at + 30]):
        filled, after_gap = len(row.filled), row.line > above.line + 1
        wider = filled > widest and filled >= pattern.typical
        if wider or (filled == widest and after_gap and not headed):
            values = pattern.values(row)
            if pattern.is_heading(row) or (
                len(values) > 1 and wider and _names_periods(row, values, rows[: at + 1], pattern)
            ):
                return True
        widest = max(widest, filled)
    return False


def _is_title(row: Row, pattern: Pattern) -> bool:
    filled = row.filled
    if len(pattern.used) < 2:
        return False
    if len(filled) == 1:
        return row.cells.index(filled[0]) <= min(pattern.used)
    is_remark = filled[0].endswith(":") or filled[0].startswith(("# ", "//")) or ": " in filled[0]
    return is_remark and len(filled) < len(pattern.used)


def _merit(rows: list[Row], at: int, start: int, pattern: Pattern) -> tuple[int, bool, int]:
    row = rows[at]
    named = {place for place, cell in enumerate(row.cells) if cell}
    over_values = len(named & pattern.kinds.keys()) - _only_missing(row, pattern)
    adjoins = rows[start - 1].line - row.line == start - 1 - at
    return len(named & pattern.used) + over_values, adjoins or len(row.filled) > 2, -at


def _only_missing(row: Row, pattern: Pattern) -> int:
    cells = [cell for at, cell in enumerate(row.cells) if at in pattern.kinds]
    return sum(len(cell) > 1 and is_missing(cell) for cell in cells)


def _continues(header: list[Row], row: Row, pattern: Pattern) -> bool:
    """Whether the row under the header is more of the header."""
    labels = pattern.labels(row)
    if _is_units(row, pattern) or len({row.cells[at] for at in labels}) == len(pattern.kinds) > 1:
        return True
    named = {at for each in header for at, cell in enumerate(each.cells) if cell}
    above = header[-1].filled
    if pattern.used <= named and len(set(above)) == len(above):
        return False
    fills = {at for at, cell in enumerate(row.cells) if cell} - named
    return bool(labels or pattern.values(row)) or len(fills) > 1


def _is_units(row: Row, pattern: Pattern) -> bool:
    if not any(cell for at, cell in enumerate(row.cells) if at in pattern.kinds):
        return False
    cells = [cell for cell in row.filled if not is_missing(cell) or cell in ("$", "€", "£", "¥")]
    return bool(cells) and all(
        cell in MEASURES or is_currency(cell) or _UNIT.fullmatch(cell) for cell in cells
    )


def _groups(row: Row, below: Row, pattern: Pattern) -> bool:
    """Whether the row above the header names groups of its columns."""
    places = [at for at, cell in enumerate(row.cells) if cell]
    left = min(pattern.used)
    return row.line + 1 == below.line and places != [left, left + 1]


def _names(
    header: list[Row], width: int, pattern: Pattern, account: Account, *, join_all: bool
) -> list[str]:
    levels = [[" ".join(c.split()) for c in row.cells] + [""] * width for row in header]
    levels = [level[:width] for level in levels]
    if (
        len(levels) > 1
        and all(cell.startswith('{"') for cell in header[-1].filled)
        and not join_all
    ):
        account.note(
            f"Left out the row of JSON under the names, at {account.places([header[-1].line])}"
        )
        header, levels = header[:-1], levels[:-1]
    if len(levels) < 2:
        return levels[0] if levels else [""] * width
    if _is_units(header[-1], pattern) and not join_all and _names_all(levels[-2], pattern):
        pairs = zip(levels[-2], levels.pop(), strict=True)
        units = [f"{name} in {unit}" for name, unit in pairs if unit.strip("-–— ")]
        account.note(f"A row of units is under the names: {listed(units, 8)}", matters=True)
        if len(levels) == 1:
            return levels[0]
    first = 0
    if not join_all:  # as few rows as tell the columns apart
        depths = reversed(range(len(levels)))
        first = next((at for at in depths if _names_all(_joined(levels[at:]), pattern)), 0)
    names = _joined(levels[first:])
    stub = min(pattern.kinds, default=0)  # labels on the left, over which a caption may stand
    if not join_all and _names_all(plain := levels[-1][:stub] + names[stub:], pattern):
        names = plain
    above = [cell for level in levels for cell in level if not any(cell in name for name in names)]
    if above:
        account.note(
            f"Headings above the names were left out of them: {listed(above, 8)}",
            mend=f"To join them, give --header {header[0].line}-{header[-1].line}.",
            matters=True,
        )
    if first < len(levels) - 1:
        account.note(f"The names are joined from {len(levels) - first} rows")
    return names


def _joined(levels: list[list[str]]) -> list[str]:
    return [" ".join(dict.fromkeys(filter(None, parts))) for parts in _spanned(levels)]


def _names_all(level: Sequence[str], pattern: Pattern) -> bool:
    names = [name for name in level if name]
    named = {at for at, name in enumerate(level) if name}
    return pattern.used <= named and len(set(names)) == len(names)


def _spanned(levels: list[list[str]]) -> list[list[str]]:
    """Each column's headings, top down. One that is blank above a name repeats from the left."""
    columns = [list(parts) for parts in zip(*levels, strict=True)]
    for left, column in pairwise(columns):
        for depth in range(len(column) - 1):
            if column[depth] or not any(column[depth + 1 :]) or not any(left[depth + 1 :]):
                break
            column[depth] = left[depth]
    return columns


def _tell(titles: list[Row], header: list[Row], options: Options, account: Account) -> None:
    account.detected["header"] = [header[0].line, header[-1].line] if header else 0
    account.titles += [cell for row in titles for cell in row.filled]
    if titles:
        account.briefs.append(f"{count(len(titles), 'title row')} set aside")
        account.note(
            f"Set aside {account.places([row.line for row in titles])}, above the table",
            cells=[" ".join(row.filled) for row in titles],
            matters=True,  # titles often hold the units
        )
    if not header and not options.header:
        account.briefs.append("no header")
        account.note(
            "The first row looks like data, so the columns were numbered",
            mend="If it holds their names, give its number with --header.",
            warns=True,
        )
