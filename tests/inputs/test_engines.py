"""Where an engine or its driver would give a wrong value without a word."""

import datetime
import uuid
from decimal import Decimal
from fractions import Fraction

import pandas as pd
import pytest

from workings import UsageError

ONCE = {"settings": {"repairs": 0}, "language": "sql"}
SERVED = pytest.param("postgres", marks=pytest.mark.slow)


@pytest.fixture
def run_sqlite(sandbox, sqlite_shop):
    return lambda code, **given: sandbox.run(
        code, language="sql", files={"shop.db": sqlite_shop}, **given
    )


@pytest.mark.parametrize("shop", ["duckdb_shop", SERVED], indirect=True)
def test_months_and_years_are_not_turned_into_days(ask, shop):
    sql = """SELECT age(DATE '2026-03-01', born) AS age, n FROM (VALUES
        (DATE '1990-03-01', 1), (DATE '2026-02-20', 2), (NULL, 3)) AS t (born, n) ORDER BY n"""
    table = ask(sql, db=shop, **ONCE)[0].value
    assert list(table) == ["age", "n"]
    assert list(table["age"]) == ["36 years", datetime.timedelta(days=9), None]


def test_sqlite_does_not_take_a_misspelt_column_for_text(run_sqlite):
    run = run_sqlite('SELECT sum("amont") FROM orders')
    assert (run.status, run.value) == ("runtime_error", None)
    assert "no such column: amont" in run.error
    quoted = """SELECT count("state") AS "a ""`b" FROM "orders" -- "no"
        WHERE state != '"no"' /* "no" */ ORDER BY "a ""`b"; -- done"""
    assert run_sqlite(quoted).value == 3


def test_sqlite_takes_decimals_and_names_what_it_can_not_hold(run_sqlite):
    prices = {"t": pd.DataFrame({"p": [Decimal("1.5")]})}
    run = run_sqlite("SELECT p * $rate FROM t", tables=prices, variables={"rate": Decimal(3)})
    assert run.value == 4.5
    for cell in (2**70, Fraction(1, 3)):
        with pytest.raises(UsageError, match=r"SQL can't open.*(too large|Fraction)"):
            run_sqlite("SELECT 1", tables={"t": pd.DataFrame({"p": [cell]})})


def test_months_and_bins_from_pandas_are_text(sandbox, run_sqlite):
    months = pd.period_range("2026-01", periods=2, freq="M", name="month")
    tables = {"t": pd.DataFrame({"bin": pd.cut([1, 9], [0.5, 5.5])}, index=months)}
    code = "SELECT month || bin FROM t WHERE bin IS NOT NULL"
    for run in (sandbox.run(code, language="sql", tables=tables), run_sqlite(code, tables=tables)):
        assert run.value == "2026-01(0.5, 5.5]"


def test_a_variable_that_duckdb_can_not_hold_matters_only_where_it_is_used(sandbox):
    given = {"language": "sql", "variables": {"third": Fraction(1, 3), "n": 2}}
    assert sandbox.run("SELECT getvariable('n')", **given).value == 2
    assert "Fraction" in sandbox.run("SELECT getvariable('third')", **given).error


def test_a_uuid_is_text(sandbox):
    text = str(uuid.UUID(int=7))
    assert sandbox.run(f"SELECT '{text}'::UUID", language="sql").value == text


@pytest.mark.slow
class TestPostgres:
    def test_dates_that_python_lacks_are_text(self, ask, postgres):
        sql = (
            "SELECT 'infinity'::date, '-infinity'::timestamptz, '24:00'::time, ARRAY[DATE 'epoch']"
        )
        row = list(ask(sql, db=postgres("clerk"), **ONCE)[0].value.iloc[0])
        assert row == ["infinity", "-infinity", "24:00:00", [datetime.date(1970, 1, 1)]]

    def test_the_servers_styles_and_encoding_do_not_matter(self, ask, postgres):
        styles = "-cDateStyle%3DSQL,DMY%20-cIntervalStyle%3Diso_8601"
        url = f"{postgres('clerk')}?client_encoding=SQL_ASCII&options={styles}"
        sql = """SELECT name, TIMESTAMPTZ '02/01/2026 00:00Z', INTERVAL '2 days'
            FROM customers WHERE id = 1"""
        assert list(ask(sql, db=url, **ONCE)[0].value.iloc[0]) == [
            "Ada",
            datetime.datetime(2026, 1, 2, tzinfo=datetime.UTC),
            datetime.timedelta(days=2),
        ]
