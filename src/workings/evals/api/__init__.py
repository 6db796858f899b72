"""Private: the home of `workings.evaluate`, and of what it returns."""

from workings.evals.api.evaluation import Evaluation, evaluate, evaluate_async

__all__ = ["Evaluation", "evaluate", "evaluate_async"]
