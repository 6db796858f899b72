"""Which rows name a table's columns."""

import re
from dataclasses import dataclass, field

from workings.core.errors import UsageError
from workings.tables.cells import is_missing
from workings.tables.layout import vocabulary
from workings.tables.layout.patterns import YEAR, Line, Pattern, is_value, kind_of, pattern_of
from workings.tables.layout.vocabulary import says
from workings.tables.options import flag
from workings.tables.types.numerals import MEASURES, is_currency

_SAMPLE_ROWS = 200
_MAX_HEADER_ROWS = 4
_MAX_DETAIL_ROWS = 25
_UNIT = re.compile(
    r"[(\[].{1,20}[)\]]|in \S{1,12}|\S{1,4}/\S{1,4}"
    r"|(?i:dollars|euros?|persons|per ?cent|thousands|millions)"
)
_FOOTNOTES = re.compile(r"(?:foot)?notes?:?|symbol legend:?", re.IGNORECASE)
_PERIOD = re.compile(rf"(?:\w{{1,9}}\W)?{YEAR.pattern}\W{{0,2}}\w{{0,9}}")


@dataclass(frozen=True, slots=True)
class Head:
    """The top of a table.

    Attributes:
        rows: The rows of names, if there are any.
        first_line: The line from which the data starts.
        width: How many fields a row should have.
        details: Rows between the names and the data, which describe each column.
        join_all: Whether the user chose the rows, so that each is part of the names.
    """

    rows: list[Line]
    first_line: int
    width: int
    pattern: Pattern
    details: list[Line] = field(default_factory=list)
    join_all: bool = False


def find_head(rows: list[Line]) -> Head:
    """Find the header among the first rows of one table."""
    rows = _above_footnotes(rows[:_SAMPLE_ROWS])
    if head := _series_head(rows):
        return head
    pattern = _likely_pattern(rows)
    header, start = _guess(rows, pattern)
    first_line = header[-1].number + 1 if header else rows[start].number
    return Head(header, first_line, _width(header or rows[start : start + 1]), pattern)


def given_head(rows: list[Line], lines: tuple[int, int], noun: str, *, join_all: bool) -> Head:
    """The header that stands from one line to another, or none for (0, 0)."""
    header = [row for row in rows if lines[0] <= row.number <= lines[1]]
    if lines[0] and not header:
        raise UsageError(
            f"{noun} {lines[0]} is blank or too far down to be the header. "
            f"Check {flag('header')}, which counts from 1."
        )
    if not (header or join_all) and rows:  # as an earlier reading found it, under any titles
        rows = [row for row in rows if row.number >= find_head(rows).first_line] or rows
    body = [row for row in rows if row.number > lines[1]][:_SAMPLE_ROWS]
    first_line = header[-1].number + 1 if header else body[0].number if body else 1
    width = _width(header or (body if join_all else body[:1]))
    pattern = pattern_of(body) if join_all else _likely_pattern(rows[:_SAMPLE_ROWS])
    return Head(header, first_line, width, pattern, join_all=join_all)


def is_units(row: Line, pattern: Pattern) -> bool:
    if not any(at in pattern.kinds for at in row.places):
        return False
    if set(row.filled) == {"-"}:  # no column has a unit, and the row has no label
        return set(row.places) <= pattern.kinds.keys() < pattern.used
    cells = [cell for cell in row.filled if not is_missing(cell) or cell in ("$", "€", "£", "¥")]
    return bool(cells) and all(
        cell in MEASURES or is_currency(cell) or _UNIT.fullmatch(cell) for cell in cells
    )


def could_be_data(header: list[Line], row: Line, pattern: Pattern) -> bool:
    """Whether the row beneath a whole header has a label of its own, as a row of data has."""
    named = {at for each in header for at in each.places}
    words = pattern.used - pattern.kinds.keys()
    return (
        bool(words)
        and pattern.used <= named
        and not is_units(row, pattern)
        and not row.filled[0].startswith('{"')
        and all(row.cell(at) not in ("", header[-1].cell(at)) for at in words)
    )


def _likely_pattern(rows: list[Line]) -> Pattern:
    """The pattern of the rows that lie too far down to be titles or names."""
    wide = [row for row in rows if not row.is_lone]
    likely = wide if len(wide) > len(rows) / 5 else rows
    return pattern_of(likely[max(1, min(len(likely) // 3, 20)) :] or likely)


def _above_footnotes(rows: list[Line]) -> list[Line]:
    """Leave out a closing list of numbered footnotes, which would pass for rows of data."""
    valued = [at for at, row in enumerate(rows) if any(map(is_value, row.filled[1:]))]
    for at in range(valued[-1] + 1, len(rows)) if valued else ():
        if rows[at].gap and rows[at].is_lone and says(_FOOTNOTES, rows[at].filled[0]):
            return rows[:at]
    return rows


def _width(rows: list[Line]) -> int:
    return max((len(row.cells) for row in rows), default=1)


def _series_head(rows: list[Line]) -> Head | None:
    """Names over rows such as "Unit" and "Frequency", and those over a row for each period."""
    wide = [row for row in rows if not row.is_lone]
    stub = min((row.places[0] for row in wide), default=0)

    def is_period(row: Line) -> bool:
        return is_value(row.cell(stub)) or says(_PERIOD, row.cell(stub))

    start = next((at for at, row in enumerate(wide[:_MAX_DETAIL_ROWS]) if is_period(row)), 0)
    data = wide[start:]
    if start < 2 or len(data) < 2 or sum(map(is_period, data)) < len(data) * 0.7:
        return None
    pattern = pattern_of(data)
    columns = pattern.kinds.keys() - {stub}
    names = next((row for row in wide[:start] if columns <= set(row.places)), data[0])
    details = [row for row in rows if names.number < row.number < data[0].number]
    if not columns or not details or not all(row.cell(stub) for row in details):
        return None
    known = sum(says(vocabulary.SERIES_DETAIL, row.cell(stub).rstrip(":")) for row in details)
    worded = [row for row in details if columns <= set(pattern.labels(row))]
    is_even = any(len({row.cell(at) for at in columns}) == 1 < len(columns) for row in worded)
    if not columns <= set(pattern.labels(names)) or not worded:
        return None
    key = worded[-1].cell(stub)
    if (
        says(vocabulary.TIME_NAME, key)
        and not says(vocabulary.SERIES_DETAIL, key)
        and (not known or len(set(worded[-1].filled)) > len(columns) > 1 or len(key.split()) < 2)
    ):
        return None  # that is the header, and the rest stands above it
    if known + (len(details) > 1) + is_even + (not names.cell(stub)) < 2:
        return None
    return Head([names], details[-1].number + 1, _width([names]), pattern, details)


def _guess(rows: list[Line], pattern: Pattern) -> tuple[list[Line], int]:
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
        if not _continues(rows[first : last + 1], rows[last + 1], rows[last + 2 :], pattern):
            break
        last += 1
    while first - 1 in candidates and last - first + 1 < _MAX_HEADER_ROWS:
        if not _groups(rows[first - 1], rows[first : last + 1], pattern):
            break
        first -= 1
    if first and first < last and _names_stub(rows[first - 1], rows[first : last + 1], pattern):
        first -= 1
    return rows[first : last + 1], last + 1


def _first_values(rows: list[Line], pattern: Pattern) -> int:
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


def _names_periods(row: Line, values: list[int], above: list[Line], pattern: Pattern) -> bool:
    """Whether the row's numbers are names, as in "Country, 2024, 2025" or "Shop, 1, 2, 3"."""
    if any(set(values) <= set(pattern.labels(each)) and len(each.filled) > 1 for each in above):
        return False
    cells = [row.cells[at] for at in values]
    if all(YEAR.fullmatch(cell) for cell in cells):
        return True
    return len(cells) > 2 and cells in (
        [str(start + n) for n in range(len(cells))] * (len(row.filled) > len(cells))
        for start in (0, 1)
    )


def _above_header(rows: list[Line], at: int, pattern: Pattern) -> bool:
    """Whether a better header than any so far follows, as one does "Account, 12345"."""
    widest = max(len(row.filled) for row in rows[: at + 1])
    headed = any(pattern.is_heading(row) and not _is_title(row, pattern) for row in rows[:at])
    for row in rows[at + 1 : at + 30]:
        filled, after_gap = len(row.filled), row.gap
        wider = filled > widest and filled >= pattern.typical
        if wider or (filled == widest and after_gap and not headed):
            values = pattern.values(row)
            if pattern.is_heading(row) or (
                len(values) > 1 and wider and _names_periods(row, values, rows[: at + 1], pattern)
            ):
                return True
        widest = max(widest, filled)
    return False


def _is_title(row: Line, pattern: Pattern) -> bool:
    filled = row.filled
    if len(pattern.used) < 2:
        return False
    if len(filled) == 1:
        return row.cells.index(filled[0]) <= min(pattern.used)
    is_remark = filled[0].endswith(":") or filled[0].startswith(("# ", "//")) or ": " in filled[0]
    return is_remark and len(filled) < len(pattern.used)


def _merit(rows: list[Line], at: int, start: int, pattern: Pattern) -> tuple[int, bool, int]:
    row = rows[at]
    named = {place for place, cell in enumerate(row.cells) if cell}
    over_values = len(named & pattern.kinds.keys()) - _only_missing(row, pattern)
    adjoins = rows[start - 1].number - row.number == start - 1 - at
    return len(named & pattern.used) + over_values, adjoins or len(row.filled) > 2, -at


def _only_missing(row: Line, pattern: Pattern) -> int:
    cells = [cell for at, cell in enumerate(row.cells) if at in pattern.kinds]
    return sum(len(cell) > 1 and is_missing(cell) for cell in cells)


def _continues(header: list[Line], row: Line, beneath: list[Line], pattern: Pattern) -> bool:
    """Whether the row under the header is more of the header."""
    labels = pattern.labels(row)
    if could_be_data(header, row, pattern) and _has_words_for_values(
        header[-1], row, beneath, pattern
    ):
        return False
    if is_units(row, pattern) or len({row.cells[at] for at in labels}) == len(pattern.kinds) > 1:
        return True
    named = {at for each in header for at in each.places}
    above = header[-1].filled
    if pattern.used <= named and len(set(above)) == len(above):
        return False
    if row.is_lone and row.places[0] == min(pattern.used):  # the heading of a first section
        return False
    return bool(labels or pattern.values(row)) or len(set(row.places) - named) > 1


def _has_words_for_values(above: Line, row: Line, beneath: list[Line], pattern: Pattern) -> bool:
    """Whether the row is like "Ann, absent, excused": an item whose values are words."""
    places = pattern.labels(row)
    words = [row.cells[at] for at in places]
    stub = min(pattern.used - pattern.kinds.keys())
    label = row.cells[stub]
    is_like_items = len({each.cell(stub).istitle() for each in (row, *beneath[:5])}) == 1
    return (
        any(says(vocabulary.NO_VALUE, word) for word in words)
        or any(each.cell(at) in words for each in beneath if each.has_value for at in places)
        or (
            is_like_items
            and label.istitle()
            and above.cell(stub).islower()
            and " " not in "".join(words)
        )
        or (len(set(words)) == 1 < len(words))
        or (label[0].isupper() and all(word.islower() and word not in MEASURES for word in words))
    )


def _names_stub(row: Line, header: list[Line], pattern: Pattern) -> bool:
    """Whether a lone word right above the header names the labels, which nothing else does."""
    left = min(pattern.used)
    is_short = row.places == [left] and bool(
        re.fullmatch(r"[^\W\d]+(?: [^\W\d]+)?", row.cells[left])
    )
    return is_short and not header[0].gap and not any(each.cell(left) for each in header)


def _groups(row: Line, header: list[Line], pattern: Pattern) -> bool:
    """Whether the row above the header names groups of its columns, or columns that it doesn't."""
    left, names = min(pattern.used), header[0].filled
    is_wanted = len(header) > 1 or len(set(names)) < len(names)
    if header[0].gap:
        return len(set(names)) < len(names) and left not in row.places
    if row.places != [left, left + 1]:
        return True
    is_detail = says(vocabulary.DETAIL, row.filled[0]) or kind_of(row.filled[1]) != "text"
    is_wanted |= len(row.filled[1].split()) < 3
    return is_wanted and not is_detail and not any(each.cell(left) for each in header)
