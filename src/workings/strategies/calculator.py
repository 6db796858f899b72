"""The model reasons in words, and its equations are compiled into a program.

A small model plans better in words than in code, but slips in the arithmetic. This keeps its plan
and redoes every calculation.
"""

from workings.grading import agree_async
from workings.replies import compile_equations, find_program, stated_answer
from workings.runtime import Outcome, Work, review
from workings.strategies.pal import pal
from workings.strategies.prompts.selection import dialogue_for
from workings.strategies.stated import has_concluded


async def calculator(work: Work) -> Outcome:
    """Recompute a chain of thought; where its equations don't lead to its answer, use PAL."""
    task = work.task
    if work.language != "python" or task.sources.inputs or task.tools or task.requirements.cases:
        return await pal(work)
    reply = await dialogue_for(work, "cot").reply(is_complete=has_concluded)
    if code := find_program(reply.text) or compile_equations(reply.text, task.question):
        outcome = await review(work, (await work.execute(code),))
        if outcome.failure is None:
            await _point_out_a_slip(work, reply.text, outcome)
            return outcome
    work.note("fallback", "The equations don't lead to an answer. Asking for a program instead.")
    return await pal(work)


async def _point_out_a_slip(work: Work, reasoning: str, outcome: Outcome) -> None:
    """Say why the answer is not the one that the reader has just seen the model state."""
    stated = stated_answer(reasoning)
    if stated and not await agree_async(outcome.value, stated):
        work.note("slip", f"The model's own arithmetic gave {stated}. The program's value stands.")
