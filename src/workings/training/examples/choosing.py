"""Choosing the problems that a model can learn from: those that it sometimes gets right."""

import logging
from collections import defaultdict
from collections.abc import Sequence

from workings.core.errors import UsageError
from workings.evals import RIGHT, SKIPPED, Log, Problem
from workings.training.examples.problems import wording

log = logging.getLogger("workings")


def sometimes_right(problems: Sequence[Problem], evaluation: str) -> list[Problem]:
    """The problems at which an evaluation had both a right attempt and another.

    Raises:
        UsageError: The folder holds no evaluation, or no problem is such.
    """
    outcomes: defaultdict[str, set[bool]] = defaultdict(set)
    for result in Log(evaluation):
        if result.outcome != SKIPPED:
            outcomes[wording(result.problem)].add(result.outcome == RIGHT)
    seen = [outcomes[wording(problem)] for problem in problems]
    chosen = [problem for problem, were in zip(problems, seen, strict=True) if len(were) == 2]
    always, never, untried = (seen.count(were) for were in ({True}, {False}, set()))
    others = f"{always:,} were always right, {never:,} never, and {untried:,} not tried"
    if not chosen:
        raise UsageError(
            f"No problem was right only sometimes in {evaluation}: {others}. "
            "Evaluate these problems with --attempts 8, or fine-tune the model first."
        )
    log.info("Chose the %s problems that were sometimes right; %s.", f"{len(chosen):,}", others)
    return chosen
