"""What every backend must do alike, or else refuse."""

import asyncio
import datetime
import os
import random
import socket
import sys
from decimal import Decimal
from fractions import Fraction

import pytest
from helpers import ScriptedModel, fenced

import workings
from workings.core.values import Opaque, identical

VALUES = [
    ("answer = 6 * 7", 42, "variable"),
    ("ans = 0\nprint('ignored')", 0, "variable"),
    ("answer = 3 ** 200", 3**200, "variable"),
    ("def solution():\n    return 0.1 + 0.2", 0.1 + 0.2, "function"),
    ("def solution(n):\n    return n\nsolution(2)", 2, "expression"),
    ("é = 'é'; {é: (1, [2.5, None], {3}, b'x')}", {"é": (1, [2.5, None], {3}, b"x")}, "expression"),
    ("from decimal import Decimal\nDecimal('1.10')", Decimal("1.10"), "expression"),
    ("import datetime\ndatetime.date(2020, 2, 29)", datetime.date(2020, 2, 29), "expression"),
    ("range(3), map(str, [1]), {4: 5}.keys()", ([0, 1, 2], ["1"], [4]), "expression"),
    ("import dataclasses as d\n@d.dataclass\nclass P:\n x: int\nP(1)", {"x": 1}, "expression"),
    ("print([1, 2])", [1, 2], "stdout"),
    ("print('a')\nprint('b')", "a\nb", "stdout"),
    ("x = 1", None, None),
]  # fmt: skip
FAILURES = [
    ("x = 1\ny = (", "syntax_error", "SyntaxError", 2),
    ("answer = 1\n1 / 0", "runtime_error", "ZeroDivisionError", 2),
    ("def solution():\n    x = 1\n    return y", "runtime_error", "NameError", 3),
    ("x = 1\nmissing(x)", "runtime_error", "NameError", 2),
    ("def f():\n    return f()\nf()", "runtime_error", "RecursionError", 2),
    ("import no_such_module", "runtime_error", "ModuleNotFoundError", 1),
]
FLOOD = "while True:\n    print('x' * 5000)"


def value_of(run):
    assert run.status == "ok", run.error
    return run.value


def test_values_are_exact(box):
    for code, value, source in VALUES:
        run = box.run(code)
        assert identical(value_of(run), value) and run.value_source == source, (code, run)


def test_what_is_not_data_never_passes_for_it(box):
    assert isinstance(box.run("answer = lambda: 1").value, Opaque)
    assert box.run("answer = []\nanswer.append(answer)").status == "runtime_error"


def test_solution_runs_once(box):
    run = box.run("def solution():\n    print('ran')\n    return 5\nprint(solution())")
    assert (run.value, run.stdout) == (5, "ran\n5\n")


def test_value_from(box):
    code = "answer, total = 1, 2\ndef f():\n    return 3\nprint(4)"
    found = [box.run(code, value_from=name).value for name in ("total", "f()", "stdout", "absent")]
    assert found == [2, 3, 4, None]


def test_variables_and_forgotten_imports(box):
    run = box.run("math.floor(x) + gcd(4, 6)", variables={"x": Decimal("2.5")})
    assert value_of(run) == 4
    assert sorted(run.added_imports) == ["from math import gcd", "import math"]


def test_failures_are_data(box):
    for code, *expected in FAILURES:
        run = box.run(code)
        assert [run.status, run.error_type, run.error_line] == expected, (code, run)
        assert run.exit_code and not run.has_value


def test_output_arrives_whole(box):
    run = box.run("import sys\nprint('é' * 700_000)\nprint('!', file=sys.stderr)\nanswer = 1")
    assert (len(run.stdout), run.stderr, run.value) == (700_001, "!\n", 1)


@pytest.mark.parametrize("code", ["while True: pass", "import time\ntime.sleep(60)"])
def test_time_limit(box, code):
    assert box.run(code, timeout=0.3).status == "timeout"
    assert box.run("1").value == 1


@pytest.mark.parametrize(
    ("code", "status"),
    [
        ("x = 'x' * 300_000_000", "memory"),
        (FLOOD, "output_limit"),
        ("for n in range(9):\n    open('big', 'a').write('x' * 500_000)", "output_limit"),
        ("import math, json", "denied"),
    ],
    ids=["memory", "output", "disk", "imports"],
)
def test_other_limits(tight, code, status):
    run = tight.run(code)
    assert run.status == status, run.error
    assert len(run.stdout) <= 0.1 * 2**20
    assert tight.run("import math\nmath.gcd(4, 6)").value == 2


def test_a_variable_may_take_the_name_of_a_tool(box):
    with box.session(tools={"stock": lambda: 6}) as session:
        assert session.run("stock = stock()\n1 / 0").status == "runtime_error"
        assert session.run("stock = stock()").status == "ok"
        assert session.run("stock * 2").value == 12


def test_a_session_keeps_good_cells_and_undoes_the_rest(tight):
    with tight.session() as session:
        assert session.run("items = [1]\nanswer = 5").value == 5
        for failure, status, timeout in [
            ("1 / 0", "runtime_error", None),
            ("while True: pass", "timeout", 0.3),
            ("x = 'x' * 300_000_000", "memory", None),
            (FLOOD, "output_limit", None),
        ]:
            assert session.run(f"items.append(2)\n{failure}", timeout=timeout).status == status
            after = session.run("items")
            assert (after.value, after.stdout) == ([1], "")
        assert session.run("answer = 5").value == 5
        assert not session.run("y = 1").has_value


async def test_cancelling_undoes_a_cell(box):
    started = asyncio.Event()

    async def signal() -> None:
        started.set()

    async with box.session(tools=[signal]) as session:
        await session.run_async("x = 1")
        cell = asyncio.create_task(session.run_async("x = 2\nsignal()\nwhile True: pass"))
        await started.wait()
        cell.cancel()
        assert (await session.run_async("x")).value == 1


def test_runs_side_by_side_are_not_crossed(box):
    runs = box.run_many([f"print({n})\nanswer = {n}" for n in range(12)])
    assert [(run.value, run.stdout) for run in runs] == [(n, f"{n}\n") for n in range(12)]


def test_stdin(box):
    assert box.run("int(input()) + int(input())", stdin="2\n3\n").value == 5
    assert "no more input" in box.run("input()").error


def test_files_go_in_read_only_and_artifacts_come_out(box, tmp_path):
    (path := tmp_path / "in.txt").write_text("x" * 1_500_000)
    files = {"in.txt": path, "sub/b.bin": b"\0\1"}
    run = box.run(
        "open('out.csv', 'wb').write(open('sub/b.bin', 'rb').read() * 400_000)\n"
        "len(open('in.txt').read())",
        files=files,
    )
    assert value_of(run) == 1_500_000
    assert [(a.name, a.media_type) for a in run.artifacts] == [("out.csv", "text/csv")]
    assert run.artifacts[0].data == b"\0\1" * 400_000
    assert box.run("open('in.txt', 'w')", files=files).status == "denied"
    assert path.stat().st_size == 1_500_000


def test_tools(box):
    def price(item: str, count: int = 1) -> Decimal:
        return {"tea": Decimal("1.10")}[item] * count

    async def wait() -> list[int]:
        await asyncio.sleep(3.1)
        return [2**70]

    code = "try:\n    price('gin')\nexcept KeyError:\n    answer = price('tea', count=3)"
    run = box.run(code, tools=[price])
    assert identical(value_of(run), Decimal("3.30"))
    assert [call.error is None for call in run.tool_calls] == [False, True]
    assert box.run("price([], 'many')", tools=[price]).status == "runtime_error"
    assert value_of(box.run("wait()", tools=[wait], timeout=3)) == [2**70]


def test_seed_and_clock(box):
    zone = datetime.timezone(datetime.timedelta(hours=9))
    code = "import datetime, random\nrandom.random(), str(datetime.datetime.now())[:13]"
    run = box.run(code, seed=7, now=datetime.datetime(2001, 2, 3, 4, tzinfo=zone))
    assert value_of(run) == (random.Random(7).random(), "2001-02-03 04")
    with box.session(seed=7) as session:
        cells = [session.run("import random\nrandom.random()") for _ in range(2)]
    assert [cell.value for cell in cells] == [random.Random(n).random() for n in (7, 8)]


@pytest.mark.parametrize(
    ("language", "code"),
    [("sql", "SELECT 6 * 7"), ("javascript", "6 * 7"), ("bash", "echo $((6 * 7)) | cat")],
)
def test_languages(backend, box, language, code):
    with backend.using("languages"):
        assert value_of(box.run(code, language=language)) == 42


def test_tables(backend, box):
    import pandas

    with backend.using("tables"):
        run = box.run("int(t['n'].sum())", tables={"t": pandas.DataFrame({"n": [1, 2]})})
        assert value_of(run) == 3


def test_libraries(backend, box):
    run = box.run("import sympy\nsympy.Rational(1, 3)")
    if backend.has("libraries"):
        assert value_of(run) == Fraction(1, 3)
    else:
        assert f"{backend.name} backend runs only a subset" in run.error


def test_trace(backend, box):
    with backend.using("trace"):
        assert box.run("x = 2", trace=True).trace[0].values == {"x": "2"}


def test_processes(backend):
    code = "import subprocess\nsubprocess.check_output(['echo', 'hi'])"
    with backend.using("processes"), backend.open(processes=2) as sandbox:
        assert value_of(sandbox.run(code)) == b"hi\n"


def test_another_python(backend):
    with backend.using("python"), backend.open(python=sys.executable) as sandbox:
        assert value_of(sandbox.run("import click\nclick.__name__")) == "click"


@pytest.mark.slow
def test_the_grader_loads(backend):
    entry = "workings.guest.grading.entry"
    with backend.using("preload"), backend.open(preload=[entry]) as sandbox:
        run = sandbox.run(f"from {entry} import same\nsame('(x+1)^2', 'x^2+2x+1', None)")
        assert value_of(run) is True


def test_the_hosts_files_and_variables_are_out_of_reach(backend, tmp_path, monkeypatch):
    (canary := tmp_path / "canary").write_text("secret")
    monkeypatch.setenv("CANARY", "secret")
    with backend.open() as sandbox:
        assert sandbox.run(f"open({str(canary)!r}).read()").status != "ok"
        sandbox.run(f"open({str(canary)!r}, 'w').write('changed')")
        assert value_of(sandbox.run("import os\nos.getenv('CANARY', 'unset')")) == "unset"
    assert canary.read_text() == "secret"


def test_the_hosts_loopback_is_out_of_reach(box):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        run = box.run(f"import socket\nsocket.socket().connect({listener.getsockname()})")
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert run.status != "ok"


def test_no_process_can_be_started_by_default(box):
    assert box.run("import os\nos.fork()").status != "ok"


def test_runs_see_nothing_of_each_other(box):
    with box.session() as session:
        path = value_of(session.run("import os\nopen('f', 'w').write('x')\nos.getcwd() + '/f'"))
        assert box.run(f"open({path!r}).read()").status != "ok"
    box.run("left = 1\nopen('left', 'w').write('x')")
    for run in box.run_many(["import os\nos.listdir('.'), 'left' in locals()"] * 5):
        assert "left" not in value_of(run)[0] and not run.value[1]
    assert not os.path.exists("left")


def test_a_chat_rolls_back_a_rejected_value_without_calling_its_tool_again(tight):
    calls = []

    def balance() -> int:
        """The opening balance."""
        calls.append(1)
        return 1000

    change = "total += 100\nanswer = "
    codes = ("total = balance()\nanswer = total", f"{change}'no'", f"{change}total")
    solver = workings.Solver(ScriptedModel(*map(fenced, codes)), sandbox=tight, strategy="pal")
    with solver.chat(tools=[balance]) as chat:
        chat.ask("What is the balance?")
        assert (chat.ask("Add 100.", schema=int).value, len(calls)) == (1100, 1)
