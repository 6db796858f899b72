"""Splitting a sheet into its tables. Each row goes to a table's titles, header, body or footer."""

from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from workings.tables.layout.footer import find_foot, is_remark
from workings.tables.layout.gutters import find_gutter, within
from workings.tables.layout.header import Head, find_head, given_head
from workings.tables.layout.patterns import Line, kind_of
from workings.tables.layout.sheet import Batch, Sheet
from workings.tables.layout.stacks import is_detail, is_list, stacked
from workings.tables.layout.vocabulary import BALANCE, PART, is_totals_label, says
from workings.tables.options import Options

_MOST_DEPTH = 40
_SUMMARY_ROWS = 15
_MOST_PARTS = 40
_LONG = 100  # rows, beyond which nothing is mere notes
_END = 2**31 - 2


@dataclass(slots=True)
class Section:
    """A header with its rows. `body` is their outline; they reach to the line `stop` at most."""

    titles: list[Line]
    head: Head
    body: list[Line]
    foot: list[Line]
    stop: int

    @property
    def first(self) -> int:
        return self.head.first_line


@dataclass(slots=True)
class Block:
    """One table: sections that repeat one header, in the columns from `left` up to `right`.

    Attributes:
        after: The rows below it, where the options chose the table and they were not looked into.
        kept: The lines of footnotes that the options keep as data.
        is_breakdown: It is an "of which" under another table's total, and has that one's header.
    """

    sections: list[Section]
    left: int = 0
    right: int | None = None
    after: list[Line] = field(default_factory=list)
    kept: list[int] = field(default_factory=list)
    is_breakdown: bool = False

    @property
    def head(self) -> Head:
        return self.sections[0].head

    @property
    def lines(self) -> tuple[int, int]:
        """Where its header starts and its rows end."""
        has_own = self.head.rows and not self.is_breakdown
        start = self.head.rows[0].number if has_own else self.head.first_line
        return start, max([start, *(row.number for row in self.sections[-1].body[-1:])])

    @property
    def breadth(self) -> int:
        return max(len(self.head.pattern.used), 1)

    def outline(self) -> list[Line]:
        """All its rows that the sheet's outline has, with its titles and footnotes."""
        parts = (
            (*s.titles, *s.head.rows * (not self.is_breakdown), *s.head.details, *s.body, *s.foot)
            for s in self.sections
        )
        return [row for part in parts for row in part]

    def batches(self, sheet: Sheet) -> list[Batch]:
        spans = [(each.first, each.stop) for each in self.sections] + [(n, n) for n in self.kept]
        found = (batch for span in sorted(spans) for batch in sheet.between(*span))
        return [part for each in found if len((part := each.within(self.left, self.right)).lines)]

    def height(self, sheet: Sheet) -> int:
        return sum(len(batch.lines) for batch in self.batches(sheet))

    def is_summary(self, sheet: Sheet) -> bool:
        """Whether it has one row, or only totals and balances."""
        labels = (row.filled[0] for each in self.sections for row in each.body)
        return self.height(sheet) < 2 or all(is_totals_label(c) or says(BALANCE, c) for c in labels)

    def blank_rows(self, sheet: Sheet) -> int:
        return bisect(sheet.blanks, self.lines[1]) - bisect(sheet.blanks, self.lines[0])

    def keep(self, lines: Sequence[int]) -> None:
        """Take the footnotes at these lines for data."""
        for each in self.sections:
            self.kept += [row.number for row in each.foot if row.number in lines]
            each.foot = [row for row in each.foot if row.number not in lines]


class _Piece(NamedTuple):
    """Rows that hold one table at most, and the bounds within which they lie."""

    rows: list[Line]
    left: int
    right: int | None
    stop: int


def find_blocks(sheet: Sheet) -> list[Block]:
    """The tables of a sheet that has cells, from left to right and from top to bottom."""
    pieces = list(_pieces(_Piece(_single_spaced(sheet.outline), 0, None, _END), 0))
    sections = [_section(each.rows, find_head(each.rows), each.stop) for each in pieces]
    are_tables = [_is_table(*pair) for pair in zip(sections, pieces, strict=True)]
    if not any(are_tables):
        are_tables[max(range(len(pieces)), key=lambda at: (_size(pieces[at].rows), at))] = True
    blocks: list[Block] = []
    notes: list[Line] = []
    for is_table, section, (rows, left, right, _) in zip(are_tables, sections, pieces, strict=True):
        if not is_table:
            notes += rows
            continue
        section.titles, notes = notes + section.titles, []
        breakdown = _cut_breakdown(section)
        last = blocks[-1] if blocks else None
        if last and (last.left, last.right) == (left, right) and _repeats(section, last):
            last.sections.append(section)
        else:
            blocks.append(Block([section], left, right))
        if breakdown:
            blocks.append(Block([breakdown], left, right, is_breakdown=True))
    blocks[-1].sections[-1].foot += notes
    return blocks


def _cut_breakdown(section: Section) -> Section | None:
    """Take off the rows that follow a total with "of which", if no more items come after them."""
    body = section.body
    for at in range(max(len(body) - _MOST_PARTS, 2), len(body)):
        if not (PART.match(body[at].label) and is_totals_label(body[at - 1].label)):
            continue
        titles = body[at : at + body[at].is_lone]
        rows = body[at + len(titles) :]
        is_one_run = not any(row.gap or is_totals_label(row.label) for row in rows[1:-1])
        if rows and (is_one_run if titles else all(PART.match(row.label) for row in rows)):
            head = replace(section.head, first_line=rows[0].number, details=[])
            breakdown = Section(titles, head, rows, section.foot, section.stop)
            section.body, section.foot, section.stop = body[:at], [], body[at].number - 1
            return breakdown
    return None


def main_block(blocks: list[Block], sheet: Sheet) -> Block:
    """The first table, unless it is a summary or a short list above a larger one."""
    main, height = blocks[0], blocks[0].height(sheet)
    for block in (each for each in blocks[1:] if not each.is_breakdown):
        rows = block.height(sheet)
        cells, more = height * main.breadth, rows * block.breadth
        is_ledger = "date" in set(block.head.pattern.kinds.values()) - {
            *main.head.pattern.kinds.values()
        }
        if (
            (more > 3 * cells and height <= _SUMMARY_ROWS)
            or (more >= cells and (block.breadth > main.breadth + 1 or main.breadth == 1))
            or (rows > height and (height < 2 or (height < 6 and is_ledger)))
        ):
            main, height = block, rows
    return main


def block_as_given(
    sheet: Sheet, block: Block | None, options: Options, noun: str, *, join_all: bool = True
) -> Block:
    """A block, or the whole sheet, with its header or its end where the options say."""
    left, right = (block.left, block.right) if block else (0, None)
    rows = within(_single_spaced(sheet.outline), left, right)
    after: list[Line] = []
    if block:
        top = min([*(row.number for row in block.outline()), *filter(None, options.header or ())])
        rows = [row for row in rows if row.number >= top]
    if end := options.last_row:
        after = [row for row in rows if row.number > end]
        rows = rows[: len(rows) - len(after)]
    elif options.header and options.block != 0:
        start = sum(row.number < options.header[0] for row in rows)
        rows, after = _first_table(rows, start, options.header[1])
    if options.header:
        head = given_head(rows, options.header, noun, join_all=join_all)
    else:
        head = block.head if block else find_head(rows or after)
    stop = end or (after[0].number - 1 if after else _END)
    section = _section(rows, head, stop, has_foot=not end)
    return Block([section], left, right, after, is_breakdown=bool(block and block.is_breakdown))


def _first_table(rows: list[Line], start: int, header_end: int) -> tuple[list[Line], list[Line]]:
    """Part the rows where a table other than the one whose header is at `start` begins."""
    stop, header = start, [row for row in rows[start:] if row.number <= header_end]
    for part in stacked(rows[start:]) if rows[start:] else ():
        is_own = stop == start or rows[stop - 1].number <= header_end
        if not is_own and not any(row.repeats(each) for row in part[:15] for each in header):
            break
        stop += len(part)
    return rows[:stop], rows[stop:]


def _section(rows: list[Line], head: Head, stop: int, *, has_foot: bool = True) -> Section:
    own = {row.number for row in (*head.rows, *head.details)}
    titles = [row for row in rows if row.number < head.first_line and row.number not in own]
    body = [row for row in rows if row.number >= head.first_line]
    end = find_foot(body, head) if has_foot else len(body)
    return Section(
        titles, head, body[:end], body[end:], body[end].number - 1 if body[end:] else stop
    )


def _single_spaced(rows: list[Line]) -> list[Line]:
    """Where nearly every row has a blank one above, the blanks mean nothing."""
    if len(rows) > 2 and sum(row.gap for row in rows[1:]) > (len(rows) - 1) * 0.75:
        return [replace(row, gap=False) for row in rows]
    return rows


def _pieces(whole: _Piece, depth: int) -> Iterator[_Piece]:
    """Cut at an empty column or above a header, and cut the pieces again."""
    rows, left, right, stop = whole
    if depth > _MOST_DEPTH:
        yield whole
    elif gutter := find_gutter(rows):
        yield from _pieces(_Piece(within(rows, 0, gutter), left, left + gutter, stop), depth + 1)
        yield from _pieces(
            _Piece(within(rows, gutter, None), left + gutter, right, stop), depth + 1
        )
    else:
        parts = stacked(rows)
        for part, end in zip(parts, [*(p[0].number - 1 for p in parts[1:]), stop], strict=True):
            piece = _Piece(part, left, right, end)
            yield from _pieces(piece, depth + 1) if parts[1:] and find_gutter(part) else [piece]


def _size(rows: list[Line]) -> int:
    return sum(len(row.filled) for row in rows if not row.is_lone)


def _is_table(section: Section, piece: _Piece) -> bool:
    """Whether some rows are a table, and not titles, notes or an export's details."""
    head, body = section.head, [row for row in section.body if not row.is_lone]
    if len(section.body) > _LONG:
        return True
    if not _size(piece.rows):
        return is_list([*head.rows, *section.body], least=4)
    if not body:
        return any(len(row.filled) > 2 and not is_remark(row) for row in head.rows)
    wide = [*head.rows, *body]
    if head.pattern.typical > 2:
        keyed = sum(row.filled[0].endswith(":") for row in wide)
        return keyed < len(wide) / 2 and (bool(head.rows) or len(body) > 3)
    if len(body) > 15:
        return True
    keys = {row.filled[0] for row in wide if is_detail(row)}
    kinds = {kind_of(row.filled[-1]) for row in body} - {""}
    if len(keys) >= max(len(wide) / 2, 2) or not head.rows:
        return False
    if kinds == {"text"}:
        return len(body) > 1 + bool(keys) and not any(map(is_remark, wide))
    return len(kinds) < 2 or not (keys or len(body) < 4)


def _repeats(section: Section, block: Block) -> bool:
    ours, theirs = section.head.rows, block.head.rows
    return len(ours) == len(theirs) > 0 and all(map(Line.repeats, ours, theirs))
