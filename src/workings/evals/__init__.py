"""Private: running and scoring sets of problems."""

from workings.evals.bench import Bench
from workings.evals.comparing import Comparison, compare_runs
from workings.evals.data import Problem, ProblemSet, datasets, open_problems
from workings.evals.log import Log
from workings.evals.regrading import regrade
from workings.evals.running import Plan, Watcher, evaluate
from workings.evals.summary import Scores, Summary, summarise
from workings.evals.trials import Result, Trial

__all__ = [
    "Bench",
    "Comparison",
    "Log",
    "Plan",
    "Problem",
    "ProblemSet",
    "Result",
    "Scores",
    "Summary",
    "Trial",
    "Watcher",
    "compare_runs",
    "datasets",
    "evaluate",
    "open_problems",
    "regrade",
    "summarise",
]
