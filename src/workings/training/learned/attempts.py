"""Graded programs, read from evaluations."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from workings.confidence import Features, features_of
from workings.evals import RIGHT, Log
from workings.training.examples.overlap import TestQuestions
from workings.training.examples.problems import check_origin, shown_with, wording


@dataclass(frozen=True, slots=True, kw_only=True)
class Attempt:
    """A program that ran to a value.

    Attributes:
        problem: All that was asked, which is the same for attempts at one problem.
        answer: Its value as text, by which wrong attempts vote together.
    """

    problem: str
    features: Features
    answer: str
    is_right: bool

    @property
    def question(self) -> str:
        """The same for problems that differ only in their numbers, which must not be split."""
        return re.sub(r"[\W\d]+", "", self.problem.casefold())


def attempts_in(evaluations: Iterable[str], tests: TestQuestions) -> Iterator[Attempt]:
    """The Python programs that gave a right or a wrong value, without data or tests.

    Raises:
        UsageError: A folder holds no evaluation, or one of a built-in test set.
    """
    for folder in evaluations:
        log = Log(folder)
        check_origin(log.manifest.data)
        for result in log:
            problem, answer = result.problem, result.answer
            if (
                not answer
                or result.outcome not in (RIGHT, "wrong")
                or problem.data
                or problem.tests
            ):
                continue
            is_python = {each.program.language for each in answer.derivation} == {"python"}
            if is_python and wording(problem) not in tests:
                program, context = answer.program or "", shown_with(problem)
                yield Attempt(
                    problem=wording(problem),
                    features=features_of(problem.question, program, answer.candidate, context),
                    answer=answer.text or "",
                    is_right=result.outcome == RIGHT,
                )
