"""A word problem whose program is doubted is tried once more, in words.

A small model that is asked to repair its program mostly copies it. In words it starts afresh.
"""

import dataclasses

from workings.core.steps import Finding
from workings.formats import brief
from workings.grading import agree_async
from workings.models import profile_of
from workings.runtime import Outcome, StoppedError, Work
from workings.strategies.defaults import is_word_problem
from workings.strategies.equations import from_equations
from workings.strategies.repairing import if_possible


async def with_second_attempt(work: Work, first: Outcome) -> Outcome:
    """The attempt with fewer findings. If that changes the value, the answer stays in doubt."""
    if not _deserves_one(work, first):
        return first
    work.note("repair", f"{brief(first.value)} looks wrong. Asking the model again, in words.")
    cells, work.runner.cells = work.runner.cells, work.runner.earlier
    try:
        second = await if_possible(work, from_equations(work))
    except StoppedError:
        second = None
    if not (second and second.computed and len(second.findings) < len(first.findings)):
        work.runner.cells = cells
        return first
    if await agree_async(second.value, first.value):
        return second
    differs = Finding(
        kind="attempts_differ",
        message=f"A first attempt, which had more findings, gave {brief(first.value)}.",
    )
    work.emit(differs)
    return dataclasses.replace(second, findings=(*second.findings, differs), confidence="doubtful")


def _deserves_one(work: Work, first: Outcome) -> bool:
    settings = work.settings
    # A check or a vote makes its own attempts, which must not repeat this one.
    has_others = settings.verify or settings.verify_model or settings.samples > 1
    return bool(
        first.computed
        and first.findings
        and profile_of(work.model).second_attempt
        and settings.repairs
        and not has_others
        and is_word_problem(work)
    )
