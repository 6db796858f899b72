"""Every script that is run here holds a program from this file."""

import ast
import dataclasses
import json
import os
import sqlite3
import subprocess
import sys
from decimal import Decimal

import pandas as pd
import pytest
from helpers import workings_command
from markdown_it import MarkdownIt

import workings
from workings.core.answers import Input
from workings.core.loop import run_sync
from workings.core.steps import Program
from workings.core.values import decode, identical, plain
from workings.inputs import POSTGRES_TOOL, open_sources
from workings.records.export import export
from workings.records.record import opened
from workings.runtime.runner import Runner
from workings.tools.functions import as_tools

pytestmark = pytest.mark.slow

# Runs a script where Workings can't be imported, then brings it in to write the value exactly.
HARNESS = """
import json, runpy, sys
sys.modules["workings"] = None
answer = runpy.run_path(sys.argv[1], run_name="__main__")["answer"]
del sys.modules["workings"]
from workings.guest.codec.encoding import encode
print(json.dumps(encode(answer)))
"""
MARKUP = "<img src=x onerror=alert(1)> [a](http://example.invalid) ``` </pre> \x1b[31m"


def exported(path, form="script", **given):
    record, folder = opened(path)
    return export(record, form, folder, given)


@pytest.fixture
def same_value(record, tmp_path):
    def check(path, **given):
        script, elsewhere = tmp_path / "exported.py", tmp_path / "elsewhere"
        script.write_text(exported(path, **given), encoding="utf-8")
        elsewhere.mkdir()
        command = [sys.executable, "-c", HARNESS, script]
        done = subprocess.run(command, capture_output=True, text=True, cwd=elsewhere, check=False)
        assert done.returncode == 0, done.stderr
        value = decode(json.loads(done.stdout.splitlines()[-1]))
        assert identical(plain(value), plain(record.answer.value)), (value, record.answer.value)
        return script.read_text(encoding="utf-8")

    return check


@pytest.mark.parametrize(
    "code",
    [
        "ans = 2 ** 20000",
        "x = math.hypot(20, 21)\n(x,\n x + 1)  # both",
        "import random\ndef solution():\n    return random.random()\nprint('It is', solution())",
        "from __future__ import annotations\ndef solution() -> Unknown:\n    return 3",
        "import numpy as np\nanswer = np.random.rand()",
        "import datetime\nnow = datetime.datetime.now()\nimport uuid, numpy\n"
        "answer = [uuid.uuid4().hex, now, numpy.random.default_rng().random()]",
        "from fractions import Fraction\nprint(Fraction(1, 3))",
        "print(f'{1 / 8:.4f}')",
        "print('working')\nprint(f'{1 / 8:.4f}')",
        "answer = list({'a', 'b', 'c', 'd', 'e', 'f'})",
    ],
)
def test_a_script_gives_the_value(record, same_value, code):
    assert "WITHOUT A SANDBOX" in same_value(record(code))[:200]


def test_sessions_tools_and_parts(record, same_value):
    def rate(currency: str):
        return {"EUR": {"buy": Decimal("1.10")}}[currency]

    first = "try:\n    rate('X')\nexcept KeyError:\n    r = rate(currency='EUR')['buy']"
    cells = first, "1 / 0", "print('once:', r)\nprint('twice:', 2 * r)\nprint('end: ok')"
    same_value(record(*cells, "The answer is 2.20.", strategy="interleave", tools=[rate]))


def test_a_messy_table_is_read_from_its_file(tax, same_value):
    script = same_value(tax)
    assert "Müller" not in script and "cp1252" in script


def test_a_table_that_only_workings_can_read_is_carried(record, same_value, tmp_path):
    (tmp_path / "t.json").write_text('[{"a": {"b": 1.5}, "on": "2026-01-31"}, {"a": {"b": null}}]')
    assert "1.5" in same_value(record("answer = t", tables={"t": tmp_path / "t.json"}))


def test_a_sheet_is_read_from_its_workbook(record, same_value, tmp_path):
    frame = pd.DataFrame({"part": ["bolt", "beam"], "n": [2, 3], "kg": [1.25, None]})
    frame.assign(on=pd.Timestamp("2026-01-31")).to_excel(
        tmp_path / "t.xlsx", index=False, startrow=2
    )
    assert (
        "bolt" not in same_value(record("t", tables={"t": tmp_path / "t.xlsx"})).split("---", 1)[1]
    )


def test_a_chain_of_sql_and_python(record, same_value, november):
    sql = "```sql\nSELECT taxable, sum(Betrag), current_date FROM t GROUP BY 1 ORDER BY 1\n```"
    stages = ["python: a", "sql: b", "python: c"]
    replies = "t['Betrag'] = 0\nanswer = 1", sql, "answer = [previous, t.Betrag.sum()]"
    same_value(record(*replies, strategy="chain", stages=stages, tables={"t": november}))


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("sql", "SELECT n, n * 2 AS m FROM t; -- done"),
        ("python", "answer = query('SELECT n FROM t').n.sum() + int(open('in/n.txt').read())"),
    ],
)
def test_a_database_and_a_file(record, same_value, tmp_path, language, code):
    connection = sqlite3.connect(tmp_path / "shop.db")
    connection.executescript("CREATE TABLE t (n INTEGER); INSERT INTO t VALUES (4), (NULL);")
    connection.close()
    (tmp_path / "n.txt").write_text("3")
    files = {"in/n.txt": tmp_path / "n.txt"}
    same_value(record(code, language=language, db=tmp_path / "shop.db", files=files))


def test_the_notebook_runs(record, november, tmp_path, monkeypatch):
    import nbclient
    import nbformat

    code = "import random, datetime\nprint(t.Betrag.sum() + random.random(), datetime.date.today())"
    path = record(code, tables={"t": november})
    assert workings_command("export", path, "-o", tmp_path / "n.ipynb").returncode == 0
    notebook = nbformat.read(tmp_path / "n.ipynb", as_version=4)
    nbformat.validate(notebook)
    monkeypatch.setenv("PATH", f"{os.path.dirname(sys.executable)}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    nbclient.NotebookClient(notebook, timeout=300, startup_timeout=300).execute()
    assert notebook.cells[-1].outputs[0].text.strip() == record.answer.text


@pytest.mark.parametrize(
    ("language", "code"), [("sql", "SELECT 1.50"), ("python", "answer = query('SELECT 1.50')")]
)
def test_a_server_is_answered_for_by_the_record(record, same_value, sandbox, language, code):
    server = Input(name="db", kind="database", details={"engine": "postgresql", "tables": []})
    rows = {"columns": ["n"], "rows": [[Decimal("1.50")]]}
    tools = as_tools({POSTGRES_TOOL: lambda sql, parameters: rows})
    runner = Runner(sandbox, open_sources(like=[server]), tools)
    ran = run_sync(runner.run(Program(code=code, language=language)))
    path = record("1")
    record.answer = dataclasses.replace(
        record.answer, candidate=ran.run.value, inputs=(server,), derivation=(ran,), steps=(ran,)
    )
    record.answer.save(path)
    assert workings.replay(path).identical
    same_value(path)


def test_what_cannot_be_exported_says_so(record, tax, december, november):
    with pytest.raises(workings.UsageError, match="not what the record was made from"):
        exported(tax, invoices=december())
    november.unlink()
    with pytest.raises(workings.UsageError, match="--file invoices=PATH"):
        exported(tax)
    assert "85.40" in exported(tax, "markdown")
    with pytest.raises(workings.UsageError, match="program in bash"):
        exported(record("echo 1", language="bash"))
    with pytest.raises(workings.UsageError, match="no program gave"):
        exported(record("1 / 0"), "notebook")


def test_a_question_stays_a_comment(record):
    question = 'coding: utf-7\nboom()\rboom()\x0cboom() """\\'
    assert "boom" not in ast.dump(ast.parse(exported(record("1 + 1", question=question))))


def test_text_stays_text(record):
    code = f"print({MARKUP!r})\nanswer = [{{{MARKUP!r}: {MARKUP!r}}}]".replace("```", "` ` `")
    path = record(f"{MARKUP}\n```python\n{code}\n```", question=MARKUP)
    report = MarkdownIt("commonmark").enable("table").render(exported(path, "markdown"))
    for page in (exported(path, "html"), record.answer._repr_html_(), report):
        assert "&lt;img src=x" in page and "<table>" in page
        assert "<img" not in page and "<a " not in page and "\x1b" not in page
    assert "\x1b" not in workings_command("show", path).stdout


def test_months_are_not_thirty_days_in_a_script(record, same_value):
    path = record("SELECT age(DATE '2026-03-15', DATE '2026-01-15')", language="sql")
    assert record.answer.value == "2 months"
    same_value(path)


def test_a_total_beside_a_table_is_laid_out(record, november):
    code = "answer = {'total': 1300, 'largest': invoices.nlargest(1, 'Betrag')[['Kunde', 'Nr']]}"
    path = record(code, tables={"invoices": november})
    assert "**largest**\n\n| Kunde | Nr |" in exported(path, "markdown")
    assert "<caption>largest</caption>" in exported(path, "html")
    shown = workings_command("show", path).stdout
    assert "  total: 1300\n  largest:\n    Kunde   Nr\n    Müller   1\n" in shown
