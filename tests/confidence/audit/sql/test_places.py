"""The audit reaches SQL wherever it is: in Python, after other statements, on a large file."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import workings
from workings.tables import open_large

QUESTION = "What was sold in March 2026?"
MARCH = "SELECT SUM(amount) AS s FROM sales WHERE sold_at BETWEEN '2026-03-01' AND '2026-03-31'"


def assert_mended(answer, line=1):
    (finding,) = answer.findings
    assert (finding.kind, finding.line) == ("range_misses_last_day", line)
    assert (float(answer.value), float(finding.alternative.value)) == (376, 396.5)
    return finding.alternative.program


@pytest.mark.parametrize(
    ("code", "line"),
    [
        (f'é = 1; answer = query("{MARCH}").s[0]', 1),
        (f'sql = """\n{MARCH}\n"""\nrows = query(sql)\nanswer = rows.iloc[0, 0]', 2),
    ],
)
def test_a_query_inside_python(code, line, engine, shop, ask):
    if engine == "files":
        code = code.replace("query(", "duckdb.sql(").replace('").s', '").df().s')
        code = "import duckdb; " + code.replace("(sql)", "(sql).df()")
    answer = ask(QUESTION, code, "python", **shop)
    adopted = ask(QUESTION, assert_mended(answer, line), "python", **shop)
    assert (float(adopted.value), adopted.findings) == (396.5, ())
    assert list(answer.source_rows()["sales"].sale_id) == [13, 14]


def test_a_query_through_read_sql(ask, in_sqlite):
    code = f"""import sqlite3, pandas as pd
shop = sqlite3.connect("file:db.sqlite?mode=ro", uri=True)
answer = pd.read_sql("{MARCH}", shop).s[0]"""
    assert_mended(ask(QUESTION, code, "python", **in_sqlite), line=3)


def test_rows_that_python_chooses_among_are_not_known(ask, in_sqlite):
    code = "rows = query('SELECT * FROM sales')\nanswer = rows[rows.postage > 5].amount.sum()"
    with pytest.raises(workings.NoValueError, match="Python"):
        ask("How much?", code, "python", **in_sqlite).source_rows()


@pytest.mark.parametrize(
    "call", ["query('SELECT COUNT(*) FROM ' + 'sales')", "query('SELECT ? FROM sales', [8])"]
)
def test_a_query_that_is_built_at_run_time_is_said_to_be_unchecked(call, ask, in_sqlite):
    answer = ask("How many?", f"answer = {call}.iloc[0, 0]", "python", **in_sqlite)
    assert answer.value == 8 and "built at run time" in " ".join(answer.evidence)


def test_a_view_that_the_program_makes(ask, in_files):
    answer = ask(QUESTION, f"CREATE VIEW march AS {MARCH};\nSELECT s FROM march", **in_files)
    assert "CREATE VIEW" in assert_mended(answer)
    assert list(answer.source_rows()["sales"].index) == [4, 5]


def test_a_file_that_is_too_large_for_memory(ask, in_files):
    answer = ask(QUESTION, MARCH, tables={"sales": open_large(in_files["tables"]["sales"].source)})
    assert_mended(answer)
    assert answer.source_rows()["sales"].sale_id.to_dict() == {3: 13, 4: 14}


def test_one_count_that_fails_does_not_cost_the_other_findings(ask, in_duckdb):
    # The query never casts a word, but a count of the blanks in all the rows does.
    sql = """SELECT COUNT(*) FROM (SELECT bidder, CAST(bid AS INTEGER) AS n FROM bids) AS b
    WHERE bidder IN ('ada', 'Bo') AND CASE WHEN bidder = 'Bo' THEN n <> 5 ELSE true END"""
    answer = ask("How many?", sql, **in_duckdb)
    assert [finding.kind for finding in answer.findings] == ["other_spellings"]
    assert "Could not be tried: looking for blanks lost in a comparison." in answer.evidence


@pytest.mark.slow
def test_postgresql_gets_few_queries(ask, in_postgres, monkeypatch):
    from workings.inputs.databases.postgres import Server

    sent, send = [], Server.query

    async def counting(self, sql, *others):
        sent.append(sql)
        return await send(self, sql, *others)

    monkeypatch.setattr(Server, "query", counting)
    sql = """SELECT tier, SUM(amount - discount), SUM(qty) / COUNT(*) FROM sales
    JOIN clients USING (client_id) JOIN parts USING (sale_id) JOIN tariffs USING (article)
    WHERE zone <> 'North' AND sold_at <= '2026-03-31' GROUP BY tier ORDER BY 3 LIMIT 2"""
    assert ask(QUESTION, sql, **in_postgres).findings
    assert len(sent[sent.index(sql) + 1 :]) <= 12


SELECTED = ["*", "zone", "SUM(amount)", "COUNT(*), name", "DISTINCT tier", "AVG(amount - discount)"]
JOINS = [
    "JOIN clients USING (client_id)",
    "NATURAL LEFT JOIN clients",
    ", (SELECT name, tier FROM clients)",
]
TESTS = [
    "1",
    "zone <> 'east'",
    "NOT amount > 9 OR tier = 'x'",
    "sale_id IN (SELECT qty FROM parts)",
]
ENDS = [
    "",
    "GROUP BY zone",
    "LIMIT 1",
    "ORDER BY 1 LIMIT 2 OFFSET 1",
    "GROUP BY tier HAVING COUNT(*) > 9",
]


@settings(max_examples=12)
@given(parts=st.tuples(*map(st.sampled_from, (SELECTED, JOINS, TESTS, ENDS))))
def test_any_query_that_runs_is_audited_without_a_failure(parts, ask, in_sqlite):
    answer = ask(
        "Which clients?", "SELECT {} FROM sales {} WHERE {} {}".format(*parts), **in_sqlite
    )
    assert "Could not be tried" not in " ".join(answer.evidence)
