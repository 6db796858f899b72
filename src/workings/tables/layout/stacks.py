"""Where one table ends and another begins beneath it."""

import re
from itertools import pairwise, takewhile

from workings.tables.layout.footer import is_remark
from workings.tables.layout.patterns import YEAR, Line, Pattern, is_value, kind_of, pattern_of
from workings.tables.layout.vocabulary import (
    COLUMN_NAME,
    DETAIL,
    NO_VALUE,
    SERIES_DETAIL,
    is_sentence,
    is_totals_label,
    says,
)

_PLAIN_NUMBER = re.compile(r"-?\d+(?:[.,]\d+)?")
_ROWS_ABOVE = 40
_ROWS_BELOW = 14
_MOST_TITLES = 12


def stacked(rows: list[Line]) -> list[list[Line]]:
    """Cut the rows above each new header and its titles. A part may prove to be mere notes."""
    parts, start = [], 0
    for at in range(1, len(rows)):
        if at <= start or not _may_be_header(rows[at], rows[at - 1], rows[at + 1 : at + 4]):
            continue
        top = rows[start : min(start + _ROWS_ABOVE, at)]
        above = rows[max(start, at - _ROWS_ABOVE) : at]
        cut = at - _count_titles(above, rows[at])
        if cut > start and _starts_table(top, above[: len(above) - at + cut], rows, cut, at):
            parts.append(rows[start:cut])
            start = cut
    return [each for part in (*parts, rows[start:]) for each in _apart_from_lists(part)]


def is_detail(row: Line) -> bool:
    """Whether the row is a key with its value, as in "Account:,12345"."""
    return says(DETAIL, row.filled[0])


def _may_be_header(row: Line, above: Line, beneath: list[Line]) -> bool:
    """A quick test, as every row takes it."""
    cells = [cell for cell in row.filled if not YEAR.fullmatch(cell)]
    if row.is_lone or any(map(_PLAIN_NUMBER.fullmatch, cells)):
        return False
    if any(kind_of(cell) == "number" for cell in cells):
        return False
    if row.gap or above.is_lone:
        return True
    # With nothing between the tables, the row's names must stand over values of another kind.
    return any(
        is_value(each.cell(at))
        and (kind_of(each.cell(at)) != kind or YEAR.fullmatch(row.cells[at]))
        for at in row.places
        if (kind := kind_of(row.cells[at]))
        for each in takewhile(lambda each: not each.gap, beneath)
    ) and not any(kind_of(row.cells[at]) == "date" == kind_of(above.cell(at)) for at in row.places)


def _data(rows: list[Line]) -> list[Line]:
    wide = [row for row in rows if not row.is_lone]
    return [row for row in wide[1:] if row.has_value] or wide[1:] or wide


def _count_titles(above: list[Line], header: Line) -> int:
    """How many of the rows above a header would go with it, and not with the table before."""
    most = 0
    for row in above[: -_MOST_TITLES - 1 : -1]:
        is_narrow = len(row.filled) == 2 < len(header.filled) and not is_totals_label(row.filled[0])
        if not (row.is_lone or (is_narrow and is_detail(row))):
            break
        most += 1
    rows = [*above[len(above) - most :], header]
    for at, row in enumerate(rows):
        is_footnote = is_remark(row) and not row.filled[0].endswith(":") and row is not header
        if row.gap and not is_footnote:
            return most - at
    first = header.places[0]
    return next(n for n, row in enumerate([*rows[-2::-1], None]) if not _is_title(row, first))


def _is_title(row: Line | None, first: int) -> bool:
    return row is not None and row.is_lone and row.places[0] <= first and not is_remark(row)


def _starts_table(top: list[Line], above: list[Line], rows: list[Line], cut: int, at: int) -> bool:
    """Weigh whether the row `at` heads the rows beneath, and no longer belongs to those `above`.

    `top` has the first rows of the table above, and the titles before `at` start at `cut`.
    """
    header, data = rows[at], _data(above)
    if not data or all(says(SERIES_DETAIL, row.filled[0]) for row in (above[-1], header)):
        return False
    is_apart = cut < at or header.gap
    before = pattern_of(data[-_ROWS_BELOW:])
    earlier = _header_rows(top, before)
    if any(map(header.repeats, earlier)):
        return is_apart  # a header that is only repeated at each page is taken out later
    if not before.kinds and not _is_regular([row for row in above if not row.is_lone], 3):
        return False  # titles, or the upper rows of this very header
    beneath = _beneath(rows[at + 1 : at + _ROWS_BELOW])
    after = pattern_of([row for row in beneath if row.has_value] or beneath)
    if at == len(rows) - 1:  # a header with no rows, under an export's details
        return is_apart and _is_words(header) and len(header.filled) > 2 >= len(before.used)
    if not after.kinds:
        is_titled = cut < at and rows[cut].gap and (top[0].is_lone or before.used != after.used)
        is_marked = is_titled or _likeness(header, earlier, data) > 0
        return is_apart and _heads_words(header, beneath, before, is_marked=is_marked)
    if _has_same_columns(header, earlier, before):
        return True
    shares_name = any(row.filled[0] == header.filled[0] for row in earlier)
    if not (_names(header, after) or _names_years(header, data, after, lone_too=shares_name)):
        return False
    others = [row for row in (*above, *beneath) if row not in earlier]
    if any(header.cells[p] == row.cell(p) for p in after.labels(header) for row in others):
        return False  # a word that the column has elsewhere, such as "pending"
    is_changed = (before.kinds, before.used) != (after.kinds, after.used)
    if is_apart:
        is_item = cut == at and len(after.kinds) == 1 and _likeness(header, earlier, data) < 0
        return is_changed or (len(header.filled) > len(after.used) / 2 and not is_item)
    if max(before.used) != max(after.used):
        return len(header.filled) >= after.typical
    is_plain = bool(before.kinds) and len(data) > 1 and not any(before.labels(row) for row in data)
    is_series = before.kinds.keys() | {min(after.used)} == after.kinds.keys()
    follows_total = is_totals_label(above[-1].filled[0])
    is_new = (is_changed and not is_series) or _is_named_like_a_header(header, data)
    return follows_total or shares_name or (is_plain and is_new)


def _has_same_columns(row: Line, earlier: list[Line], before: Pattern) -> bool:
    """Whether the row is like "Costs, 2024, 2025" under a table headed "Sales, 2024, 2025"."""
    places = [at for at in before.kinds if at > min(before.used)]
    is_same = any(all(row.cell(at) == each.cell(at) != "" for at in places) for each in earlier)
    # One number may equal its column's name by chance.
    return is_same and (len(places) > 1 or (bool(places) and says(COLUMN_NAME, row.filled[0])))


def _is_named_like_a_header(row: Line, above: list[Line]) -> bool:
    """Whether the row is like "Product, Units", and not like "Red team, absent"."""
    return (
        says(COLUMN_NAME, row.filled[0])
        and not any(says(NO_VALUE, cell) for cell in row.filled)
        and not any(says(COLUMN_NAME, each.filled[0]) for each in above)
    )


def _header_rows(top: list[Line], pattern: Pattern) -> list[Line]:
    wide = [row for row in top if not row.is_lone]
    if not pattern.kinds:
        return [row for row in wide if len(row.filled) >= pattern.typical][:1]
    first = next((at for at, row in enumerate(wide) if at and pattern.values(row)), 1)
    return wide[:first]


def _likeness(row: Line, header: list[Line], data: list[Line]) -> int:
    """Above zero if the row's words are more like an earlier header's than like its data's."""
    score = 0
    for at in row.places if header else ():
        cell, cells = row.cells[at], [each.cell(at) for each in data]
        cases = {_case(each) for each in cells if kind_of(each) == "text"}
        if cell in cells:
            score -= 2
        elif says(COLUMN_NAME, cell):
            score += 1
        elif cases and (named := _case(header[-1].cell(at))) not in cases:
            score += (_case(cell) == named) - (_case(cell) in cases)
    return score if abs(score) * 2 >= len(row.places) else 0


def _case(cell: str) -> tuple[bool, bool]:
    return cell[:1].isupper(), cell.isupper()


def _beneath(rows: list[Line]) -> list[Line]:
    """The rows down to the next gap after data, without lone cells."""
    found: list[Line] = []
    for row in rows:
        if row.gap and (len(found) > 2 or any(each.has_value for each in found)):
            break
        found += [] if row.is_lone else [row]
    return found


def _is_regular(rows: list[Line], least: int) -> bool:
    """Whether there are some rows, and most fill the same columns as the last."""
    same = sum(row.places == rows[-1].places for row in rows)
    return same >= least and same >= len(rows) * 0.6


def _names(row: Line, pattern: Pattern) -> bool:
    labels = pattern.labels(row)
    return not pattern.values(row) and len(labels) >= max(len(pattern.kinds) / 2, 1)


def _names_years(row: Line, above: list[Line], after: Pattern, *, lone_too: bool) -> bool:
    """Whether the row names its columns by year, where the rows above have no years."""
    places = [at for at in row.places if YEAR.fullmatch(row.cells[at])]
    years = [int(row.cells[at]) for at in places]
    if not years or places != after.values(row) or len(places) < len(after.kinds) / 2:
        return False
    if lone_too:
        return True
    has_years = any(YEAR.fullmatch(each.cell(at)) for each in above[-3:] for at in places)
    return (
        len(years) > 1 and not has_years and all(0 < abs(a - b) <= 10 for a, b in pairwise(years))
    )


def _is_words(row: Line) -> bool:
    return not (is_remark(row) or row.has_value or any(map(is_sentence, row.filled)))


def _heads_words(header: Line, beneath: list[Line], before: Pattern, *, is_marked: bool) -> bool:
    """Whether a table with no numbers or dates starts here. A title or its names may mark it."""
    if not (beneath and _is_words(header) and _is_regular([*beneath, header], 2)):
        return False
    if labels := before.labels(header):
        return all(header.cells[at] != beneath[0].cell(at) for at in labels)
    if len(beneath) < 2 or any(map(is_remark, beneath)):
        return False
    is_wider = header.places[-1] > max(before.used)
    return is_wider or is_marked or (bool(before.kinds) and len(beneath) > 2)


def _apart_from_lists(rows: list[Line]) -> list[list[Line]]:
    """Cut around each table of one column, which would pass for titles or footnotes."""
    starts = [at for at, row in enumerate(rows) if row.gap or not at]
    cuts = {0, len(rows)}
    for start, stop in pairwise([*starts, len(rows)]):
        name = rows[start].filled[0]  # at the top, a short list is more often titles
        is_named = says(COLUMN_NAME, name) or any(name in r.cells for r in rows[stop : stop + 2])
        least = 4 if start or is_named else 6
        if is_list(rows[start:stop], least=least) and not _continues(rows, start, stop):
            cuts |= {start, stop}
    return [rows[start:stop] for start, stop in pairwise(sorted(cuts))]


def _continues(rows: list[Line], start: int, stop: int) -> bool:
    """Whether a run of words after a gap is more of a list of words, or rows that lack values."""
    if rows[stop - 1].has_value or not start:
        return False
    has_header = any(not row.is_lone for row in rows[:start])
    return not has_header or any(not row.is_lone for row in rows[stop:])


def is_list(rows: list[Line], *, least: int) -> bool:
    """Whether the rows are one column: a name over values, or at least `least` short texts."""
    if len(rows) < 3 or any(row.places != rows[0].places or not row.is_lone for row in rows):
        return False
    cells = [row.filled[0] for row in rows]
    kinds = {kind_of(cell) for cell in cells[2:]} - {""}
    if not is_value(cells[0]) and kinds in ({"number"}, {"date"}) and is_value(cells[-2]):
        return True
    is_short = sum(len(cell.split()) < 4 for cell in cells) >= len(cells) * 0.8
    return len(rows) >= least and is_short and not any(map(is_remark, rows))
