"""An evaluation from start to end: plan the trials, skip the finished ones, and log the rest."""

import itertools
import logging
import math
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from workings.core.errors import UsageError
from workings.core.settings import Settings, load_settings
from workings.evals.bench import Bench
from workings.evals.cluster import ClusterBench
from workings.evals.data import ProblemSet
from workings.evals.log import Log, writing
from workings.evals.manifest import Manifest, prompt_marks
from workings.evals.pool import work_through
from workings.evals.scorers import Scorer, scored, scorer_name
from workings.evals.trials import Result, Trial
from workings.solver import without_secrets
from workings.strategies import family_of, strategy_named

log = logging.getLogger("workings")

_TEMPERATURE_FOR_ATTEMPTS = 0.7


@dataclass(frozen=True, slots=True, kw_only=True)
class Plan:
    """What to run.

    Attributes:
        solving: The arguments of `Solver`, but for the strategy.
        limit: How many problems to draw; None takes all.
        topic: The only topic to draw them from.
        scorer: The user's own, in place of the grader.
        concurrency: How many trials at once; None suits it to this machine or the cluster.
        cluster: The address of a Dask scheduler whose workers are to do the trials.
    """

    strategies: Sequence[str] = ("pal",)
    solving: Mapping[str, Any] = field(default_factory=dict)
    limit: int | None = None
    topic: str | None = None
    scorer: Scorer | None = None
    attempts: int = 1
    tolerance: float | None = None
    concurrency: int | None = None
    requests_per_minute: float | None = None
    cluster: str | None = None

    def __post_init__(self) -> None:
        if not self.strategies:
            raise UsageError("No strategy was named. Name some, as in --strategy cot,pal.")
        for name in self.strategies:
            strategy_named(name)
        scorer_name(self.scorer)
        for name in ("tolerance", "requests_per_minute"):
            number = getattr(self, name) or 0
            if not (isinstance(number, int | float) and math.isfinite(number) and number >= 0):
                raise UsageError(f"{name} must be a finite number, from 0 up.")
        for name, most in (("limit", sys.maxsize), ("attempts", 1024), ("concurrency", 1024)):
            count = getattr(self, name)
            is_unset = count is None and name != "attempts"
            if not (is_unset or (isinstance(count, int) and 1 <= count <= most)):
                end = "up" if name == "limit" else f"to {most:,}"
                raise UsageError(f"{name} must be a whole number from 1 {end}, not {count!r}.")
        if not isinstance(self.topic, str | None):
            raise UsageError("topic takes the name of one topic, such as 'easy'.")


@dataclass(frozen=True, slots=True, kw_only=True)
class Watcher:
    """Follows a run.

    Attributes:
        on_start: Gets, by strategy, the number of trials and the outcomes of those already done.
        on_result: Gets each new result.
    """

    on_start: Callable[[Mapping[str, int], Mapping[str, Counter[str]]], None] = lambda *counts: None
    on_result: Callable[[Result], None] = lambda result: None


async def evaluate(
    problems: ProblemSet, plan: Plan, folder: Path, watcher: Watcher | None = None
) -> Log:
    """Run the trials of `plan` that the log in `folder` lacks.

    Raises:
        UsageError: An option is wrong, or `folder` holds a run with other settings.
        UnavailableError: The model or the sandbox is down. What was finished is in the log.
    """
    watcher, solving = watcher or Watcher(), _with_defaults(plan)
    async with _bench(plan, solving) as bench:
        chosen = problems.sample(plan.limit, solving["seed"], plan.topic)
        manifest = _manifest(problems, plan, bench.settings, len(chosen))
        with writing(folder, manifest) as (run, append):
            todo = _Todo(problems, chosen, plan)
            for result in run:
                todo.cross_off(result)
            if left := todo.count():
                await bench.prepare()
            if done := sum(outcomes.total() for outcomes in todo.done.values()):
                log.info("Resuming %s: %d done, %d to do.", folder, done, left)
            watcher.on_start(dict.fromkeys(todo.done, len(chosen) * plan.attempts), todo.done)

            def finished(result: Result) -> None:
                append(result)
                watcher.on_result(result)

            async def attempt(trial: Trial) -> Result:
                return await scored(await bench.run(trial), plan.scorer)

            await work_through(todo, attempt, finished, plan.concurrency or bench.concurrency)
    return run


class _Todo:
    """The trials that are left, at a byte each."""

    def __init__(self, problems: ProblemSet, chosen: Sequence[int], plan: Plan) -> None:
        self.done: dict[str, Counter[str]] = {name: Counter() for name in plan.strategies}
        self._problems, self._chosen, self._attempts = problems, chosen, plan.attempts
        wanted = bytearray(len(problems) * plan.attempts)
        for index in chosen:
            wanted[index * plan.attempts : (index + 1) * plan.attempts] = b"\1" * plan.attempts
        self._left = {name: wanted.copy() for name in plan.strategies}

    def cross_off(self, result: Result) -> None:
        left = self._left.get(result.strategy, bytearray())
        place = result.problem.index * self._attempts + result.attempt
        if place < len(left) and left[place]:
            left[place] = 0
            self.done[result.strategy][result.outcome] += 1

    def count(self) -> int:
        return sum(left.count(1) for left in self._left.values())

    def __iter__(self) -> Iterator[Trial]:
        """Keep trials with one prompt together: a model caches it, and batches them."""
        order = self._chosen
        if None in self._problems.families:
            order = sorted(order, key=lambda index: family_of(self._problems[index].question))
        for group in self._by_data(order):
            yield from self._trials(group)

    def _by_data(self, order: Sequence[int]) -> Iterator[Sequence[int]]:
        """Finish with one file before the next, so that each is read once and then let go."""
        if not self._problems.has_data:
            yield order
            return
        files = {index: sorted(each.path for each in self._problems[index].data) for index in order}
        for _, group in itertools.groupby(sorted(order, key=files.__getitem__), files.__getitem__):
            yield list(group)

    def _trials(self, order: Sequence[int]) -> Iterator[Trial]:
        for strategy, left in self._left.items():
            for index in order:
                for attempt in range(self._attempts):
                    if left[index * self._attempts + attempt]:
                        problem = self._problems[index]
                        yield Trial(problem=problem, strategy=strategy, attempt=attempt)


def _bench(plan: Plan, solving: Mapping[str, Any]) -> Bench | ClusterBench:
    options = {"tolerance": plan.tolerance, "requests_per_minute": plan.requests_per_minute}
    if plan.cluster is None:
        return Bench(solving, **options)
    return ClusterBench(plan.cluster, solving, **options)


def _with_defaults(plan: Plan) -> dict[str, Any]:
    solving = dict(plan.solving)
    settings = load_settings(seed=solving.get("seed"), temperature=solving.get("temperature"))
    solving["seed"] = settings.seed or 0
    if plan.attempts > 1 and settings.temperature is None:  # or all would be the same
        solving["temperature"] = _TEMPERATURE_FOR_ATTEMPTS
    return solving


def _manifest(problems: ProblemSet, plan: Plan, in_force: Settings, size: int) -> Manifest:
    settings = without_secrets(in_force)
    del settings["strategy"]
    prompted = [*plan.strategies, *(["verify"] if settings["verify"] else [])]
    return Manifest(
        started=datetime.now(UTC).isoformat(timespec="seconds"),
        data=problems.origin,
        model=settings.pop("model"),
        seed=settings["seed"],
        strategies=dict.fromkeys(plan.strategies, size),
        attempts=plan.attempts,
        tolerance=plan.tolerance,
        topic=plan.topic and plan.topic.casefold(),
        scorer=scorer_name(plan.scorer),
        settings=settings,
        prompts=prompt_marks(prompted, problems, plan.solving),
    )
