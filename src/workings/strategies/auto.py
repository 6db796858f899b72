"""A program where there is something to compute, and words where there is not."""

import re

from workings.runtime import NO_CODE, Outcome, Work
from workings.strategies.pal import pal, write_program
from workings.strategies.prompts.selection import dialogue_for

_IN_WORDS = re.compile(r"\s*\**Nothing to compute\W*", re.IGNORECASE)
_ASKS_FOR_A_NUMBER = re.compile(r"\bhow (many|much)\b|\d\s*[-+*/×^%]|\d (times|plus)\b", re.I)


async def auto(work: Work) -> Outcome:
    """Let the model answer in words, unless it is doing arithmetic in them."""
    if work.task.requirements or work.task.sources.inputs:
        return await pal(work)

    def in_words(reply: str) -> Outcome:
        declared = _IN_WORDS.match(reply)
        words = reply[declared.end() if declared else 0 :].strip()
        states_a_number = re.search(r"\d", words) and not declared
        if not words or states_a_number or _ASKS_FOR_A_NUMBER.search(work.task.question):
            return NO_CODE
        return Outcome(value=words)

    return await write_program(work, dialogue_for(work, "auto"), without_code=in_words)
