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
