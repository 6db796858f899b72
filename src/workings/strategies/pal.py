"""PAL: the model writes one program, and repairs it if it fails."""

from collections.abc import Callable

from workings.replies import find_program, has_whole_program
from workings.runtime import (
    NO_CODE,
    Dialogue,
    Outcome,
    StoppedError,
    Work,
    complaint,
    review,
)
from workings.strategies.prompts.selection import dialogue_for


async def pal(work: Work) -> Outcome:
    """Ask for a program, run it, and show the model what went wrong, up to the repair budget."""
    return await write_program(work, dialogue_for(work, "pal"))


async def write_program(
    work: Work,
    dialogue: Dialogue,
    *,
    previous: Outcome | None = None,
    without_code: Callable[[str], Outcome] = lambda reply: NO_CODE,
) -> Outcome:
    """The loop of prompt, run and repair.

    Args:
        previous: An earlier stage's outcome, whose value the program gets.
        without_code: What a reply with no program in it comes to.
    """
    doubted: Outcome | None = None  # stands, with its findings, if no repair gives a value
    for repairs_left in range(work.settings.repairs, -1, -1):
        try:
            reply = await dialogue.reply(
                is_complete=lambda text: has_whole_program(text, work.language)
            )
        except StoppedError as stopped:
            return doubted or stopped.outcome
        if code := find_program(reply.text, work.language):
            execution = await work.execute(code, previous=previous)
            outcome = await review(work, (*(previous.derivation if previous else ()), execution))
        else:
            outcome = without_code(reply.text)
        if outcome.failure is None:
            if doubted or not deserves_repair(work, outcome):
                return outcome
            doubted = outcome
        if repairs_left:
            work.note("repair", f"Asking the model again. {outcome.error or 'It looks wrong.'}")
            dialogue.say(complaint(work, outcome))
    return doubted or outcome


def deserves_repair(work: Work, outcome: Outcome) -> bool:
    """Whether the findings on a value are worth another call of the model."""
    if not outcome.findings:
        return False
    return work.settings.repair_findings or any(each.strong for each in outcome.findings)
