"""Questions about data as they go on Windows and macOS: SQL in a locked engine, Python in Monty."""

import contextlib
import os
import sqlite3
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import pytest
from helpers import ScriptedModel, fenced, workings_command

import workings

pytest.importorskip("pydantic_monty")

ORDERS = "customer,amount\nann,4.10\nann,6.00\nbob,20.00\nbob,0.25\ncy,5.05\n"
JOINED = "SELECT sum(amount) AS total FROM orders JOIN customers USING (customer)"
IN_PYTHON = f'rows = query("{JOINED}")\nanswer = round_money(rows[0]["total"])'


@pytest.fixture(scope="module")
def box():
    with workings.Sandbox(backend="monty", timeout=60) as sandbox:
        yield sandbox


@pytest.fixture
def tables(tmp_path):
    (tmp_path / "orders.csv").write_text(ORDERS)
    (tmp_path / "customers.csv").write_text("customer,city\nann,Oslo\nbob,Rome\n")
    return {name: tmp_path / f"{name}.csv" for name in ("orders", "customers")}


def told(model):
    return "\n".join(message.content for message in model.requests[-1].messages)


def ask(box, *replies, language=None, **data):
    model = ScriptedModel(*replies)
    solver = workings.Solver(model, sandbox=box, language=language, repair_findings=False)
    return solver.ask("What is the total of all orders?", **data), model


@pytest.mark.parametrize("language", [None, "python"])
def test_a_question_is_answered_audited_and_traced(box, tables, language):
    reply = fenced(IN_PYTHON) if language else fenced(JOINED, "sql")
    answer, model = ask(box, reply, language=language, tables=tables)
    assert answer.value == Decimal("30.35")
    assert ("returns a list of dicts" if language else "Write DuckDB SQL") in told(model)
    assert [each.alternative.value for each in answer.findings] == [Decimal("35.40")]
    assert [step.rows_out for step in answer.lineage][:2] == [5, 4]
    assert list(answer.source_rows()["orders"]["customer"]) == ["ann", "ann", "bob", "bob"]
    assert not answer.derivation[-1].run.tool_calls


@pytest.mark.slow
@pytest.mark.parametrize("language", [None, "python"])
def test_its_record_runs_again_on_any_backend_and_as_a_script(
    box, sandbox, tables, tmp_path, language
):
    reply = fenced(IN_PYTHON) if language else fenced(JOINED, "sql")
    ask(box, reply, language=language, tables=tables)[0].save(record := tmp_path / "answer.json")
    for where in (box, sandbox):
        assert workings.replay(record, sandbox=where).identical
    (later := tmp_path / "later.csv").write_text(ORDERS.replace("4.10", "5.10"))
    assert workings.replay(record, sandbox=box, tables={"orders": later}).value == Decimal("31.35")
    done = workings_command("export", record, "--out", script := tmp_path / "answer.py")
    assert done.returncode == 0, done.stderr
    assert subprocess.check_output([sys.executable, script], text=True) == "30.35\n"


def test_a_record_that_needs_pandas_is_refused_by_name(box, sandbox, tables, tmp_path):
    answer, _ = ask(sandbox, fenced("answer = len(orders)"), tables=tables)
    answer.save(record := tmp_path / "answer.json")
    with pytest.raises(workings.UsageError, match="monty backend can't give tables to Python"):
        workings.replay(record, sandbox=box)


def test_a_database_is_read_in_either_language(box, tmp_path):
    with contextlib.closing(sqlite3.connect(path := tmp_path / "shop.db")) as connection:
        connection.execute("CREATE TABLE orders AS SELECT 2 AS n UNION SELECT 5")
    answer, model = ask(box, fenced("SELECT sum(n) FROM orders", "sql"), db=path)
    assert answer.value == 7 and "Table orders, 2 rows" in told(model)
    code = 'answer = sum(row["n"] for row in query("SELECT n FROM orders"))'
    assert ask(box, fenced(code), language="python", db=path)[0].value == 7


@pytest.mark.parametrize(
    ("mistake", "said"),
    [
        ('answer = orders["amount"].sum()', "There is no pandas here. `query(sql)`"),
        ("import pandas", "There is no pandas here"),
        ('answer = query("SELECT amont FROM orders")', '"amont" not found'),
        ('answer = query("SELECT 1 AS n, 2 AS n")', "have one name"),
        ('answer = query("FROM orders")[0]["amount"] * 0.5', "as_decimal"),
        ('answer = len(query("FROM range(100001)"))', "over 100,000 rows"),
    ],
)
def test_a_mistake_is_explained_to_the_model(box, tables, mistake, said):
    answer, model = ask(box, fenced(mistake), fenced(IN_PYTHON), language="python", tables=tables)
    assert said in model.requests[-1].messages[-1].content and answer.value == Decimal("30.35")


def test_with_tools_the_language_is_python(box, tables):
    def rate() -> Decimal:
        """The rate of tax."""
        return Decimal("0.2")

    code = 'answer = query("SELECT sum(amount) AS n FROM orders")[0]["n"] * rate()'
    solver = workings.Solver(ScriptedModel(fenced(code)), sandbox=box, strategy="pal")
    answer = solver.ask("What tax is due?", tables=tables, tools=[rate])
    assert answer.value == Decimal("7.08")
    assert [call.name for call in answer.derivation[-1].run.tool_calls] == ["rate"]


@pytest.mark.parametrize(
    ("language", "first", "second"),
    [
        ("sql", "CREATE VIEW big AS FROM orders WHERE amount > 5.5; SELECT count(*) FROM big",
         "SELECT sum(amount) FROM big"),
        ("python", 'big = query("FROM orders WHERE amount > 5.5")\nanswer = len(big)',
         'answer = sum(row["amount"] for row in big)'),
    ],
)  # fmt: skip
def test_a_chat_goes_on_from_earlier_answers(box, tables, tmp_path, language, first, second):
    model = ScriptedModel(fenced(first, language), fenced(second, language))
    solver = workings.Solver(model, sandbox=box, language=language, repair_findings=False)
    with solver.chat(tables=tables) as chat:
        assert chat.ask("How many orders are over 5.5?").value == 2
        chat.save(saved := tmp_path / "chat.json")
    with solver.chat(resume=saved) as chat:
        assert chat.ask("What is their total?").value == Decimal("26.00")


def test_a_documents_figures_are_rounded_exactly(box, tmp_path):
    (path := tmp_path / "rules.txt").write_text("The fee is 2.675 dollars.")
    code = "answer = round_money([2.675, as_decimal(0.125), 3, -1.005 * 1])"
    assert ask(box, fenced(code), documents=[path])[0].value == [
        Decimal(each) for each in ("2.68", "0.13", "3.00", "-1.01")
    ]


def test_an_explanation_does_without_a_trace(box):
    solver = workings.Solver(ScriptedModel(fenced("answer = 6 * 7"), "It is 42."), sandbox=box)
    assert solver.ask("What is 6 times 7?", explain=True).value == 42


@pytest.mark.slow
def test_the_page_and_mcp_work_on_it():
    pytest.importorskip("fastapi")
    pytest.importorskip("mcp")
    done = subprocess.run(
        [sys.executable, Path(__file__).parents[2] / "scripts/walkthrough.py", "serve", "mcp"],
        env=os.environ | {"WORKINGS_BACKEND": "monty"},
        capture_output=True,
        text=True,
    )
    assert done.stdout == "serve: ok\nmcp: ok\n", done.stdout + done.stderr
