"""A vote among solutions, which stops as soon as the lead is safe."""

import asyncio
import math

from workings.confidence.routes import DRAWING_TEMPERATURE, Route
from workings.confidence.tally import Tally
from workings.runtime import Strategy

SAFE_LEAD = 3.0
_A_LONG_VOTE = 10


async def vote(tally: Tally, strategy: Strategy) -> None:
    """Draw up to `samples` solutions, in rounds."""
    while (count := _next_round(tally)) and tally.can_go_on():
        await _draw(tally, strategy, count)


def _next_round(tally: Tally) -> int:
    """The fewest solutions that could end the vote, so that none is drawn in vain."""
    settings, lead = tally.work.settings, tally.lead
    counts = range(settings.samples - tally.tries + 1)
    fewest = next(n for n in counts if _is_over(lead + n, tally.tries + n, settings.samples))
    # Replies that are written at once could each spend all that is left of a budget.
    return min(fewest, 1) if settings.token_budget else fewest


def _is_over(lead: float, drawn: int, samples: int) -> bool:
    """In a long vote, a smaller lead will do as the solutions that could overturn it run out."""
    left = samples - drawn
    if not left or lead > left or lead >= SAFE_LEAD:
        return True
    return drawn >= _A_LONG_VOTE and lead >= SAFE_LEAD * math.pow(left / samples, 1.5)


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
