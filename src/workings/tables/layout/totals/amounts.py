"""A table's numbers, roughly and early, to test whether one row is the sum of others."""

from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from workings.tables.cells import spread
from workings.tables.layout.grid import Grid
from workings.tables.options import Options
from workings.tables.types.numbers import scan_numbers
from workings.tables.types.numerals import parse_numeral

Floats: TypeAlias = NDArray[np.float64]


@dataclass(frozen=True, slots=True)
class Amounts:
    """A column's numbers, their running sum, and the size of their last decimal place."""

    name: str
    values: Floats
    running: Floats
    step: float

    def sums(self, row: int, start: int, stop: int) -> bool:
        """Whether the row is the sum of the items from `start` to `stop`, but for rounding."""
        return bool(self.values[row]) and self.equals(row, self.total(start, stop), stop - start)

    def total(self, start: int, stop: int) -> float:
        return float(self.running[stop] - self.running[start])

    def equals(self, row: int, total: float, items: int) -> bool:
        """Whether the row has this total, but for the rounding of so many items."""
        value = self.values[row]
        rounding = min(self.step * max(items, 0) ** 0.5, abs(value) / 1000)
        return bool(abs(value - total) <= rounding + abs(value) * 1e-9)

    def has(self, row: int) -> bool:
        return not np.isnan(self.values[row])

    def count(self, start: int, stop: int) -> int:
        """How many of the items from `start` to `stop` are not zero."""
        return int(np.count_nonzero(np.diff(self.running[start : stop + 1])))

    def figures(self, row: int) -> int:
        """How many significant digits the row's value has. Few agree with a sum by chance."""
        return len(f"{abs(self.values[row]):.10g}".replace(".", "").strip("0"))

    def leaving_out(self, rows: list[int]) -> "Amounts":
        """The same column, with these rows not counted among the items."""
        items = np.nan_to_num(self.values)
        items[rows] = 0
        return replace(self, running=np.concatenate([[0], np.cumsum(items)]))

    def is_mean(self, row: int, items: int) -> bool:
        return bool(abs(self.values[row] - self.running[items] / items) <= self.step)

    def unlabelled_subtotals(self, most_rows: int) -> list[int]:
        """The rows that sum their neighbours, if there are far more of them than chance gives."""
        rows = np.flatnonzero(self.values[:most_rows] > 0)
        steps = np.round(self.values[rows] / self.step)
        if len(rows) < 6 or not steps.sum() < 2**53 or len(found := _sums_of_neighbours(steps)) < 2:
            return []
        shuffle = np.random.default_rng(0).permutation
        chance = np.mean([len(_sums_of_neighbours(shuffle(steps))) for _ in range(8)])
        return rows[found].tolist() if len(found) > 3 * chance + 4 * chance**0.5 + 2 else []


def amounts_of(grid: Grid, options: Options) -> list[Amounts]:
    """Each column of numbers."""
    found = []
    for name, column in zip(grid.names, grid.columns, strict=True):
        sample = spread(column, 30)
        if not sample or sum(bool(parse_numeral(cell)) for cell in sample) < len(sample) / 2:
            continue
        numbers = scan_numbers(column)
        marks = sorted(numbers.marks, key=lambda mark: mark != (options.decimal or "."))
        if not marks or any(n.padded and not any(n.places.values()) for n in numbers.numerals):
            continue
        values = numbers.approximate(marks[0])
        values[np.abs(values) > 1e100] = np.nan
        places = max(numeral.scale(marks[0]) for numeral in numbers.numerals)
        running = np.concatenate([[0], np.cumsum(np.nan_to_num(values))])
        found.append(Amounts(name, values, running, 10.0 ** -min(max(places, 0), 6)))
    return found


def _sums_of_neighbours(steps: Floats) -> NDArray[np.intp]:
    running = np.concatenate([[0], np.cumsum(steps)])
    below = np.isin(running[1:] + steps, running) & (steps != np.roll(steps, -1))
    above = np.isin(running[:-1] - steps, running) & (steps != np.roll(steps, 1))
    return np.flatnonzero((below | above) & (steps >= 100))
