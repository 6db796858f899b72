"""Rows that sum other rows, which a program would count twice."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from workings.tables import labels
from workings.tables.body import Grid
from workings.tables.cells import SLICE, Column, distinct, is_packed, spread, text_at
from workings.tables.numbers import scan_numbers
from workings.tables.numerals import parse_numeral
from workings.tables.options import Options
from workings.tables.table import Account, count, quoted

Floats: TypeAlias = NDArray[np.float64]
_SMALL = 5_000
_LABEL_COLUMNS = 4
_LAST_ROWS = 6


@dataclass(frozen=True, slots=True)
class _Amounts:
    """A column's numbers, their running sum, and the size of their last decimal place."""

    name: str
    values: Floats
    running: Floats
    step: float

    def sums(self, row: int, start: int, stop: int) -> bool:
        """Whether the row is the sum of the items from `start` to `stop`, but for rounding."""
        value, total = self.values[row], self.running[stop] - self.running[start]
        rounding = min(self.step * (stop - start) ** 0.5, abs(value) / 1000)
        return bool(value and abs(value - total) <= rounding + abs(value) * 1e-9)


def without_totals(grid: Grid, options: Options, account: Account) -> Grid:
    """Set aside the rows that are surely totals, and warn of those that may be."""
    size = len(grid.lines)
    if size < 2:
        return grid
    labelled = _labelled(grid)
    if not labelled and size > _SMALL and not _is_sparse(grid, size - 1):
        _warn_of_subtotals(_amounts(_start_of(grid), [], options), grid, account)
        return grid
    amounts = _amounts(grid, list(labelled), options)
    sure, doubtful = _judge(grid, labelled, amounts, account)
    if not labelled:
        sure, doubtful = _unlabelled(grid, amounts)
    if options.keep_totals:
        sure, doubtful = [], sorted(sure + doubtful)
    if doubtful:
        account.note(
            f"Kept what may be totals of other rows, at {_places(grid, doubtful, account)}; "
            "a sum over all rows would count them twice",
            cells=[_text(grid, row) for row in doubtful[:2]],
            warns=True,
        )
    if sure:
        account.briefs.append(f"{count(len(sure), 'totals row')} set aside")
        account.detected["totals"] = grid.lines[sure[-100:]].tolist()
        account.note(
            f"Set aside the totals at {_places(grid, sure, account)}",
            cells=[_text(grid, row) for row in sure[-2:]],
            mend="To keep them, give --keep-totals.",
        )
    grid = grid.without(sure)
    if not doubtful:
        _warn_of_subtotals(
            _amounts(_start_of(grid), [], options) if sure else amounts, grid, account
        )
    return grid


def _judge(
    grid: Grid, labelled: dict[int, str], amounts: list[_Amounts], account: Account
) -> tuple[list[int], list[int]]:
    """Sort labelled rows into sure totals and doubtful ones. A firm called Total is neither."""
    size, rows = len(grid.lines), sorted(labelled)
    end = size
    while end - 1 in labelled:
        end -= 1
    if not end:
        return [], []
    proven = _proven(rows, amounts, size)
    inner = [row for row in rows if row < end]
    likely = [
        row
        for row in inner
        if labels.is_bare_totals_label(labelled[row])
        or (row in proven and (len(proven) > len(inner) / 4 or _is_sparse(grid, row)))
    ]
    if not proven.issuperset(likely):  # setting aside only some would mislead
        return [], [*likely, *range(end, size)]
    sure, doubtful = likely, []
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
        elif labels.is_statistic_label(labelled[row]):
            (sure if _is_mean(row, end, amounts) else doubtful).append(row)
        elif _looks_like_totals(grid, row, labelled[row], amounts):
            sure.append(row)
            if any(not np.isnan(each.values[row]) for each in amounts):
                place = _places(grid, [row], account)
                account.note(f"The totals at {place} are not the sums of the rows", warns=True)
        elif labels.is_bare_totals_label(labelled[row]):
            doubtful.append(row)
    return sure, doubtful


def _looks_like_totals(grid: Grid, row: int, label: str, amounts: list[_Amounts]) -> bool:
    """Whether a last row that isn't a sum has two signs: a plain label, gaps, a large number."""
    numbers = [each for each in amounts if not np.isnan(each.values[row])]
    is_largest = any(each.values[row] > np.nanmax(each.values[:row], initial=0) for each in numbers)
    is_bare, is_sparse = labels.is_bare_totals_label(label), _is_sparse(grid, row)
    if is_sparse:
        return is_bare or is_largest
    return is_bare and bool(amounts) and (is_largest or not numbers) and not _has_details(grid, row)


def _are_charges(grid: Grid, rows: range, amounts: list[_Amounts]) -> bool:
    """Whether these few rows are an invoice's tax and carriage, under its only subtotal."""
    return (
        0 < len(rows) < _LAST_ROWS
        and any(each.sums(rows.start - 1, 0, rows.start - 1) for each in amounts)
        and all(sum(bool(text_at(column, row)) for column in grid.columns) < 3 for row in rows)
        and sum(bool(text_at(column, 0)) for column in grid.columns) > 2
    )


def _proven(rows: list[int], amounts: list[_Amounts], size: int) -> set[int]:
    """The labelled rows that sum the items above or below, back to some other labelled row."""
    edges = [0, *rows, size]
    proven = set()
    for at, row in enumerate(rows[:_SMALL] if len(rows) > 20 * _SMALL else rows, 1):
        spans = [
            (0, size),
            (row, edges[at + 1]),
            *((edge, row) for edge in edges[max(at - 30, 0) : at]),
        ]
        if any(each.sums(row, *span) for span in reversed(spans) for each in amounts):
            proven.add(row)
    return proven


def _is_mean(row: int, end: int, amounts: list[_Amounts]) -> bool:
    return any(abs(each.values[row] - each.running[end] / end) <= each.step for each in amounts)


def _unlabelled(grid: Grid, amounts: list[_Amounts]) -> tuple[list[int], list[int]]:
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


def _warn_of_subtotals(amounts: list[_Amounts], grid: Grid, account: Account) -> None:
    """Look for unlabelled subtotals: sums of neighbours, far more often than chance gives."""
    for each in amounts[:20]:
        rows = np.flatnonzero(each.values[:_SMALL] > 0)
        steps = np.round(each.values[rows] / each.step)
        if len(rows) < 6 or not steps.sum() < 2**53:
            continue
        found = _sums_of_neighbours(steps)
        if len(found) < 2:
            continue
        shuffle = np.random.default_rng(0).permutation
        chance = np.mean([len(_sums_of_neighbours(shuffle(steps))) for _ in range(8)])
        if len(found) > 3 * chance + 3 * chance**0.5 + 1:
            account.note(
                f"Subtotals seem to be mixed among the items: in {quoted(each.name)}, "
                f"{len(found):,} or more rows are the sums of rows beside them, so a sum over all "
                "rows would count some twice",
                mend=f"See {_places(grid, rows[found].tolist(), account)}.",
                warns=True,
            )
            return


def _sums_of_neighbours(steps: Floats) -> NDArray[np.intp]:
    running = np.concatenate([[0], np.cumsum(steps)])
    below = np.isin(running[1:] + steps, running) & (steps != np.roll(steps, -1))
    above = np.isin(running[:-1] - steps, running) & (steps != np.roll(steps, 1))
    return np.flatnonzero((below | above) & (steps >= 100))


def _labelled(grid: Grid) -> dict[int, str]:
    """The rows that have a word for a total in one of the first columns, or anywhere at the end."""
    size = len(grid.lines)
    found: dict[int, str] = {}
    for column in grid.columns[: None if size <= _SMALL else _LABEL_COLUMNS]:
        for start in range(0, size, SLICE):
            for row in _labels_in(column[start : start + SLICE]):
                found.setdefault(start + row, text_at(column, start + row))
    for row in range(size - 1, max(size - _LAST_ROWS, 0), -1):
        cells = [text_at(column, row) for column in grid.columns]
        said = [cell for cell in cells if labels.is_totals_label(cell)]
        said += [cell for cell in filter(None, cells) if labels.is_statistic_label(cell)]
        if not said:
            break
        found.setdefault(row, said[0])
    return found


def _labels_in(column: Column) -> list[int]:
    if is_packed(column) and (data := column.tobytes()).isascii():
        data = data.lower()
        stems = [stem.encode() for stem in labels.STEMS]
        # Looking for one letter is many times quicker than looking for a word.
        if not any(all(letter in data for letter in stem) and stem in data for stem in stems):
            return []
    codes, texts = distinct(column)
    text = "\0".join(texts).lower()
    if not any(stem in text for stem in labels.STEMS):
        return []
    return np.flatnonzero(np.array(list(map(labels.is_totals_label, texts)))[codes]).tolist()


def _amounts(grid: Grid, labelled: list[int], options: Options) -> list[_Amounts]:
    found = []
    for name, column in zip(grid.names, grid.columns, strict=True):
        sample = spread(column, 30)
        if not sample or sum(bool(parse_numeral(cell)) for cell in sample) < len(sample) / 2:
            continue
        numbers = scan_numbers(column)
        marks = sorted(numbers.marks, key=lambda mark: mark != (options.decimal or "."))
        if not marks or any(numeral.padded for numeral in numbers.numerals):
            continue
        values = numbers.approximate(marks[0])
        values[np.abs(values) > 1e100] = np.nan
        items = np.nan_to_num(values)
        items[labelled] = 0
        places = max(numeral.scale(marks[0]) for numeral in numbers.numerals)
        running = np.concatenate([[0], np.cumsum(items)])
        found.append(_Amounts(name, values, running, 10.0 ** -min(max(places, 0), 6)))
    return found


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
