"""A user's own scorer, in place of the built-in grader."""

import asyncio
import dataclasses
import inspect
import runpy
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeAlias, cast

from workings.core.answers import Answer
from workings.core.errors import UnavailableError, UsageError
from workings.core.values import plain
from workings.evals.data import Problem
from workings.evals.trials import RIGHT, SKIPPED, WRONG, Result
from workings.grading import Verdict

Score: TypeAlias = bool | Verdict | None
Scorer: TypeAlias = Callable[[Answer, Problem], Score | Awaitable[Score]]


def scorer_name(scorer: Scorer | None) -> str | None:
    """What a run's log calls it.

    Raises:
        UsageError: It is not a function of an answer and a problem.
    """
    if scorer is None:
        return None
    try:
        inspect.signature(scorer).bind("answer", "problem")
    except (TypeError, ValueError):
        raise UsageError("A scorer is a function like `def score(answer, problem)`.") from None
    return getattr(scorer, "__name__", type(scorer).__name__)


def load_scorer(source: str) -> Scorer:
    """Run the user's file, given as `FILE.py:NAME`, and return that function."""
    path, _, name = source.rpartition(":")
    if not (path and name.isidentifier()):
        raise UsageError("--scorer takes a file and a function in it, such as scorers.py:score.")
    try:
        defined = runpy.run_path(path)
    except Exception as error:
        raise UsageError(f"Can't load {path}: {type(error).__name__}: {error}. Mend it.") from error
    if not callable(defined.get(name)):
        raise UsageError(f"{path} has no function {name}. Check the name after --scorer.")
    return cast(Scorer, defined[name])


async def scored(result: Result, scorer: Scorer | None) -> Result:
    """The result as the scorer sees it. An attempt that gave no answer stays a failure.

    Raises:
        UsageError: The scorer raised an exception, or returned something else than a score.
    """
    answer, name = result.answer, scorer_name(scorer)
    if scorer is None or answer is None or answer.status != "answered":
        return result
    try:
        # In its own thread, so that it may wait for `workings.ask`, which needs the loop's threads.
        thread = ThreadPoolExecutor(1, thread_name_prefix="workings-scorer")
        call = thread.submit(scorer, answer, result.problem)
        thread.shutdown(wait=False)
        score: Any = await asyncio.wrap_future(call)
        score = await score if inspect.isawaitable(score) else score
    except UnavailableError:
        raise
    except Exception as error:
        raise UsageError(
            f"The scorer {name} failed on problem {result.problem.index}: "
            f"{type(error).__name__}: {error}. Mend it."
        ) from error
    if score is None:
        reason = f"The scorer {name} gave no score."
        return dataclasses.replace(result, outcome=SKIPPED, reason=reason, verdict=None)
    if not isinstance(score, Verdict):
        if not (isinstance(score := plain(score), int | float) and score in (0, 1)):
            raise UsageError(
                f"The scorer {name} returned {score!r:.80}. Return True, False, a Verdict, or "
                "None to skip the problem."
            )
        said = f"The scorer {name} {'accepted' if score else 'refused'} it."
        score = Verdict("equal" if score else "unequal", said)
    outcome = RIGHT if score else WRONG
    return dataclasses.replace(result, outcome=outcome, reason=score.reason, verdict=score.status)
