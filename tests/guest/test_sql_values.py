"""Values that SQLite or DuckDB would change without a word."""

import sqlite3
from datetime import date, datetime, timedelta

import pandas as pd
import pytest

from workings.guest.sql.sqlite_quotes import check_quotes

SHOP = """
CREATE TABLE orders (id, name, kind, amount, cost, day, "unit price");
CREATE TABLE places (city);
INSERT INTO orders VALUES (1, 'Ada', 'city', 10, 4, '2026-01-02', 2);
INSERT INTO orders VALUES (2, 'Bo', 'amounts', 5, 1, '2026-03-04', 3);
"""


@pytest.fixture(scope="module")
def shop():
    connection = sqlite3.connect(":memory:")
    connection.executescript(SHOP)
    yield connection
    connection.close()


@pytest.mark.parametrize(
    "sql",
    [
        'SELECT "amount", "unit price" FROM "orders" WHERE "amount" > "cost"',
        'SELECT id FROM orders AS o WHERE o."name" = "Ada" OR name != "Nobody" -- "remark"',
        'SELECT id FROM orders WHERE name NOT IN ("Ada", "B""o") AND name IS NOT "Cy"',
        'SELECT id FROM orders WHERE name NOT LIKE "%name%" AND amount = "10"',
        'SELECT id FROM orders WHERE day BETWEEN "2026-01-01" AND "2026-02-01"',
        'SELECT id FROM orders WHERE kind = "city" OR kind = "amounts"',
        'SELECT id FROM orders WHERE "Ada" = orders.name OR lower(name) = lower("BO")',
        'SELECT strftime("%Y", day), date("now", "start of month", "-1 day") FROM orders',
        'SELECT name || ", " || kind, coalesce(name, "unknown") FROM orders',
        'SELECT CASE name WHEN "Ada" THEN "first" ELSE "other" END FROM orders',
        'SELECT sum(CASE WHEN name = "Ada" THEN amount END) FROM orders',
        'SELECT * FROM (VALUES ("x", 1), ("y", 2))',
    ],
)
def test_plain_values_may_have_double_quotes(shop, sql):
    check_quotes(shop, sql, ())
    assert shop.execute(sql).description


@pytest.mark.parametrize(
    ("sql", "name"),
    [
        ('SELECT sum("amont") FROM orders WHERE name = "Ada"', "amont"),
        ('SELECT "revenue" AS r FROM orders', "revenue"),
        ('SELECT id FROM orders WHERE "revenue" > 5', "revenue"),
        ('SELECT id FROM orders WHERE "region" = "North"', "region"),
        ('SELECT id FROM orders WHERE "region" = name', "region"),
        ('SELECT id FROM orders WHERE kind = "nmae"', "nmae"),
        ('SELECT id FROM orders WHERE cost < "revenue"', "revenue"),
        ('SELECT id FROM orders WHERE cost + 1 < "unit prise"', "unit prise"),
        ('SELECT id FROM orders WHERE cost + 1 < "revenue" * 2', "revenue"),
        ('SELECT id FROM orders WHERE name = "city"', "city"),
        ('SELECT id FROM orders WHERE name IN (SELECT "buyer" FROM orders)', "buyer"),
        ('SELECT sum(CASE WHEN id = 1 THEN "revenue" ELSE 0 END) FROM orders', "revenue"),
        ('SELECT CASE WHEN "is_paid" THEN 1 END FROM orders', "is_paid"),
        ('SELECT strftime("%Y", "shipped") FROM orders', "shipped"),
        ('SELECT name || " " || "surname" FROM orders', "surname"),
        ('SELECT count(*) FROM orders GROUP BY "region"', "region"),
        ('SELECT id FROM orders ORDER BY id, "region"', "region"),
    ],
)
def test_a_misspelt_or_invented_column_is_an_error(shop, sql, name):
    with pytest.raises(sqlite3.OperationalError, match=f"no such column: {name}"):
        check_quotes(shop, sql, ())


@pytest.mark.parametrize(
    ("sql", "value"),
    [
        ("'infinity'::DATE", "infinity"),
        ("'-infinity'::TIMESTAMP", "-infinity"),
        ("'infinity'::TIMESTAMPTZ", "infinity"),
        ("'infinity'::TIMESTAMP_NS", "infinity"),
        ("'9999-12-31'::DATE", date.max),
        ("'2026-01-01 01:02:03'::TIMESTAMP_NS", datetime(2026, 1, 1, 1, 2, 3)),
        ("'2026-01-01 00:00:00.000000009'::TIMESTAMP_NS", pd.Timestamp(2026, 1, 1, nanosecond=9)),
        ("'01:00:00.123456789'::TIME_NS", "01:00:00.123456789"),
        ("[INTERVAL 1 MONTH, INTERVAL 2 DAY, NULL]", ["1 month", timedelta(2), None]),
        ("{'until': ['infinity'::DATE], 'n': 1}", {"until": ["infinity"], "n": 1}),
        ("MAP {1: 'infinity'::DATE}", {1: "infinity"}),
        ("(1, INTERVAL 1 YEAR)", (1, "1 year")),
    ],
)
def test_duckdb_values_arrive_unchanged(sandbox, sql, value):
    run = sandbox.run(f"SELECT {sql}", language="sql")
    assert run.value == value, run.error
