"""Whatever the question, program or value, a check neither raises nor runs anything."""

import sys
from datetime import date
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import workings
from workings.checks import is_typed_in
from workings.core.values import Opaque, Symbolic

QUESTION = "Al has 3 more hens than Bo, who has half of 12. How many hens are left?"
WORDS = """How many|What is the|probability|percent|of the rest|more|fewer|than|times as many as
|Al|Bo|thrıce|off|of the original
|0|1|3|0%|20%|1/2|0/4|1e99|2.5|$4|twice|half|a third|two|zero|hundred|ratio 0:3|12:30|hours|minutes
|per day|hens|left|total|and|.|?|,|½|٣|ſix|thırd|İ|A)|B)""".replace("\n", "").split("|")

questions = st.lists(st.sampled_from(WORDS), max_size=25).map(" ".join) | st.text(max_size=60)
names = st.sampled_from(["al", "bo", "hens", "hours", "hens_per_day", "answer", "f"])
expressions = st.recursive(
    names | st.sampled_from(["0", "1", "2", "3", "0.2", "2.5", "1e308", "'3'", "None", "[]"]),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(
            [f"({{}} {op} {{}})" for op in ("+", "-", "*", "/", "//", "%", "**", "<", ",")]
            + ["round({}, {})", "int({})", "floor()", "-{}", "sum([{}, {}])", "f({})", "[{}][{}]"]
            + ["({}).append({})", "[{} for al in {}]", "(lambda bo: {})", "({}).floor()"]
        ),
        inner,
        inner,
    ),
    max_leaves=6,
)
statements = st.builds(
    str.format,
    st.sampled_from(
        ["{0} = {1}"] * 6
        + ["{0} += {1}", "{0}[0] = {1}", "if {2}: {0} = {1}", "for {0} in {2}: al = {1}"]
        + ["while {2}: {0} = {1}", "def f({0}): return {1}", "print({1})", "{0}, *bo = {1}"]
        + ["def f():\n global {0}\n for {0} in {2}: yield {1}"]
    ),
    names,
    expressions,
    expressions,
)
programs = st.builds("{}\nanswer = {}".format, st.lists(statements).map("\n".join), expressions)


@given(questions, programs, st.floats() | st.integers() | st.text(max_size=9))
@pytest.mark.slow
def test_any_question_and_program(question, program, value):
    assert len(workings.check(question, program, value)) <= 5
    assert is_typed_in(program, question=question) in (True, False)


@pytest.mark.parametrize(
    "value",
    [
        *(None, True, 10**5000, Fraction(10**400, 3), 1e308, 2j, b"x", "9" * 5000, [[]], {}, {1}),
        *(Decimal("sNaN"), Decimal("1e999999"), date.min, Opaque("A", "a"), Symbolic("I", "i", 1j)),
        *(np.array([1, 2]), np.float32(2.5), np.timedelta64(1), pd.DataFrame({"a": [1]}), pd.NA),
    ],
    ids=lambda value: type(value).__name__,
)
def test_any_value(value):
    assert isinstance(workings.check(QUESTION, "answer = 12 / 2 + 3", value), list)


@pytest.mark.parametrize(
    "program",
    [
        "answer = 9 ** 9 ** 9 ** 9",
        "answer = round(3, 10 ** 300) + round(3, -10 ** 18)",
        "answer = " + "9" * 4000,
        "answer = " + "(" * 5000,
        "answer = " + "-" * 20_000 + "1",
        "answer = " + " + ".join(["3"] * 9000),
        "a = 3\n" + "a = a + a\n" * 4000 + "answer = a",
        "a = 3\n" + "a = a\n" * 8000 + "answer = a",
        "a = []\n" + "if a: a = [a]\na.append(1)\n" * 1500 + "answer = a",
        "".join(f"def f{n}(): return f{n + 1}() + f{n + 1}()\n" for n in range(60)) + "f0()",
        "answer = '\0\ud800'",
        "a_per_day = 3\n" + "a_per_day += 3\n" * 1500 + "answer = a_per_day",
    ],
    ids=range(12),
)
def test_programs_that_would_exhaust_a_careless_reader(program):
    assert isinstance(workings.check(QUESTION, program, 1), list)


def test_nothing_is_run_or_imported(tmp_path, monkeypatch):
    canary = tmp_path / "ran"
    (tmp_path / "canary_module.py").write_text(f"open({str(canary)!r}, 'w')")
    monkeypatch.syspath_prepend(tmp_path)
    program = f"import canary_module\nanswer = canary_module.f(open({str(canary)!r}, 'w'))"
    workings.check(QUESTION, program, 1)
    assert not canary.exists()
    assert "canary_module" not in sys.modules
