"""Words and cells in turn, in one session. With tools to call, the same loop is the agent."""

import dataclasses
import json
import re
from decimal import Decimal
from typing import Any

from workings.core.chat import Completion, Function, FunctionCall
from workings.core.errors import UsageError
from workings.core.loop import off_loop
from workings.core.steps import Execution
from workings.core.values import plain
from workings.formats import as_text, is_tabular
from workings.replies import FIGURE, first_cell, has_whole_program, is_miscopy, marked_answer
from workings.runtime import (
    Dialogue,
    Looks,
    Outcome,
    Work,
    accept,
    decline_in_words,
    harmless_steps,
    marked_decline,
    observation,
    parts_of,
    review,
)
from workings.strategies.prompts.selection import dialogue_for
from workings.strategies.repairing import with_repairs
from workings.strategies.stated import stated_outcome

_INVENTED_OUTPUT = ("```output", "<output>", "<interpreter>")
_NAMES_AN_ANSWER = re.compile(r"\d|\\boxed|answer is\b", re.IGNORECASE)
_RUN_CELL = Function(
    name="run_code",
    description="Run code in a session that keeps its variables, and return its output.",
    parameters={"type": "object", "properties": {"code": {"type": "string"}}, "required": ["code"]},
)


async def interleave(work: Work) -> Outcome:
    """Let the model think, run a cell, and see its real output, until it concludes."""
    return await _Notebook(work, dialogue_for(work, "interleave")).solve()


async def agent(work: Work) -> Outcome:
    """Reason, act through the caller's tools, observe, and conclude."""
    if not work.task.tools:
        raise UsageError("The agent strategy needs tools. Give it some, or use 'interleave'.")
    return await _Notebook(work, dialogue_for(work, "agent")).solve()


class _Notebook:
    """The cells that the model runs for one question, and the conclusion that it draws."""

    def __init__(self, work: Work, dialogue: Dialogue) -> None:
        self._work, self._dialogue, self._looks = work, dialogue, Looks(work)
        self._start = work.runner.cells
        self._cells: tuple[Execution, ...] = ()
        self._steps: tuple[Execution, ...] = ()  # those before the one that was last concluded on
        self._next_after = self._start

    async def solve(self) -> Outcome:
        return await with_repairs(self._work, self._dialogue, self._make_try, self._undo)

    async def _make_try(self, doubted: Outcome | None) -> Outcome:
        work, concluded_on = self._work, self._cells
        while True:  # until the budget of steps stops it
            reply = await self._dialogue.reply(
                is_complete=lambda text: has_whole_program(text, work.language),
                stop=_INVENTED_OUTPUT,
                functions=(_RUN_CELL,) if getattr(work.model, "calls_functions", False) else (),
            )
            if declined := await off_loop(marked_decline, reply.text):
                return declined
            if not await self._run_cells(reply):
                break
        if doubted and self._cells is concluded_on:
            return doubted  # it ran nothing new
        if not doubted and (declined := await off_loop(self._declined, reply.text)):
            return declined
        return await self._conclude(reply.text)

    async def _undo(self) -> str:
        """Steps that only added variables stay, as a repair may use them and can't double them."""
        names = self._work.task.sources.names
        are_harmless = await off_loop(harmless_steps, self._steps, self._start, names)
        if self._steps and are_harmless:
            self._next_after = (*self._start, *self._steps)
            is_undone = len(self._steps) < len(self._cells)
            return "The last cell was undone. Earlier variables are still there. " * is_undone
        self._next_after = self._start
        return "The cells for this question were undone. " if self._cells else ""

    async def _run_cells(self, reply: Completion) -> bool:
        """Run what a reply asks to run, and give the model the output. False if it asks nothing."""
        for call in reply.function_calls:
            code = _code_in(call)
            output = await self._observe(code) if code else 'Call run_code with {"code": "..."}.'
            self._dialogue.say(output, call_id=call.id)
        if reply.function_calls:
            return True
        if not (cell := await off_loop(first_cell, reply.text, self._work.language)):
            return False
        code, said = cell
        self._dialogue.amend(said)
        self._dialogue.say(await self._observe(code))
        return True

    async def _observe(self, code: str) -> str:
        work = self._work
        work.runner.cells = self._next_after
        if await self._looks.is_one(code):
            return await self._looks.run(code)
        await self._looks.restore_for(code)
        execution = await work.execute(code, in_session=True)
        if execution.run.status == "ok":
            await off_loop(self._looks.forget_replaced, execution)
            self._next_after = work.runner.cells
        self._cells = self._next_after[len(self._start) :]
        return await off_loop(observation, work, execution.run)

    def _declined(self, reply: str) -> Outcome | None:
        """A remark about the data beside a computed result is no refusal."""
        task = self._work.task
        if run := next((cell.run for cell in reversed(self._cells) if cell.run.has_value), None):
            text = as_text(run.value)
            if run.value_source == "variable" or text in reply or _figures(reply) & _figures(text):
                return None
        return decline_in_words(reply, task.question) if task.sources.inputs else None

    async def _conclude(self, reply: str) -> Outcome:
        """Find, in the session, the value that the closing words are about."""
        work, cells = self._work, self._cells
        self._steps = cells
        stated = await off_loop(stated_outcome, reply)
        valued = [n for n, cell in enumerate(cells) if cell.run.has_value][::-1]
        last = cells[valued[0]] if valued else None
        if last is not None and await off_loop(_settles_it, work, last, reply, stated):
            if (failed := _ended_on_a_failure(work)) and not _is_named(last, stated):
                return await review(work, (failed,))  # the last value was only a step on the way
            self._steps = cells[: valued[0]]
            return await review(work, (*self._steps, last))
        if stated.failure:
            return stated
        for number in valued:
            for part in await _parts_stated(work, cells[number], stated):
                self._steps = cells[:number]
                return await review(work, (*self._steps, cells[number]), part=part)
        for look in reversed(self._looks.kept):  # it may have seen the answer as it looked
            for part in await _parts_stated(work, look, stated):
                work.runner.cells = self._next_after
                await self._looks.restore_for(look.program.code)
                if part in parts_of((await self._looks.restore(look)).run):
                    return await review(work, work.runner.cells[len(self._start) :], part=part)
        if self._looks.count and not valued and not _NAMES_AN_ANSWER.search(reply):
            return Outcome(failure="no_value", error="The model only looked at the data.")
        evidence = ("The model stated this value, and no cell produced it.",)
        return await accept(work, dataclasses.replace(stated, evidence=evidence))


async def _parts_stated(work: Work, cell: Execution, stated: Outcome) -> list[str | None]:
    """The first part of a cell's result that is the stated value, if one is."""
    from workings.grading import agree_async

    for part, value in (await off_loop(parts_of, cell.run)).items():
        if await agree_async(value, stated.value, choices=work.task.choices or None):
            return [part]
    return []


def _code_in(call: FunctionCall) -> str | None:
    try:
        code = json.loads(call.arguments)["code"]
    except (ValueError, LookupError, TypeError, RecursionError):
        return None
    return code if isinstance(code, str) else None


def _settles_it(work: Work, cell: Execution, reply: str, stated: Outcome) -> bool:
    """Whether the last value of the session stands, whatever the closing words say."""
    return (
        _is_named(cell, stated)
        or work.settings.hide_values  # the model has seen no value to state
        or not _NAMES_AN_ANSWER.search(reply)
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
