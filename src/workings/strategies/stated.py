"""The baselines with no program: the model states the answer, at once or after reasoning."""

import re

from workings.core.loop import off_loop
from workings.replies import number_or_text, stated_answer
from workings.runtime import Outcome, Work, accept, marked_decline, message_for_model
from workings.strategies.prompts.selection import dialogue_for


async def direct(work: Work) -> Outcome:
    """Ask for the result alone."""
    return await _state(work, "direct")


async def cot(work: Work) -> Outcome:
    """Ask for a chain of thought that ends in the result."""
    return await _state(work, "cot")


def has_concluded(reply: str) -> bool:
    """Whether a reply that is still being written has finished the line that gives its answer."""
    return reply.endswith("\n") and bool(re.search(r"^The answer is .*\w.*\n", reply, re.MULTILINE))


def stated_outcome(reply: str) -> Outcome:
    """The answer that a reply gives in words. No program computed it."""
    stated = stated_answer(reply) or reply.strip()
    if not stated:
        return Outcome(failure="no_value", error="The model's reply was empty.")
    return Outcome(value=number_or_text(stated))


async def _state(work: Work, prompt: str) -> Outcome:
    dialogue = dialogue_for(work, prompt)
    for _ in range(work.settings.repairs + 1):
        reply = (await dialogue.reply(is_complete=has_concluded)).text
        if declined := await off_loop(marked_decline, reply):
            return declined
        outcome = await off_loop(stated_outcome, reply)
        outcome = outcome if outcome.failure else await accept(work, outcome)
        if outcome.failure is None:
            break
        dialogue.say(f"{message_for_model(work, outcome.error or '')} Answer again.")
    return outcome
