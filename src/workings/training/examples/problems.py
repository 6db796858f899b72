"""Problems to train on, and the test sets that they must stay clear of."""

import logging
import os
from collections.abc import Iterable

from workings.core.errors import UsageError
from workings.evals import Origin, Problem, ProblemSet, datasets, find_dataset, open_problems
from workings.runtime import Task
from workings.training.examples.overlap import TestQuestions
from workings.training.rewards.judging import Goal

log = logging.getLogger("workings")


async def open_for_training(name: str, data: str | None = None) -> ProblemSet:
    """Open a built-in training set, or a user's own file."""
    _refuse_test_set(name)
    problems = await open_problems(name, data)
    if problems.has_data:
        problems.close()
        raise UsageError(
            f"{name} has problems with data, which can be evaluated but not trained on. "
            "Leave those out."
        )
    return problems


async def problems_clear_of(name: str, data: str | None, exclude: Iterable[str]) -> list[Problem]:
    """The training problems that overlap none of the test sets."""
    tests = await read_test_sets(exclude)
    with await open_for_training(name, data) as problems:
        clear = [problem for problem in problems if wording(problem) not in tests]
        if not clear:
            raise UsageError(f"Every problem of {name} overlaps a test set. Train on others.")
        if len(clear) < len(problems):
            log.info("Left out %d problems that overlap a test set.", len(problems) - len(clear))
    safe = [problem for problem in clear if not problem.tests or problem.tests.apart]
    if len(safe) < len(clear):
        log.warning(
            "Left out %d problems whose tests share the program's process, where it could learn "
            "to fake a pass.",
            len(clear) - len(safe),
        )
    return safe


def check_origin(origin: Origin) -> None:
    """Refuse a log of a built-in test set."""
    if origin.credit:  # a user's own file has none, whatever it is called
        _refuse_test_set(origin.name)


async def read_test_sets(names: Iterable[str]) -> TestQuestions:
    """Index test sets, each a file, a built-in set's name, or NAME=COPY for a local copy of one."""
    questions = TestQuestions()
    for name in names:
        known, _, copy = name.partition("=")
        is_copy = copy and find_dataset(known) and not os.path.exists(name)
        with await (open_problems(known, copy) if is_copy else open_problems(name)) as problems:
            for problem in problems:
                questions.add(wording(problem))
    return questions


def wording(problem: Problem) -> str:
    """All of a problem that the model reads."""
    return "\n".join(filter(None, (problem.context, problem.question, *problem.choices)))


def shown_with(problem: Problem) -> str:
    """What the model reads besides the question, as the checks take it."""
    return f"{problem.context}\n{Task(question='', choices=problem.choices).options}".strip()


def goal_for(problem: Problem) -> Goal:
    """What a program for this problem must achieve."""
    return Goal(
        question=wording(problem), gold=problem.gold, choices=problem.choices, script=problem.tests
    )


def _refuse_test_set(name: str) -> None:
    if (dataset := find_dataset(name)) and not dataset.training:
        allowed = ", ".join(each.name for each in datasets().values() if each.training)
        raise UsageError(
            f"{dataset.name} is a test set, and training on it would spoil its scores. "
            f"Use {allowed} or your own problems."
        )
