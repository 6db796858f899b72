"""Grading a run again, and running its programs again, with no model."""

import dataclasses
import logging
from collections import Counter
from pathlib import Path

from workings import __version__
from workings.core.answers import Answer
from workings.core.errors import UsageError
from workings.core.settings import load_settings
from workings.core.steps import Execution, Reply
from workings.evals.data_cache import DataCache, UnusableProblemError
from workings.evals.log import Log, holds_results, writing
from workings.evals.pool import work_through
from workings.evals.running import Watcher
from workings.evals.scorers import Scorer, scored, scorer_name
from workings.evals.trials import Result, graded, skipped
from workings.formats import as_text
from workings.inputs import Sources
from workings.runtime import Rerun, Runner, parts_of
from workings.sandbox import Sandbox, sandbox_for
from workings.strategies import stated_outcome

log = logging.getLogger("workings")

_CONCURRENCY = 8


async def regrade(
    source: Log,
    folder: Path,
    *,
    execute: bool = False,
    tolerance: float | None = None,
    timeout: float | None = None,
    scorer: Scorer | None = None,
    watcher: Watcher | None = None,
) -> Log:
    """Write a new run in `folder`, with the answers of `source` graded afresh.

    Args:
        execute: Whether to run again the programs that each answer rests on.
        tolerance: For the grader, in place of the run's own.
        timeout: Seconds for one program, in place of the run's own.
        scorer: The user's own, in place of the grader.

    Raises:
        UsageError: `folder` holds results already, or data to run programs on has changed.
        SandboxUnavailableError: The sandbox is down.
    """
    if holds_results(folder):
        raise UsageError(f"{folder} holds a run already. Choose a new folder for --out.")
    old, watcher = source.manifest, watcher or Watcher()
    tolerance = old.tolerance if tolerance is None else tolerance
    # The backend is this machine's choice: a log may be a stranger's.
    settings = load_settings(
        timeout=timeout or old.settings.get("timeout"), memory_mb=old.settings.get("memory_mb")
    )
    done = f"Run again with {settings.timeout:g} s a program, and graded" if execute else "Graded"
    name = scorer_name(scorer)
    grader = f"the scorer {name}" if name else f"Workings {__version__}"
    history = (*old.history, f"{done} afresh from {source.folder} by {grader}.")
    changed: Counter[bool] = Counter()

    async def redo(result: Result) -> Result:
        if (answer := result.answer) is None:
            return result
        if execute and not result.problem.tests:  # tests run the program again anyway
            try:
                answer = await _executed(answer, sandbox, await data.sources(result.problem.data))
            except UnusableProblemError as error:
                return skipped(result, str(error))
        fresh = await scored(await graded(result, _reread(answer), tolerance, sandbox), scorer)
        changed[fresh.outcome != result.outcome] += 1
        return fresh

    def finished(result: Result) -> None:
        append(result)
        watcher.on_result(result)

    manifest = dataclasses.replace(old, tolerance=tolerance, scorer=name, history=history)
    async with sandbox_for(settings) as sandbox:
        data = DataCache(sandbox)
        with writing(folder, manifest) as (run, append):
            watcher.on_start({name: n * old.attempts for name, n in old.strategies.items()}, {})
            await work_through(source, redo, finished, _CONCURRENCY)
    log.info("%d of %d outcomes changed.", changed[True], changed.total())
    return run


def _reread(answer: Answer) -> Answer:
    """Find a stated answer in its reply again, where there was one reply to find it in."""
    replies = [step for step in answer.steps if isinstance(step, Reply)]
    if answer.strategy not in ("direct", "cot") or answer.status != "answered" or len(replies) != 1:
        return answer
    value = stated_outcome(replies[0].completion.text).value
    return dataclasses.replace(answer, candidate=value, text=as_text(value))


async def _executed(answer: Answer, sandbox: Sandbox, sources: Sources) -> Answer:
    """Run the programs behind an answer with the seeds and clocks that they had."""
    if not (before := answer.derivation or _last_try(answer)):
        return answer
    runner = Runner(sandbox, sources, ())
    try:
        after = await runner.run_again(map(Rerun.of, before))
    finally:
        await runner.aclose()
    fresh = {_identity(old): new for old, new in zip(before, after, strict=False)}
    steps = tuple(
        fresh.get(_identity(step), step) if isinstance(step, Execution) else step
        for step in answer.steps
    )
    return _resting_on(dataclasses.replace(answer, steps=steps), tuple(after))


def _last_try(answer: Answer) -> tuple[Execution, ...]:
    """The program whose failure was the answer's, after any that it builds on."""
    executions = [step for step in answer.steps if isinstance(step, Execution)]
    if not executions or answer.failure != (last := executions[-1]).run.status:
        return ()
    if not (last.program.in_session or last.program.input_name):
        return (last,)
    return (*(e for e in executions if e.sample == last.sample and e.run.status == "ok"), last)


def _identity(execution: Execution) -> object:
    return execution.program, execution.sample, execution.run.seed, execution.run.now


def _resting_on(answer: Answer, derivation: tuple[Execution, ...]) -> Answer:
    run = derivation[-1].run
    if run.status != "ok" or answer.part not in (parts := parts_of(run)):
        return dataclasses.replace(
            answer,
            status="failed",
            candidate=None,
            text=None,
            computed=False,
            derivation=(),
            failure="no_value" if run.status == "ok" else run.status,
            error=f"The program failed. {run.error}" if run.error else "The program gave no value.",
        )
    answer = dataclasses.replace(
        answer, candidate=parts[answer.part], derivation=derivation, computed=True
    )
    if answer.status == "abstained":
        return answer
    text = as_text(answer.candidate)
    return dataclasses.replace(answer, status="answered", text=text, failure=None, error=None)
