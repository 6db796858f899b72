"""`Solver.stream`."""

import asyncio
import contextlib

import pytest
from helpers import ScriptedModel, fenced

import workings


async def test_the_steps_come_in_order_and_then_the_answer(sandbox):
    model, watched = ScriptedModel(fenced("1 / 0"), fenced("answer = 6 * 7")), []
    async with workings.Solver(model, sandbox=sandbox) as solver:
        stream = solver.stream("6 times 7?", on_step=watched.append, repairs=1)
        *steps, answer = [each async for each in stream]
    assert answer.value == 42
    assert steps == watched == list(answer.steps)
    assert all(isinstance(step, workings.Step) for step in steps)
    assert list(map(type, steps[:4])) == [
        workings.Reply,
        workings.Program,
        workings.Execution,
        workings.Note,
    ]


@pytest.mark.parametrize("closing", [contextlib.nullcontext, contextlib.aclosing])
async def test_leaving_early_stops_the_program_and_the_solver_goes_on(sandbox, closing):
    began, stopped = asyncio.Event(), asyncio.Event()

    async def hang() -> None:
        began.set()
        try:
            await asyncio.Event().wait()
        finally:
            stopped.set()

    async def read_a_little():
        async with closing(solver.stream("Wait.", tools=[hang], strategy="pal")) as stream:
            async for step in stream:
                if isinstance(step, workings.Program):
                    await began.wait()
                    break

    model = ScriptedModel(fenced("answer = hang()"), fenced("answer = 6 * 7"))
    async with workings.Solver(model, sandbox=sandbox) as solver, asyncio.timeout(60):
        await read_a_little()
        await stopped.wait()
        assert (await solver.ask_async("6 times 7?")).value == 42
    assert len(model.requests) == 2
    assert asyncio.all_tasks() == {asyncio.current_task()}


async def test_an_outage_is_raised_after_the_steps_before_it(sandbox):
    model, seen = ScriptedModel(fenced("1 / 0"), workings.ModelUnavailableError("Down.")), []
    with pytest.raises(workings.ModelUnavailableError):
        async for step in workings.Solver(model, sandbox=sandbox).stream("6 times 7?"):
            seen.append(step.type)
    assert seen == ["reply", "program", "execution", "note"]


def test_a_wrong_option_is_refused_at_the_call(sandbox):
    with pytest.raises(workings.UsageError, match="samples"):
        workings.Solver(ScriptedModel(), sandbox=sandbox).stream("6 times 7?", smaples=3)
