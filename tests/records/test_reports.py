"""An analysis as a report and as a workbook."""

import datetime
import io
import json
import subprocess
import sys

import openpyxl
import pytest
from helpers import ScriptedModel, fenced, workings_command

import workings
from workings.records import analysis_html, analysis_workbook, figures, load, openable
from workings.records.export import export
from workings.records.page import as_page

MARKUP = "</script><img src=x onerror=alert(1)>"
ORDERS = "customer,day,amount,vat\n" + "".join(
    f"{name},2026-03-{n + 1:02},€{1000 + 7 * n}.50,7%\n"
    for n, name in enumerate(["Ada", "=1+1", "Cy"] * 10)
)
ASKED = {
    "What is the total?": "answer = orders['amount'].sum()",
    f"By customer? {MARKUP}": "answer = orders.groupby('customer')['amount'].sum()",
    "When was the last order?": "answer = orders['day'].max()",
    "What do known customers owe?": "answer = orders.merge(known, on='customer')['amount'].sum()",
    "=Why?": "answer = 1 / 0",
}


@pytest.fixture(scope="module")
def answers(sandbox, tmp_path_factory):
    folder = tmp_path_factory.mktemp("analysis")
    (folder / "orders.csv").write_text(ORDERS)
    (folder / "known.csv").write_text("customer,city\nAda,Rome\n=1+1,Oslo\n")
    tables = {name: folder / f"{name}.csv" for name in ("orders", "known")}
    return [
        workings.Solver(
            ScriptedModel(fenced(code)), strategy="pal", sandbox=sandbox, repairs=0
        ).ask(question, tables=tables)
        for question, code in ASKED.items()
    ]


def workbook(answers, **options):
    return openpyxl.load_workbook(io.BytesIO(analysis_workbook("March", answers, **options)))


def test_a_workbook_has_answers_findings_rows_and_workings(answers):
    book = workbook(answers, remarks=["Out of date."])
    listed = list(book["Answers"].values)[1:]
    assert [row[1] for row in listed] == list(ASKED)
    assert [row[2] for row in listed] == [
        *(33060, "Sheet “2 Answer”: 3 rows", datetime.datetime(2026, 3, 30), 21970, None)
    ]
    assert book["Answers"]["C2"].number_format == "#,##0.00"
    assert listed[0][4].startswith("Out of date.") and "ZeroDivisionError" in listed[4][4]
    assert list(book["2 Answer"].values)[1] == ("=1+1", 11020)
    assert (4, 21970, 33060) in [(row[0], *row[3:5]) for row in book["Findings"].values]
    assert listed[0][5] == "Sheet “1 Rows of orders”: 30 rows"
    rows = book["1 Rows of orders"]
    assert sum(row[3] for row in list(rows.values)[1:]) == 33060
    assert [cell.number_format for cell in rows[2][2:]] == ["yyyy-mm-dd", "#,##0.00", "0%"]
    assert (1, "Program", ASKED["What is the total?"]) in book["Workings"].values
    assert list(book["Inputs"].values)[1][2:4] == ("orders.csv", "questions 1 to 5")
    assert not any(cell.data_type == "f" for sheet in book for row in sheet for cell in row)


def test_a_workbook_says_when_it_has_only_the_first_rows(answers, tmp_path):
    answers[0].save(tmp_path / "a.json")
    book = workbook([load(tmp_path / "a.json").answer])
    assert book["Answers"]["F2"].value == "Sheet “1 Rows of orders”: the first 20 of 30 rows"


def test_a_long_text_does_not_cost_the_workbook():
    answer = workings.Answer(question="?" * 40_000, status="answered", candidate="x" * 40_000)
    assert 30_000 < len(workbook([answer])["Answers"]["C2"].value) < 32_768
    assert workbook([]).sheetnames == ["Answers", "Workings"]


def test_a_report_shows_every_answer_and_no_markup(answers):
    report = analysis_html(MARKUP, answers, remarks=["Out of date."])
    assert "<script" not in report and "<img" not in report and "script-src" not in report
    for words in ("33,060.00", "A table of 3 rows", "Out of date.", "Doubt:", "no answer", "=1+1"):
        assert words in report
    assert "No question" in analysis_html("Empty", [])


def test_a_figure_is_recorded_replayed_and_exported(record, sandbox, monkeypatch):
    pytest.importorskip("plotly")
    path = record(f"fig = px.bar(x=['a'], y=[2], title={MARKUP!r})\nanswer = 2")
    [figure] = load(path).answer.artifacts
    again = workings.replay(path, sandbox=sandbox)
    assert again.identical and again.artifacts == (figure,)
    assert json.loads(figure.data)["data"][0]["x"] == ["a"]
    assert openable(figure).name == "figure-1.html"
    for page in (as_page(load(path)), openable(figure).data.decode()):
        assert "data-figure=" in page and MARKUP not in page
    monkeypatch.setattr(figures, "scripts", tuple)
    assert "pip install" in as_page(load(path)) and openable(figure) == figure


@pytest.mark.slow
@pytest.mark.parametrize(
    ("code", "library", "file"),
    [
        ("px.bar(y=[1, 2])", "plotly", "figure-1.html"),
        ("fig = px.bar(y=[1, 2])\nanswer = fig", "plotly", "figure-1.html"),
        ("plt.plot([1, 2])", "matplotlib", "figure-1.png"),
    ],
)
def test_a_chart_alone_is_saved_by_a_replay_and_by_a_script(record, tmp_path, code, library, file):
    pytest.importorskip(library)
    path = record(code)
    (tmp_path / "chart.py").write_text(export(load(path), "script", None, {}))
    printed = subprocess.check_output([sys.executable, "chart.py"], cwd=tmp_path, text=True)
    assert printed.strip() == file and (tmp_path / file).is_file()
    done = workings_command("replay", path, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (0, f"{file}\n")
    assert [each.name for each in (tmp_path / "workings-output").iterdir()] == [file]
