"""From tries at a question to the one outcome that is reported, with its confidence."""

from workings.strategies.outcome import Outcome
from workings.strategies.work import Strategy, Work


async def settle(work: Work, strategy: Strategy) -> Outcome:
    """Run the strategy."""
    return await work.attempt(strategy)
