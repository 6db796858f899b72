"""A program's threads may each wait for a tool at the same time."""

import asyncio
import importlib.util
import sys
import threading
from importlib.machinery import ModuleSpec

import pytest
from helpers import ScriptedModel, fenced

import workings

POOL = "from concurrent.futures import ThreadPoolExecutor\npool = ThreadPoolExecutor({})\n"


def test_blocking_calls_overlap_and_each_gets_its_own_result(sandbox):
    everyone = threading.Barrier(12, timeout=30)

    def square(number: int) -> int:
        everyone.wait()
        return number**2

    code = POOL.format(12) + "answer = list(pool.map(square, range(24)))"
    run = sandbox.run(code, tools=[square])
    assert run.value == [number**2 for number in range(24)]
    assert sorted(call.args[0] for call in run.tool_calls) == list(range(24))


async def test_replies_come_in_any_order_and_sixteen_calls_run_at_most(sandbox):
    running, most, full = set(), 0, asyncio.Event()

    async def echo(number: int) -> int:
        nonlocal most
        running.add(number)
        if (most := max(most, len(running))) == 16:
            full.set()
        await full.wait()
        await asyncio.sleep(number * 7 % 5 / 500)
        running.remove(number)
        if number % 50 == 49:
            raise KeyError(number)
        return number

    code = POOL.format(24) + (
        "futures = [pool.submit(echo, n) for n in range(300)]\n"
        "answer = [type(f.exception()).__name__ if f.exception() else f.result() for f in futures]"
    )
    run = await sandbox.run_async(code, tools=[echo])
    assert run.value == ["KeyError" if n % 50 == 49 else n for n in range(300)]
    assert most == 16


@pytest.mark.slow
def test_the_time_limit_stops_for_the_calls_and_runs_again_after_them(sandbox):
    async def slow(seconds: float) -> None:
        await asyncio.sleep(seconds)

    code = POOL.format(2) + "list(pool.map(slow, [0.1, 2.2]))\nprint('back')\nwhile True: pass"
    run = sandbox.run(code, tools=[slow], timeout=2)
    assert (run.status, run.stdout) == ("timeout", "back\n")


def test_a_session_goes_on_after_a_cell_that_left_a_call_under_way(sandbox):
    began = threading.Event()

    async def slow() -> int:
        began.set()
        await asyncio.sleep(0.2)
        return 1

    def wait() -> bool:
        return began.wait(30)

    with sandbox.session(tools=[slow, wait]) as session:
        run = session.run(POOL.format(1) + "later = pool.submit(slow)\nanswer = wait()")
        assert {call.name for call in run.tool_calls} == {"slow", "wait"}
        assert session.run("answer = later.result() + slow()").value == 2


async def test_cancelling_a_run_cancels_all_its_calls(sandbox):
    began, ended = asyncio.Semaphore(0), asyncio.Semaphore(0)

    async def hang(number: int) -> None:
        began.release()
        try:
            await asyncio.Event().wait()
        finally:
            ended.release()

    code = POOL.format(3) + "list(pool.map(hang, range(3)))"
    running = asyncio.create_task(sandbox.run_async(code, tools=[hang]))
    async with asyncio.timeout(60):
        for _ in range(3):
            await began.acquire()
        running.cancel()
        for _ in range(3):
            await ended.acquire()
    with pytest.raises(asyncio.CancelledError):
        await running


def test_a_tool_that_is_cancelled_by_itself_fails_the_program(sandbox):
    async def gives_up() -> None:
        raise asyncio.CancelledError

    assert "CancelledError" in sandbox.run("gives_up()", tools=[gives_up]).error


def test_a_record_of_such_calls_replays_without_the_tools(sandbox):
    def double(number: int) -> int:
        return 2 * number

    model = ScriptedModel(fenced(POOL.format(8) + "answer = list(pool.map(double, range(20)))"))
    answer = workings.ask("Double.", model=model, sandbox=sandbox, tools=[double], strategy="pal")
    assert workings.replay(answer, sandbox=sandbox).value == list(range(0, 40, 2))


@pytest.mark.timeout(120)
def test_a_fault_in_serving_a_call_does_not_hang_the_program(sandbox, monkeypatch):
    async def broken(*arguments):
        raise AttributeError

    def one() -> int:
        return 1

    monkeypatch.setattr("workings.sandbox.toolcalls.ToolDesk.serve", broken)
    run = sandbox.run("answer = one()", tools=[one])
    assert run.status == "runtime_error" and "AttributeError" in run.error


def test_a_call_is_served_while_another_thread_imports_pandas(sandbox, monkeypatch):
    def count(items: list[int]) -> int:
        return len(items)

    half_imported = importlib.util.module_from_spec(ModuleSpec("pandas", None))
    half_imported.__spec__._initializing = True
    monkeypatch.setitem(sys.modules, "pandas", half_imported)
    assert sandbox.run("answer = count([3, 4])", tools=[count]).value == 2
