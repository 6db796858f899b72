"""Where a table's rows end and its footnotes begin."""

from workings.tables.layout.header import Head
from workings.tables.layout.patterns import Line, Pattern, kind_of
from workings.tables.layout.vocabulary import (
    NO_ROWS,
    REMARK,
    SOURCE,
    is_sentence,
    is_totals_label,
    says,
)

_MAX_FOOT_ROWS = 300


def find_foot(rows: list[Line], head: Head) -> int:
    """The index of the first footnote among the rows under a header, or their number if none."""
    pattern = head.pattern
    if len(rows) == 1 and rows[0].is_lone and head.width > 1 and says(NO_ROWS, rows[0].filled[0]):
        return 0
    rows = rows[: _start_of_remarks(rows, pattern)]
    start = len(rows)
    while start > max(len(rows) - _MAX_FOOT_ROWS, 1) and _may_be_note(rows[start - 1], head):
        start -= 1
    short = (row for row in rows[:start] if len(row.filled) < pattern.typical and rows[start:])
    shapes = {tuple(row.places) for row in short if not pattern.values(row)}
    for at in range(start, len(rows)):
        row = rows[at]
        if row.gap or is_remark(row):
            return at
        if tuple(row.places) in shapes:  # the table has such rows, as where text runs on
            continue
        is_alone = row.is_lone and pattern.typical > 1
        if is_alone and (is_sentence(row.filled[0]) or pattern.labels(row)):
            return at
        if _is_scattered(rows[at:], pattern):
            return at
    return len(rows)


def is_remark(row: Line) -> bool:
    first = row.filled[0]
    return bool(REMARK.match(first)) or (len(first) < 32 and first.endswith(":"))


def _start_of_remarks(rows: list[Line], pattern: Pattern) -> int:
    """The first remark after a gap that no value follows, however full the rows under it are."""
    start = len(rows)
    for at in range(len(rows) - 1, max(len(rows) - _MAX_FOOT_ROWS, 0), -1) if pattern.kinds else ():
        if pattern.values(rows[at]):
            break
        if rows[at].gap and is_remark(rows[at]):
            start = at
    return start


def _may_be_note(row: Line, head: Head) -> bool:
    pattern, filled = head.pattern, row.filled
    has_value = bool(pattern.values(row))
    if has_value and is_totals_label(filled[0]):
        return False
    if len(filled) != pattern.typical and SOURCE.match(filled[0]):
        return True
    if has_value and not row.gap and filled[0].startswith(("*", "†")):
        return False  # an item with a footnote's mark
    is_word = filled[0].isalpha() and filled[0].islower()  # "created" is a status as well
    if is_word and len(filled) > 1 and not (row.gap or pattern.labels(row)):
        return len(row.cells) < head.width and not has_value
    if is_remark(row) and kind_of(filled[0]) == "text":
        return len(filled) < pattern.typical or (bool(pattern.kinds) and not has_value)
    if has_value or len(pattern.used) < 2:
        return False
    if len(filled) <= max(min(2, pattern.typical - 1), 1) or len(row.cells) < head.width:
        return True
    return len(filled) < pattern.typical and bool(pattern.labels(row))


def _is_scattered(rows: list[Line], pattern: Pattern) -> bool:
    """Whether these last rows are words strewn over cells, paying no heed to the columns."""
    first = min(pattern.used, default=0)
    opens = rows[0].is_lone or rows[0].places[0] > first
    strays = [row for row in rows if row.places[0] > first]
    return opens and (
        any(pattern.labels(row) for row in strays) or len({row.places[0] for row in strays}) > 1
    )
