"""A chat's session holds exactly the cells behind the answers that were delivered."""

import asyncio
import itertools
import random

import pandas as pd
import pytest
from helpers import ScriptedModel, fenced

import workings
from workings.core.chat import Completion
from workings.core.errors import ModelUnavailableError
from workings.extend import review

SALES = pd.DataFrame({"region": ["North", "South", "North"], "amount": [100, 20, 3]})
HANG = object()


class QueuedModel:
    """Takes its replies from a list that the test refills. `HANG` waits to be cancelled."""

    name = "queued"

    def __init__(self):
        self.replies, self.is_waiting = [], asyncio.Event()

    async def complete(self, request, on_text=None):
        reply = self.replies.pop(0)
        if reply is HANG:
            self.is_waiting.set()
            await asyncio.Event().wait()
        if isinstance(reply, Exception):
            raise reply
        return Completion(reply)


async def own_strategy(work):
    """A user's strategy, which knows nothing about rolling back."""
    for _ in range(2):
        reply = await work.generate(workings.extend.Request(messages=()))
        if "```" not in reply.text:
            break
        code = reply.text.removeprefix("```python").removesuffix("```")
        outcome = await review(work, (await work.execute(code),))
        if not outcome.failure:
            return outcome
    return workings.extend.Outcome(failure="no_value", error="No try gave a value.")


EVENTS = (
    *("ask", "repair", "reject", "crash", "crash_then_ask", "decline", "outage"),
    *("cancel_in_cell", "cancel_in_explain", "fail_in_explain", "time_out"),
)


@pytest.mark.parametrize(
    ("seed", "strategy"), list(enumerate(["pal", "interleave", "agent", "chain", own_strategy]))
)
@pytest.mark.slow
async def test_any_run_of_events_leaves_what_a_fresh_run_of_the_record_gives(
    seed, strategy, tmp_path
):
    model, tickets, in_cell = QueuedModel(), itertools.count(1), asyncio.Event()
    called = []

    def ticket() -> int:
        """The next number."""
        called.append(next(tickets))
        return called[-1]

    async def wait() -> None:
        """Never returns."""
        in_cell.set()
        await asyncio.Event().wait()

    def step(number, ending="", concludes=True):
        """Changes a number, a list and a file, and draws from a tool and from `random`."""
        code = (
            f"total = total * 2 + {number}\nseen.append((ticket(), random.random()))\n"
            f"with open('log', 'a') as log:\n    log.write('{number},')\n{ending}\n"
            "answer = [total, open('log').read(), seen]"
        )
        return [fenced(code), *["Done."] * (concludes and strategy in ("interleave", "agent"))]

    async def ask(*replies, **options):
        model.replies = list(replies)
        stages = ["Do it."] if strategy == "chain" else None
        return await chat.ask_async("Go on.", stages=stages, **options)

    async def cancelled(signal, *replies, **options):
        signal.clear()
        task = asyncio.create_task(ask(*replies, **options))
        await asyncio.wait_for(signal.wait(), 60)
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)

    async def happen(event, n):
        """Returns the answer, if the event should deliver one."""
        crash = step(n, "1 / 0", concludes=False)
        match event:
            case "ask":
                return await ask(*step(n))
            case "repair":
                verdicts = iter([False, True])
                return await ask(*step(n), *step(n), validate=lambda _: next(verdicts))
            case "crash_then_ask":
                return await ask(*crash, *step(n))
            case "reject":
                assert (await ask(*step(n), *step(n), schema=str)).status == "failed"
            case "crash":
                assert (await ask(*crash, *crash, "", "")).status == "failed"
            case "time_out":
                endless = step(n, "while True: pass", concludes=False)
                assert (await ask(*endless, "", "")).status == "failed"
            case "decline":
                assert (await ask(*step(n), "unanswerable: no", schema=str)).status != "answered"
            case "outage":
                with pytest.raises(ModelUnavailableError):
                    await ask(*step(n), ModelUnavailableError("down"), schema=str)
            case "fail_in_explain":
                with pytest.raises(ModelUnavailableError):
                    await ask(*step(n), ModelUnavailableError("down"), explain=True)
            case "cancel_in_explain":
                await cancelled(model.is_waiting, *step(n), HANG, explain=True)
            case "cancel_in_cell":
                await cancelled(in_cell, *step(n, "wait()"))
        return None

    events = [*EVENTS, "ask", "repair"]
    random.Random(seed).shuffle(events)
    options = {"strategy": strategy, "repairs": 1, "timeout": 2, "checks": False}
    async with (
        workings.Solver(model, **options) as solver,
        solver.chat(tools=[ticket, wait]) as chat,
    ):
        await ask(fenced("import random\ntotal, seen = 0, []\nanswer = 0"), "Done.")
        total, log, seen, calls = 0, "", [], 0
        for number, event in enumerate([*events, "ask"], 1):
            answer = await happen(event, number)
            calls += 2 if event in ("repair", "reject", "crash", "crash_then_ask") else 1
            assert len(called) == calls, event
            if answer is None:
                continue
            total, log = total * 2 + number, f"{log}{number},"
            assert answer.value[:2] == [total, log], events[:number]
            assert answer.value[2][:-1] == seen
            seen = answer.value[2]
            answer.save(tmp_path / "record.json")
            again = await workings.replay_async(tmp_path / "record.json")
            assert (again.identical, again.value) == (True, answer.value)


def chat_values(sandbox, *replies, questions, tables=None, **settings):
    model = ScriptedModel(
        *(r if not isinstance(r, str) or r.endswith(".") else fenced(r) for r in replies)
    )
    with workings.Solver(model, sandbox=sandbox, **settings).chat(tables=tables) as chat:
        return [chat.ask(question, **options) for question, options in questions], model


def test_a_repair_does_not_count_twice(sandbox):
    replies = ("total = 1000\nanswer = total", "total *= 1.1\nanswer = str(total) + '!'")
    questions = [("The total is 1000", {}), ("Add 10%", {"schema": int})]
    repair = "total *= 1.1\nanswer = round(total)"
    (_, added), _ = chat_values(sandbox, *replies, repair, questions=questions)
    assert (added.value, added.program) == (1100, repair)


@pytest.mark.parametrize(
    ("step", "repair", "told"),
    [
        ("total += 100\nprint('ok')", "total += 100\nanswer = total", "cells for this question"),
        ("more = 100\nprint('ok')", "answer = total + more", "Earlier variables are still"),
    ],
)
def test_steps_outlive_a_rejection_only_if_they_changed_nothing(sandbox, step, repair, told):
    replies = ("total = 1000\nanswer = total", "Done.", step, "answer = 'x'", "Done.", repair)
    questions = [("The total is 1000", {}), ("Add 100", {"schema": int})]
    (_, added), model = chat_values(
        sandbox, *replies, "Done.", questions=questions, strategy="interleave"
    )
    assert added.value == 1100
    assert told in model.requests[5].messages[-1].content


@pytest.mark.parametrize("strategy", ["pal", "interleave"])
@pytest.mark.parametrize(
    "repair", ["x = 2\n1 / 0", "x = 2", "It is right as it is.", ModelUnavailableError("down")]
)
def test_the_session_holds_a_doubted_value_that_stands(sandbox, strategy, repair):
    done = ["Done."] * (strategy == "interleave")

    def reply(request):
        if request.question == "And now?":
            is_first = request.messages[-1].content.endswith("And now?")
            return fenced("answer = x + len(sales)") if is_first else "Done."
        said = script.pop(0) if len(script) > 1 else script[0]
        return fenced(said) if isinstance(said, str) and "=" in said else said

    script = ["x = 123\nanswer = x", *done, repair, *done]
    questions = [("What is the total?", {}), ("And now?", {})]
    (doubted, later), _ = chat_values(
        sandbox, reply, questions=questions, tables={"sales": SALES}, strategy=strategy
    )
    assert (doubted.value, [each.kind for each in doubted.findings[:1]]) == (123, ["unread_data"])
    assert later.value == 126


def test_a_finding_belongs_to_its_own_question(sandbox):
    replies = ("west = sales[sales['region'] == 'West']\nanswer = len(west)",) * 2
    questions = [("How many sales were in the West?", {}), ("What is the total amount?", {})]
    (first, second), model = chat_values(
        sandbox,
        *replies,
        "answer = sales['amount'].sum()",
        questions=questions,
        tables={"sales": SALES},
    )
    assert first.findings
    assert (second.value, second.findings, len(model.requests)) == (123, (), 3)


def test_a_withheld_value_is_rolled_back(sandbox):
    replies = ("n = 1\nanswer = n", "n += 10\nanswer = n", "answer = n")
    sure = {"validate": lambda value: True}
    answers, _ = chat_values(
        sandbox,
        *replies,
        questions=[("One", sure), ("More", {}), ("Now?", sure)],
        min_confidence="checked",
        checks=False,
    )
    assert [each.status for each in answers] == ["answered", "abstained", "answered"]
    assert answers[-1].value == 1


def test_sql_is_rolled_back_too(sandbox):
    queries = (
        "CREATE TEMP TABLE t AS SELECT 1000 AS n; SELECT n FROM t",
        "UPDATE t SET n = n + 100; SELECT 'no' FROM t",
        "UPDATE t SET n = n + 100; SELECT n FROM t",
    )
    model = ScriptedModel(*(fenced(each, "sql") for each in queries))
    with workings.Solver(model, sandbox=sandbox, language="sql").chat() as chat:
        chat.ask("The total is 1000")
        assert chat.ask("Add 100", schema=int).value == 1100


def test_a_cell_that_cannot_be_repeated_is_pointed_out(sandbox):
    pids = "import os\nanswer = os.stat('.').st_ctime_ns"
    questions = [("When?", {}), ("One?", {"schema": int})]
    (_, answer), _ = chat_values(
        sandbox, pids, "answer = 'x'", "answer = 1", questions=questions, checks=False
    )
    assert [each.kind for each in answer.findings] == ["session_changed"]


async def test_the_time_budget_costs_no_value_that_is_in_hand(sandbox, monkeypatch):
    async def endless(work, outcome):
        await asyncio.Event().wait()

    monkeypatch.setattr("workings.solver.answering.audited", endless)
    model = ScriptedModel(fenced("answer = sales['amount'].sum()"))
    options = {"sandbox": sandbox, "tables": {"sales": SALES}, "model": model}
    await workings.ask_async("Total?", audit=False, **options)  # so that the sandbox is warm
    answer = await workings.ask_async("Total?", time_budget=5, **options)
    assert answer.value == 123
    assert "not audited" in answer.evidence[-1]

    model = QueuedModel()
    model.replies = [fenced("answer = 100 + 23"), HANG]
    options |= {"model": model, "audit": False}
    answer = await workings.ask_async("Total?", time_budget=4, **options)
    assert (answer.value, answer.confidence) == (123, "doubtful")
