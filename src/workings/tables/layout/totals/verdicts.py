"""Recording that some rows were set aside or kept, with the option that does the opposite."""

from workings.tables.layout.grid import Grid
from workings.tables.layout.patterns import kind_of
from workings.tables.table import Account


def set_aside(
    grid: Grid,
    rows: list[int],
    fact: str,
    account: Account,
    *,
    settled: bool = False,
    warns: bool = False,
) -> None:
    """`fact` has {} where the rows are named."""
    found = [grid.row(at) for at in rows]
    # A closing balance's date may be the only one that shows the order of day and month.
    account.titles += [c for row in found[-20:] for c in row.filled if kind_of(c) == "date"]
    account.assume(
        "totals",
        fact.format(account.set_aside(found)),
        cells=[" | ".join(row.filled) for row in found[-4:]],
        options={"keep_rows": [row.line for row in found]},
        otherwise="With those rows" if rows[1:] else "With that row",
        mend="To keep them, give --keep-totals or --keep-rows.",
        settled=settled,
        warns=warns,
        matters=True,
    )


def assume_kept(
    grid: Grid,
    rows: list[int],
    fact: str,
    account: Account,
    *,
    settled: bool = False,
    warns: bool = True,
) -> None:
    """`fact` has {} where the rows are named."""
    lines, above = grid.lines[rows].tolist(), len(grid) - len(rows) - 1
    if 0 <= above < min(rows):
        option = f"--last-row {grid.lines[above]}"
    else:
        option = f"--skip-rows {','.join(map(str, lines[:8]))}{',…' * (len(lines) > 8)}"
    account.assume(
        "totals",
        fact.format(account.places(lines)),
        cells=[" | ".join(grid.row(at).filled) for at in rows[:2]],
        options={"skip_rows": lines},
        otherwise="Without those rows" if rows[1:] else "Without that row",
        mend=f"To leave them out, give {option}.",
        settled=settled,
        warns=warns,
        noted=warns,
    )
