"""Private: sets of problems, built in or a user's own."""

from workings.evals.data.catalog import Dataset, datasets
from workings.evals.data.loading import open_problems
from workings.evals.data.problems import Origin, Problem, ProblemSet

__all__ = ["Dataset", "Origin", "Problem", "ProblemSet", "datasets", "open_problems"]
