"""Joining the sections or pages that repeat one header, and keeping each one's title."""

from dataclasses import replace

import numpy as np

from workings.tables.cells import Row, column_of
from workings.tables.layout.blocks import Block
from workings.tables.layout.grid import Grid, column_names
from workings.tables.layout.vocabulary import REMARK
from workings.tables.table import Account, quoted


def join_sections(grid: Grid, block: Block, account: Account) -> Grid:
    """Take out the headers that come again, and note where each section starts.

    The block has the sections that the sheet's outline showed. Any others are still in the grid.
    """
    later = block.sections[1:]
    depth = min((len(each.titles) for each in later), default=0)
    headers = [Row(row.number, row.cells) for each in later for row in each.head.rows]
    titles = {each.first: [" ".join(row.filled) for row in each.titles] for each in block.sections}
    again = _repeated_headers(grid, block)
    taken = set(again)
    for at in [at for at in again if at - 1 not in taken]:
        above = _titles_above(grid, at, depth)
        titles[int(grid.lines[at])] = [grid.row(row).filled[0] for row in above]
        account.set_aside(map(grid.row, above))
        taken.update(above)
    if not (headers := headers + [grid.row(at) for at in again]):
        return grid
    starts = [int(grid.lines[at + 1]) for at in again if at + 1 < len(grid)]
    grid = replace(grid, gaps=grid.gaps.union(starts)).without(sorted(taken))
    _assume_joined(headers, grid, account)
    return replace(grid, sections=_own_titles(titles, depth))


def with_sections(grid: Grid, account: Account) -> Grid:
    """Add a column that has, for each row, the title of the last section to start above it."""
    if not grid.sections:
        return grid
    name = column_names([*grid.names, "section"], Account())[-1]
    starts, texts = zip(*sorted(grid.sections.items()), strict=True)
    titles = column_of(["", *texts])[np.searchsorted(starts, grid.lines, "right")]
    account.note(f"The column {quoted(name)} was added, with each section's title", matters=True)
    return Grid([*grid.names, name], [*grid.columns, titles], grid.lines)


def _repeated_headers(grid: Grid, block: Block) -> list[int]:
    if len(grid.names) < 2 and not block.head.pattern.kinds:
        return []  # in a list of words, the name may well be one of them
    wanted = ({at: row.cell(at) for at in range(len(grid.names))} for row in block.head.rows)
    return sorted({int(at) for cells in wanted for at in grid.rows_with(cells)})


def _titles_above(grid: Grid, header: int, depth: int) -> list[int]:
    """The lone cells above a header: as many as other sections have, or else a page's number."""
    rows = {at: grid.row(at).filled for at in range(max(header - max(depth, 1), 0), header)}
    return [at for at, row in rows.items() if len(row) == 1 and (depth or REMARK.match(row[0]))]


def _own_titles(titles: dict[int, list[str]], depth: int) -> dict[int, str]:
    """What tells each section from the others, unless that is only a page's number."""
    shared = set.intersection(*map(set, titles.values()))
    own = {
        line: ", ".join(text for text in texts[-depth:] if text not in shared)
        for line, texts in titles.items()
    }
    are_pages = all(map(REMARK.match, list(own.values())[1:]))
    return own if depth and not are_pages and len(set(own.values())) > 1 else {}


def _assume_joined(headers: list[Row], grid: Grid, account: Account) -> None:
    place = account.set_aside(headers)
    fact = f"The header comes again at {place}, and the rows under it were joined on"
    second = np.searchsorted(grid.lines, min(row.line for row in headers))
    if not 0 < second < len(grid):
        account.note(fact)
        return
    end = int(grid.lines[second - 1])
    account.assume(
        "end",
        fact,
        options={"last_row": end},
        otherwise="With the first part alone",
        mend=f"To read the first part alone, give --last-row {end}.",
        warns=True,
    )
