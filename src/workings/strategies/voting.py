"""A vote among solutions, which stops as soon as the lead is safe."""

import asyncio
import math

from workings.strategies.routes import DRAWING_TEMPERATURE, Route
from workings.strategies.tally import Tally
from workings.strategies.work import Strategy

SAFE_LEAD = 3.0


async def vote(tally: Tally, strategy: Strategy) -> None:
    """Draw up to `samples` solutions, in rounds."""
    while (count := _next_round(tally)) and tally.can_go_on():
        await _draw(tally, strategy, count)


def _next_round(tally: Tally) -> int:
    """The fewest solutions that could end the vote, so that none is drawn in vain."""
    settings = tally.work.settings
    left = settings.samples - tally.tries
    to_be_safe = SAFE_LEAD - tally.lead
    to_be_out_of_reach = (left - tally.lead) // 2 + 1
    # Replies that are written at once could each spend all that is left of a budget.
    at_once = 1 if settings.token_budget else left
    return max(0, math.ceil(min(to_be_safe, to_be_out_of_reach, at_once, left)))


async def _draw(tally: Tally, strategy: Strategy, count: int) -> None:
    usual = tally.work.settings.temperature or 0.0
    freer = max(usual, DRAWING_TEMPERATURE)
    tries = [tally.branch(temperature=freer if tally.tries else usual) for _ in range(count)]
    tasks = [asyncio.create_task(Route(strategy).follow(work)) for work in tries]
    try:
        for finished in asyncio.as_completed(tasks):
            await tally.add(await finished)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
