"""Warning of two tables side by side with no empty column between them.

One table can look the same, so they are never split.
"""

import numpy as np

from workings.tables.cells import equals
from workings.tables.layout.grid import Grid
from workings.tables.layout.header import Head
from workings.tables.layout.patterns import kind_of
from workings.tables.table import Account, quoted

_MEND = "If so, put an empty column between them."


def doubt_touching_tables(grid: Grid, head: Head, account: Account) -> None:
    """Warn if the columns' names come again, or if the first columns end before the others."""
    if len(grid.names) < 4 or len(grid) < 2 or not head.rows:
        return
    kinds = [kind_of(cell) for cell in grid.row(0).cells]
    if start := _start_of_repeat(head, kinds):
        account.note(
            f"The same names come again from {quoted(grid.names[start])} on, so these may be "
            "tables side by side; a sum over one column would miss the rest",
            mend=_MEND,
            warns=True,
            columns=grid.names,
        )
    elif start := _start_of_longer(grid, kinds):
        account.note(
            f"The columns before {quoted(grid.names[start])} end above the others, so these may "
            "be two tables side by side, whose rows don't belong together",
            mend=_MEND,
            warns=True,
            columns=grid.names[:start],
        )


def _start_of_repeat(head: Head, kinds: list[str]) -> int | None:
    """As in "Date, Amount, Date, Amount". Under headings of groups, that is one table."""
    names = head.rows[0].filled
    if head.rows[1:] or len(names) != len(kinds) or names[0] not in names[2:]:
        return None
    width = names.index(names[0], 2)
    is_repeat = names == names[:width] * (len(names) // width)
    return width if is_repeat and _is_table(kinds[:width]) else None


def _start_of_longer(grid: Grid, kinds: list[str]) -> int | None:
    last = grid.row(len(grid) - 1).cells
    start = next((at for at, cell in enumerate(last) if cell), 0)
    if not (_is_table(kinds[:start]) and _is_table(kinds[start:])):
        return None
    blank = grid.rows_with(dict.fromkeys(range(start), ""))
    is_tail = 1 < len(blank) < len(grid) - 1 and blank[0] == len(grid) - len(blank)
    has_holes = bool(np.any(equals(grid.columns[start], "")))
    return start if is_tail and not has_holes else None


def _is_table(kinds: list[str]) -> bool:
    """Whether a row starts with a label, and has a number."""
    return "number" in kinds and kinds[0] in ("text", "date")
