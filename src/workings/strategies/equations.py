"""Have the model reason in words, and run its equations as a program."""

from workings.core.loop import off_loop
from workings.grading import agree_async
from workings.replies import compile_equations, find_program, stated_answer
from workings.runtime import Outcome, Work, marked_decline, review
from workings.strategies.prompts.selection import dialogue_for
from workings.strategies.stated import has_concluded


async def from_equations(work: Work) -> Outcome | None:
    """A value or a decline. None if the equations don't lead to the answer that is stated."""
    reply = await dialogue_for(work, "cot").reply(is_complete=has_concluded)
    if declined := await off_loop(marked_decline, reply.text):
        return declined
    if code := await off_loop(_program_in, reply.text, work.task.question):
        outcome = await review(work, (await work.execute(code),))
        if outcome.failure is None:
            await _point_out_a_slip(work, reply.text, outcome)
            return outcome
    return None


def _program_in(reply: str, question: str) -> str | None:
    return find_program(reply) or compile_equations(reply, question)


async def _point_out_a_slip(work: Work, reasoning: str, outcome: Outcome) -> None:
    """Say why the answer is not the one that the reader has just seen the model state."""
    stated = await off_loop(stated_answer, reasoning)
    if stated and not await agree_async(outcome.value, stated):
        work.note("slip", f"The model's own arithmetic gave {stated}. The program's value stands.")
