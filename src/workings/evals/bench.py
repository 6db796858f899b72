"""Solving and grading one trial. A bench needs nothing of the run that it works for."""

import dataclasses
from collections.abc import Mapping
from typing import Any, Self

from workings.core.answers import Answer
from workings.core.errors import ContextOverflowError
from workings.core.settings import Settings
from workings.evals.data_cache import DataCache, UnusableProblemError
from workings.evals.functions import function_writer
from workings.evals.pacing import PacedModel, Pacer
from workings.evals.trials import Result, Trial, graded, skipped
from workings.models import NotRecordedError
from workings.runtime import Runner
from workings.solver import Setup, Solver, setup_of

_SEEDS_APART = 1_000_003
_SAMPLES_FOR_VERIFYING = 8


class Bench:
    """A warm model and sandbox, shared by every strategy and attempt.

    Args:
        solving: The arguments of `Solver`, but for the strategy.
        tolerance: As `workings.grade` takes it.
    """

    concurrency = 8  # trials at once, unless the plan says otherwise

    def __init__(
        self,
        solving: Mapping[str, Any],
        *,
        tolerance: float | None = None,
        requests_per_minute: float | None = None,
    ) -> None:
        self._tolerance = tolerance
        self._solver = Solver(**solving)
        self.setup = setup_of(self._solver)
        self.pacer = Pacer(requests_per_minute)
        self._data = DataCache(self.setup.sandbox)
        self._setups: dict[tuple[str, int], Setup] = {}

    @property
    def settings(self) -> Settings:
        """The settings in force, with the model under its full name."""
        return dataclasses.replace(self.setup.settings, model=self.setup.model.name)

    async def prepare(self) -> None:
        """Download and load the models now."""
        for model in (self.setup.model, self.setup.other_model):
            if prepare := getattr(model, "prepare", None):
                await prepare()

    async def run(self, trial: Trial) -> Result:
        """Solve a trial's problem, and grade the answer.

        Raises:
            UnavailableError: The model or the sandbox is down, so the trial is still to do.
        """
        problem, setup = trial.problem, self._setup_for(trial.strategy, trial.attempt)
        try:
            sources = await self._data.sources(problem.data)
            if problem.gold_sql:
                gold = await self._data.result_of(problem.gold_sql, sources)
                trial = dataclasses.replace(trial, problem=dataclasses.replace(problem, gold=gold))
        except UnusableProblemError as error:
            return skipped(trial, str(error))
        if problem.tests and trial.strategy == "pal":
            setup = dataclasses.replace(setup, own_strategy=function_writer(problem.tests))
        await self.pacer.reserve()
        try:
            answer = await setup.answer(
                problem.question,
                {"context": problem.context, "choices": problem.choices},
                Runner(setup.sandbox, sources, ()),
                family=problem.family,
            )
        except NotRecordedError as error:
            return skipped(trial, str(error))
        except ContextOverflowError as error:
            answer = Answer(
                question=problem.question, status="failed", failure="budget", error=str(error)
            )
        return await graded(trial, answer, self._tolerance, setup.sandbox)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._solver.close_async()

    def _setup_for(self, strategy: str, attempt: int) -> Setup:
        if (strategy, attempt) not in self._setups:
            settings, other = self.setup.settings, self.setup.other_model
            first = attempt * (settings.samples + _SAMPLES_FOR_VERIFYING * bool(settings.verify))
            seed = ((settings.seed or 0) + attempt * _SEEDS_APART) % 2**63
            self._setups[strategy, attempt] = dataclasses.replace(
                self.setup.with_settings(
                    strategy=strategy,
                    seed=seed,
                    model=self.setup.model.name,
                    verify_model=other and other.name,
                ),
                model=PacedModel(self.setup.model, self.pacer, first),
                other_model=other and PacedModel(other, self.pacer, first),
            )
        return self._setups[strategy, attempt]
