"""Learning a reward model from graded programs, and testing it. Read `fitting.py` first."""

from workings.training.learned.attempts import Attempt, attempts_in
from workings.training.learned.fitting import fit, learn
from workings.training.learned.scoring import Report, report_on

__all__ = ["Attempt", "Report", "attempts_in", "fit", "learn", "report_on"]
