"""From tries at a question to the one outcome that is reported, with its confidence."""

import asyncio

from workings.confidence.levels import conclude, on_its_own
from workings.confidence.review import ask_for_review
from workings.confidence.reward_model import read_reward_model
from workings.confidence.tally import Tally
from workings.confidence.verifying import verify
from workings.confidence.voting import vote
from workings.core.loop import off_loop
from workings.runtime import Outcome, Strategy, Work


async def settle(work: Work, strategy: Strategy) -> Outcome:
    """Run the strategy, as many times and with as much verification as the settings ask."""
    settings, tally = work.settings, Tally(work)
    if not (tally.verifies or settings.samples > 1):
        return on_its_own(work, await work.attempt(strategy))
    if settings.reward_model:
        tally.reward_model = await off_loop(read_reward_model, settings.reward_model)
    try:
        async with asyncio.timeout(_seconds(settings.time_budget)) as budget:
            await vote(tally, strategy)
            if settings.verify == "review":
                await ask_for_review(tally, strategy)
            elif tally.verifies:
                await verify(tally, strategy)
    except TimeoutError:
        if not budget.expired():
            raise
        tally.ran_out_of = "time"
    return conclude(tally)


def _seconds(time_budget: float | None) -> float | None:
    """Stop a little before the solver would, which would lose the solutions so far."""
    return time_budget and time_budget - min(time_budget / 10, 1.0)
