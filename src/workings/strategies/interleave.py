"""Words and cells in turn, in one session. With tools to call, the same loop is the agent."""

import dataclasses
import json
import re
from decimal import Decimal
from typing import Any

from workings.core.chat import Completion, Function, FunctionCall
from workings.core.errors import UsageError
from workings.core.steps import Execution
from workings.core.values import plain
from workings.formats import as_text, is_tabular
from workings.replies import FIGURE, first_cell, has_whole_program, is_miscopy, marked_answer
from workings.runtime import (
    Dialogue,
    Outcome,
    Work,
    accept,
    complaint,
    observation,
    parts_of,
    review,
)
from workings.strategies.pal import deserves_repair
from workings.strategies.prompts.selection import dialogue_for
from workings.strategies.stated import stated_outcome

_INVENTED_OUTPUT = ("```output", "<output>", "<interpreter>")
_RUN_CELL = Function(
    name="run_code",
    description="Run code in a session that keeps its variables, and return its output.",
    parameters={"type": "object", "properties": {"code": {"type": "string"}}, "required": ["code"]},
)


async def interleave(work: Work) -> Outcome:
    """Let the model think, run a cell, and see its real output, until it concludes."""
    return await _converse(work, dialogue_for(work, "interleave"))


async def agent(work: Work) -> Outcome:
    """Reason, act through the caller's tools, observe, and conclude."""
    if not work.task.tools:
        raise UsageError("The agent strategy needs tools. Give it some, or use 'interleave'.")
    return await _converse(work, dialogue_for(work, "agent"))


async def _converse(work: Work, dialogue: Dialogue) -> Outcome:
    first = len(work.runner.cells)
    repairs_left, was_doubted = work.settings.repairs, False
    while True:  # until the budget of steps stops it
        reply = await dialogue.reply(
            is_complete=lambda text: has_whole_program(text, work.language),
            stop=_INVENTED_OUTPUT,
            functions=(_RUN_CELL,) if getattr(work.model, "calls_functions", False) else (),
        )
        if await _run_cells(work, dialogue, reply):
            continue
        outcome = await _conclude(work, tuple(work.runner.cells[first:]), reply.text)
        doubted = not was_doubted and deserves_repair(work, outcome)
        if not repairs_left or not (outcome.failure or doubted):
            return outcome
        repairs_left, was_doubted = repairs_left - 1, was_doubted or doubted
        work.note("repair", f"Asking the model again. {outcome.error or 'It looks wrong.'}")
        dialogue.say(complaint(work, outcome))


async def _run_cells(work: Work, dialogue: Dialogue, reply: Completion) -> bool:
    """Run what a reply asks to run, and give the model the output. False if it asks nothing."""

    async def observe(code: str) -> str:
        return observation(work, (await work.execute(code, in_session=True)).run)

    for call in reply.function_calls:
        code = _code_in(call)
        output = await observe(code) if code else 'Call run_code with {"code": "..."}.'
        dialogue.say(output, call_id=call.id)
    if reply.function_calls:
        return True
    if not (cell := first_cell(reply.text, work.language)):
        return False
    code, said = cell
    dialogue.amend(said)
    dialogue.say(await observe(code))
    return True


def _code_in(call: FunctionCall) -> str | None:
    try:
        code = json.loads(call.arguments)["code"]
    except (ValueError, LookupError, TypeError, RecursionError):
        return None
    return code if isinstance(code, str) else None


async def _conclude(work: Work, cells: tuple[Execution, ...], reply: str) -> Outcome:
    """Find, in the session, the value that the closing words are about."""
    from workings.grading import agree_async

    stated = stated_outcome(reply)
    valued = [n for n, cell in enumerate(cells, 1) if cell.run.has_value][::-1]
    if valued and _settles_it(work, last := cells[valued[0] - 1], reply, stated):
        if (failed := _ended_on_a_failure(work)) and not _is_named(last, stated):
            return await review(work, (failed,))  # the last value was only a step on the way
        return await review(work, cells[: valued[0]])
    if stated.failure:
        return stated
    for count in valued:
        for part, value in parts_of(cells[count - 1].run).items():
            if await agree_async(value, stated.value, choices=work.task.choices or None):
                return await review(work, cells[:count], part=part)
    evidence = ("The model stated this value, and no cell produced it.",)
    return await accept(work, dataclasses.replace(stated, evidence=evidence))


def _settles_it(work: Work, cell: Execution, reply: str, stated: Outcome) -> bool:
    """Whether the last value of the session stands, whatever the closing words say."""
    names_an_answer = re.search(r"\d|\\boxed|answer is\b", reply, re.IGNORECASE)
    return (
        _is_named(cell, stated)
        or work.settings.hide_values  # the model has seen no value to state
        or not names_an_answer
        or _describes(reply, cell.run.value)
    )


def _describes(reply: str, value: Any) -> bool:
    """Whether the closing words go through a table or a collection, and pick no one part of it."""
    if marked_answer(reply) is not None:
        return False
    if is_tabular(value):
        return True
    if not isinstance(plain(value), dict | list | tuple):
        return False
    return len(_figures(reply) & _figures(as_text(value))) > 1


def _figures(text: str) -> set[Decimal]:
    return {Decimal(figure.replace(",", "")) for figure in FIGURE.findall(text)}


def _is_named(cell: Execution, stated: Outcome) -> bool:
    """Whether a cell calls its value the answer, or the closing words miscopy that value."""
    is_answer = cell.run.value_source == "variable"
    return is_answer or is_miscopy(as_text(stated.value), as_text(cell.run.value))


def _ended_on_a_failure(work: Work) -> Execution | None:
    ran = (step for step in reversed(work.journal.steps) if isinstance(step, Execution))
    last = next((each for each in ran if each.sample == work.sample), None)
    return last if last and last.run.status != "ok" else None
