"""Gathering one block's rows into a grid, and telling what stands around them."""

import numpy as np

from workings.core.errors import UsageError
from workings.tables.cells import Column, Row, column_of, equals
from workings.tables.layout import vocabulary
from workings.tables.layout.blocks import Block, Section
from workings.tables.layout.grid import Grid, named
from workings.tables.layout.header import Head
from workings.tables.layout.headings import assume_header, names_of
from workings.tables.layout.odd_rows import without_odd_rows
from workings.tables.layout.patterns import Line, is_value, kind_of
from workings.tables.layout.sections import join_sections
from workings.tables.layout.sheet import Batch, joined
from workings.tables.options import Options, flag
from workings.tables.table import Account, count, listed


def gather(
    block: Block, batches: list[Batch], options: Options, account: Account, *, plain: bool = False
) -> Grid:
    """The block's rows in named columns. `batches` has them, and is used up.

    With `plain`, no row is joined to another and no column is added.
    """
    head = block.head
    names, units = names_of(head, options, account)
    _tell_surroundings(block, options, account)
    if not plain and _lacks_first_name(head, batches, account):
        names, units = ["", *names], {at + 1: unit for at, unit in units.items()}
        account.note(
            "The header has one name fewer than each row has fields, so the first column was "
            "taken to be the one without a name",
            warns=True,
        )
    short = _check_lengths(batches, names, account)
    grid = _grid(names, batches, _gaps(block))
    grid = join_sections(grid, block, account)
    if len(grid):
        account.detected["last_row"] = int(grid.lines[-1])
    grid = without_odd_rows(grid, head.pattern, options, account, plain=plain)
    _tell_short_rows(grid, short, len(names), account)
    if not len(grid):
        account.note("There is a header, but no row of data", warns=True)
    account.units |= {names[at]: unit for at, unit in units.items() if names[at : at + 1] != [""]}
    return named(grid, account, had_header=bool(head.rows))


def _grid(names: list[str], batches: list[Batch], gaps: frozenset[int]) -> Grid:
    parts: list[list[Column]] = [[] for _ in names]
    lines = [np.empty(0, np.int32)]
    while batches:
        batch = batches.pop(0)
        lines.append(batch.lines)
        for at, part in enumerate(parts):
            has_it = at < len(batch.columns)
            part.append(batch.columns[at] if has_it else column_of([""] * len(batch.lines)))
    return Grid(names, [joined(parts.pop(0)) for _ in names], np.concatenate(lines), gaps)


def _gaps(block: Block) -> frozenset[int]:
    inner = {row.number for each in block.sections for row in each.body[1:] if row.gap}
    return frozenset(inner | {each.body[0].number for each in block.sections[1:] if each.body})


def _lacks_first_name(head: Head, batches: list[Batch], account: Account) -> bool:
    """Whether each row starts with a name of its own that the header skips, as R writes them."""
    if len(head.rows) != 1 or not batches or not head.rows[0].cells[-1]:
        return False
    if vocabulary.says(vocabulary.LABEL_NAME, head.rows[0].cells[0]):
        return False
    first = batches[0]
    rows = [first.row(at).cells for at in range(min(len(first.lines), 50))]
    if any(len(cells) != head.width + 1 for cells in rows) or not any(r[-1] for r in rows):
        return False
    labels = [cells[0] for cells in rows]
    if labels == [str(n + 1) for n in range(len(rows))] and len(rows) > 1:
        return True
    # In "part,kg" over "bolt,1,25", the extra field may come from a decimal comma, unless
    # the file's writer knew of quotes or of decimal points.
    is_careful = account.has_quotes or any("." in cell for cells in rows for cell in cells[1:])
    may_be_decimal = (
        account.detected.get("separator") == ","
        and not is_careful
        and any(
            all(cells[at].lstrip("-").isdigit() and cells[at + 1].isdigit() for cells in rows)
            for at in range(head.width)
        )
    )
    return (
        len(set(labels)) == len(labels)
        and not any(map(is_value, labels))
        and all(kind_of(cells[at]) != "text" for cells in rows for at in (1, -1))
        and not may_be_decimal
    )


def _check_lengths(batches: list[Batch], names: list[str], account: Account) -> dict[int, int]:
    """Refuse a row with too many fields. Gives the length of each that has too few, by line."""
    short: dict[int, int] = {}
    needed = max((at + 1 for at, name in enumerate(names) if name), default=0)
    for batch in batches:
        beyond = [np.flatnonzero(~equals(column, "")) for column in batch.columns[len(names) :]]
        if firsts := [int(rows[0]) for rows in beyond if len(rows)]:
            row = batch.row(min(firsts))
            raise UsageError(
                f"{account.places([row.line])} has {len(row.cells)} fields, where the table has "
                f"{count(len(names), 'column')}: {listed(row.cells, 8)}. Put quotes around a "
                f"value that holds the separator, or check {flag('separator')} and --header."
            )
        lengths = batch.lengths
        if lengths is None and len(batch.columns) < needed:
            lengths = np.full(len(batch.lines), len(batch.columns), np.int32)
        if lengths is not None:
            rows = lengths < needed
            short |= zip(batch.lines[rows].tolist(), lengths[rows].tolist(), strict=True)
    return short


def _tell_short_rows(grid: Grid, short: dict[int, int], width: int, account: Account) -> None:
    if lines := grid.lines[grid.rows_at(list(short))].tolist():
        fewest = min(short[line] for line in lines)
        account.note(
            f"There are too few fields at {account.places(lines)}; "
            "the last columns were taken to be the missing ones",
            warns=not all(equals(each, "").all() for each in grid.columns[fewest:width]),
        )


def _tell_surroundings(block: Block, options: Options, account: Account) -> None:
    rows = block.head.rows
    account.detected["header"] = [rows[0].number, rows[-1].number] if rows else 0
    if not options.header:
        assume_header(block.head, account)
    if titles := [row for each in block.sections for row in each.titles]:
        account.briefs.append(f"{count(len(titles), 'title row')} set aside")
        place = account.set_aside(_rows(titles))
        # Titles often hold the units.
        account.note(f"Set aside {place}, above the table", cells=_texts(titles), matters=True)
    foot = [row for each in block.sections for row in each.foot]
    account.titles += [cell for row in (*titles, *foot) for cell in row.filled]
    if foot:
        _tell_foot(foot, block.sections, account)
    if block.after:
        account.set_aside(_rows(block.after))
        first, last = block.after[0].number, block.after[-1].number
        account.briefs.append("later rows set aside")
        account.note(
            f"Set aside {account.places(range(first, last + 1))}, after the table's last row",
            cells=_texts(block.after[:4]),
            warns=not options.last_row,
        )


def _tell_foot(foot: list[Line], sections: list[Section], account: Account) -> None:
    account.briefs.append(f"{count(len(foot), 'row')} below the table set aside")
    first, head = foot[0], sections[0].head
    fits = [row.number for row in foot if row.places[-1] < head.width]
    is_plain = first.gap or vocabulary.REMARK.match(first.filled[0]) or head.pattern.labels(first)
    account.assume(
        "end",
        f"Set aside {account.set_aside(_rows(foot))}, below the table",
        cells=_texts(foot),
        options={"keep_rows": fits or [first.number]},
        otherwise="With those rows" if foot[1:] else "With that row",
        settled=bool(is_plain or not fits or any(map(vocabulary.is_sentence, first.filled))),
    )


def _rows(lines: list[Line]) -> list[Row]:
    return [Row(line.number, line.cells) for line in lines]


def _texts(lines: list[Line]) -> list[str]:
    return [" ".join(line.filled) for line in lines]
