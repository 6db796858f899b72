"""The strategy for a question whose caller named none."""

import re

from workings.models import profile_of
from workings.runtime import Work
from workings.strategies.prompts.families import family_of

# There is nothing to plan in these, and guessing at their digits can take the model minutes.
_HEAVY_SUM = re.compile(r"\d[\s)]*(\*\*?|[×^])[\s(]*\d|\d(,?\d){11}")


def default_strategy(work: Work) -> str:
    """Return the name of the strategy that suits this question and model."""
    if work.task.stages:
        return "chain"
    if work.task.tools:
        return "agent"
    return profile_of(work.model).word_problem_strategy if is_word_problem(work) else "pal"


def is_word_problem(work: Work) -> bool:
    """Whether it could as well be worked in words: no data, and no demands on the program."""
    task = work.task
    wants_a_program = (
        work.language != "python"
        or work.settings.zero_shot
        or task.prompt
        or task.examples is not None
        or task.context
        or task.sources.inputs
        or task.requirements
    )
    family = task.family or ("choice" if task.choices else family_of(task.question))
    return family == "arithmetic" and not (wants_a_program or _HEAVY_SUM.search(task.question))
