"""A statement's opening and closing balances, which are no transactions."""

from itertools import pairwise, permutations

from workings.tables.layout.grid import Grid
from workings.tables.layout.totals.amounts import Amounts, amounts_of
from workings.tables.layout.totals.evidence import Shape
from workings.tables.layout.totals.verdicts import assume_kept, set_aside
from workings.tables.layout.vocabulary import BALANCE, BALANCE_COLUMN, says
from workings.tables.options import Options
from workings.tables.table import Account

_EDGE_ROWS = 3
_SEARCHED_CELLS = 10_000  # a longer table is searched at its ends and gaps only


def without_balances(grid: Grid, options: Options, account: Account) -> Grid:
    """Set balances aside where the transactions lead from one to the next, or else warn."""
    size = len(grid)
    starts = [0, *grid.rows_at(sorted(grid.gaps)[:200]), size]
    edges = {
        at for start in starts for at in range(start - _EDGE_ROWS, start + 1) if 0 <= at < size
    }
    searched = range(size) if size * len(grid.names) <= _SEARCHED_CELLS else sorted(edges)
    kept = set(grid.rows_at(options.keep_rows))
    rows = [at for at in searched if any(says(BALANCE, c) for c in grid.row(at).filled[:5])]
    if not rows or len(rows) > size * 0.7 or kept.issuperset(rows):
        return grid
    shape = Shape(grid, set(rows))
    amounts = [each.leaving_out(rows) for each in amounts_of(grid, options)]
    moves = [each for each in amounts if not BALANCE_COLUMN.search(each.name)]
    proven = {at for pair in pairwise(rows) if _leads(*pair, amounts) for at in pair}
    rows = [at for at in rows if (at in proven or at in edges) and at not in kept]
    rows = [at for at in rows if any(each.has(at) for each in amounts)]
    counted = [at for at in rows if any(each.has(at) for each in moves)]
    nonzero = {at for at in rows if any(each.has(at) and each.values[at] for each in moves)}
    sure = [at for at in rows if (at in proven and at in counted) or shape.is_misplaced(at)]
    if options.keep_totals or not shape.has_dates:  # a table of movements may be about its balances
        sure = []
    if sure:
        account.briefs.append("balances set aside")
        fact = "Set aside the balances at {}, which are no transactions"
        set_aside(grid, sure, fact, account, settled=True)
    elif _are_a_pair(grid, counted) and shape.has_dates and not options.keep_totals:
        sure = counted
        fact = (
            "Set aside the balances at {}, though the transactions don't lead from one to the other"
        )
        set_aside(grid, sure, fact, account, warns=True)
    if others := [at for at in rows if at not in sure]:
        fact = "Kept what may be balances, at {}; they would be counted as transactions"
        is_likely = shape.has_dates or len(others) > 1 or 0 in others
        assume_kept(grid, others, fact, account, warns=is_likely and not nonzero.isdisjoint(others))
    return grid.without(sure)


def _are_a_pair(grid: Grid, rows: list[int]) -> bool:
    """Whether there are just two balances with different labels, each at an end of the table."""
    labels = {cell for row in rows for cell in grid.row(row).filled if says(BALANCE, cell)}
    return (
        len(rows) == len(labels) == 2 and rows[0] in (0, len(grid) - 2) and rows[1] == len(grid) - 1
    )


def _leads(first: int, last: int, amounts: list[Amounts]) -> bool:
    """Whether the rows between two balances make up their difference, in either order of time."""
    totals = [each.total(first, last) for each in amounts[:6]]
    changes = totals + [a - b for a, b in permutations(totals, 2) if a and b]
    return any(
        change and after.equals(last, before.values[first] + sign * change, last - first)
        for before in amounts[:6]
        for after in amounts[:6]
        for change in changes
        for sign in (1, -1)
    )
