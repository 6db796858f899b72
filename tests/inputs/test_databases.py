import shutil
import socket
import sqlite3
from decimal import Decimal

import duckdb
import pandas as pd
import pytest
from helpers import ScriptedModel, fenced

import workings
from workings.core.steps import Program
from workings.inputs import POSTGRES_TOOL, open_sources
from workings.inputs.databases import postgres as limits
from workings.runtime.runner import Runner
from workings.tools.functions import as_tools

PAID = "SELECT sum(amount) AS total FROM orders WHERE state = 'paid'"
ONCE = {"settings": {"repairs": 0}, "language": "sql"}


def test_the_model_sees_the_schema_and_writes_sql(sandbox, shop):
    model = ScriptedModel(fenced(PAID, "sql"))
    answer = workings.Solver(model=model, sandbox=sandbox).ask("What was paid?", db=shop)
    assert (answer.value, answer.findings, answer.program) == (Decimal("14.75"), (), PAID)
    asked = model.requests[0].messages[-1].content
    assert "refers to customers.id" in asked and "one of 'paid', 'open'" in asked
    assert "salaries" not in asked  # which the PostgreSQL role may not read


def test_python_calls_query(ask, shop):
    program = "rows = query('SELECT * FROM orders')\nanswer = round_money(rows.amount.sum() * 1.1)"
    answer, _ = ask(program, db=shop)
    assert (answer.value, answer.findings) == (Decimal("16.78"), ())


def test_a_column_of_another_table_is_pointed_out_with_the_join(ask, shop):
    answer, sent = ask("SELECT name FROM orders", PAID, language="sql", db=shop)
    assert answer.value == Decimal("14.75")
    assert "name is in `customers`." in sent and "orders.customer_id = customers.id" in sent


def test_a_wrong_column_and_a_wrong_value_are_repaired(ask, shop):
    programs = ("SELECT amont FROM orders", PAID.replace("paid", "Paid"), PAID)
    answer, sent = ask(*programs, language="sql", db=shop)
    assert answer.value == Decimal("14.75") and "Did you mean 'paid'?" in sent


def test_steps_and_tables_of_rows(sandbox, shop):
    cells = ("SELECT count(*) FROM orders", "SELECT name, id FROM customers ORDER BY id")
    model = ScriptedModel(*(fenced(sql, "sql") for sql in cells), "Those are the customers.")
    solver = workings.Solver(model=model, sandbox=sandbox, strategy="interleave")
    assert list(solver.ask("Who buys?", db=shop).value["name"]) == ["Ada", "Bo"]


def test_nothing_can_be_changed(ask, shop):
    assert ask("DELETE FROM orders", db=shop, **ONCE)[0].failure == "denied"
    assert ask("SELECT count(*) FROM orders", db=shop, **ONCE)[0].value == 3


def test_a_file_joins_a_database(ask, sqlite_shop, duckdb_shop):
    tables = {"rates": pd.DataFrame({"state": ["open"], "rate": [0.5]})}
    sql = "SELECT sum(amount * rate) FROM orders JOIN rates USING (state)"
    for db in (sqlite_shop, duckdb_shop):
        assert ask(sql, db=db, tables=tables, **ONCE)[0].value == 0.25


def test_a_database_file_is_never_opened_on_the_host(ask, sqlite_shop, duckdb_shop, monkeypatch):
    monkeypatch.delattr(sqlite3, "connect")
    monkeypatch.delattr(duckdb, "connect")
    for db in (sqlite_shop, duckdb_shop):
        assert ask(PAID, db=db, **ONCE)[0].value == Decimal("14.75")


def test_odd_names_and_schemas_are_written_as_sql_needs_them(sandbox, tmp_path):
    with duckdb.connect(tmp_path / "odd.duckdb") as connection:
        connection.execute("""
            CREATE SCHEMA hr; CREATE TABLE hr."order" ("it's" ENUM('zqx'), day DATE);
            INSERT INTO hr."order" VALUES ('zqx', '2026-01-01')""")
    sources = open_sources(db=tmp_path / "odd.duckdb", sandbox=sandbox)
    assert 'Table db.hr."order", 1 row:' in sources.describe("sql", hide_values=False)
    assert "zqx" not in sources.describe("sql", hide_values=True)


def test_a_schema_that_ran_out_of_time_is_read_again(sandbox, tmp_path, monkeypatch):
    with duckdb.connect(path := tmp_path / "slow.duckdb") as connection:
        connection.execute("CREATE TABLE towns AS SELECT 'Zqxville' AS town")

    def described():
        return open_sources(db=path, sandbox=sandbox).describe("sql", hide_values=False)

    with monkeypatch.context() as busy:
        busy.setattr("workings.inputs.databases.schema._SAMPLING_SECONDS", 0)
        assert "Zqxville" not in described()
    assert "Zqxville" in described()


def test_changes_that_are_still_in_a_log_are_never_missed(ask, tmp_path):
    connection = sqlite3.connect(tmp_path / "live.db", isolation_level=None)
    connection.executescript("PRAGMA journal_mode = WAL; CREATE TABLE t AS SELECT 1 AS n")
    assert ask("SELECT n FROM t", db=tmp_path / "live.db", **ONCE)[0].value == 1
    connection.close()
    assert ask("SELECT n FROM t", db=tmp_path / "live.db", **ONCE)[0].value == 1

    with duckdb.connect(tmp_path / "live.duckdb") as connection:
        connection.execute("CREATE TABLE t AS SELECT 1 AS n; CHECKPOINT; INSERT INTO t VALUES (2)")
        assert ask("SELECT sum(n) FROM t", db=tmp_path / "live.duckdb", **ONCE)[0].value == 3


@pytest.mark.parametrize("kind", ["sqlite_shop", "duckdb_shop"])
def test_a_damaged_file_is_refused(ask, request, tmp_path, kind):
    path = shutil.copy(request.getfixturevalue(kind), tmp_path / "cut.db")
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(workings.UsageError, match="Can't open the database"):
        ask(PAID, db=path)


@pytest.mark.parametrize(
    "db", ["missing.db", __file__, 7, "", "mysql://me:s3cret@127.0.0.1/x", "password=s3cret"]
)
def test_what_is_no_database_is_refused(sandbox, db):
    with pytest.raises(workings.UsageError, match="SQLite or DuckDB") as refusal:
        open_sources(db=db, sandbox=sandbox)
    assert "s3cret" not in str(refusal.value)


@pytest.mark.slow
class TestPostgres:
    @pytest.mark.parametrize(
        "sql",
        [
            "SELECT 1; DELETE FROM orders",
            "COMMIT",
            "WITH gone AS (DELETE FROM orders RETURNING 1) SELECT count(*) FROM gone",
            "SELECT * INTO copied FROM orders",
            "SELECT nextval('tickets') FROM orders",
            "SELECT * FROM salaries",
        ],
    )
    def test_only_one_reading_statement_runs(self, ask, postgres, sql):
        assert ask(sql, db=postgres("clerk"), **ONCE)[0].status == "failed"
        assert (
            ask("SELECT count(*) FROM orders; -- all", db=postgres("clerk"), **ONCE)[0].value == 3
        )

    @pytest.mark.parametrize("role", ["boss", "deputy"])
    def test_a_privileged_role_is_refused(self, ask, postgres, role):
        with pytest.raises(workings.UsageError, match="allow_privileged=true"):
            ask(PAID, db=postgres(role), **ONCE)

    def test_unless_the_user_insists(self, ask, postgres):
        url = f"{postgres('boss')}?allow_privileged=true&sslmode=disable"
        assert ask(PAID, db=url, **ONCE)[0].value == Decimal("14.75")

    def test_a_result_over_a_limit_is_an_error(self, ask, postgres, monkeypatch):
        monkeypatch.setattr(limits, "MAX_ROWS", 200)
        monkeypatch.setattr(limits, "MAX_MB", 1)
        db = postgres("clerk")
        assert len(ask("SELECT generate_series(1, 200)", db=db, **ONCE)[0].value) == 200
        for sql in ("SELECT generate_series(1, 201)", "SELECT repeat('x', 500000) FROM orders"):
            assert ask(sql, db=db, **ONCE)[0].failure == "output_limit"

    def test_time_is_limited(self, postgres):
        model = ScriptedModel(fenced("SELECT pg_sleep(60)", "sql"))
        answer = workings.ask("Wait.", model=model, db=postgres("clerk"), timeout=2, repairs=0)
        assert answer.failure == "timeout"

    def test_types_parameters_and_no_rows(self, ask, postgres):
        program = """
none = query("SELECT name FROM customers WHERE id = %s", [9])
odd = query("SELECT 5 % 2 AS n, '{\\"a\\": 1}'::json AS j, int4range(1, 3), DATE '2026-01-02'")
answer = [list(none), *map(str, odd.iloc[0])]"""
        answer, _ = ask(program, db=postgres("clerk"))
        assert answer.value == [["name"], "1", "{'a': 1}", "[1, 3)", "2026-01-02"]

    def test_credentials_reach_neither_model_nor_record(self, ask, postgres):
        program = "import os\nanswer = [query('SELECT 1'), str(globals()), {**os.environ}]"
        answer, sent = ask("query('SELECT nope')", program, db=postgres("clerk"))
        everything = f"{sent} {answer.steps} {answer.inputs} {answer.settings} {answer.text}"
        assert answer.status == "answered"
        assert "s3cret" not in everything and "clerk" not in everything

    def test_nor_an_error(self, sandbox, postgres):
        with socket.socket() as closed:
            closed.bind(("127.0.0.1", 0))
            unheard = f"postgresql://clerk:s3cret@127.0.0.1:{closed.getsockname()[1]}/x"
            for url, kind in [
                (postgres("clerk").replace("s3cret-clerk", "s3cret"), workings.UsageError),
                (postgres("clerk").replace("s3cret-clerk", "s3cret%zz"), workings.UsageError),
                (unheard, workings.UnavailableError),
            ]:
                with pytest.raises(kind) as refusal:
                    open_sources(db=url, sandbox=sandbox)
                assert "s3cret" not in f"{refusal.value} {refusal.value.__context__}"

    async def test_the_recorded_calls_stand_in_for_the_server(self, ask, sandbox, postgres):
        answer, _ = ask(PAID, db=postgres("clerk"), **ONCE)
        (call,) = answer.derivation[0].run.tool_calls
        tools = as_tools({POSTGRES_TOOL: lambda sql, parameters: call.result})
        runner = Runner(sandbox, open_sources(like=answer.inputs), tools)
        again = await runner.run(Program(code=PAID, language="sql"))
        assert again.run.value == answer.value == Decimal("14.75")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("sql", "SELECT state, sum(amount) FROM orders GROUP BY 1 ORDER BY 1"),
        ("python", "answer = query('SELECT amount FROM orders').amount.sum()"),
    ],
)
def test_a_record_replays_without_the_server(ask, postgres, tmp_path, language, code):
    answer, _ = ask(code, language=language, db=postgres("clerk"))
    answer.save(tmp_path / "record.json")
    assert answer.computed
    assert "s3cret" not in (tmp_path / "record.json").read_text()
    assert workings.replay(tmp_path / "record.json").identical
    assert workings.replay(tmp_path / "record.json", db=postgres("clerk")).text == answer.text
