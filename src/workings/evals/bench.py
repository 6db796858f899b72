"""Solving and grading one trial. A bench needs nothing of the run that it works for."""

import dataclasses
from collections.abc import Mapping
from typing import Any, Self

from workings.core.answers import Answer
from workings.core.errors import ContextOverflowError
from workings.core.settings import Settings
from workings.evals.pacing import PacedModel, Pacer
from workings.evals.trials import Result, Trial, graded, skipped
from workings.models import NotRecordedError
from workings.solver import Solver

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
        self._solving, self._tolerance = dict(solving), tolerance
        self._owner = Solver(**solving)
        self.pacer = Pacer(requests_per_minute)
        self._solvers: dict[tuple[str, int], Solver] = {}

    @property
    def settings(self) -> Settings:
        """The settings in force, with the model under its full name."""
        return dataclasses.replace(self._owner._settings, model=self._owner._model.name)

    async def prepare(self) -> None:
        """Download and load the models now."""
        for model in (self._owner._model, self._owner._other_model):
            if prepare := getattr(model, "prepare", None):
                await prepare()

    async def run(self, trial: Trial) -> Result:
        """Solve a trial's problem, and grade the answer.

        Raises:
            UnavailableError: The model or the sandbox is down, so the trial is still to do.
        """
        problem, solver = trial.problem, self._solver(trial.strategy, trial.attempt)
        await self.pacer.reserve()
        try:
            answer = await solver._ask(
                problem.question,
                {"context": problem.context, "choices": problem.choices},
                family=problem.family,
            )
        except NotRecordedError as error:
            return skipped(trial, str(error))
        except ContextOverflowError as error:
            answer = Answer(
                question=problem.question, status="failed", failure="budget", error=str(error)
            )
        return await graded(trial, answer, self._tolerance)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._owner.close_async()

    def _solver(self, strategy: str, attempt: int) -> Solver:
        if (strategy, attempt) not in self._solvers:
            owner, settings = self._owner, self._owner._settings
            first = attempt * (settings.samples + _SAMPLES_FOR_VERIFYING * bool(settings.verify))
            other = owner._other_model
            own: dict[str, Any] = {
                "model": PacedModel(owner._model, self.pacer, first),
                "verify_model": other and PacedModel(other, self.pacer, first),
                "sandbox": owner._sandbox,
                "strategy": strategy,
                "seed": ((settings.seed or 0) + attempt * _SEEDS_APART) % 2**63,
            }
            self._solvers[strategy, attempt] = Solver(**self._solving | own)
        return self._solvers[strategy, attempt]
