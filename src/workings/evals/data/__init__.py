"""Private: sets of problems, built in or a user's own."""

from workings.evals.data.attached import Attached
from workings.evals.data.catalog import Dataset, datasets
from workings.evals.data.loading import open_problems, problems_from
from workings.evals.data.problems import Origin, Problem, ProblemSet, Tests, hashed_form

__all__ = [
    "Attached",
    "Dataset",
    "Origin",
    "Problem",
    "ProblemSet",
    "Tests",
    "datasets",
    "hashed_form",
    "open_problems",
    "problems_from",
]
