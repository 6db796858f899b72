"""The loop that tells the model what was wrong with a try, and asks for another."""

from collections.abc import Awaitable, Callable

from workings.core.errors import ModelUnavailableError
from workings.core.loop import off_loop
from workings.formats import brief
from workings.runtime import DECLINED, Dialogue, Outcome, StoppedError, Work, complaint

# Makes one try. It is given the doubted outcome that the model has been asked to mend, if any.
Try = Callable[[Outcome | None], Awaitable[Outcome]]
_CRASHES = ("syntax_error", "runtime_error")


async def with_repairs(
    work: Work,
    dialogue: Dialogue,
    make_try: Try,
    undo: Callable[[], Awaitable[str]],
    *,
    may_start_over: bool = False,
) -> Outcome:
    """Repair failures up to the budget, and a doubted value once.

    The doubted value stands, with its findings, unless a repair computes a value or declines.

    Args:
        undo: Rolls the last try back, and returns what the model should know about that.
        may_start_over: Whether a model that gets the same error twice is asked afresh. A small
            one copies a program for as long as it can see it.
    """
    doubted: Outcome | None = None
    last_error = None
    for repairs_left in range(work.settings.repairs, -1, -1):
        try:
            if doubted:
                outcome = await if_possible(work, make_try(doubted)) or doubted
            else:
                outcome = await make_try(None)
        except StoppedError as stopped:
            outcome = stopped.outcome
            break
        if outcome.failure in DECLINED:
            return outcome
        if doubted and (outcome is doubted or not (outcome.failure or outcome.computed)):
            break
        if outcome.failure is None:
            if doubted or not _deserves_repair(work, outcome):
                return outcome
            doubted = outcome
        error = (outcome.error or "").partition("\n")[0] if outcome.failure in _CRASHES else None
        is_stuck, last_error = bool(error) and error == last_error, error
        if repairs_left and is_stuck and may_start_over:
            work.note("repair", "The same error came again. Asking the model afresh.")
            await undo()
            dialogue.start_over()
        elif repairs_left:
            work.note("repair", f"Asking the model again. {outcome.error or _doubts(outcome)}")
            dialogue.say(f"{await undo()}{await off_loop(complaint, work, outcome)}")
    return doubted or outcome


async def if_possible(work: Work, repair: Awaitable[Outcome | None]) -> Outcome | None:
    """A value is in hand, and neither the time budget nor an outage may cost the user that."""
    try:
        async with work.optional_time(margins=2) as time_left:
            return await repair
    except TimeoutError:
        if not time_left.expired():
            raise
        work.note("unrepaired", "The time ran out before the repair, so the value stands.")
    except ModelUnavailableError as error:
        work.note("unrepaired", f"The model is down, so the value stands unrepaired. {error}")
    return None


def _doubts(outcome: Outcome) -> str:
    return " ".join(
        (f"{brief(outcome.value)} looks wrong.", *(f.message for f in outcome.findings))
    )


def _deserves_repair(work: Work, outcome: Outcome) -> bool:
    """Whether the findings on a value are worth another call of the model."""
    return any(each.strong or work.settings.repair_findings for each in outcome.findings)
