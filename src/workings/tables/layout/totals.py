"""Rows that sum other rows, which a program would count twice."""

from bisect import bisect_left

import numpy as np

from workings.tables.cells import text_at
from workings.tables.layout import total_labels
from workings.tables.layout.amounts import Amounts, amounts_of
from workings.tables.layout.body import Grid
from workings.tables.options import Options
from workings.tables.table import Account, count, quoted
from workings.tables.types.numerals import parse_numeral

_SMALL = 5_000
_LAST_ROWS = 6


def without_totals(grid: Grid, options: Options, account: Account) -> Grid:
    """Set aside the rows that are surely totals, and warn of those that may be."""
    size = len(grid.lines)
    if size < 2:
        return grid
    labelled = total_labels.labelled_rows(grid.columns)
    if not labelled and size > _SMALL and not _is_sparse(grid, size - 1):
        _warn_of_subtotals(amounts_of(_start_of(grid), [], options), grid, account)
        return grid
    amounts = amounts_of(grid, list(labelled), options)
    if len(likely := _without_names(grid, labelled, amounts)) < len(labelled):
        amounts = amounts_of(grid, list(likely), options)
    sure, doubtful = (
        _judge(grid, likely, amounts, account) if likely else _unlabelled(grid, amounts)
    )
    if options.keep_totals:
        sure, doubtful = [], sorted(sure + doubtful)
    if doubtful:
        account.note(
            f"Kept what may be totals of other rows, at {_places(grid, doubtful, account)}; "
            "a sum over all rows would count them twice",
            cells=[_text(grid, row) for row in doubtful[:2]],
            mend=_way_to_cut(grid, doubtful) if not options.keep_totals else "",
            warns=True,
        )
    if sure:
        account.briefs.append(f"{count(len(sure), 'totals row')} set aside")
        account.detected["totals"] = grid.lines[sure[-100:]].tolist()
        account.assume(
            "totals",
            f"Set aside the totals at {_places(grid, sure, account)}",
            options={"keep_totals": True},
            otherwise="With those rows" if sure[1:] else "With that row",
            settled=True,
            cells=[_text(grid, row) for row in sure[-2:]],
            mend="To keep them, give --keep-totals.",
            matters=True,
        )
    grid = grid.without(sure)
    if not doubtful:
        _warn_of_subtotals(
            amounts_of(_start_of(grid), [], options) if sure else amounts, grid, account
        )
    return grid


def _way_to_cut(grid: Grid, rows: list[int]) -> str:
    """The option that leaves these rows out, if they are the last."""
    above = len(grid.lines) - len(rows) - 1
    if above < 0 or min(rows) <= above:
        return ""
    return f"If so, give --last-row {grid.lines[above]}."


def _end_of_items(grid: Grid, labelled: dict[int, str]) -> int:
    end = len(grid.lines)
    while end - 1 in labelled:
        end -= 1
    return end


def _without_names(grid: Grid, labelled: dict[int, str], amounts: list[Amounts]) -> dict[int, str]:
    """Drop the labels among the items that are only names, such as "Total Tools"."""
    end = _end_of_items(grid, labelled)
    bare = set(filter(total_labels.is_bare_totals_label, set(labelled.values())))
    others = sorted(row for row, label in labelled.items() if row < end and label not in bare)
    tried = others[:200]
    proven = _proven(grid, labelled, amounts, tried)
    if len(proven) > len(tried) / 2:  # then the rest are subtotals too
        return labelled
    names = set(others) - {row for row in proven if _is_sparse(grid, row)}
    return {row: label for row, label in labelled.items() if row not in names}


def _judge(
    grid: Grid, labelled: dict[int, str], amounts: list[Amounts], account: Account
) -> tuple[list[int], list[int]]:
    """Sort labelled rows into sure totals and doubtful ones. A firm called Total is neither."""
    size, end = len(grid.lines), _end_of_items(grid, labelled)
    inner = sorted(row for row in labelled if row < end)
    if not end:
        return [], []
    proven = _proven(grid, labelled, amounts, list(labelled)) if len(labelled) < _SMALL else set()
    if not proven.issuperset(inner):  # setting aside only some would mislead
        are_full = not any(_is_sparse(grid, row) for row in inner[:50])
        last = [row for row in range(end, size) if are_full and _is_sparse(grid, row)]
        return last, sorted(labelled.keys() - set(last))
    sure, doubtful = inner, list[int]()
    if len(sure) == 1 and end < size and _are_charges(grid, range(sure[0] + 1, end), amounts):
        account.note(
            f"Set aside what is added between the subtotal and the total, at "
            f"{_places(grid, list(range(sure[0] + 1, end)), account)}",
            cells=[_text(grid, row) for row in range(sure[0] + 1, end)],
            warns=True,
        )
        return list(range(sure[0], size)), []
    for row in range(end, size):
        if row in proven or row - 1 in sure[-1:]:
            sure.append(row)
        elif total_labels.is_statistic_label(labelled[row]):
            is_mean = any(each.is_mean(row, end) for each in amounts)
            (sure if is_mean and _is_sparse(grid, row) else doubtful).append(row)
        elif _looks_like_totals(grid, row, labelled[row], amounts):
            sure.append(row)
            if any(not np.isnan(each.values[row]) for each in amounts):
                place = _places(grid, [row], account)
                account.note(f"The totals at {place} are not the sums of the rows", warns=True)
        elif total_labels.is_bare_totals_label(labelled[row]):
            doubtful.append(row)
    return sure, doubtful


def _looks_like_totals(grid: Grid, row: int, label: str, amounts: list[Amounts]) -> bool:
    """Whether a last row that isn't a sum has two signs: a plain label, gaps, a large number."""
    numbers = [each for each in amounts if not np.isnan(each.values[row])]
    largest = sum(each.values[row] > np.nanmax(each.values[:row], initial=0) for each in numbers)
    is_bare = total_labels.is_bare_totals_label(label)
    if _is_sparse(grid, row):
        return is_bare or largest > 0
    is_large = largest > len(numbers) / 2 if numbers else bool(amounts)
    return is_bare and is_large and not _has_details(grid, row)


def _are_charges(grid: Grid, rows: range, amounts: list[Amounts]) -> bool:
    """Whether these few rows are an invoice's tax and carriage, under its only subtotal."""
    return (
        0 < len(rows) < _LAST_ROWS
        and any(each.sums(rows.start - 1, 0, rows.start - 1) for each in amounts)
        and all(sum(bool(text_at(column, row)) for column in grid.columns) < 3 for row in rows)
        and sum(bool(text_at(column, 0)) for column in grid.columns) > 2
    )


def _proven(
    grid: Grid, labelled: dict[int, str], amounts: list[Amounts], rows: list[int]
) -> set[int]:
    """Those of `rows` that sum the items above or below, as far as some other labelled row."""
    size = len(grid.lines)
    edges = [-1, *sorted(labelled), size]
    proven = set()
    for row in rows:
        at = bisect_left(edges, row)
        above = [(edge + 1, row) for edge in edges[max(at - 30, 0) : at]]
        spans = [*reversed(above), (row + 1, edges[at + 1]), (0, size)]
        if any(_is_sum(grid, row, labelled[row], amounts, span) for span in spans):
            proven.add(row)
    return proven


def _is_sum(
    grid: Grid, row: int, label: str, amounts: list[Amounts], span: tuple[int, int]
) -> bool:
    """Rates and years never add up, so one column can do, unless it may agree by chance."""
    summed = [each for each in amounts if each.sums(row, *span)]
    if not summed:
        return False
    if len(summed) == sum(bool(np.nan_to_num(each.values[row])) for each in amounts):
        is_chance = len(summed) == 1 and span[1] - span[0] == 1
        return not is_chance or total_labels.is_bare_totals_label(label) or _is_sparse(grid, row)
    summed = [each for each in summed if np.count_nonzero(each.values[slice(*span)] > 0) != 1]
    is_telling = any(_figures(each.values[row]) >= 3 for each in summed)
    is_plain = total_labels.is_bare_totals_label(label) and any(
        abs(e.values[row]) > 3 for e in summed
    )
    return is_telling or is_plain or _is_sparse(grid, row)


def _unlabelled(grid: Grid, amounts: list[Amounts]) -> tuple[list[int], list[int]]:
    """Find a first or last row that sums all the others, under any label or none."""
    size = len(grid.lines)
    for row, span in ((size - 1, (0, size - 1)), (0, (1, size))):
        summed = [
            each
            for each in amounts
            if each.sums(row, *span) and np.count_nonzero(np.nan_to_num(each.values)) > 2
        ]
        telling = [each for each in summed if size > 3 and _figures(each.values[row]) >= 3]
        if summed and _is_sparse(grid, row) and not _has_details(grid, row, labels_allowed=0):
            return [row], []
        if len(telling) > 1 and not _has_details(grid, row):
            return [row], []
        if telling:
            return [], [row]
    return [], []


def _warn_of_subtotals(amounts: list[Amounts], grid: Grid, account: Account) -> None:
    for each in amounts[:20]:
        if rows := each.unlabelled_subtotals(_SMALL):
            account.note(
                f"Subtotals seem to be mixed among the items: in {quoted(each.name)}, "
                f"{len(rows):,} or more rows are the sums of rows beside them, so a sum over all "
                "rows would count some twice",
                mend=f"See {_places(grid, rows, account)}.",
                warns=True,
            )
            return


def _is_sparse(grid: Grid, row: int) -> bool:
    """Whether the row is empty in a column where the other rows never are."""
    others = [at for at in range(0, len(grid.lines), len(grid.lines) // 30 + 1) if at != row]
    return any(
        not text_at(column, row)
        and sum(not text_at(column, at) for at in others) <= len(others) / 3
        for column in grid.columns
    )


def _has_details(grid: Grid, row: int, labels_allowed: int = 1) -> bool:
    """Whether the row has words or dates beyond a label, as an item has."""
    cells = [text_at(column, row) for column in grid.columns]
    return sum(len(c) > 1 and not parse_numeral(c) and c[0] != "#" for c in cells) > labels_allowed


def _figures(value: float) -> int:
    return len(f"{abs(value):.10g}".replace(".", "").strip("0"))


def _start_of(grid: Grid) -> Grid:
    return Grid(grid.names, [column[:_SMALL] for column in grid.columns], grid.lines[:_SMALL])


def _places(grid: Grid, rows: list[int], account: Account) -> str:
    return account.places(grid.lines[rows].tolist())


def _text(grid: Grid, row: int) -> str:
    return " | ".join(filter(None, (text_at(column, row) for column in grid.columns)))
