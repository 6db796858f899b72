import asyncio
import time

import pytest

import workings


@pytest.mark.parametrize(
    ("failure", "status"),
    [
        ("while True: pass", "timeout"),
        ("1 / 0", "runtime_error"),
        ("x = bytes(2**40)", "memory"),
        ("import ctypes; ctypes.string_at(1)", "runtime_error"),
        ("import os; os._exit(0)", "runtime_error"),
        ("import os; os.write(3, b'junk' * 99)", "runtime_error"),
        ("import os; os.write(3, bytes([18, 9]) + bytes(7) + b'{'); os._exit(1)", "runtime_error"),
        ("while True: print('x' * 99999)", "output_limit"),
    ],
)
def test_a_failed_cell_is_rolled_back(sandbox, failure, status):
    with sandbox.session() as session:
        session.run("rate = 12")
        for _ in range(2):
            run = session.run(f"rate = 0\n{failure}", timeout=0.2 if status == "timeout" else 30)
            assert run.status == status
        run = session.run("print(rate * 3)")
        assert (run.stdout, run.value) == ("36\n", 36)


def test_nothing_is_replayed(sandbox):
    calls = []
    with sandbox.session(tools={"note": calls.append}) as session:
        session.run("print('first')\nnote(1)")
        session.run("print('second')\n1 / 0")
        run = session.run("print(8)")
    assert (run.stdout, run.tool_calls, calls) == ("8\n", (), [1])


def test_only_names_bound_by_this_cell_count(sandbox):
    with sandbox.session() as session:
        assert session.run("answer = 5\ndef solution():\n    return 6").value == 5
        assert not session.run("x = 1").has_value
        run = session.run("answer + x")
        assert (run.value, run.value_source, run.stdout) == (6, "expression", "")
        assert session.run("answer = 5").value == 5


def test_a_session_replays_from_its_good_cells(sandbox):
    draw = "import random\nrandom.random()"
    with sandbox.session() as session:
        runs = [session.run(code) for code in (draw, f"{draw} / 0", draw)]
    assert runs[0].value != runs[2].value
    with sandbox.session() as session:
        for run in runs[::2]:
            assert session.run(draw, seed=run.seed).value == run.value


def test_a_seed_that_a_cell_sets_carries_on(sandbox):
    with sandbox.session() as session:
        session.run("import random\nrandom.seed(1)")
        session.run("random.random() / 0")
        assert session.run("random.random()").value == 0.13436424411240122


def test_each_cell_returns_only_its_own_files(sandbox):
    with sandbox.session(files={"given.txt": b"x"}) as session:
        first = session.run("open('a.txt', 'w').write('a')")
        second = session.run("open('b.txt', 'w').write(open('a.txt').read())")
    assert [[each.name for each in run.artifacts] for run in (first, second)] == [
        ["a.txt"],
        ["b.txt"],
    ]


def test_a_cell_that_defeats_its_rollback_loses_the_state_and_is_told(sandbox):
    with sandbox.session() as session:
        session.run("rate = 12")
        run = session.run("import os\nos.kill(0, 9)")
        assert "variables are gone" in run.error
        assert session.run("rate").error_type == "NameError"


async def test_cancelling_a_cell_undoes_it(sandbox):
    running = asyncio.Event()

    async def started():
        running.set()

    async with sandbox.session(tools=[started]) as session:
        await session.run_async("rate = 12")
        cell = asyncio.create_task(session.run_async("rate = 0\nstarted()\nwhile True: pass"))
        await running.wait()
        cell.cancel()
        assert (await session.run_async("rate")).value == 12


def test_an_idle_session_expires(sandbox):
    session = sandbox.session(idle_timeout=0.05)
    session.run("x = 1")
    while not session.closed:
        time.sleep(0.02)
    with pytest.raises(workings.UsageError, match="expired"):
        session.run("x")
