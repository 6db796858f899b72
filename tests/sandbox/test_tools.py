import asyncio
import datetime
import time
from decimal import Decimal

import pytest

import workings
from workings.sandbox import toolcalls
from workings.tools.functions import as_tools


def price(item: str, count: int = 1, *, on: datetime.date | None = None) -> Decimal:
    """What it costs."""
    return {"bolt": Decimal("0.10")}[item] * count


def test_results_keep_their_types(sandbox):
    tools = {"stock": lambda: 6, "note": lambda: None}
    assert sandbox.run("print(stock() * 2, note() is None)", tools=tools).stdout == "12 True\n"


def test_calls_are_exact_and_recorded(sandbox):
    run = sandbox.run("price('bolt', np.int64(3), on=date(2020, 1, 2))", tools=[price])
    assert str(run.value) == "0.30"
    (call,) = run.tool_calls
    assert (call.args, call.kwargs) == (("bolt", 3), {"on": datetime.date(2020, 1, 2)})
    assert call.result == run.value


@pytest.mark.parametrize(
    ("call", "words"),
    [("price('bolt', 1.5)", "count: Input should be"), ("price()", "missing a required argument")],
)
def test_arguments_are_checked(sandbox, call, words):
    run = sandbox.run(call, tools=[price])
    assert (run.error_type, run.error_line) == ("TypeError", 1)
    assert words in run.error
    assert words in run.tool_calls[0].error


def test_a_program_can_catch_a_tools_error(sandbox):
    code = "try:\n    price('nut')\nexcept KeyError:\n    answer = 'none'"
    assert sandbox.run(code, tools=[price]).value == "none"


async def test_an_async_tool_runs_on_the_callers_loop(sandbox):
    ours = asyncio.get_running_loop()

    async def same_loop() -> bool:
        return asyncio.get_running_loop() is ours

    assert (await sandbox.run_async("same_loop()", tools=[same_loop])).value is True


def test_time_in_a_tool_is_not_the_programs(sandbox):
    assert sandbox.run("wait(1.2)", tools={"wait": time.sleep}, timeout=1).status == "ok"


def test_a_tool_can_use_the_sandbox_that_called_it():
    with workings.Sandbox(workers=1) as sandbox:
        assert sandbox.run("inner()", tools={"inner": lambda: sandbox.run("7").value}).value == 7


def test_calls_are_bounded(sandbox, monkeypatch):
    monkeypatch.setattr(toolcalls, "MAX_CALLS", 5)
    run = sandbox.run("while True: price('bolt')", tools=[price])
    assert (run.status, len(run.tool_calls)) == ("output_limit", 5)


def test_a_tool_describes_itself():
    (tool,) = as_tools([price])
    assert (tool.name, tool.description) == ("price", "What it costs.")
    assert tool.signature.startswith("(item: str, count: int = 1")


@pytest.mark.parametrize("tools", [[lambda: 1], [price, price], {"a b": price}, [3], price])
def test_unusable_tools_are_refused(tools):
    with pytest.raises(workings.UsageError):
        as_tools(tools)
