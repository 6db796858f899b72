"""Values that a plain float, datetime or JavaScript number can't hold."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from workings.formats import as_text

LONG = Decimal("12345678901234567.89")


@pytest.mark.parametrize(
    ("code", "text"),
    [
        ("sympy.factorial(200).evalf()", "7.88657867364791E+374"),
        ("sympy.exp(-1000).evalf()", "5.07595889754946E-435"),
        ("sympy.N(sympy.pi, 5)", "3.1416"),
        ("round(sympy.N(sympy.pi), 2)", "3.14"),
        ("sympy.N(sympy.pi, 20)", "3.1415926535897932385"),
        ("sympy.Float(0)", "0"),
        ("mpmath.mpf('1e-400')", "1.0E-400"),
        ("mpmath.workdps(20)(mpmath.sqrt)(2)", "1.4142135623730950488"),
        ("mpmath.mpc('1e400', -1)", "1.0E+400 - 1.0*I"),
        ("-mpmath.inf", "-inf"),
        ("pd.Timestamp('2026-01-01 00:00:00.000000009')", "2026-01-01 00:00:00.000000009"),
        ("np.datetime64('2026-01-01T00:00:00.123456789')", "2026-01-01 00:00:00.123456789"),
        ("pd.Timedelta(-1)", "-1 days +23:59:59.999999999"),
        ("np.array([3], 'timedelta64[M]')", "['3 months']"),
        ("np.array([0.1], 'float32')", "[0.1]"),
        ("pd.Series([0.1, None], dtype='float32')", "value\n  0.1\n"),
        ("{dataclasses.make_dataclass('P', 'x', frozen=True)(1)}", "[{'x': 1}]"),
        ("{enum.Enum('E', 'A').A: 'a', 1: 'b'}", "[(1, 'a'), (1, 'b')]"),
    ],
)
def test_python_values(sandbox, code, text):
    run = sandbox.run(f"import dataclasses, enum\nanswer = {code}")
    assert as_text(run.value) == text, run.error


def test_a_long_double_keeps_its_digits(sandbox):
    assert Decimal(str(sandbox.run("np.longdouble(1) / 3").value)) == Decimal(
        str(np.longdouble(1) / 3)
    )


def test_nanoseconds_survive_in_a_column(sandbox):
    code = "pd.Series(pd.to_datetime([1, None])), pd.Series(pd.to_timedelta([1, None]))"
    moments, spans = sandbox.run(code).value
    assert (moments[0].nanosecond, spans[0].nanoseconds) == (1, 1)


def test_javascript_keeps_a_long_decimal_or_says_that_it_rounded(sandbox):
    def run(code):
        tables = {"t": pd.DataFrame({"n": [LONG, Decimal("0.10")]})}
        return sandbox.run(code, language="javascript", tables=tables)

    kept, rounded = run("answer = [t[0].n, `${t[0].n}`, t[1].n * 2]"), run("t[0].n + t[0].n")
    assert (kept.value, kept.stderr) == ([LONG, str(LONG), 0.2], "")
    assert rounded.value == 2 * float(LONG)
    assert rounded.stderr.count(f"Rounded: {LONG}") == 1


def test_javascript_gets_tables_and_arrays_whole(sandbox):
    given = {"t": pd.DataFrame({"n": [1]}, index=[2024]), "grid": np.arange(4).reshape(2, 2)}
    run = sandbox.run("answer = [t, grid]", language="javascript", variables=given)
    assert run.value == [[{"index": 2024, "n": 1}], [[0, 1], [2, 3]]]
