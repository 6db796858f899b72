"""The `query` that a Python program is given."""

from datetime import timedelta


def test_a_misspelt_column_is_not_summed_as_text(ask, sqlite_shop):
    program = """answer = query('SELECT sum("{}") FROM orders WHERE amount > ?', [1]).iloc[0, 0]"""
    answer, sent = ask(program.format("amont"), program.format("amount"), db=sqlite_shop)
    assert answer.value == 14.75
    assert "no such column: amont" in sent


def test_a_month_is_not_thirty_days(ask, duckdb_shop):
    sql = "SET VARIABLE n = 1; SELECT INTERVAL 1 MONTH, to_days(?) FROM orders"
    answer, _ = ask(f"answer = list(query({sql!r}, [2]).iloc[0])", db=duckdb_shop)
    assert answer.value == ["1 month", timedelta(days=2)]


def test_text_in_double_quotes_is_a_value(ask, sqlite_shop):
    sql = 'SELECT sum("amount") FROM orders WHERE state = "paid"'
    assert ask(f"answer = query({sql!r}).iloc[0, 0]", db=sqlite_shop)[0].value == 14.75
    assert ask(sql, language="sql", db=sqlite_shop)[0].value == 14.75


def test_an_infinite_date_is_not_the_last_one(ask, duckdb_shop):
    sql = "SELECT 'infinity'::DATE FROM orders"
    assert ask(f"answer = query({sql!r}).iloc[0, 0]", db=duckdb_shop)[0].value == "infinity"
