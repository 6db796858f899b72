"""The model reasons in words, and its equations are compiled into a program.

A small model plans better in words than in code, but slips in the arithmetic. This keeps its plan
and redoes every calculation.
"""

from workings.runtime import Outcome, Work
from workings.strategies.equations import from_equations
from workings.strategies.pal import write_program
from workings.strategies.prompts.selection import dialogue_for


async def calculator(work: Work) -> Outcome:
    """Recompute a chain of thought; where its equations don't lead to its answer, use PAL."""
    task = work.task
    needs_a_program = task.sources.inputs or task.tools or task.requirements.cases
    if work.language == "python" and not needs_a_program:
        if outcome := await from_equations(work):
            return outcome
        work.runner.cells = work.runner.earlier
        work.note(
            "fallback", "The equations don't lead to an answer. Asking for a program instead."
        )
    return await write_program(work, dialogue_for(work, "pal"))
