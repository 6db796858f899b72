"""Private: a run's scores as JSON, and as one HTML page."""

from workings.evals.report.figures import percent, points, probability, verdict_on
from workings.evals.report.page import write_reports

__all__ = ["percent", "points", "probability", "verdict_on", "write_reports"]
