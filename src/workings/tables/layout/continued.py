"""Warning of rows that may lean on the row above, for their date, their label or their amount.

Cells that are simply missing look much the same, so the rows are kept as they are.
"""

from itertools import pairwise

from workings.tables.layout.grid import Grid
from workings.tables.layout.patterns import Line, kind_of, pattern_of
from workings.tables.layout.vocabulary import BALANCE_COLUMN, DESCRIPTION_COLUMN, says
from workings.tables.options import Options
from workings.tables.table import Account, quoted

_SAMPLE_ROWS = 200


def doubt_continued_rows(grid: Grid, options: Options, account: Account) -> None:
    """Warn of run-on text under a repeated date, and of blanks that stand for the cell above."""
    if len(grid.names) < 3 or len(grid) < 4:
        return
    has_blanks = len(grid.start(_SAMPLE_ROWS).rows_with({0: ""})) > 1
    has_text = any(says(DESCRIPTION_COLUMN, name) for name in grid.names)
    if not (has_blanks or has_text):
        return
    rows = [Line(*grid.row(at)) for at in range(min(len(grid), _SAMPLE_ROWS))]
    kinds = pattern_of(rows).kinds
    numbers = [at for at, kind in kinds.items() if kind == "number" and at]
    amounts = [at for at in numbers if not BALANCE_COLUMN.search(grid.names[at])]
    if has_text and amounts and kinds.get(0) == "date":
        _doubt_run_on_text(grid, amounts, options, account)
    if has_blanks and _stand_for_the_cell_above(rows, amounts):
        blank = grid.lines[grid.rows_with({0: ""})].tolist()
        account.note(
            f"{quoted(grid.names[0])} is blank at {account.places(blank)}, which may stand for "
            "the cell above; a filter or a grouping by it would miss those rows",
            mend="If so, fill those cells in.",
            warns=True,
            columns=grid.names[:1],
        )


def _doubt_run_on_text(grid: Grid, amounts: list[int], options: Options, account: Account) -> None:
    """Rows of a statement that have no amount, and the date of a neighbour."""
    rows, dates = grid.rows_with(dict.fromkeys(amounts, "")), grid.columns[0]
    if not 0 < len(rows) < len(grid) * 0.8:
        return
    is_as_above = (rows > 0) & (dates[rows] == dates[rows - 1])
    is_as_below = (rows < len(grid) - 1) & (dates[rows] == dates[(rows + 1) % len(grid)])
    lines = sorted(set(grid.lines[rows].tolist()) - set(options.keep_rows))
    if lines and (is_as_above | is_as_below).all():
        account.assume(
            "rows",
            f"Kept {account.places(lines)}, with the date of the row next to it but no amount; "
            "text that runs on would be counted as a transaction",
            cells=[" | ".join(grid.row(at).filled) for at in rows[:2]],
            options={"skip_rows": lines},
            otherwise="Without those rows" if lines[1:] else "Without that row",
            mend="To leave them out, give their numbers to --skip-rows.",
            warns=bool(lines[1:]),
            matters=True,
        )


def _stand_for_the_cell_above(rows: list[Line], amounts: list[int]) -> bool:
    """Whether the first column is written once for each group of rows, as merged cells are."""
    starts = [at for at, row in enumerate(rows) if row.cell(0)]
    groups = [rows[start:stop] for start, stop in pairwise([*starts, len(rows)])]
    later = [row for group in groups for row in group[1:]]
    labels = [group[0].cell(0) for group in groups]
    if not rows[0].cell(0) or len(set(labels)) < len(labels) or len(later) < len(rows) / 5:
        return False
    if sum(len(group) > 1 for group in groups) < 2:
        return False
    if not all(row.cell(1) and any(map(row.cell, amounts)) for row in later):
        return False
    if all(kind_of(label) == "date" for label in labels):
        return True
    # Each group lists its items once, and other groups list them too.
    items = [[row.cell(1) for row in group] for group in groups]
    recur = len({item for each in items for item in each}) < len(rows) * 0.7
    return 1 not in amounts and recur and all(len(set(each)) == len(each) for each in items)
