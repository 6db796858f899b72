import asyncio
import dataclasses
import datetime
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import workings
from workings import Symbolic, grade
from workings.core.values import Opaque
from workings.grading import agree_async, choose_async, grade_async, pairs

HUGE = 7**7100  # 6,001 digits
X, Y = Symbolic("x", "x"), Symbolic("y", "y")
ENDLESS = r"\sum_{k=1}^{10^{9}} \frac{1}{k^k + \sqrt{k}}"


@pytest.fixture
def sandbox_down(monkeypatch):
    def down():
        raise workings.SandboxUnavailableError("The sandbox is down.")

    monkeypatch.setattr(pairs, "_sandbox", down)


@pytest.mark.parametrize(
    ("prediction", "gold", "equal"),
    [
        (0.1 + 0.2, "0.3", True),
        (0, "0", True),
        (False, "no", True),
        (True, 1, False),
        (Decimal("1460.00"), 1460, True),
        (Decimal("1E+999999999"), 1, None),
        (Fraction(41, 240), "41/240", True),
        (2.0**60, 2**60, True),
        (2.0**60, 2**60 + 1, False),
        (1e22, 10**22, True),
        (3.0**-50, 3.0**-51, False),
        (9284017268534.398, 9284017268534.4, True),
        (float("nan"), float("nan"), False),
        (float("inf"), r"\infty", True),
        (5 + 0j, 5, True),
        (np.float32(0.1), "0.1", True),
        (np.int64(3), 3.0, True),
        (np.array([[1, 2], [3, 4]]), r"\begin{pmatrix}1&2\\3&4\end{pmatrix}", True),
        (pd.DataFrame({"total": [210]}), 210, True),
        (pd.DataFrame({"total": [210, 211]}), 210, False),
        (pd.Series([2.5]), "5/2", True),
        (datetime.date(2021, 5, 3), "05/03/2021", True),
        (datetime.datetime(2021, 5, 3), datetime.date(2021, 5, 3), True),
        (datetime.datetime(2021, 5, 3, 9), "05/03/2021", False),
        (datetime.time(21, 0), "9:00 P.M.", True),
        (datetime.timedelta(minutes=165), "2 hours and 45 minutes", True),
        (datetime.timedelta(days=5), 5, True),
        ([5], 5, True),
        ({X: 5}, "5", True),
        ([{X: 1, Y: 2}], "(1, 2)", True),
        ({X: 2, Y: 1}, "x = 1, y = 2", False),
        ([23, 24, 25], 24, False),
        ([24, 24], 24, False),
        ([], 0, False),
        ([1, 2], [2, 1], False),
        ([2, -2], "-2, 2", True),
        (["Ireland", "UK"], {"UK", "Ireland"}, True),
        ("UK and Ireland", {"UK", "Ireland"}, True),
        (["UK"], {"UK", "Ireland"}, False),
        (46_400_000, ["$46.4 million"], True),
        (Opaque("Anything", "24"), 24, False),
        (Opaque("function", "f"), Opaque("function", "f"), False),
    ],
    ids=lambda value: type(value).__name__,
)
def test_values_are_compared_without_the_sandbox(prediction, gold, equal, sandbox_down):
    if equal is None:  # too large for the host to work out
        with pytest.raises(workings.SandboxUnavailableError):
            grade(prediction, gold)
    else:
        assert bool(grade(prediction, gold)) is equal


def test_whole_numbers_of_any_size_must_be_the_same(sandbox_down):
    assert grade(HUGE, HUGE)
    assert not grade(HUGE + 1, HUGE)
    assert not grade(101, 100)


def test_a_tolerance_applies_to_whole_numbers(sandbox_down):
    assert grade("33978.0", "33999", tolerance=0.01)
    assert grade([101, "5 kg"], [100, "5 kg"], tolerance=0.01)
    assert grade(HUGE + 1, HUGE, tolerance=1e-9)
    assert not grade(102, 100, tolerance=0.01)
    assert not grade(HUGE + 1, HUGE, tolerance=0)


def test_a_small_letter_names_an_option(sandbox_down):
    assert grade("(b) 7 or so", "B", choices=["5", "7"])
    assert not grade("(b) 7, (a) 5", "B", choices=["5", "7"])


@pytest.mark.slow
def test_a_huge_number_equals_its_formula():
    assert grade(HUGE, "7^{7100}", timeout=120)
    assert not grade(HUGE + 1, "7^{7100}", timeout=120)


@pytest.mark.parametrize(
    ("program", "gold"),
    [
        ("sqrt(8) + pi", r"2\sqrt{2} + \pi"),
        ("solve(x**2 - 2, x)", r"\pm\sqrt{2}"),
        ("solve([x + y - 3, x - y + 1])", "(1, 2)"),
        ("solve(x**2 > 4, x)", r"(-\infty, -2) \cup (2, \infty)"),
        ("solveset(x**2 <= 4, x, Reals)", r"-2 \le x \le 2"),
        (
            "Matrix([[1, Rational(1, 2)], [0, x]])",
            r"\begin{pmatrix} 1 & 1/2 \\ 0 & x \end{pmatrix}",
        ),
        ("Eq(2*y, 4*x + 2)", "y = 2x + 1"),
        ("complex(-1.9999999999999996, 7)", "-2 + 7i"),
    ],
)
def test_what_a_program_returns(sandbox, program, gold):
    run = sandbox.run(
        f"from sympy import *\nx, y = symbols('x y')\nanswer = {program}", timeout=120
    )
    assert grade(run.value, gold, timeout=120), run


def test_an_object_equal_to_everything_equals_nothing():
    class Agreeable:
        def __eq__(self, other):
            return True

        def __repr__(self):
            return "24"

    assert not grade(Agreeable(), 24)


def test_a_symbolic_value_is_judged_by_its_text_alone():
    assert not grade(Symbolic("23", "24", 24.0), 24)


def test_tolerance_replaces_the_default_rules():
    assert grade(784, 785.12, tolerance=0.002)
    assert not grade(784, 785.12, tolerance=0.001)
    assert not grade("85.71", "600/7", tolerance=1e-9)
    assert not grade(7.000000000000001, 7, tolerance=0)
    assert grade("22/7", r"\pi", tolerance=0.001, timeout=120)


def test_statuses_tell_wrong_from_missing():
    predictions = [
        "",
        None,
        "23 or 24 or 25",
        "124",
        "24",
        r"<think>perhaps \boxed{24}, but let me",
    ]
    statuses = ["no_answer", "no_answer", "unequal", "unequal", "equal", "incomplete"]
    verdicts = [grade(prediction, "24") for prediction in predictions]
    assert [verdict.status for verdict in verdicts] == statuses
    assert [bool(verdict) for verdict in verdicts] == [False] * 4 + [True, False]
    assert grade(r"After 24 steps we get \boxed{2", "24").status == "incomplete"
    assert verdicts[3].reason == "'124' does not equal '24'."
    with pytest.raises(dataclasses.FrozenInstanceError):
        verdicts[3].status = "equal"


AQUA = ["A)$45,000", "B)12.5%", "C)3:2", "D)20 min", "E)None of these"]


@pytest.mark.parametrize(
    ("prediction", "letter"),
    [
        ("B", "B"),
        ("(c)", "C"),
        ("D) 20 min", "D"),
        ("The answer is option A.", "A"),
        ("I think it is (D).", "D"),
        ("none of these", "E"),
        (45000.0, "A"),
        (0.125, "B"),
        (Fraction(3, 2), "C"),
        ("So it takes 20 minutes.", "D"),
        (21, None),
        ("F", None),
        ("A or B", None),
        ("A) $45,000 B) 12.5%", None),
        (["A", "B"], None),
    ],
)
async def test_choices(prediction, letter):
    assert await choose_async(prediction, AQUA, timeout=120) == letter
    assert bool(await grade_async(prediction, letter or "A", choices=AQUA)) is bool(letter)
    assert not await grade_async(prediction, "B" if letter == "A" else "A", choices=AQUA)


def test_choices_in_other_forms():
    assert grade(3, "(D)", choices=["zero", "one", "two", "three"])
    assert grade("B", "linear", choices=["nonlinear", "linear"])
    assert grade(datetime.date(1972, 7, 1), "(E)", choices={"D": "05/13/1972", "E": "07/01/1972"})
    assert grade(5, "C", choices=[5, 6, 5]), "an option that is repeated is still one answer"
    assert not grade(0.5, "A", choices=["50%", "1/2"]), "it matches two options"


async def test_agreement_is_the_same_both_ways():
    assert await grade_async(1 / 3, "0.333")
    assert not await agree_async(1 / 3, "0.333")
    assert await agree_async(0.5, Fraction(1, 2))
    assert await agree_async("B", 0.125, choices=AQUA)
    assert not await agree_async(None, None)


@pytest.mark.slow
async def test_the_time_limit_holds_in_every_thread_and_spares_the_neighbours():
    batch = [("3/8", "0.375"), (ENDLESS, "12"), ("8^{8^{8^{8}}}", "12"), ("sqrt(9)/8", "0.375")]
    expected = ["equal", "timeout", "unequal", "equal"]

    def timeout(pair):
        return 0.5 if pair[0] is ENDLESS else 120

    def status(pair):
        return grade(*pair, timeout=timeout(pair)).status

    assert list(map(status, batch)) == expected
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(status, batch)) == expected
    verdicts = await asyncio.gather(*(grade_async(*pair, timeout=timeout(pair)) for pair in batch))
    assert [verdict.status for verdict in verdicts] == expected


def test_an_outage_raises(sandbox_down):
    with pytest.raises(workings.SandboxUnavailableError):
        grade("7*pi", r"7\pi")


@pytest.mark.parametrize(
    "code",
    [
        "eval('12')",
        "int('12')",
        "len('twelve chars')",
        "sympify('12')",
        "(12).real",
        "[12][0]",
        "(lambda: 12)()",
        "gold",
        "sqrt('144')",
        r"\gcd(\text{eval('12')}, 12)",
        r"\variable{eval('12')}",
    ],
)
def test_a_prediction_that_is_code_is_not_run(code):
    assert grade(code, r"\sqrt{144}", timeout=120).status == "unequal"


def test_sympy_cannot_evaluate_text_where_the_gold_is():
    run = pairs._sandbox().run("import sympy\nsympy.sympify('len([1])')", timeout=120)
    assert "text is not evaluated here" in run.error


@pytest.mark.parametrize(
    "options",
    [{"tolerance": -1}, {"tolerance": "1%"}, {"timeout": 0}, {"choices": "ABC"}, {"gold": " "}],
)
def test_bad_arguments_are_named(options):
    with pytest.raises(workings.UsageError, match=next(iter(options))):
        grade(**{"prediction": 1, "gold": 1} | options)


@given(st.fractions(), st.fractions())
def test_exact_numbers_are_equal_only_if_they_are(one, other):
    assert grade(one, rf"\frac{{{one.numerator}}}{{{one.denominator}}}")
    assert bool(grade(one, other)) is (one == other)


@given(st.integers(), st.sampled_from(["{:,}", "${:,}.00", "We end up with {:,} of them."]))
def test_a_whole_number_in_any_dress(number, dress):
    assert grade(dress.format(number), number)
    assert not grade(dress.format(number + 1), number)


PIECES = [*"()[]{},:=<|/.-%$ 12x٣²", r"\frac", r"\pm", r"\cup", r"\{", r"\}", " or ", "cm", "e"]
SOUP = st.lists(st.sampled_from(PIECES), min_size=1, max_size=12).map("".join).filter(str.strip)


@settings(max_examples=60)
@given(SOUP, SOUP)
def test_any_text_gets_a_verdict(prediction, gold):
    verdict = grade(prediction, gold, timeout=120)
    assert not verdict.reason.startswith("Could not"), verdict.reason
