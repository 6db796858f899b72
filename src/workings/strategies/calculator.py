"""The model reasons in words, and its equations are compiled into a program.

A small model plans better in words than in code, but slips in the arithmetic. This keeps its plan
and redoes every calculation.
"""

from workings.core.loop import off_loop
from workings.grading import agree_async
from workings.replies import compile_equations, find_program, stated_answer
from workings.runtime import Outcome, Work, marked_decline, review
from workings.strategies.pal import pal
from workings.strategies.prompts.selection import dialogue_for
from workings.strategies.stated import has_concluded


async def calculator(work: Work) -> Outcome:
    """Recompute a chain of thought; where its equations don't lead to its answer, use PAL."""
    task = work.task
    if work.language != "python" or task.sources.inputs or task.tools or task.requirements.cases:
        return await pal(work)
    reply = await dialogue_for(work, "cot").reply(is_complete=has_concluded)
    if declined := await off_loop(marked_decline, reply.text):
        return declined
    if code := await off_loop(_program_in, reply.text, task.question):
        outcome = await review(work, (await work.execute(code),))
        if outcome.failure is None:
            await _point_out_a_slip(work, reply.text, outcome)
            return outcome
    work.runner.cells = work.runner.earlier
    work.note("fallback", "The equations don't lead to an answer. Asking for a program instead.")
    return await pal(work)


def _program_in(reply: str, question: str) -> str | None:
    return find_program(reply) or compile_equations(reply, question)


async def _point_out_a_slip(work: Work, reasoning: str, outcome: Outcome) -> None:
    """Say why the answer is not the one that the reader has just seen the model state."""
    stated = await off_loop(stated_answer, reasoning)
    if stated and not await agree_async(outcome.value, stated):
        work.note("slip", f"The model's own arithmetic gave {stated}. The program's value stands.")
