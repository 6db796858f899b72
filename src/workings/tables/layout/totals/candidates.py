"""Finding the rows that are worth weighing as totals, without reading every cell."""

import re
from collections.abc import Iterable
from itertools import islice, pairwise

import numpy as np

from workings.tables.cells import SLICE, Column, column_of, distinct, is_packed
from workings.tables.layout import vocabulary
from workings.tables.layout.grid import Grid
from workings.tables.layout.totals.amounts import Amounts
from workings.tables.layout.totals.evidence import Shape, proof_of
from workings.tables.layout.vocabulary import is_totals_label, says

_LABEL_COLUMNS = 4  # searched in a long table
_LAST_ROWS = 12
_MOST_GROUPS = 500
_MOST_IN_A_GROUP = 4


def labelled_rows(grid: Grid) -> dict[int, str]:
    """The rows that have a word for a total, with the cell that has it."""
    size, found = len(grid), dict[int, str]()
    for column in reversed(grid.columns[: None if size <= SLICE else _LABEL_COLUMNS]):
        for start in range(0, size, SLICE):
            found |= _labels_in(column[start : start + SLICE], start)
    for row in range(max(size - _LAST_ROWS, 1), size):
        if said := list(filter(is_totals_label, grid.row(row).filled)):
            found.setdefault(row, said[0])
    return dict(sorted(found.items()))


def statistic_rows(grid: Grid, labelled: dict[int, str]) -> dict[int, str]:
    """The rows such as "Average" or "Year to date", at the end or under a total."""
    size, found = len(grid), dict[int, str]()
    under = {row + step for row in list(labelled)[:200] for step in (1, 2, 3)}
    last = range(max(size - _LAST_ROWS, 1), size)
    for row in sorted(row for row in under.union(last) if row < size and row not in labelled):
        follows = row - 1 in labelled or row - 1 in found
        for cell in _first_words(grid, row):
            is_minor = says(vocabulary.MINOR_STATISTIC, cell)
            if (follows and is_minor) or (
                says(vocabulary.STATISTIC, cell) and (follows or row in last)
            ):
                found.setdefault(row, cell)
    first = (_first_words(grid, row) for row in range(min(last.start + 1, 30)) if row not in under)
    kinds = (vocabulary.STATISTIC, vocabulary.PERIOD)
    are_categories = bool(found) and any(
        says(kind, cell) for cells in first for cell in cells for kind in kinds
    )
    if are_categories or len(found) > size / 2:
        return {row: cell for row, cell in found.items() if row in under}
    # Formulas that were filled down too far leave zeros among such rows.
    strays = [row - 1 for row in found if row in last and grid.row(row - 1).filled == ["0"]]
    return dict.fromkeys(strays, "") | found


def _first_words(grid: Grid, row: int) -> list[str]:
    return [cell for cell in grid.row(row).filled if any(map(str.isalpha, cell))][:2]


def start_of_tail(
    grid: Grid, labelled: Iterable[int], statistics: Iterable[int], shape: Shape
) -> int:
    """The first of the last rows that are unlike items: by their label, or by a gap above."""
    totals, size = set(labelled), len(grid)
    known, start = totals.union(statistics), size
    gaps = grid.rows_at(sorted(grid.gaps)) if len(grid.gaps) < _LAST_ROWS else []
    if gaps and gaps[0] < max(size - _LAST_ROWS, size / 2):
        gaps = []  # gaps part groups of items all the way down
    while start > max(size - _LAST_ROWS, 1):
        group = range(max((gap for gap in gaps if gap < start), default=0), start)
        if start - 1 in known or (
            shape.is_misplaced(start - 1) and not shape.details(start - 1, "")
        ):
            start -= 1
        elif (
            group.start
            and len(group) <= _MOST_IN_A_GROUP
            and not any(row > group.start for row in totals)
            and not any(shape.details(row, "") for row in group)
        ):
            start = group.start
        else:
            break
    while start - 1 in totals:
        start -= 1
    return start


def closers_of_groups(
    grid: Grid, labelled: dict[int, str], shape: Shape, amounts: list[Amounts]
) -> list[int]:
    """The rows that end a group with its sum, under any label or none.

    Small numbers count only if most groups end so.
    """
    numeric = {each.name for each in amounts}
    words = [at for at, name in enumerate(grid.names) if name not in numeric]
    unnamed = grid.rows_with(dict.fromkeys(words, "")).tolist() if words else []
    amounts = [each.leaving_out(list(labelled)) for each in amounts]
    gaps = grid.rows_at(sorted(grid.gaps))
    starts = sorted({0, *gaps, *(row + 1 for row in unnamed), len(grid)})
    groups = [(a, b - 1) for a, b in pairwise(starts) if b - a > 2 and b - 1 not in labelled]
    if len(starts) < 3 or len(groups) > _MOST_GROUPS:
        return []
    proofs = {last: proof_of(last, (first, last), amounts, lenient=False) for first, last in groups}
    found = [
        r for r, proof in proofs.items() if proof > 1 and not shape.own(r, shape.details(r, ""))
    ]
    are_most = len(found) >= max(len(groups) * 0.7, 2)
    return [row for row in found if are_most or (proofs[row] > 2 and len(groups) < _LAST_ROWS)]


def recurring_subtotals(grid: Grid, labelled: dict[int, str], amounts: list[Amounts]) -> list[int]:
    """Rows with one label, such as "Year" or "Both sexes", each the sum of the rows to the next."""
    numeric, size = {each.name for each in amounts}, len(grid)
    for at in [at for at, name in enumerate(grid.names) if name not in numeric][:_LABEL_COLUMNS]:
        for sample in (size - 1, 0):
            rows: list[int] = grid.rows_with({at: grid.row(sample).cells[at]}).tolist()
            if sample in labelled or not 1 < len(rows) <= size / 3:
                continue
            edges = pairwise([-1, *rows] if sample else [*rows, size])
            spans = [(b if sample else a, (a + 1, b)) for a, b in islice(edges, 20)]
            proofs = (proof_of(row, span, amounts, lenient=True) > 1 for row, span in spans)
            if all(proofs) and any(each.figures(row) > 1 for each in amounts for row in rows[:9]):
                return rows
    return []


def nested_subtotals(row: int, parts: list[int], amounts: list[Amounts]) -> list[int] | None:
    """If a last row is the sum of unlabelled subtotals and the items outside them, those subtotals.

    `parts` has the rows that are part of another, as "of which" says.
    """
    for each in (each for each in amounts[:5] if np.nan_to_num(each.values[row]) > 9):
        items = [at for at in range(row) if at not in parts and np.nan_to_num(each.values[at])]
        for order in (items, items[::-1]):  # subtotals stand under their items, or over them
            open_values: list[float] = []
            found = []
            for at in order:
                sums = np.cumsum(open_values[::-1])
                taken = next((n for n in range(1, len(sums)) if each.equals(at, sums[n], n)), 0)
                if taken:
                    del open_values[-taken - 1 :]
                    found.append(at)
                open_values.append(each.values[at])
            if (found or parts) and each.equals(row, sum(open_values), len(open_values)):
                return sorted(found)
    return None


def part_rows(grid: Grid) -> list[int]:
    """The rows labelled "of which", whose numbers another row already has."""
    found: set[int] = set()
    for column in grid.columns[:2]:
        codes, texts = distinct(column)
        hits = np.array([bool(vocabulary.PART.match(text)) for text in texts])
        found.update(np.flatnonzero(hits[codes]).tolist())
    return sorted(found)


def _labels_in(column: Column, start: int) -> dict[int, str]:
    stems = vocabulary.TOTAL_STEMS
    if is_packed(column) and (data := column.tobytes()).isascii():
        characters = np.frombuffer(data, np.uint8)
        letters = np.count_nonzero(characters >= ord("A"))
        if not letters or letters == np.count_nonzero(characters == ord("e")):  # numbers and dates
            return {}
        data = data.lower()
        # Looking for one letter is many times quicker than looking for a word.
        if not any(
            all(c in data for c in stem) and stem in data for stem in map(str.encode, stems)
        ):
            return {}
    codes, texts = distinct(column)
    text = "\0".join(texts).lower()
    if not (stems_seen := [stem for stem in stems if stem in text]):
        return {}
    likely = re.compile("|".join(stems_seen), re.IGNORECASE).search
    hits = [bool(likely(cell)) and is_totals_label(cell) for cell in texts]
    rows = np.flatnonzero(np.array(hits)[codes])
    return dict(zip((rows + start).tolist(), column_of(texts)[codes[rows]], strict=True))
