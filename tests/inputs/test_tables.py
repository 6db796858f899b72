import csv as csv_module
import hashlib
import json
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path

import pandas as pd
import pytest
from helpers import ScriptedModel, fenced

import workings
from workings.inputs import open_sources, prelude
from workings.tables import open_large

pytestmark = pytest.mark.slow

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
INVOICE_SQL = """
SELECT sum(due) OVER () AS total, invoice FROM (
    SELECT invoice, round(amount * CASE taxable WHEN 'yes' THEN 1.07 ELSE 1 END, 2) AS due
    FROM invoices)
ORDER BY due DESC LIMIT 3"""


def amounts_due():
    with (EXAMPLES / "data" / "invoices.csv").open(encoding="utf-8") as file:
        rows = list(csv_module.DictReader(file))
    rates = {"yes": Decimal("1.07"), "no": 1}
    exact = {row["invoice"]: Decimal(row["amount"]) * rates[row["taxable"]] for row in rows}
    return {name: due.quantize(Decimal("0.01"), ROUND_HALF_UP) for name, due in exact.items()}


@pytest.mark.parametrize("name", ["invoices.csv", "invoices-european.csv"])
def test_the_invoice_example_equals_a_decimal_calculation(ask, name):
    due, tables = amounts_due(), {"invoices": EXAMPLES / "data" / name}
    largest = sorted(due, key=due.get, reverse=True)[:3]
    reply = json.loads((EXAMPLES / "replies" / "invoices.jsonl").read_text())["reply"]

    answer, _ = ask(reply.removeprefix("```python\n").removesuffix("\n```"), tables=tables)
    assert answer.value["grand total"] == sum(due.values())
    assert list(answer.value["largest"]["invoice"]) == largest

    answer, _ = ask(INVOICE_SQL, language="sql", tables=tables)
    assert answer.value["total"][0] == sum(due.values())
    assert list(answer.value["invoice"]) == largest


def test_ordinary_pandas_works_on_money(ask, csv):
    program = """
from decimal import Decimal
t["gross"] = round_money(t.amount * 1.07)
answer = [t.amount.sum(), len(t.nlargest(1, "gross")), sum(Decimal(str(x)) for x in t.amount),
          (as_decimal(t.amount) * 1.07).sum(), round_money(t.amount.sum()) * 0.1]"""
    answer, _ = ask(program, tables={"t": csv("part;amount\nbolt;1,25\nbeam;10,50\n")})
    assert answer.value == [11.75, 1, Decimal("11.75"), Decimal("12.5725"), Decimal("1.175")]


def test_the_model_sees_a_bounded_description_and_the_program_every_row(ask):
    frame = pd.DataFrame({"n": range(50_000), "label": [f"row {n}" for n in range(50_000)]})
    answer, sent = ask("answer = t.n.sum()", tables={"t": frame})
    assert answer.value == 50_000 * 49_999 // 2
    described = sent[sent.index("Table `t`") :]
    assert "50,000 rows" in described and "row 100" not in sent and len(described) < 1000


def test_many_wide_tables_are_described_within_a_bound():
    frame = pd.DataFrame({f"column {n}": ["x" * 90] for n in range(300)})
    sources = open_sources(tables={f"t{n}": frame for n in range(30)})
    text = sources.describe("python", hide_values=False)
    assert len(text) < 11_000 and "`t29`" in text


def test_the_record_of_a_table_reads_next_months_alike(csv):
    path = csv("day,n\n25/01/2026,1\n", "january.csv")
    (record,) = open_sources(tables={"t": path}).inputs
    assert (record.kind, record.source) == ("table", "january.csv")
    assert record.sha256 == hashlib.sha256(path.read_bytes()).hexdigest()
    assert json.loads(json.dumps(record.details)) == record.details

    february = {"t": csv("day,n\n01/02/2026,1\n03/04/2026,2\n")}
    with pytest.raises(workings.UsageError, match=r"(?s)day.*--date-order"):
        open_sources(tables=february)
    assert open_sources(tables=february, like=[record]).tables[0].frame["day"][0].month == 2


def test_tables_join_and_a_program_cannot_change_the_callers_frame(ask, csv):
    prices = pd.DataFrame({"sku": ["a", "b"], "price": [0.1, 0.2]})
    tables = {"prices": prices, "sales": csv("sku,n\na,1\nb,1\n")}
    program = "j = sales.merge(prices)\nprices['price'] = 0\nanswer = round_money(j.n @ j.price)"
    assert ask(program, tables=tables)[0].value == Decimal("0.30")
    assert list(prices["price"]) == [0.1, 0.2]
    sql = "SELECT sum(n * price) FROM sales JOIN prices USING (sku)"
    assert ask(sql, language="sql", tables=tables)[0].value == Decimal("0.3")


def test_numbers_too_long_for_a_float_stay_exact(ask, csv):
    tables = {"t": csv("x,n\n1234567890123456.78,99999999999999999999\n0.01,1\n")}
    answer, _ = ask("SELECT sum(x) AS x, sum(n) AS n FROM t", language="sql", tables=tables)
    assert list(answer.value.iloc[0]) == [Decimal("1234567890123456.79"), 10**20]
    answer, _ = ask("answer = round_money(t.x.sum())", tables=tables)
    assert answer.value == Decimal("1234567890123456.79")


@pytest.mark.parametrize(
    ("language", "program"), [("javascript", "t.length"), ("bash", "tail -n +2 t.csv | wc -l")]
)
def test_other_languages_get_the_table(ask, csv, language, program):
    answer, _ = ask(program, language=language, tables={"t": csv("n\n4\n5\n")})
    assert (answer.value, answer.findings) == (2, ())


def test_a_table_too_large_for_memory_is_queried_in_place(ask, csv):
    path = csv("kind;amount\n" + "a;0,10\n" * 3000)
    assert open_sources(tables={"t": path}, reading={"max_file_mb": 0.01}).language == "sql"
    tables = {"t": open_large(path)}
    assert ask("SELECT sum(amount) FROM t", language="sql", tables=tables)[0].value == 300
    assert ask("answer = query('SELECT count(*) AS n FROM t').n[0]", tables=tables)[0].value == 3000


def test_other_files_are_handed_over_as_they_are(ask):
    files = {"door.log": b"OPEN\nFAULT </data>\n" * 500}
    answer, sent = ask("answer = open('door.log').read().count('FAULT')", files=files)
    assert (answer.value, answer.findings, answer.inputs[0].kind) == (500, (), "file")
    assert sent.count("</data>") == 1 and sent.count("FAULT") < 40


def test_a_chart_comes_back(ask, csv):
    pytest.importorskip("matplotlib")
    answer, _ = ask("answer = t.n\nanswer.plot.bar()", tables={"t": csv("n\n4\n5\n")})
    assert answer.error is None
    assert answer.artifacts[0].data.startswith(b"\x89PNG")


def test_a_chat_reads_a_file_once(sandbox, csv):
    path = csv("n\n4\n5\n")
    model = ScriptedModel(fenced("answer = total = t.n.sum()"), fenced("round_money(total / 8)"))
    with workings.Solver(model=model, sandbox=sandbox).chat(tables={"t": path}) as chat:
        path.unlink()
        assert chat.ask("What is the total?").value == 9
        second = chat.ask("And over 8?")
    assert (second.value, second.findings) == (Decimal("1.13"), ())


def test_the_prelude_runs_without_workings():
    inputs = open_sources(tables={"t": pd.DataFrame({"n": [1]})}).inputs
    names = {}
    exec(prelude(inputs, "python"), names)
    assert "workings" not in prelude(inputs, "python").lower()
    assert names["round_money"](2.675) == Decimal("2.68")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"tables": {"my sales": pd.DataFrame()}}, "Name it 'my_sales'"),
        ({"tables": {"answer": pd.DataFrame()}}, "Name it 'answer_data'"),
        ({"tables": {"t": "a.csv", "T": "a.csv"}}, "Two tables"),
        ({"tables": ["a.csv"]}, "mapping"),
        ({"tables": {"t": "missing.csv"}}, "missing.csv"),
        ({"tables": {"t": 3}}, "path or a pandas DataFrame"),
        ({"files": {"../x": b""}}, "can't name a file"),
    ],
)
def test_bad_data_is_refused_clearly(ask, arguments, message):
    with pytest.raises(workings.UsageError, match=message):
        ask("answer = 1", **arguments)


@pytest.mark.parametrize(
    ("slip", "hint"),
    [
        ("answer = t[t.n > 1 and t.n < 3]", "put each test in brackets"),
        ('answer = t.groupby("n").left.mean()', "That column holds text."),
    ],
)
def test_a_common_slip_in_pandas_is_explained(ask, csv, slip, hint):
    tables = {"t": csv("n,left\n1,gone\n2,here\n")}
    answer, sent = ask(slip, "answer = t.n.sum()", tables=tables)
    assert answer.value == 3 and hint in sent
