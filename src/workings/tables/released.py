"""Reading a file again with the rows that version 1 of the reader found, for its records.

Its options say where the header, the last row and the totals were. A warning says how today's
reading differs.
"""

from dataclasses import replace

import numpy as np

from workings.tables.layout.blocks import Block, block_as_given
from workings.tables.layout.body import gather
from workings.tables.layout.grid import Grid
from workings.tables.layout.sheet import Sheet
from workings.tables.layout.totals import without_totals
from workings.tables.options import Options
from workings.tables.table import Account, listed

_MOST_TOTALS = 100  # that were stored


def split_as_released(options: Options) -> Options:
    """The options, with the separator of then if the file is to be read as then."""
    then = options.earlier.separator if options.earlier and options.as_released else None
    return replace(options, separator=options.separator or then)


def block_as_released(sheet: Sheet, options: Options, noun: str) -> Block:
    pinned = _pinned(options)
    return block_as_given(sheet, None, pinned, noun, join_all=bool(options.header))


def grid_as_released(
    sheet: Sheet, block: Block, today: Grid | None, options: Options, account: Account
) -> Grid:
    """The rows as they were read then. `today` is how they would be read now."""
    grid = gather(block, block.batches(sheet), _pinned(options), account, plain=True)
    grid = without_released_totals(grid, options, account, today)
    if today is not None and (changes := _changes(grid, today, account)):
        account.assume(
            "rows",
            "Read as the earlier version of Workings read it. That reading has been corrected: "
            f"today's {' and '.join(changes)}",
            options={"like": None, **options.given()},
            otherwise="With the corrected reading",
            mend="Ask the question again to use the corrected reading.",
            warns=True,
        )
    return grid


def without_released_totals(
    grid: Grid, options: Options, account: Account, today: Grid | None = None
) -> Grid:
    totals = list(options.earlier.totals) if options.earlier else []
    account.detected["totals"] = list(totals)
    if len(totals) >= _MOST_TOTALS:  # only the last were stored, so today's stand in for the rest
        today = without_totals(grid, options, Account()) if today is None else today
        totals += [int(line) for line in np.setdiff1d(grid.lines, today.lines) if line < totals[0]]
    if rows := [at for at in grid.rows_at(totals) if grid.lines[at] not in options.keep_rows]:
        account.note(f"Set aside the totals at {account.set_aside(map(grid.row, rows))}")
    return grid.without(rows)


def _pinned(options: Options) -> Options:
    earlier = options.earlier
    return replace(
        options,
        block=0,
        header=options.header or (earlier.header if earlier else None),
        last_row=options.last_row or (earlier.last_row if earlier else None),
    )


def _changes(then: Grid, today: Grid, account: Account) -> list[str]:
    changes = []
    if added := np.setdiff1d(today.lines, then.lines).tolist():
        changes.append(f"keeps {account.places(added)}")
    if dropped := np.setdiff1d(then.lines, today.lines).tolist():
        changes.append(f"leaves out {account.places(dropped)}")
    if then.names != today.names:
        changes.append(f"has the columns {listed(today.names, 8)}")
    return changes
