import datetime
import json
import math
from decimal import Decimal
from fractions import Fraction

import pytest

import workings
from workings.core.values import identical


def test_a_program_that_never_ends_is_stopped_and_the_next_one_runs(sandbox):
    run = sandbox.run("import itertools\nprint('began')\nsum(itertools.count(1))", timeout=1)
    assert (run.status, run.stdout, run.has_value) == ("timeout", "began\n", False)
    assert run.seconds >= 1
    assert sandbox.run("print(2 + 3)").value == 5


@pytest.mark.parametrize(
    ("code", "value", "source"),
    [
        ("3 ** 40", 3**40, "expression"),
        ("{4, 9}", {4, 9}, "expression"),
        ("float('inf')", math.inf, "expression"),
        ("from decimal import Decimal\nDecimal('0.10')", Decimal("0.10"), "expression"),
        ("import datetime\ndatetime.date(2024, 2, 29)", datetime.date(2024, 2, 29), "expression"),
        ("answer = 0", 0, "variable"),
        ("answer = False", False, "variable"),
        ("answer = []", [], "variable"),
        ("ans = 1\nprint(2)\n3", 1, "variable"),
        ("def solution():\n    return 4\n5", 4, "function"),
        ("def solution(n):\n    return n\nsolution(5)", 5, "expression"),
        ("dict(\na = 1)", {"a": 1}, "expression"),
        ("n = 1; n + 1", 2, "expression"),
        ("print(6 * 7)", 42, "stdout"),
        ("print('42')", "42", "stdout"),
        ("print(Fraction(1, 3))", Fraction(1, 3), "stdout"),
        ("print(1)\nprint(2)", "1\n2", "stdout"),
        ("print('total', 3)", "total 3", "stdout"),
        ("x = [1]\nprint(x)\nx.append(2)", "[1]", "stdout"),
        ("if __name__ == '__main__':\n    answer = 1", 1, "variable"),
        ("import sys\nanswer = 1\nsys.exit(0)", 1, "variable"),
        ("import asyncio\nawait asyncio.sleep(0, 7)", 7, "expression"),
        ("import threading\nthreading.Timer(0.05, print, ['late']).start()", "late", "stdout"),
        ("answer = None", None, None),
        ("print(None)", None, None),
        ("", None, None),
    ],
)
def test_values_keep_their_type_and_come_from_the_right_place(sandbox, code, value, source):
    run = sandbox.run(code)
    assert (run.status, run.value_source) == ("ok", source)
    assert identical(run.value, value)


def test_huge_numbers_print_and_arrive_whole(sandbox):
    run = sandbox.run("answer = 2 ** 20000\nprint(answer)")
    assert run.value == 2**20000
    assert len(run.stdout.strip()) == 6021


def test_symbolic_values_leave_inert_and_enter_alive(sandbox):
    root = sandbox.run("import sympy\nprint(sympy.sqrt(8))").value
    assert (type(root), root.text) == (workings.Symbolic, "2*sqrt(2)")
    assert sandbox.run("root ** 2", variables={"root": root}).value == 8


def test_a_solution_that_the_program_called_is_not_called_again(sandbox):
    run = sandbox.run("def solution():\n    print('once')\n    return 3\nprint(solution())")
    assert (run.value, run.value_source, run.stdout) == (3, "function", "once\n3\n")


@pytest.mark.parametrize(
    ("source", "value"), [("total", 2), ("work()", 3), ("stdout", 4), ("missing", None)]
)
def test_the_caller_can_name_the_source(sandbox, source, value):
    code = "answer = 1\ntotal = 2\ndef work():\n    return 3\nprint(4)"
    assert sandbox.run(code, value_from=source).value == value


def test_an_error_is_short_and_points_at_the_programs_line(sandbox):
    run = sandbox.run("import json\ndef read():\n    return json.loads('x')\nanswer = 1\nread()")
    assert (run.status, run.error_type, run.error_line) == ("runtime_error", "JSONDecodeError", 3)
    assert run.error.endswith("\n  line 3: return json.loads('x')")
    assert (run.value, run.exit_code) == (None, 1)


@pytest.mark.parametrize(
    ("code", "status", "exit_code", "words"),
    [
        ("x = 1\nx +", "syntax_error", 1, "line 2: x +"),
        ("x = '\0'", "syntax_error", 1, "null"),
        ("eval('1 +')", "runtime_error", 1, "SyntaxError"),
        ("import sys\nsys.exit(3)", "runtime_error", 3, "SystemExit: 3"),
        ("import os\nos._exit(4)", "runtime_error", 4, "status 4"),
        ("import ctypes\nctypes.string_at(1)", "runtime_error", 139, "crashed"),
        ("def f():\n    return f()\nf()", "runtime_error", 1, "RecursionError"),
        ("input()", "runtime_error", 1, "no more input"),
        ("answer = []\nanswer.append(answer)", "runtime_error", 1, "contains itself"),
        ("answer = time * 2", "runtime_error", 1, "NameError"),
        ("answer = string.upper()", "runtime_error", 1, "NameError"),
    ],
)
def test_failures_are_data(sandbox, code, status, exit_code, words):
    run = sandbox.run(code)
    assert (run.status, run.exit_code) == (status, exit_code)
    assert words in run.error


@pytest.mark.parametrize(
    ("code", "added"),
    [
        ("math.floor(2.5)", ("import math",)),
        ("int(np.sum([1, 1]))", ("import numpy as np",)),
        ("datetime(2020, 1, 2).day", ("from datetime import datetime",)),
        ("datetime.date(2020, 1, 2).day", ("import datetime",)),
        ("def f():\n    return int(sqrt(4))\nf()", ("from math import sqrt",)),
        ("from math import *\nint(sqrt(4))", ()),
        ("def gcd(a):\n    return a\ngcd(2)", ()),
    ],
)
def test_forgotten_imports_are_supplied_and_listed(sandbox, code, added):
    run = sandbox.run(code)
    assert (run.value, run.added_imports) == (2, added)


@pytest.mark.parametrize(
    "chance",
    [
        "random.random()",
        "random.Random().random()",
        "uuid.uuid4().hex",
        "float(np.random.rand())",
        "[float(np.random.default_rng().random()) for _ in range(2)]",
        "float(__import__('num' + 'py').random.rand())",
        "sympy.randprime(1, 10**12)",
        "(time.time(), datetime.datetime.now(), time.time_ns(), list({'a', 'b', 'c', 'd'}))",
        "pd.Timestamp.now()",
    ],
)
def test_chance_and_time_differ_between_runs_and_repeat_on_replay(sandbox, chance):
    code = f"import datetime, random, time, uuid\n{chance}"
    first, second = sandbox.run_many([code, code])
    assert first.has_value
    assert first.value != second.value
    assert sandbox.run(code, seed=first.seed, now=first.now).value == first.value


def test_the_date_can_be_pinned(sandbox):
    zone = datetime.timezone(-datetime.timedelta(hours=3, minutes=30))
    now = datetime.datetime(2020, 2, 29, 23, 30, tzinfo=zone)
    code = """from datetime import *
import time
began = time.time()
time.sleep(0.05)
date.today(), datetime.now().hour, datetime.utcnow().day, time.strftime('%Y'), time.time() - began
"""
    assert sandbox.run(code, now=now).value == (
        now.date(),
        23,
        1,
        "2020",
        pytest.approx(0.05, 0.01),
    )


def test_a_trace_shows_what_each_line_bound(sandbox):
    code = "total = 0\nfor n in range(500):\n    total += n\nhalf, rest = divmod(total, 2)\n1 / 0"
    lines = [(each.line, each.values, each.count) for each in sandbox.run(code, trace=True).trace]
    assert lines == [
        (1, {"total": "0"}, 1),
        (2, {"n": "499"}, 500),
        (3, {"total": "124750"}, 500),
        (4, {"half": "62375", "rest": "0"}, 1),
    ]


def test_imports_can_be_restricted():
    with workings.Sandbox(allowed_imports=["datetime", "fractions"]) as sandbox:
        allowed = "from datetime import datetime\ndatetime.strptime('7', '%d').day * Fraction(1)"
        assert sandbox.run(allowed).value == 7
        for code in ("import os", "from os import path", "__import__('os')"):
            assert sandbox.run(code).status == "denied"
        assert sandbox.run("math.pi").error_type == "NameError"


@pytest.mark.slow
def test_recorded_programs_give_their_recorded_results(sandbox, shared_data):
    lines = (shared_data / "recorded" / "pot_gsm8k.jsonl").read_text().splitlines()
    rows = [json.loads(line) for line in lines]
    runs = sandbox.run_many([row["programs"][0] for row in rows], timeout=1, value_from="ans")

    def as_recorded(value):
        if isinstance(value, list | tuple | dict) and value:
            value = next(iter(value.values() if isinstance(value, dict) else value))
        try:
            return pytest.approx(float(value), abs=1e-5)
        except (TypeError, ValueError):
            return None

    same = sum(
        row["recorded_result"] == as_recorded(r.value) for row, r in zip(rows, runs, strict=True)
    )
    print(f"{same} of {len(rows)}")
    assert same >= 1310


@pytest.mark.parametrize(
    "setup",
    [
        "sys.stdout.reconfigure(encoding='utf-8'); sys.stderr.reconfigure(encoding='utf-8')",
        "sys.stdout = io.TextIOWrapper(sys.stdout.buffer, encoding='utf-8')",
    ],
)
def test_a_program_may_set_up_its_own_output(sandbox, setup):
    run = sandbox.run(f"import io, sys\n{setup}\nprint('é')")
    assert (run.status, run.stdout) == ("ok", "é\n")
