"""The execution reward, and the signature in which TRL calls it."""

import asyncio
import logging
import math
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

from workings.core.errors import SandboxUnavailableError, UsageError
from workings.core.loop import off_loop, run_sync
from workings.core.text import did_you_mean
from workings.sandbox import Sandbox, shared_sandbox
from workings.training.rewards.cases import holds_tests, read_tests
from workings.training.rewards.judging import Goal, Judge, Judgement
from workings.training.rewards.transcripts import Transcript, last_said, read_transcript

log = logging.getLogger("workings")

Weights: TypeAlias = Mapping[str, float | None]

# A typed-in answer never crashes, so it would be the safe bet if it earned what a wrong one does.
WEIGHTS: Weights = {"right": 1.0, "wrong": 0.0, "typed_in": -0.5, "failed": -0.5, "no_code": -0.5}
_GOLD_COLUMNS = ("answer", "ground_truth", "solution")
_AT_ONCE = 1024
_SESSIONS_AT_ONCE = 64  # each holds a process while it waits
_PAUSES = (1, 5, 20)  # seconds


def execution_reward(
    completions: Sequence[Any],
    *,
    weights: Weights | None = None,
    sandbox: Sandbox | None = None,
    tolerance: float | None = None,
    **columns: Any,
) -> list[float | None]:
    """Run the program, or the cells, of each completion, side by side, and return the rewards.

    It is a reward function as TRL calls them. Set its options with `functools.partial`.

    Args:
        completions: Texts, or lists of chat messages.
        weights: Rewards in place of the defaults: `right` 1, `wrong` 0, and `typed_in`, `failed`
            and `no_code` -0.5. With `typed_in` None, a typed-in answer is graded like any other.
        sandbox: Where programs run. By default, one that this process shares.
        tolerance: As `workings.grade` takes it.
        **columns: Lists with an item for each completion: `answer` (or `ground_truth`, or
            `solution`) or `tests`; and perhaps `question` or `prompts`, and `choices`. Others
            are ignored.

    Returns:
        The rewards, with None for each completion that met an outage of the sandbox.

    Raises:
        UsageError: An option is wrong, or a completion has neither an answer nor tests.
    """
    reward = Reward(weights, sandbox, tolerance)
    if isinstance(completions, str | Mapping):
        raise UsageError("completions= takes a list, with a text or a chat for each completion.")
    judged = run_sync(reward.judge_all(completions, _goals(len(completions), columns)))
    if outages := [each for each in judged if isinstance(each, SandboxUnavailableError)]:
        log.warning("%d of %d completions get no reward. %s", len(outages), len(judged), outages[0])
    if callable(log_metric := columns.get("log_metric")):
        log_rates(log_metric, [each for each in judged if isinstance(each, Judgement)])
    return [reward.of(each) if isinstance(each, Judgement) else None for each in judged]


class Reward:
    """A judge, and what each of its outcomes earns."""

    def __init__(
        self,
        weights: Weights | None = None,
        sandbox: Sandbox | None = None,
        tolerance: float | None = None,
    ) -> None:
        self.weights = checked_weights({} if weights is None else weights)
        if not isinstance(sandbox, Sandbox | None):
            raise UsageError("sandbox= takes a workings.Sandbox. Rename a column of that name.")
        allows_typed_in = self.weights["typed_in"] is None
        self.judge = Judge(sandbox or shared_sandbox(), tolerance, allows_typed_in)

    def of(self, judgement: Judgement) -> float:
        """What a judgement earns."""
        return float(self.weights[judgement.outcome] or 0)

    async def judge_all(
        self, completions: Sequence[Any], goals: Sequence[Goal]
    ) -> list[Judgement | SandboxUnavailableError]:
        """Judge a batch. An outage costs only the completions that meet it."""
        runs, sessions = asyncio.Semaphore(_AT_ONCE), asyncio.Semaphore(_SESSIONS_AT_ONCE)

        async def judge(said: Transcript, goal: Goal) -> Judgement | SandboxUnavailableError:
            is_one_run = said.program and said.claim is None and not goal.script
            async with runs if is_one_run else sessions:
                try:
                    return await self.judge.transcript(said, goal)
                except SandboxUnavailableError as outage:
                    return outage

        transcripts = await off_loop(lambda: [read_transcript(each) for each in completions])
        return await asyncio.gather(*map(judge, transcripts, goals))

    def judge_patiently(self, completions: Sequence[Any], goals: Sequence[Goal]) -> list[Judgement]:
        """Judge a whole batch, waiting out a short outage.

        Raises:
            SandboxUnavailableError: It lasts.
        """
        for pause in (*_PAUSES, None):
            judged = run_sync(self.judge_all(completions, goals))
            outage = next((each for each in judged if not isinstance(each, Judgement)), None)
            if outage is None:
                break
            if pause is None:
                raise outage
            log.warning("%s Trying again in %g seconds.", outage, pause)
            time.sleep(pause)
        return [each for each in judged if isinstance(each, Judgement)]


def checked_weights(given: Weights) -> Weights:
    """The default weights, with those that were given in their place."""
    if not isinstance(given, Mapping):
        raise UsageError("weights= takes a mapping, such as {'wrong': 0.1, 'failed': 0}.")
    for name, weight in given.items():
        if name not in WEIGHTS:
            raise UsageError(f"There is no outcome '{name}'. {did_you_mean(str(name), WEIGHTS)}")
        is_number = isinstance(weight, int | float) and math.isfinite(weight)
        if not (is_number or (name == "typed_in" and weight is None)):
            raise UsageError(f"The weight of '{name}' must be a finite number, not {weight!r}.")
    return {**WEIGHTS, **given}


def log_rates(log_metric: Callable[[str, float], None], judged: Sequence[Judgement]) -> None:
    """Report both rates, even of nothing: TRL's processes must all log the same names."""
    count = len(judged) or math.nan
    log_metric("execution_success", sum(each.ran for each in judged) / count)
    log_metric("accuracy", sum(each.outcome == "right" for each in judged) / count)


def goal_of(row: Mapping[str, Any]) -> Goal:
    """What a row of a data set asks for."""
    golds = (row.get(name) for name in _GOLD_COLUMNS)
    gold = next((each for each in golds if not _is_missing(each)), None)
    tests = read_tests(gold if holds_tests(gold) else row.get("tests"))
    if isinstance(gold, str):  # a worked solution in GSM8K's style ends in its answer
        gold = gold.rpartition("####")[2].strip() or None
    if gold is None and not tests:
        raise UsageError("A completion has nothing to be held to. Give it an 'answer' or 'tests'.")
    question, choices = row.get("question") or row.get("prompts") or "", row.get("choices")
    return Goal(
        question=last_said(question, "user"),
        gold=gold,
        choices=() if choices is None else tuple(map(str, choices)),
        tests=tests,
    )


def _is_missing(cell: Any) -> bool:
    return cell is None or (isinstance(cell, float) and math.isnan(cell))


def _goals(count: int, columns: Mapping[str, Any]) -> list[Goal]:
    names = (*_GOLD_COLUMNS, "tests", "question", "prompts", "choices")
    used = {name: columns[name] for name in names if columns.get(name) is not None}
    for name, column in used.items():
        is_list = hasattr(column, "__len__") and not isinstance(column, str | Mapping)
        if not is_list or len(column) != count:
            raise UsageError(f"{name}= takes a list with one item for each of {count} completions.")
    used = {name: list(column) for name, column in used.items()}
    return [goal_of({name: column[row] for name, column in used.items()}) for row in range(count)]
