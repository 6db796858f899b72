"""PAL: the model writes one program, and repairs it if it fails."""

from collections.abc import Callable

from workings.core.loop import off_loop
from workings.core.runs import Run
from workings.replies import find_program, has_whole_program
from workings.runtime import (
    DECLINED,
    NO_CODE,
    Dialogue,
    Looks,
    Outcome,
    Work,
    decline_in_words,
    marked_decline,
    review,
)
from workings.strategies.prompts.selection import dialogue_for
from workings.strategies.repairing import with_repairs
from workings.strategies.second_attempt import with_second_attempt

MAX_LOOKS = 3
_MARKERS = tuple(f"{marker}:" for marker in DECLINED)
_ONLY_LOOKED = Outcome(
    failure="no_value", error=f"The model only looked at the data, past its {MAX_LOOKS} looks."
)


async def pal(work: Work) -> Outcome:
    """Ask for a program, run it, and show the model what went wrong, up to the repair budget."""
    return await with_second_attempt(work, await write_program(work, dialogue_for(work, "pal")))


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
    runner, looks = work.runner, Looks(work)
    stages = previous.derivation if previous else ()
    if stages:
        runner.return_to(stages[-1])
    start = runner.cells

    async def make_try(doubted: Outcome | None) -> Outcome:
        while True:
            reply = await dialogue.reply(
                is_complete=lambda text: has_whole_program(text, work.language)
            )
            if declined := await off_loop(marked_decline, reply.text):
                return declined
            if not (code := await off_loop(find_program, reply.text, work.language)):
                if work.task.sources.inputs and not doubted:
                    declined = await off_loop(decline_in_words, reply.text, work.task.question)
                return declined or doubted or await off_loop(without_code, reply.text)
            if doubted and code == doubted.derivation[-1].program.code:
                return doubted
            if not await looks.is_one(code):
                used = await looks.restore_for(code)
                execution = await work.execute(code, in_session=bool(used), previous=previous)
                return _decline_in(execution.run) or await review(work, (*stages, *used, execution))
            if looks.count >= MAX_LOOKS:
                return _ONLY_LOOKED
            dialogue.say(f"{await looks.run(code, previous)}\n{_after_a_look(work, looks)}")

    async def undo() -> str:
        runner.cells = start
        return "That try was undone. " if runner.earlier else ""

    return await with_repairs(work, dialogue, make_try, undo, may_start_over=True)


def _decline_in(run: Run) -> Outcome | None:
    """A small model may find that a column is missing, and set `answer` to the marker."""
    text = run.value if run.status == "ok" and isinstance(run.value, str) else ""
    return marked_decline(text[:1000]) if text.startswith(_MARKERS) else None


def _after_a_look(work: Work, looks: Looks) -> str:
    hidden = "The data's values are hidden from you. " if work.settings.hide_values else ""
    more = "No more looks. " if hidden or looks.count == MAX_LOOKS else ""
    how = "with `-- answer` as its first line" if work.language == "sql" else "and sets `answer`"
    program = "query" if work.language == "sql" else "program"
    return f"{hidden}{more}Now write the {program} that answers the question, {how}."
