import pickle
import sqlite3

import pytest

import workings
from workings.confidence.audit.sql import source_rows


def told(answer):
    return [(step.description, step.rows_out) for step in answer.lineage]


def test_the_steps_are_counted_and_the_rows_are_those_that_were_added_up(ask, shop):
    sql = """SELECT SUM(amount) FROM sales s
    JOIN clients c ON c.client_id = s.client_id
    WHERE sold_at >= '2026-03-01' AND sold_at < '2026-05-01' AND tier = 'Gold'"""
    answer = pickle.loads(pickle.dumps(ask("What did Gold clients spend?", sql, **shop)))
    assert told(answer) == [
        ("sales", 8),
        ("where sold_at >= '2026-03-01' and sold_at < '2026-05-01'", 6),
        ("joined to clients (1 had no match)", 5),
        ("where tier = 'Gold'", 3),
        ("sum of amount", 1),
    ]
    assert [step.line for step in answer.lineage] == [1, 3, 2, 3, 1]
    rows = answer.source_rows()
    assert list(rows["sales"].sale_id) == [13, 15, 16]
    assert list(rows["clients"].name) == ["Ada", "Cy"]
    assert float(rows["sales"].amount.sum()) == float(answer.value)


def test_rows_from_a_file_have_their_line_numbers(ask, in_files):
    answer = ask("What is open?", "SELECT SUM(amount) FROM sales WHERE state = 'open'", **in_files)
    assert list(answer.source_rows()["sales"].index) == [7, 8]
    assert answer.provenance.rows[0].lines == "7-8"


@pytest.mark.parametrize(
    ("sql", "ids"),
    [
        ("SELECT sale_id FROM sales ORDER BY amount DESC LIMIT 2", [11, 14]),
        ("SELECT state FROM sales GROUP BY state HAVING COUNT(*) = 2", [16, 17]),
        ("SELECT DISTINCT state FROM sales ORDER BY state LIMIT 2", [13, 16, 17]),
        (
            "WITH t(c, n) AS (SELECT client_id, COUNT(*) FROM sales GROUP BY 1) "
            "SELECT c FROM t WHERE n = (SELECT MAX(n) FROM t)",
            [11, 12, 13],
        ),
        (
            "SELECT * FROM (SELECT *, RANK() OVER (PARTITION BY state ORDER BY amount) AS r "
            "FROM sales) AS ranked WHERE r = 1",
            [13, 15, 17],
        ),
        (
            "SELECT (SELECT SUM(amount) FROM sales WHERE state = 'open') "
            "- (SELECT SUM(amount) FROM sales WHERE state = 'cancelled')",
            [13, 16, 17],
        ),
        (
            "SELECT zone FROM sales WHERE amount > 200 UNION SELECT zone FROM sales WHERE amount "
            "< 20",
            [14, 17],
        ),
        ("SELECT COUNT(*) FROM sales WHERE amount < 0", []),
    ],
)
def test_only_the_rows_behind_the_result_are_given(sql, ids, ask, shop):
    assert list(ask("Which?", sql, **shop).source_rows()["sales"].sale_id) == ids


@pytest.mark.parametrize(
    ("sql", "why"),
    [
        ("SELECT client_id FROM clients EXCEPT SELECT client_id FROM sales", "EXCEPT"),
        ("SELECT SUM(amount) OVER (ORDER BY sale_id) FROM sales ORDER BY 1 LIMIT 1", "window"),
        (
            "SELECT (SELECT COUNT(*) FROM sales s WHERE s.client_id = c.client_id) FROM clients c",
            "each row",
        ),
    ],
)
def test_rows_that_cannot_be_known_are_said_to_be(sql, why, ask, in_sqlite):
    answer = ask("Which?", sql, **in_sqlite)
    assert answer.lineage
    with pytest.raises(workings.NoValueError, match=why):
        answer.source_rows()


def test_the_rows_of_a_view_are_not_known(ask, tmp_path):
    connection = sqlite3.connect(tmp_path / "v.sqlite")
    connection.executescript(
        "CREATE TABLE t (n INT); INSERT INTO t VALUES (1), (2); CREATE VIEW v AS SELECT n FROM t"
    )
    connection.close()
    answer = ask("How much?", "SELECT SUM(n) FROM v", db=tmp_path / "v.sqlite")
    assert told(answer) == [("v", 2), ("sum of n", 1)]
    with pytest.raises(workings.NoValueError, match="view"):
        answer.source_rows()


def test_more_rows_than_are_fetched_are_still_counted(ask, in_sqlite, monkeypatch):
    monkeypatch.setattr(source_rows, "MAX_FETCHED", 5)
    answer = pickle.loads(pickle.dumps(ask("Total?", "SELECT SUM(amount) FROM sales", **in_sqlite)))
    assert answer.provenance.rows[0].count == 8
    with pytest.raises(workings.NoValueError, match=r"8 rows of sales .* at most 5"):
        answer.source_rows()


@pytest.mark.slow
def test_rows_of_one_partition_are_not_taken_for_those_of_another(ask, postgres, in_postgres):
    import psycopg

    with psycopg.connect(postgres("boss").removesuffix("postgres") + "audited") as connection:
        connection.execute("""
            CREATE TABLE fees (yr INTEGER, fee INTEGER) PARTITION BY LIST (yr);
            CREATE TABLE fees_25 PARTITION OF fees FOR VALUES IN (2025);
            CREATE TABLE fees_26 PARTITION OF fees FOR VALUES IN (2026);
            INSERT INTO fees VALUES (2025, 1), (2025, 2), (2026, 30), (2026, 40);
            GRANT SELECT ON fees TO clerk""")
    for condition, fees in (("yr = 2026", [30, 40]), ("fee > 0", [1, 2, 30, 40])):
        answer = ask("What is it?", f"SELECT SUM(fee) FROM fees WHERE {condition}", **in_postgres)
        assert sorted(answer.source_rows()["fees"].fee) == fees
