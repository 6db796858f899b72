"""Rows that may sum up others, with no word for a total. They are warned of, and never dropped."""

import numpy as np

from workings.tables.cells import equals, spread
from workings.tables.layout.grid import Grid
from workings.tables.layout.patterns import kind_of
from workings.tables.layout.totals.amounts import Amounts
from workings.tables.layout.totals.evidence import Shape, proof_of
from workings.tables.layout.vocabulary import EVERYTHING, MINOR_STATISTIC, says

_MOST_ROWS = 80  # in a longer table, `Amounts.unlabelled_subtotals` has enough to go on
_LAST_ROWS = 4


def suspect_rows(grid: Grid, shape: Shape, amounts: list[Amounts]) -> list[int]:
    """The rows whose numbers or place suggest a summary, and that have no details as items have."""
    found = {*_extremes(grid, amounts), *_undated_last(grid, amounts)}
    if len(grid) <= _MOST_ROWS:
        found |= {*_sums_of_all_above(grid, amounts), *_heads_of_groups(amounts)}
    return sorted(row for row in found if not shape.details(row, ""))


def _sums_of_all_above(grid: Grid, amounts: list[Amounts]) -> list[int]:
    """Such as "All units", with a breakdown beneath it."""
    return [
        row
        for row in range(2, len(grid) - 1)
        if (says(EVERYTHING, grid.row(row).filled[0]) or grid.lines[row + 1] in grid.gaps)
        and proof_of(row, (0, row), amounts, lenient=False) > 1
        and any(each.figures(row) > 1 for each in amounts if each.has(row))
    ]


def _heads_of_groups(amounts: list[Amounts]) -> list[int]:
    """Subtotals, if they and their items make up nearly the whole table."""
    size = len(amounts[0].values)
    for is_above in (False, True):
        found, covered, start = [], 0, 0
        while start < size - 2:
            for stop in range(min(start + 14, size), start + 2, -1):
                row, span = (
                    (start, (start + 1, stop)) if is_above else (stop - 1, (start, stop - 1))
                )
                if _is_subtotal(row, span, amounts):
                    found.append(row)
                    covered, start = covered + stop - start, stop - 1
                    break
            start += 1
        if len(found) > 1 and covered >= size * 0.8:
            return found
    return []


def _is_subtotal(row: int, span: tuple[int, int], amounts: list[Amounts]) -> bool:
    return (
        any(each.values[row] >= 50 * each.step and each.sums(row, *span) for each in amounts[:3])
        and proof_of(row, span, amounts, lenient=False) > 1
    )


def _extremes(grid: Grid, amounts: list[Amounts]) -> list[int]:
    """Last rows such as "Maximum" that repeat the largest or the smallest number."""
    last = range(max(len(grid) - _LAST_ROWS, 3), len(grid))
    rows = [row for row in last if says(MINOR_STATISTIC, grid.row(row).filled[0])]

    def is_extreme(row: int, each: Amounts) -> bool:
        above = each.values[: rows[0]]
        return each.values[row] in (np.fmin.reduce(above), np.fmax.reduce(above))

    return [row for row in rows if all(is_extreme(row, each) for each in amounts)]


def _undated_last(grid: Grid, amounts: list[Amounts]) -> list[int]:
    """A last amount with no date, where all the others have one."""
    last = len(grid) - 1
    if last < 3 or not any(each.has(last) for each in amounts):
        return []
    for column, cell in zip(grid.columns[:2], grid.row(last).cells, strict=False):
        if not cell and {*map(kind_of, spread(column, 8))} == {"date"}:
            return [last] * (not equals(column[:last], "").any())
    return []
