"""Tables that stand side by side, with an empty column between them.

Many single tables have empty columns too, so both sides must also look like tables of their own.
"""

from itertools import pairwise

from workings.tables.layout.patterns import YEAR, Line, is_value, kind_of
from workings.tables.layout.stacks import is_detail
from workings.tables.layout.vocabulary import is_totals_label

_SHORT = 12  # two tables of no more rows may well be equally long by chance


def find_gutter(rows: list[Line]) -> int | None:
    """The first column of a table that stands to the right of another."""
    used = sorted({at for row in rows for at in row.places})
    starts = [right for left, right in pairwise(used) if right > left + 1]
    for start, stop in pairwise([*starts[:30], used[-1] + 1]):
        if _are_separate(within(rows, 0, start), within(rows, start, stop)):
            return start
    return None


def within(rows: list[Line], left: int, right: int | None) -> list[Line]:
    """What the rows have in some columns. A row with nothing there becomes a gap."""
    found, gap = [], False
    for row in rows:
        if any(cells := row.cells[left:right]):
            found.append(Line(row.number, cells, gap or row.gap))
        gap = not any(cells)
    return found


def _are_separate(left: list[Line], right: list[Line]) -> bool:
    ours, theirs = _body(left), _body(right)
    if len(ours) < 2 or not theirs or (ours[0].is_lone and theirs[0].is_lone):
        return False
    if (
        ours[0].is_lone
        and not ours[-1].has_value
        and (len(ours) < 3 or any(row.gap for row in ours[2:]))
    ):
        return False  # titles and footnotes in the margin
    has_header = _is_header(theirs[0]) and len(theirs) > 1
    if has_header and _is_header(ours[0]) and ours[0].filled == theirs[0].filled:
        return _has_labels(theirs) or len(ours) != len(theirs)
    lines, others = ({row.number for row in side} for side in (ours, theirs))
    first, last = max(min(lines), min(others)), min(max(lines), max(others))
    beyond = sum(number > last for number in lines ^ others)
    if theirs[0].is_lone:
        return has_header and len(theirs) > 2 and beyond > 1 and not _has_holes(theirs, ours)
    if not _has_labels(theirs):
        return False
    # A header beside another table's data is the plainest sign.
    starts = [row for row in (*ours, *theirs) if row.number == first]
    if min(lines) != min(others) and sorted(map(_is_header, starts)) == [False, True]:
        return True
    if others - lines and any(row.gap and _is_header(row) for row in ours[2:]):
        return True  # beside two tables
    has_values = any(row.has_value for row in theirs)
    if beyond and (has_values or len(theirs) > 2):
        return not _has_holes(theirs, ours) or bool(others - lines)
    are_titled = _is_titled(left, ours) and _is_titled(right, theirs)
    are_whole = has_header and _is_header(ours[0]) and _has_labels(ours) and not ours[0].is_lone
    have_numbers = all(kind_of(side[-1].filled[-1]) == "number" for side in (ours, theirs))
    is_short = len(ours) <= _SHORT and lines == others
    # A statement's dates belong with all that stands to their right.
    is_ledger = kind_of(ours[-1].filled[0]) == "date" != kind_of(theirs[-1].filled[0])
    return are_whole and (are_titled or (is_short and have_numbers and not is_ledger))


def _body(rows: list[Line]) -> list[Line]:
    """A side's header and data, without its titles, notes and totals."""
    wide = [row for row in rows if not row.is_lone]
    rows = wide if wide else rows
    plain = [row for row in rows if not is_totals_label(row.filled[0])]
    widest = max(len(row.filled) for row in rows) if rows else 0
    return [row for row in plain if len(row.filled) == widest or not is_detail(row)]


def _is_header(row: Line) -> bool:
    return not any(is_value(cell) and not YEAR.fullmatch(cell) for cell in row.filled)


def _has_labels(rows: list[Line]) -> bool:
    """Whether the first column names each row: with words, dates, years or a count from 1."""
    first = min(row.places[0] for row in rows)
    cells = [row.cell(first) for row in rows[len(rows) > 1 :]]
    named = sum(kind_of(cell) in ("text", "date") or bool(YEAR.fullmatch(cell)) for cell in cells)
    return named >= len(cells) * 0.8 or cells == [str(n + 1) for n in range(len(cells))]


def _has_holes(rows: list[Line], others: list[Line]) -> bool:
    """Whether a side skips rows that the other has, as sparse columns of one table do."""
    own = {row.number for row in rows}
    return any(
        rows[0].number < row.number < rows[-1].number and row.number not in own for row in others
    )


def _is_titled(side: list[Line], body: list[Line]) -> bool:
    return side[0].is_lone and side[0].number < body[0].number
