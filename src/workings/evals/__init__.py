"""Private: running and scoring sets of problems."""

from workings.evals.bench import Bench
from workings.evals.data import Problem, ProblemSet, datasets, open_problems
from workings.evals.log import Log
from workings.evals.running import Plan, Watcher, evaluate
from workings.evals.trials import Result, Trial

__all__ = [
    "Bench",
    "Log",
    "Plan",
    "Problem",
    "ProblemSet",
    "Result",
    "Trial",
    "Watcher",
    "datasets",
    "evaluate",
    "open_problems",
]
