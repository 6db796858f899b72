"""Fitting a reward model: a logistic regression of "is right" on a program's features."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import optimize, sparse, special

from workings.confidence import RewardModel
from workings.core.errors import UsageError
from workings.training.learned.attempts import Attempt
from workings.training.learned.scoring import Report, report_on

_FOLDS = 5
_FEWEST_QUESTIONS = 10  # with a right program, and with a wrong one
_FEWEST_USES = 2  # questions in which a feature must occur
_MOST_FEATURES = 200_000
_SHRINKAGE = 2.0


def learn(attempts: Sequence[Attempt]) -> tuple[RewardModel, Report]:
    """Fit a model to all the attempts, and report how such a model does on questions new to it.

    Raises:
        UsageError: There are too few right programs, or too few wrong ones.
    """
    right, wrong = (
        len({each.question for each in attempts if each.is_right is kind}) for kind in (True, False)
    )
    if min(right, wrong) < _FEWEST_QUESTIONS:
        raise UsageError(
            f"{right:,} questions have a right Python program, and {wrong:,} have one with a wrong "
            f"value. It takes {_FEWEST_QUESTIONS} of each: evaluate more problems, with "
            "--attempts. Questions that differ only in their numbers count as one."
        )
    questions = sorted({each.question for each in attempts}, key=_shuffled)
    folds = {question: number % _FOLDS for number, question in enumerate(questions)}
    fold_of = [folds[each.question] for each in attempts]
    placed = list(zip(attempts, fold_of, strict=True))
    models = [fit([each for each, fold in placed if fold != n]) for n in range(_FOLDS)]
    chances = [models[fold].chance_of(each.features.values) for each, fold in placed]
    return fit(attempts), report_on(attempts, chances)


def fit(attempts: Sequence[Attempt]) -> RewardModel:
    """Fit a model. Attempts at one question are alike, so each of many counts for less."""
    questions = [each.question for each in attempts]
    asked = zip(questions, attempts, strict=True)
    pairs = {(question, name) for question, each in asked for name in each.features.values}
    uses = Counter(name for _, name in pairs)
    common = sorted((n for n in uses if uses[n] >= _FEWEST_USES), key=lambda n: (-uses[n], n))
    columns = {name: column for column, name in enumerate(common[:_MOST_FEATURES])}
    cells = [
        (size, row, columns[name])
        for row, each in enumerate(attempts)
        for name, size in each.features.values.items()
        if name in columns
    ]
    sizes, *places = zip(*cells, strict=True)
    table = sparse.csr_array((sizes, places), shape=(len(attempts), len(columns)))
    is_right = np.array([each.is_right for each in attempts], dtype=float)
    counts = Counter(questions)
    share = np.array([counts[question] ** -0.5 for question in questions])

    def loss_and_slope(point: Any) -> tuple[float, Any]:
        weights, odds = point[1:], point[0] + table @ point[1:]
        errors = share * (special.expit(odds) - is_right)
        loss = (
            share @ (np.logaddexp(0, odds) - is_right * odds) + _SHRINKAGE * weights @ weights / 2
        )
        return loss, np.concatenate([[errors.sum()], table.T @ errors + _SHRINKAGE * weights])

    start = np.zeros(1 + len(columns))
    best = optimize.minimize(loss_and_slope, start, jac=True, method="L-BFGS-B").x
    bias, *weights = best.round(4).tolist()
    return RewardModel(dict(zip(columns, weights, strict=True)), bias, round(is_right.mean(), 4))


def _shuffled(question: str) -> bytes:
    return hashlib.sha256(question.encode(errors="replace")).digest()
