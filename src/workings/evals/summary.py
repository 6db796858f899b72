"""A run's scores. The terminal, the JSON and the report all show this one record."""

import asyncio
import itertools
from array import array
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from workings.core.answers import CONFIDENCE_LEVELS
from workings.core.chat import Usage
from workings.evals.comparing import Comparison, compare
from workings.evals.log import Log
from workings.evals.manifest import LOG_VERSION, Manifest
from workings.evals.statistics import Interval, mean_rate, pass_at, quantiles, wilson
from workings.evals.tally import Tally, tally
from workings.evals.trials import FAILURES, RIGHT, SKIPPED
from workings.evals.voting import ballots, majority


@dataclass(frozen=True, slots=True)
class Share:
    """So many out of so many. `rate` is None if there were none to count."""

    count: int
    total: int
    rate: float | None = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "rate", self.count / self.total if self.total else None)


@dataclass(frozen=True, slots=True)
class Estimate:
    """A share with its 95% interval. Both are None if there were none to count."""

    count: int
    total: int
    rate: float | None
    interval: Interval | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Level:
    """The answers at one level of confidence.

    Attributes:
        right: The right ones, of those at this level.
        coverage: Those at this level or above, of all trials: what `--min-confidence` keeps.
        right_if_kept: The right ones, of those.
    """

    right: Share
    coverage: Share
    right_if_kept: Share


@dataclass(frozen=True, slots=True, kw_only=True)
class Scores:
    """How one strategy did. See `docs/guides/evaluation.md`.

    Attributes:
        accuracy: The mean of each problem's share of right attempts. None if none was scored.
        interval: The two ends of its 95% interval.
        problems: How many problems were scored.
        trials: How many attempts were scored.
        right: How many of those were right.
    """

    accuracy: float | None
    interval: Interval | None
    problems: int
    trials: int
    right: int
    skipped: int
    unfinished: int
    pass_at: dict[int, float]
    majority_at: dict[int, float]
    execution_success: Share
    first_execution_success: Share
    failures: dict[str, int]
    confidence: dict[str, Level]
    wrong_without_finding: Estimate
    right_with_finding: Estimate
    topics: dict[str, Share]
    usage: Usage
    seconds: dict[str, float]


@dataclass(frozen=True, slots=True, kw_only=True)
class Summary:
    """The scores of a run, and what it was."""

    version: int = LOG_VERSION
    dataset: str
    model: str
    complete: bool
    strategies: dict[str, Scores]
    comparisons: tuple[Comparison, ...]
    folder: str
    run: Manifest


async def summarise(log: Log) -> Summary:
    """Score a run, finished or not."""
    tallies = await asyncio.to_thread(tally, log)
    scores = {name: await _scores(log, name, counts) for name, counts in tallies.items()}
    pairs = itertools.combinations(tallies.items(), 2)
    return Summary(
        dataset=log.manifest.data.name,
        model=log.manifest.model,
        complete=not any(each.unfinished for each in scores.values()),
        strategies=scores,
        comparisons=tuple(filter(None, itertools.starmap(compare, pairs))),
        folder=str(log.folder),
        run=log.manifest,
    )


async def _scores(log: Log, name: str, counts: Tally) -> Scores:
    rates = array("d", (sum(marks) / len(marks) for _, marks in counts.problems()))
    accuracy, interval = mean_rate(rates, counts.attempts) if rates else (None, None)
    outcomes, runs = counts.outcomes, counts.executions
    trials = outcomes.total() - outcomes[SKIPPED]
    median, slow = quantiles(counts.seconds, 0.5, 0.95)
    return Scores(
        accuracy=accuracy,
        interval=interval,
        problems=len(rates),
        trials=trials,
        right=outcomes[RIGHT],
        skipped=outcomes[SKIPPED],
        unfinished=max(0, log.manifest.strategies[name] * counts.attempts - outcomes.total()),
        pass_at=_pass_rates(counts),
        majority_at=await _majority_rates(log, counts),
        execution_success=Share(runs[True, True] + runs[False, True], runs.total()),
        first_execution_success=Share(runs[True, True], runs[True, True] + runs[True, False]),
        failures={kind: outcomes[kind] for kind in FAILURES},
        confidence=_levels(counts, trials),
        wrong_without_finding=_estimate(
            counts.findings[False, False], counts.findings[False, True]
        ),
        right_with_finding=_estimate(counts.findings[True, True], counts.findings[True, False]),
        topics={topic: _right(counts.topics, [topic]) for topic in counts.topic_names()},
        usage=counts.usage,
        seconds={
            "mean": round(sum(counts.seconds) / max(1, len(counts.seconds)), 4),
            "median": round(median, 4),
            "p95": round(slow, 4),
        },
    )


def _estimate(count: int, others: int) -> Estimate:
    total = count + others
    rate = count / total if total else None
    return Estimate(count, total, rate, None if rate is None else wilson(rate, total))


def _sizes(attempts: int) -> list[int]:
    return sorted({attempts, *(2**power for power in range(attempts.bit_length()))})


def _pass_rates(counts: Tally) -> dict[int, float]:
    rates = {}
    for k in _sizes(counts.attempts):
        enough = (marks for _, marks in counts.problems() if len(marks) >= k)
        if chances := array("d", (pass_at(k, len(marks), sum(marks)) for marks in enough)):
            rates[k] = mean_rate(chances)[0]
    return rates


async def _majority_rates(log: Log, counts: Tally) -> dict[int, float]:
    chances = {k: array("d") for k in _sizes(counts.attempts)}
    for index, marks in counts.problems():
        if len(set(marks)) > 1:
            results = sorted(map(log.at, counts.offsets(index)), key=lambda each: each.attempt)
            cast = await ballots(results, log.manifest.tolerance)
        for k in chances:
            if len(marks) >= k:
                chances[k].append(majority(cast[:k]) if len(set(marks)) > 1 else marks[0])
    return {k: mean_rate(each)[0] for k, each in chances.items() if each}


def _levels(counts: Tally, trials: int) -> dict[str, Level]:
    levels: dict[str, Level] = {}
    for rank, name in enumerate(CONFIDENCE_LEVELS):
        kept = _right(counts.levels, CONFIDENCE_LEVELS[rank:])
        levels[name] = Level(
            right=_right(counts.levels, [name]),
            coverage=Share(kept.total, trials),
            right_if_kept=kept,
        )
    return levels


def _right(counts: Counter[tuple[str, bool]], names: Sequence[str]) -> Share:
    right = sum(counts[name, True] for name in names)
    return Share(right, right + sum(counts[name, False] for name in names))
