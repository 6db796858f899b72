import pytest
from helpers import ScriptedModel, fenced

import workings

NOVEMBER = (
    "Rechnungen November\n\n"
    "Nr;Datum;Kunde;Betrag;taxable\n"
    "1;03.11.2026;Müller;1.200,50;ja\n"
    "2;14.11.2026;Café Süd;80,00;nein\n"
    "3;28.11.2026;Weiß;19,50;ja\n"
    "Summe;;;1.300,00;\n"
)
TAX = """\
rate = 0.07
taxed = invoices[invoices["taxable"] == "ja"]
answer = round_money(taxed["Betrag"].sum() * rate)"""


@pytest.fixture
def record(tmp_path, sandbox):
    """Answer with the given programs, or whole replies, and return the saved record's path."""

    def make(*replies, question="What is it?", strategy="pal", language=None, **options):
        replies = [
            r if "```" in r or r.endswith(".") else fenced(r, language or "python") for r in replies
        ]
        settings = {"repairs": 0, "checks": False, **options.pop("settings", {})}
        solver = workings.Solver(
            ScriptedModel(*replies),
            strategy=strategy,
            language=language,
            sandbox=sandbox,
            **settings,
        )
        make.answer = solver.ask(question, **options)
        make.answer.save(tmp_path / "record.json")
        return tmp_path / "record.json"

    return make


@pytest.fixture
def november(tmp_path):
    path = tmp_path / "nov.csv"
    path.write_text(NOVEMBER, encoding="cp1252")
    return path


@pytest.fixture
def december(tmp_path):
    """Write November's file without its total, and with some words replaced."""

    def write(*pairs):
        text = NOVEMBER.partition("Summe")[0]
        for old, new in pairs:
            text = text.replace(old, new)
        (tmp_path / "dec.csv").write_text(text, encoding="cp1252")
        return tmp_path / "dec.csv"

    return write


@pytest.fixture
def tax(record, november):
    return record(TAX, question="Tax at 7% on the taxable rows?", tables={"invoices": november})


@pytest.fixture
def forge():
    """Change a record as a stranger could: with a digest that matches."""
    import json

    from workings.records.record import digest_of

    def change(path, edit):
        data = json.loads(path.read_text(encoding="utf-8"))
        edit(data)
        path.write_text(json.dumps(data | {"digest": digest_of(data)}))
        return path

    return change
