"""Stages, in which one program's typed value is the next one's input."""

import dataclasses
import re

from workings.core.loop import off_loop
from workings.core.values import is_frame
from workings.runtime import (
    DECLINED,
    Dialogue,
    Outcome,
    Requirements,
    Work,
    joined_stages,
    value_for_model,
)
from workings.strategies.pal import write_program
from workings.strategies.prompts.families import family_of
from workings.strategies.prompts.selection import builtin_prompt, dialogue_for

_LANGUAGE = re.compile(r"\s*(?:\[?(python|sql|javascript|bash)(?:\]:?|:)\s*)?(.*)", re.I | re.S)
_MOST_PLANNED = 5


async def chain(work: Work) -> Outcome:
    """Write and run one program for each stage, the caller's or the model's own."""
    stages = work.task.stages or await _plan(work)
    outcome: Outcome | None = None
    done = []
    for number, stage in enumerate(stages, 1):
        work.note("stage", f"Stage {number} of {len(stages)}: {stage}")
        part = await off_loop(_work_for, work, stage, outcome, is_last=number == len(stages))
        outcome = await write_program(part, dialogue_for(part, "pal"), previous=outcome)
        if outcome.failure in DECLINED:
            return outcome
        if outcome.failure:
            return dataclasses.replace(outcome, error=f"Stage {number}: {outcome.error}")
        done.append(outcome)
    return joined_stages(done)


async def _plan(work: Work) -> tuple[str, ...]:
    reply = await Dialogue(work, builtin_prompt("plan", "general")).reply()
    stages = re.findall(r"^[ \t]*\d+[.)] +(\S.*)$", reply.text, re.MULTILINE)
    if not 0 < len(stages) <= _MOST_PLANNED:
        work.note("fallback", "The model gave no usable plan. Solving it in one stage.")
        return (work.task.question,)
    return tuple(stages)


def _work_for(work: Work, stage: str, previous: Outcome | None, *, is_last: bool) -> Work:
    task = work.task
    language, instruction = _LANGUAGE.findall(stage)[0]
    context = [task.context, f"The whole question, of which this is one stage: {task.question}"]
    if previous:
        kind = "DataFrame" if is_frame(previous.value) else type(previous.value).__name__
        place = "the variable `previous`"
        if (language.lower() or work.language) == "sql":
            place = "the table `previous`" if is_frame(previous.value) else "`$previous`"
        context.append(
            f"The stage before left its result, a {kind}, in {place}. "
            f"Use that variable; don't retype it:\n{value_for_model(work, previous.value)}"
        )
    family = family_of(f"{task.question} {instruction}")
    return work.narrowed(
        language=language.lower() or None,
        question=instruction,
        context="\n\n".join(filter(None, context)),
        family=task.family or ("stage" if family in ("arithmetic", "general") else family),
        choices=task.choices if is_last else (),
        requirements=task.requirements if is_last else Requirements(),
    )
