"""Two strategies, or two runs, on the problems that both have done."""

import itertools
from array import array
from dataclasses import dataclass

from workings.core.errors import UsageError
from workings.evals.log import Log
from workings.evals.manifest import LOG_VERSION
from workings.evals.statistics import Interval, mcnemar, paired_difference
from workings.evals.tally import Tally, tally


@dataclass(frozen=True, slots=True, kw_only=True)
class Comparison:
    """How much better `second` is than `first`.

    Attributes:
        wins: The problems that only `second` got right, at its first attempt.
        losses: Those that only `first` did.
        p_value: McNemar's exact test of wins against losses.
    """

    first: str
    second: str
    problems: int
    first_accuracy: float
    second_accuracy: float
    difference: float
    interval: Interval
    wins: int
    losses: int
    p_value: float


@dataclass(frozen=True, slots=True, kw_only=True)
class RunComparison:
    """Two runs side by side. `changes` says in words how their settings differ."""

    version: int = LOG_VERSION
    dataset: str
    changes: tuple[str, ...]
    comparisons: tuple[Comparison, ...]


def compare(first: tuple[str, Tally], second: tuple[str, Tally]) -> Comparison | None:
    """Compare two named tallies, or return None if they share no problem."""
    differences, first_total, wins, losses = array("d"), 0.0, 0, 0
    second_total = 0.0
    for index, ours in first[1].problems():
        if theirs := second[1].marks(index):
            one, other = sum(ours) / len(ours), sum(theirs) / len(theirs)
            differences.append(other - one)
            first_total, second_total = first_total + one, second_total + other
            wins += theirs[0] > ours[0]
            losses += theirs[0] < ours[0]
    if not differences:
        return None
    difference, interval = paired_difference(differences)
    return Comparison(
        first=first[0],
        second=second[0],
        problems=len(differences),
        first_accuracy=first_total / len(differences),
        second_accuracy=second_total / len(differences),
        difference=difference,
        interval=interval,
        wins=wins,
        losses=losses,
        p_value=mcnemar(wins, losses),
    )


def compare_runs(first: Log, second: Log) -> RunComparison:
    """Compare each strategy with itself in another run; if they share none, each with each.

    Raises:
        UsageError: The runs have no problem in common.
    """
    one, other = first.manifest, second.manifest
    if one.data.sha256 != other.data.sha256:
        raise UsageError(
            f"The runs are of different data ({one.data.name} {one.data.sha256[:8]} and "
            f"{other.data.name} {other.data.sha256[:8]}). Compare runs of the same problems."
        )
    ours, theirs = tally(first), tally(second)
    pairs = [(name, name) for name in ours if name in theirs] or itertools.product(ours, theirs)
    found = (compare((f"A {a}", ours[a]), (f"B {b}", theirs[b])) for a, b in pairs)
    if not (comparisons := tuple(filter(None, found))):
        raise UsageError("The runs have no finished problem in common. Give both the same --seed.")
    return RunComparison(
        dataset=one.data.name, changes=tuple(one.differences(other)), comparisons=comparisons
    )
