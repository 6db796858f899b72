"""The strategy for a question whose caller named none."""

from workings.strategies.work import Work


def default_strategy(work: Work) -> str:
    """Return the name of the strategy that suits this question and model."""
    if work.task.stages:
        return "chain"
    return "agent" if work.task.tools else "pal"
