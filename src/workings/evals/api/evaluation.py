"""`workings eval` for Python."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeAlias, Unpack

from workings.core.chat import Model
from workings.core.errors import UnavailableError, UsageError
from workings.core.loop import run_sync
from workings.core.settings import load_settings
from workings.core.stored import to_json
from workings.core.text import did_you_mean
from workings.evals import running
from workings.evals.comparing import Comparison
from workings.evals.data import ProblemSet, open_problems, problems_from
from workings.evals.log import Log, holds_results, new_run_folder
from workings.evals.regrading import regrade
from workings.evals.report import percent, write_reports
from workings.evals.scorers import Scorer
from workings.evals.summary import Scores, Summary, summarise
from workings.evals.trials import Result
from workings.solver import SolverOptions

Place: TypeAlias = str | os.PathLike[str]
Problems: TypeAlias = Place | Iterable[Mapping[str, Any]]


class EvaluateOptions(SolverOptions, total=False):
    """The flags of `workings eval`.

    Attributes:
        data: A local copy of a built-in data set, or the folder that your problems' data is in.
        out: The folder for the log and the report. By default, a new one in the cache.
        limit: Use a sample of this many problems, drawn by `seed`.
        topic: Use only the problems of this topic.
        attempts: How many independent attempts are made at each problem.
        tolerance: The relative difference that still counts as right.
        scorer: Your own function of an answer and its problem, in place of the grader.
        concurrency: How many problems are worked on at once.
        requests_per_minute: Call the model no faster than this.
        cluster: The address of a Dask scheduler, whose workers then solve the problems.
    """

    data: Place | None
    out: Place | None
    limit: int | None
    topic: str | None
    attempts: int
    tolerance: float | None
    scorer: Scorer | None
    concurrency: int | None
    requests_per_minute: float | None
    cluster: str | None


class Evaluation:
    """A run and its scores. `Evaluation(folder)` opens one that was made earlier.

    Attributes:
        folder: Where its log and report are.
        scores: The figures of each strategy, by its name.
        comparisons: The paired difference between each two strategies.
        complete: Whether every planned attempt has been made.
    """

    folder: Path
    scores: Mapping[str, Scores]
    comparisons: tuple[Comparison, ...]
    complete: bool

    def __init__(self, folder: Place) -> None:
        log = Log(folder)
        self._hold(log, run_sync(summarise(log)))

    def results(self) -> Iterator[Result]:
        """Read each attempt from the log, with its problem, answer and outcome."""
        return iter(self._log)

    def regrade(
        self,
        scorer: Scorer | None = None,
        *,
        out: Place | None = None,
        execute: bool = False,
        tolerance: float | None = None,
    ) -> "Evaluation":
        """Grade the same answers afresh, as a new run. No model is used.

        Args:
            scorer: Your own function of an answer and its problem, in place of the grader.
            out: The folder for the new run.
            execute: Whether to run the programs again first.
            tolerance: The relative difference that still counts as right.
        """
        folder = new_run_folder(self._summary.dataset) if out is None else Path(out)
        log = run_sync(
            regrade(self._log, folder, execute=execute, tolerance=tolerance, scorer=scorer)
        )
        return run_sync(_reported(log))

    def to_json(self) -> dict[str, Any]:
        """The object that `workings eval --json` prints."""
        return dict(json.loads(json.dumps(to_json(self._summary))))  # with every key as text

    def _hold(self, log: Log, summary: Summary) -> None:
        self._log, self._summary = log, summary
        self.folder, self.scores = log.folder, summary.strategies
        self.comparisons, self.complete = summary.comparisons, summary.complete

    def __repr__(self) -> str:
        scores = (f"{name} {percent(s.accuracy)} of {s.trials}" for name, s in self.scores.items())
        return f"<Evaluation of {self._summary.dataset}: {', '.join(scores)}>"


def evaluate(
    problems: Problems,
    model: str | Model | None = None,
    *,
    strategies: str | Iterable[str] | None = None,
    **options: Unpack[EvaluateOptions],
) -> Evaluation:
    """Score strategies on problems. The same call with the same `out` resumes the run.

    Args:
        problems: A built-in data set's name, a file of problems, or dicts like that file's rows.
        strategies: The names of those to compare. By default, `pal`.
        **options: The flags of `workings eval`, and the options of `Solver`.

    Raises:
        UsageError: A problem or an option is wrong, or `out` holds a run with other settings.
        UnavailableError: The model or the sandbox is down. What was finished is in the log.
    """
    return run_sync(evaluate_async(problems, model, strategies=strategies, **options))


async def evaluate_async(
    problems: Problems,
    model: str | Model | None = None,
    *,
    strategies: str | Iterable[str] | None = None,
    **options: Unpack[EvaluateOptions],
) -> Evaluation:
    """The same as `evaluate`, for async code."""
    given: dict[str, Any] = dict(options)
    known = EvaluateOptions.__annotations__
    for name in given.keys() - known.keys():
        raise UsageError(f"There is no option '{name}'. {did_you_mean(name, known)}")
    data, out, single = (given.pop(name, None) for name in ("data", "out", "strategy"))
    solving = {name: given.pop(name) for name in SolverOptions.__annotations__ if name in given}
    names = _strategy_names(single if strategies is None else strategies)
    plan = running.Plan(strategies=names, solving={"model": model, **solving}, **given)
    with await _opened(problems, data) as opened:
        folder = new_run_folder(opened.origin.name) if out is None else Path(out)
        try:
            log = await running.evaluate(opened, plan, folder)
        except UnavailableError as error:
            if holds_results(folder):
                error.add_note(f"What was finished is kept. To resume, pass out={str(folder)!r}.")
            raise
    return await _reported(log)


def _strategy_names(given: Any) -> list[str]:
    if given is None:
        return [load_settings().strategy or "pal"]
    if isinstance(given, str):
        return re.findall(r"[^,\s]+", given)
    names = list(given) if isinstance(given, Iterable) else [given]
    if not all(isinstance(name, str) for name in names):
        raise UsageError("strategies= takes the names of built-in ones, such as ['cot', 'pal'].")
    return names


async def _opened(problems: Problems, data: Place | None) -> ProblemSet:
    if isinstance(problems, str | os.PathLike):
        return await open_problems(os.fspath(problems), data)
    return await problems_from(problems, data)


async def _reported(log: Log) -> Evaluation:
    summary = await summarise(log)
    if summary.complete and not any(each.trials for each in summary.strategies.values()):
        raise UsageError(f"Every problem was skipped. {next((r.reason for r in log), '')}")
    write_reports(log, summary)
    evaluation = Evaluation.__new__(Evaluation)  # `__init__` would block this event loop
    evaluation._hold(log, summary)
    return evaluation
