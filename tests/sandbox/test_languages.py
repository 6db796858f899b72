import datetime
import sqlite3
from decimal import Decimal

import duckdb
import pandas as pd
import pytest

from workings import UsageError
from workings.core.values import identical
from workings.sandbox import Language

SALES = {"sales": pd.DataFrame({"region": ["north", "south", None], "units": [1, 2, 4]})}


@pytest.mark.parametrize(
    ("language", "code", "value"),
    [
        ("sql", "SELECT 1.10 + 2", Decimal("3.10")),
        ("sql", "CREATE TABLE t AS SELECT 2 AS n; SELECT n FROM t; -- done", 2),
        ("sql", "SELECT NULL", None),
        ("sql", "CREATE TABLE t (n INT)", None),
        ("javascript", "const answer = 2n ** 80n", 2**80),
        ("javascript", "2 ** 60", float(2**60)),
        ("javascript", "function solution() { return {a: [1, 0.5]} }", {"a": [1, 0.5]}),
        ("javascript", "const answer = await Promise.resolve(3)", 3),
        ("javascript", "console.log(0.25)", 0.25),
        ("javascript", "let n = 0\nconsole.log('a')\nfor (const k of [1]) {\n  n += k\n}", "a"),
        ("javascript", "const xs = [1, 2];\nxs\n  .map((x) => x * 2); // doubled", [2, 4]),
        ("bash", "echo $((6 * 7))", 42),
        ("bash", "echo 007", "007"),
        ("bash", "echo 3.14159265358979323846", Decimal("3.14159265358979323846")),
        ("bash", "answer=$(printf 'b\\na\\n' | sort | wc -l); echo words", 2),
    ],
)
def test_values(sandbox, language, code, value):
    run = sandbox.run(code, language=language)
    assert run.status == "ok", run.error
    assert identical(run.value, value)


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("sql", "SELECT sum(units) * $rate FROM sales"),
        ("javascript", "sales.reduce((sum, row) => sum + row.units, 0) * rate"),
        ("bash", "awk -F, -v r=$rate 'NR > 1 { sum += $2 } END { print sum * r }' sales.csv"),
    ],
)
def test_tables_and_variables(sandbox, language, code):
    run = sandbox.run(code, language=language, tables=SALES, variables={"rate": 3})
    assert (run.value, run.artifacts) == (21, ())


@pytest.mark.parametrize(
    ("language", "code", "status", "words"),
    [
        ("sql", "SELEC 1", "syntax_error", "line 1: SELEC 1"),
        ("sql", "SELECT\nnope", "runtime_error", "line 2: nope"),
        ("javascript", "let a\nlet = = 1", "syntax_error", "line 2"),
        ("javascript", "let a\nnope()", "runtime_error", "line 2: nope()"),
        ("bash", "echo ran\nif then", "syntax_error", "line 2: if then"),
        ("bash", "nope", "runtime_error", "line 1: nope: command not found"),
    ],
)
def test_errors(sandbox, language, code, status, words):
    run = sandbox.run(code, language=language)
    assert (run.status, run.stdout) == (status, "")
    assert words in run.error


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("sql", "SELECT current_date || ' ' || random()"),
        ("javascript", "new Date().toISOString().slice(0, 10) + Math.random()"),
        ("bash", "echo $(date +%F) $RANDOM $RANDOM"),
    ],
)
def test_replay(sandbox, language, code):
    day = datetime.date(2020, 1, 2)
    first, again, other = (sandbox.run(code, language=language, now=day, seed=n) for n in (1, 1, 2))
    assert first.value.startswith("2020-01-02")
    assert first.value == again.value != other.value


@pytest.mark.parametrize(
    ("language", "cells"),
    [
        ("sql", ["CREATE TABLE t AS SELECT 12 AS n", "DELETE FROM t; SELECT nope", "FROM t"]),
        ("javascript", ["let n = 12", "let n = 0; nope()", "n"]),
        ("bash", ["n=12; show() { echo $n; }", "n=0; false", "show"]),
    ],
)
def test_sessions_roll_back(sandbox, language, cells):
    with sandbox.session(language=language) as session:
        runs = [session.run(cell) for cell in cells]
    assert [run.status for run in runs] == ["ok", "runtime_error", "ok"]
    assert runs[2].value == 12


def test_sql_gives_a_table_whose_whole_numbers_stay_whole(sandbox):
    code = "SELECT * FROM (VALUES (9007199254740993, 'a'), (NULL, 'b')) t(n, s)"
    table = sandbox.run(code, language="sql").value
    assert (list(table.columns), table["n"][0]) == (["n", "s"], 9007199254740993)


def test_sql_reads_databases_and_cannot_change_them(sandbox, tmp_path):
    with duckdb.connect(tmp_path / "a.duckdb") as database:
        database.execute("CREATE TABLE t AS SELECT 5 AS n")
    with sqlite3.connect(tmp_path / "b.db") as database:
        database.executescript("CREATE TABLE t(n); INSERT INTO t VALUES (5)")
    for name in ("a.duckdb", "b.db"):
        given = {"language": "sql", "files": {name: tmp_path / name}, "tables": SALES}
        assert sandbox.run("SELECT n + (SELECT count(*) FROM sales) FROM t", **given).value == 8
        assert sandbox.run("DELETE FROM t", **given).status == "denied"


def test_a_damaged_database_is_the_callers_mistake(sandbox):
    with pytest.raises(UsageError, match=r"cut\.duckdb"):
        sandbox.run("SELECT 1", language="sql", files={"cut.duckdb": b"12345678DUCK"})


def test_javascript_calls_tools_and_reads_input(sandbox):
    code = "twice(BigInt(require('fs').readFileSync(0, 'utf8')))"
    run = sandbox.run(code, language="js", stdin=str(3**50), tools={"twice": lambda n: 2 * n})
    assert run.value == 2 * 3**50


def test_a_users_own_language(sandbox):
    awk = Language(name="awk", command=("awk", "-f"))
    assert sandbox.run("{ print $1 * $2 }", language=awk, stdin="6 7\n").value == 42
