"""Private: running and scoring sets of problems. Read `running.py` first."""

from workings.evals.bench import Bench
from workings.evals.comparing import Comparison, compare_runs
from workings.evals.data import (
    Origin,
    Problem,
    ProblemSet,
    Tests,
    datasets,
    hashed_form,
    open_problems,
)
from workings.evals.data.catalog import find_dataset
from workings.evals.data.rows import field_name, read_rows
from workings.evals.functions import program_in
from workings.evals.graders import grade_function
from workings.evals.log import Log, holds_results, new_run_folder
from workings.evals.pool import work_through
from workings.evals.regrading import regrade
from workings.evals.running import Plan, Watcher, evaluate
from workings.evals.scorers import load_scorer
from workings.evals.statistics import paired_difference
from workings.evals.summary import Scores, Summary, summarise
from workings.evals.trials import FAILURES, RIGHT, SKIPPED, Result, Trial

__all__ = [
    "FAILURES",
    "RIGHT",
    "SKIPPED",
    "Bench",
    "Comparison",
    "Log",
    "Origin",
    "Plan",
    "Problem",
    "ProblemSet",
    "Result",
    "Scores",
    "Summary",
    "Tests",
    "Trial",
    "Watcher",
    "compare_runs",
    "datasets",
    "evaluate",
    "field_name",
    "find_dataset",
    "grade_function",
    "hashed_form",
    "holds_results",
    "load_scorer",
    "new_run_folder",
    "open_problems",
    "paired_difference",
    "program_in",
    "read_rows",
    "regrade",
    "summarise",
    "work_through",
]
