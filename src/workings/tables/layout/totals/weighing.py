"""Gathering the evidence on each row that may be a total."""

from bisect import bisect_left
from dataclasses import replace

from workings.tables.layout.grid import Grid
from workings.tables.layout.patterns import kind_of
from workings.tables.layout.totals import candidates
from workings.tables.layout.totals.amounts import Amounts, amounts_of
from workings.tables.layout.totals.evidence import (
    DOUBTFUL,
    SURE,
    Evidence,
    Shape,
    Word,
    is_plausible,
    proof_of,
    spans_of,
)
from workings.tables.layout.totals.unlabelled import suspect_rows
from workings.tables.layout.vocabulary import EVERYTHING, could_be_name, is_bare_totals_label, says
from workings.tables.options import Options

SMALL = 5_000  # rows searched for sums that have no label, and labelled rows weighed one by one
_MOST_NESTED = 400
_MOST_PERIODS = 14


class Weighing:
    """The rows of a grid that may sum up others, each with its `evidence`.

    Attributes:
        amounts: The columns of numbers; of the first rows only, if no later row needs them.
        subtotals: Rows with no word for a total, which other rows show to be sums.
        parts: Rows labelled "of which".
        unweighed: Labelled rows, where there are too many to weigh.
    """

    def __init__(self, grid: Grid, options: Options) -> None:
        self._grid, size = grid, len(grid)
        self.labels = candidates.labelled_rows(grid)
        self._statistics = candidates.statistic_rows(grid, self.labels)
        self.shape = Shape(grid, {*self.labels, *self._statistics})
        self.end = candidates.start_of_tail(grid, self.labels, self._statistics, self.shape)
        if size > SMALL:
            self._drop_plain_names()
        self.parts = candidates.part_rows(grid.start(SMALL))
        self.evidence: dict[int, Evidence] = {}
        self.unweighed = list(self.labels) if len(self.labels) > SMALL else []
        is_plain = not self.labels and self.end == size and not self._may_end_in_total()
        is_skipped = size > SMALL and (is_plain or bool(self.unweighed))
        self.amounts = amounts_of(grid.start(SMALL) if is_skipped else grid, options)
        self.subtotals = candidates.recurring_subtotals(
            grid.start(SMALL), self.labels, self.amounts
        )
        if is_skipped or not self.end or not self.amounts:
            return
        self.subtotals += suspect_rows(grid, self.shape, self.amounts)
        if size <= SMALL:
            closers = candidates.closers_of_groups(grid, self.labels, self.shape, self.amounts)
            self.labels = dict(sorted((dict.fromkeys(closers, "") | self.labels).items()))
        self._starts = set(grid.rows_at(sorted(grid.gaps)))
        # A name such as "Total Tools" spoils the sums while it is left out of them.
        self._weigh(set(self.labels))
        names = {
            row
            for row in self.labels
            if row < self.end and self.evidence[row].weight < SURE and self._word(row) == "phrase"
            if not (self.evidence[row].has_peers and self.evidence[row].weight == DOUBTFUL)
        }
        if names:
            self._weigh(set(self.labels) - names)

    def _drop_plain_names(self) -> None:
        """In a long table, a sample shows whether the phrases among the items are all names."""
        bare = set(filter(is_bare_totals_label, set(self.labels.values())))
        inner = [row for row, text in self.labels.items() if row < self.end and text not in bare]
        shape = self.shape
        details = (shape.own(row, shape.details(row, self.labels[row])) for row in inner[:50])
        are_full = len(inner) > SMALL and not any(map(shape.is_sparse, inner[:50]))
        if are_full or sum(map(bool, details)) > len(inner[:50]) / 2:
            for row in inner:
                del self.labels[row]

    def _may_end_in_total(self) -> bool:
        last = len(self._grid) - 1
        return self.shape.is_sparse(last) and not self.shape.details(last, "")

    def _word(self, row: int) -> Word:
        if row in self.labels:
            return "total" if is_bare_totals_label(self.labels[row]) else "phrase"
        return "statistic" if row in self._statistics else "none"

    def _weigh(self, totals: set[int]) -> None:
        size, end = len(self._grid), self.end
        statistics = {row for row in self._statistics if row >= end or self._follows(row, totals)}
        left_out = sorted({*totals, *statistics, *range(end, size)})
        amounts = [each.leaving_out(left_out) for each in self.amounts]
        edges = sorted({0, *self._starts, *(row + 1 for row in totals)})
        found = {}
        for row in sorted({*self.labels, *left_out, 0, size - 1}):
            found[row] = self._evidence(row, edges, amounts)
        proven = [row for row in totals if found[row].proof and not found[row].has_own_date]
        inner, apart = sum(at < end for at in totals), set(left_out)
        for row, each in found.items():
            if row in totals:
                peers = sum(at != row for at in proven[:2])
                has_peers = peers > 0 and (row >= end or len(proven) > inner / 2)
                has_peers |= row > end and found[row - 1].weight >= SURE
                found[row] = self._with_peers(row, each) if has_peers else each
            elif (row >= end and row in statistics and statistics & {row - 1, row + 1}) or (
                {row - 1, row} <= apart and found[row - 1].weight >= SURE
            ):
                found[row] = replace(each, has_peers=True)
        self.evidence = found

    def _follows(self, row: int, totals: set[int]) -> bool:
        return row - 1 in totals or (row - 1 in self._statistics and self._follows(row - 1, totals))

    def _with_peers(self, row: int, each: Evidence) -> Evidence:
        """Among subtotals, the words that a row shares with its group are no sign of an item."""
        details = self.shape.own(row, self.shape.details(row, self.labels[row]))
        return replace(each, has_peers=True, has_details=bool(details))

    def _evidence(self, row: int, edges: list[int], amounts: list[Amounts]) -> Evidence:
        shape, word, size = self.shape, self._word(row), len(self._grid)
        details = shape.details(row, self.labels.get(row) or self._statistics.get(row, ""))
        own = shape.own(row, details)
        is_sparse, is_last = shape.is_sparse(row), row >= self.end or row == size - 1
        is_after_gap = not self._starts.isdisjoint(range(self.end, row + 1))
        if word in ("total", "phrase"):
            lenient = word == "total" or is_sparse
            proof = 0
            for span in spans_of(row, edges, size):
                if (proof := max(proof, proof_of(row, span, amounts, lenient=lenient))) > 2:
                    break
            proof = proof or (3 * self._sums_subtotals(row) if is_last else 0)
        else:
            proof = self._proof_without_label(row, amounts, is_apart=row >= self.end)
        start = edges[max(bisect_left(edges, row) - 1, 0)]
        return Evidence(
            word=word,
            proof=proof,
            has_numbers=any(each.has(row) for each in amounts),
            is_plausible=row in self.labels
            and not proof
            and any(
                is_plausible(row, at, amounts, any_size=word == "total")
                for at in {start, 0 if is_last else start}
            ),
            is_sparse=is_sparse,
            is_misplaced=shape.is_misplaced(row) and (row > 0 or word != "none"),
            is_wordless=not shape.words(row),
            has_details=bool(own if word == "total" else details),
            has_own_date=any(kind_of(cell) == "date" for cell in own),
            is_at_edge=is_last or row + 1 in self._starts or (row == 0 and proof > 0),
            is_after_gap=is_after_gap,
            could_be_name=could_be_name(self.labels.get(row, ""), self._grid.names),
        )

    def _proof_without_label(self, row: int, amounts: list[Amounts], *, is_apart: bool) -> int:
        """Whether the row is the sum of all the items, or their mean, or the sum of the last."""
        size = len(self._grid)
        span = (1, size) if row == 0 else (0, min(row, self.end))
        proof = proof_of(row, span, amounts, lenient=self.shape.is_sparse(row))
        if proof < 2 or span[1] - span[0] < 3:
            proof = 2 * (proof > 1)
        if proof == 3 and not any(each.has(row) and each.figures(row) > 2 for each in amounts):
            proof = 2 + (span[1] - span[0] > 4)
        if proof == 2 and says(EVERYTHING, self._grid.row(row).filled[0]):
            return 3
        if proof or not is_apart:
            return proof
        latest = ((start, self.end) for start in range(max(self.end - _MOST_PERIODS, 0), self.end))
        means = [each for each in amounts if each.is_mean(row, self.end)]
        if row in self._statistics and (means[1:] or any(each.figures(row) > 2 for each in means)):
            return 3
        return 3 * any(proof_of(row, span, amounts, lenient=False) > 2 for span in latest)

    def _sums_subtotals(self, row: int) -> bool:
        if row > _MOST_NESTED:
            return False
        found = candidates.nested_subtotals(row, self.parts, self.amounts)
        self.subtotals += [at for at in found or () if at not in self.labels]
        return found is not None
