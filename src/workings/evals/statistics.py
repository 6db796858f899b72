"""Intervals and tests. A problem is the unit of sampling, however many attempts it had."""

import math
from collections.abc import Iterable, Sequence
from typing import TypeAlias

Interval: TypeAlias = tuple[float, float]

_Z = 1.959964  # every interval is a 95% one


def wilson(rate: float, count: float) -> Interval:
    """Wilson's interval for a proportion."""
    shrink = 1 + _Z**2 / count
    middle = (rate + _Z**2 / (2 * count)) / shrink
    half = _Z * math.sqrt(rate * (1 - rate) / count + _Z**2 / (4 * count**2)) / shrink
    return (middle - half if rate > 0 else 0.0), (middle + half if rate < 1 else 1.0)


def mean_rate(rates: Sequence[float], attempts: int = 1) -> tuple[float, Interval]:
    """Return the mean of each problem's rate of success, and its interval.

    Attempts at one problem are alike, so they count for less than as many problems. The interval
    is Wilson's at the sample size that would give the variance that was seen.
    """
    count = len(rates)
    mean = math.fsum(rates) / count
    variance = math.fsum((rate - mean) ** 2 for rate in rates) / count
    worth = min(attempts, max(1, mean * (1 - mean) / variance)) if variance else 1
    return mean, wilson(mean, count * worth)


def paired_difference(differences: Sequence[float]) -> tuple[float, Interval]:
    """Return the mean of each problem's difference, and Agresti and Min's interval for it.

    That adds half a problem to each cell of the paired table, which keeps its coverage near 95%
    when few problems differ.
    """
    total, count = math.fsum(differences), len(differences) + 2
    squares = math.fsum(each**2 for each in differences) + 1
    half = _Z * math.sqrt(squares - total**2 / count) / count
    middle = total / count
    return total / len(differences), (max(-1.0, middle - half), min(1.0, middle + half))


def mcnemar(wins: int, losses: int) -> float:
    """The exact two-sided p-value, from the problems that only one of two got right."""
    count = wins + losses
    every = math.lgamma(count + 1) - count * math.log(2)
    tail = math.fsum(
        math.exp(every - math.lgamma(k + 1) - math.lgamma(count - k + 1))
        for k in range(min(wins, losses) + 1)
    )
    return min(1.0, 2 * tail)


def pass_at(k: int, attempts: int, right: int) -> float:
    """The chance that `k` of the attempts, drawn at random, hold a right one (Chen et al. 2021)."""
    return 1 - math.comb(attempts - right, k) / math.comb(attempts, k)


def quantiles(values: Iterable[float], *shares: float) -> list[float]:
    """The values at these shares of the way up, by nearest rank."""
    ordered = sorted(values) or [0.0]
    return [ordered[max(0, math.ceil(share * len(ordered)) - 1)] for share in shares]
