"""The unit of work, one attempt at one problem, and its graded result."""

from dataclasses import dataclass

from workings.checks import invented_api
from workings.core.answers import Answer
from workings.core.errors import UsageError
from workings.core.loop import off_loop
from workings.core.steps import Execution
from workings.evals.data import Problem
from workings.evals.graders import grade_function, grade_parts, grade_rows
from workings.grading import Verdict, grade_async
from workings.runtime import DECLINED
from workings.sandbox import Sandbox

RIGHT, WRONG, SKIPPED = "right", "wrong", "skipped"

# Each way in which an attempt can fail, and what a reader sees it called.
FAILURES = {
    WRONG: "wrong answer",
    "no_code": "no code",
    "cut_off": "cut off",
    "syntax_error": "syntax error",
    "runtime_error": "runtime error",
    "invented_api": "invented API",
    "timeout": "time-out",
    "no_value": "no value",
    "abstained": "abstained",
    "other": "other",
}
OUTCOMES = {RIGHT: "right", **FAILURES, SKIPPED: "skipped"}
_SAME_AS = {"memory": "runtime_error", "output_limit": "runtime_error", "denied": "runtime_error"}


@dataclass(frozen=True, slots=True, kw_only=True)
class Trial:
    """One attempt, counted from 0, by one strategy at one problem."""

    problem: Problem
    strategy: str
    attempt: int = 0

    @property
    def key(self) -> tuple[int, str, int]:
        """What tells it from the other trials of its run."""
        return self.problem.index, self.strategy, self.attempt


@dataclass(frozen=True, slots=True, kw_only=True)
class Result(Trial):
    """What came of one attempt at one problem: a line of an evaluation's log.

    Attributes:
        problem: What was asked.
        strategy: The name of the strategy that tried it.
        attempt: Which of that strategy's attempts at the problem this is, counted from 0.
        answer: What it gave, or None if the problem was not put to the model.
        outcome: `right`, `wrong` or another kind of failure, or `skipped` if it counts neither way.
        reason: The same in words.
        verdict: The grader's status for the value, even one that was withheld.
    """

    outcome: str
    reason: str
    verdict: str | None = None
    answer: Answer | None = None


def skipped(trial: Trial, reason: str) -> Result:
    """The result of a trial that could not be put to the model."""
    return _result(trial, SKIPPED, reason)


async def graded(trial: Trial, answer: Answer, tolerance: float | None, sandbox: Sandbox) -> Result:
    """Hold an answer to its problem's gold answer, or to its tests."""
    problem = trial.problem
    # A function that is only defined has no value, and nor has a query that gives NULL.
    needs_no_value = problem.tests or (problem.gold_sql and problem.gold is None)
    if answer.status == "failed" and not (needs_no_value and answer.failure == "no_value"):
        return _result(trial, _failure_kind(answer), answer.error or "", answer=answer)
    if answer.failure in DECLINED:
        return _result(trial, "abstained", answer.error or "", answer=answer)
    if problem.tests and not answer.program:
        return _result(trial, "no_code", "The model wrote no program.", answer=answer)
    try:
        verdict = await _verdict(problem, answer, tolerance, sandbox)
    except UsageError as error:  # the fault is the label's, not the model's
        return _result(trial, SKIPPED, str(error), answer=answer)
    if answer.status == "abstained":
        return _result(trial, "abstained", answer.error or "", verdict.status, answer)
    outcomes = {"equal": RIGHT, "incomplete": "cut_off", "no_answer": "no_value"}
    is_too_slow = problem.tests and verdict.status == "timeout"
    outcome = "timeout" if is_too_slow else outcomes.get(verdict.status, WRONG)
    return _result(trial, outcome, verdict.reason, verdict.status, answer)


async def _verdict(
    problem: Problem, answer: Answer, tolerance: float | None, sandbox: Sandbox
) -> Verdict:
    value, gold = answer.candidate, problem.gold
    if problem.tests:
        return await grade_function(answer.program or "", problem.tests, sandbox)
    if problem.gold_sql:
        return await off_loop(grade_rows, value, gold, problem.gold_sql)
    if problem.parts:
        return await off_loop(grade_parts, value, gold, problem.parts, tolerance)
    return await grade_async(value, gold, tolerance=tolerance, choices=problem.choices or None)


def _failure_kind(answer: Answer) -> str:
    runs = [step.run for step in answer.steps if isinstance(step, Execution)]
    if runs and answer.failure == runs[-1].status and invented_api(runs[-1]):
        return "invented_api"
    kind = _SAME_AS.get(answer.failure or "", answer.failure)
    return kind if kind in FAILURES else "other"


def _result(
    trial: Trial,
    outcome: str,
    reason: str,
    verdict: str | None = None,
    answer: Answer | None = None,
) -> Result:
    return Result(
        problem=trial.problem,
        strategy=trial.strategy,
        attempt=trial.attempt,
        outcome=outcome,
        reason=reason,
        verdict=verdict,
        answer=answer,
    )
