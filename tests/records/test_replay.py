import datetime
import itertools
import json
import os
import sqlite3
from decimal import Decimal
from fractions import Fraction

import pandas as pd
import pytest
from helpers import ScriptedModel, fenced, workings_command

import workings
from workings.records.replay.entry import as_function, replay_async

pytestmark = pytest.mark.slow

MONTE_CARLO = """\
import datetime
now = datetime.datetime.now()
import random, numpy as np
answer = [sum(random.random() for _ in range(999)), np.random.rand(), now]"""


def test_chance_and_the_clock_differ_between_runs_and_not_on_replay(record):
    record(MONTE_CARLO)
    first = record.answer.value
    again = workings.replay(record(MONTE_CARLO))
    assert all(a != b for a, b in zip(first, record.answer.value, strict=True))
    assert again.identical and again.value == record.answer.value and not again.differences


def test_every_digit_survives_a_new_process(record):
    done = workings_command("replay", record("answer = 2 ** 20000"), "--json")
    result = json.loads(done.stdout)
    assert done.returncode == 0 and "identical" in done.stderr and result["identical"]
    assert len(result["text"]) == 6021 and result["text"] == record.answer.text
    assert {"status", "value", "computed", "program", "findings", "explanation"} <= result.keys()


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("sql", "SELECT random()"),
        ("javascript", "answer = Math.random()"),
        ("bash", "echo $RANDOM"),
    ],
)
def test_other_languages(record, language, code):
    assert workings.replay(record(code, language=language)).identical


def test_a_chain_passes_on_the_new_value(record):
    path = record(
        "n = 6\nanswer = n * 7", "answer = previous + 1", strategy="chain", stages=["a", "b"]
    )
    assert workings.replay(path).identical
    assert workings.replay(path, set={"n": 10}).value == 71


def test_a_session_and_one_line_of_what_it_printed(record):
    cells = "n = 3", "1 / 0", "for k in range(n): print('k:', 11 * k + 11)\nprint('done: ok')"
    path = record(*cells, "The answer is 22.", strategy="interleave")
    assert record.answer.part == "line:1"
    assert (workings.replay(path).identical, workings.replay(path).value) == (True, 22)
    assert workings.replay(path, set={"n": 5}).failure == "changed_input"


def test_a_follow_up_replays_the_conversation(sandbox, tmp_path):
    model = ScriptedModel(fenced("price = 4\nanswer = price * 2"), fenced("answer = price * 3"))
    with workings.Solver(model, strategy="pal", sandbox=sandbox).chat() as chat:
        chat.ask("Two at 4?")
        chat.ask("And 3?").save(tmp_path / "r.json")
    assert workings.replay(tmp_path / "r.json").identical
    assert workings.replay(tmp_path / "r.json", set={"price": 5}).value == 15


def test_a_repaired_stage_of_a_follow_up_replays(sandbox):
    model = ScriptedModel(*map(fenced, ("answer = 3 * 2", "x = previous", "answer = previous * 2")))
    with workings.Solver(model, sandbox=sandbox).chat() as chat:
        assert workings.replay(chat.ask("Twice?", stages=["find", "double"])).identical


async def test_an_answer_replays_without_a_file(record):
    record("answer = 6 * 7")
    assert (await replay_async(record.answer)).identical


@pytest.mark.parametrize(
    ("code", "schema", "value"),
    [("answer = 10 / 2", int, 5), ("answer = '{\"a\": 1}'", {"type": "object"}, {"a": 1})],
)
def test_a_value_that_a_schema_converted(record, code, schema, value):
    again = workings.replay(record(code, schema=schema))
    assert again.identical and again.value == value


def test_answers_without_a_value(record):
    crashed = workings.replay(record("n = 0\nanswer = 1 / n"))
    assert (crashed.status, crashed.identical) == ("failed", True)
    stated = workings.replay(record("The answer is 4.", strategy="cot"))
    assert (stated.status, stated.identical) == ("failed", False) and "stated" in stated.error
    withheld = workings.replay(record("answer = 2 + 2", settings={"min_confidence": "agreed"}))
    assert (withheld.status, withheld.identical, withheld.text) == ("abstained", True, None)


def test_tools_are_served_from_the_record(record):
    counter, asked = itertools.count(1), []

    def rate(currency: str):
        asked.append(currency)
        return {"EUR": Decimal("1.10"), "GBP": Decimal("1.30")}[currency]

    code = """\
currency = "EUR"
try:
    rate("XXX")
except Exception as error:
    said = str(error)
try:
    price = rate(currency)
except Exception:
    price = 0
answer = [price, ticket(), ticket(), said]"""
    path = record(code, tools={"rate": rate, "ticket": lambda: next(counter)})
    assert workings.replay(path).identical and len(asked) == 2
    stopped = workings.replay(path, set={"currency": "GBP"})
    assert stopped.failure == "unrecorded_call" and "rate('GBP')" in stopped.error
    live = workings.replay(path, set={"currency": "GBP"}, tools=[rate])
    assert live.value[:3] == [Decimal("1.30"), 1, 2] and "out of date" in live.notes[0]


def test_a_difference_names_its_likely_cause(record, forge):
    def older(data):
        data["versions"]["sympy"] = "0.7"
        data["answer"]["derivation"][0]["run"]["value"] = data["answer"]["candidate"] = 5

    done = workings_command("replay", forge(record("import sympy\nanswer = 2 + 2"), older))
    assert done.returncode == 1 and done.stdout == "4\n"
    assert "was 5, and is now 4" in done.stderr and "sympy was 0.7" in done.stderr


def test_a_stated_value_that_the_program_never_gave(record, forge):
    path = forge(record("answer = 2 + 2"), lambda data: data["answer"].update(candidate=5))
    again = workings.replay(path)
    assert not again.identical and again.value == 4 and "states 5" in again.differences[0]


def test_a_record_has_no_say_in_the_sandbox(record, forge):
    def loosen(data):
        data["answer"]["settings"] |= {"timeout": 9999, "backend": "none"}
        last = data["answer"]["derivation"][0]
        last["program"]["code"] = "while True: pass"
        last["run"]["limits"] |= {"timeout": 9999, "processes": 50}

    with workings.Sandbox(timeout=0.3) as sandbox:
        again = workings.replay(forge(record("answer = 1 + 1"), loosen), sandbox=sandbox)
        assert again.steps[-1].run.limits == sandbox.limits
    assert again.failure == "timeout" and "allowed 9999 s" in " ".join(again.differences)


@pytest.mark.parametrize("how", ["up", "absolute", "link", "pipe", "other hash", "no hash"])
def test_a_record_cannot_choose_a_file_of_the_host(record, forge, tmp_path, how):
    canary, folder = tmp_path / "canary.txt", tmp_path / "inbox"
    canary.write_text("canary")
    folder.mkdir()
    path = record("answer = open('a.txt').read()", files={"a.txt": canary}).rename(
        folder / "r.json"
    )
    named = {"up": {"source": "../canary.txt"}, "absolute": {"source": str(canary)}}
    named["no hash"] = {"sha256": ""}
    forge(path, lambda data: data["answer"]["inputs"][0].update(named.get(how, {})))
    if how == "link":
        (folder / "canary.txt").symlink_to(canary)
    elif how == "pipe":
        os.mkfifo(folder / "canary.txt")
    elif "hash" in how:
        (folder / "canary.txt").write_text("another")
    with pytest.raises(workings.UsageError, match=r"--file a\.txt=PATH"):
        workings.replay(path)
    assert workings.replay(path, files={"a.txt": canary}).value == "canary"


def test_the_same_file_beside_the_record_and_next_months(tax, december):
    assert workings.replay(tax).identical
    new = workings.replay(tax, tables={"invoices": december(("19,50", "799,50"))})
    assert new.value == Decimal("140.00") and not new.identical
    assert "dec.csv" in new.changes[0] and "85.40" in new.differences[0]


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (("19,50;ja", "19,50;Ja"), "has 'Ja', which the program has not seen"),
        (("19,50;ja", "19,50;"), "1 empty cell"),
        (("Betrag", "Beträge"), "'Betrag' of invoices is missing. Did you mean 'Beträge'"),
        (("19,50", "offen"), "held numbers, and now holds text"),
    ],
)
def test_new_data_of_another_form_stops(tax, december, change, said):
    stopped = workings.replay(tax, tables={"invoices": december(change)})
    assert (stopped.status, stopped.failure, stopped.text) == ("failed", "changed_input", None)
    assert said in stopped.error


def test_changes_that_the_program_does_not_rely_on(tax, december):
    new = december(("Müller", "Meier"), ("Datum", "Tag"), (",50", ""), (",00", ""))
    assert workings.replay(tax, tables={"invoices": new}).value == Decimal("85.33")


def test_the_command_stops_and_can_be_forced(tax, december, tmp_path):
    new = december(("19,50;ja", "19,50;Ja"))
    stopped = workings_command("replay", tax, "--file", f"invoices={new}")
    assert (stopped.returncode, stopped.stdout) == (1, "") and "'Ja'" in stopped.stderr
    forced = workings_command(
        "replay", tax, "--file", new, "--force", "--save", tmp_path / "d.json"
    )
    assert (forced.returncode, forced.stdout) == (0, "84.04\n") and "'Ja'" in forced.stderr
    assert workings.replay(tmp_path / "d.json").identical


@pytest.mark.parametrize("others", [2, 80])
@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("python", "answer = t[t.city.isin(['Köln', 'Bonn'])].n.sum()"),
        ("python", "answer = t[t['city'].str.startswith('Köl')].n.sum()"),
        ("python", "answer = t.city.map({'Köln': 2}).sum()"),
        ("python", "answer = t.query(\"city == 'Köln'\").n.sum()"),
        ("sql", "SELECT sum(n) FROM t WHERE city IN ('Köln')"),
        ("sql", "SELECT sum(n) FROM t WHERE city LIKE 'Köl%'"),
    ],
)
def test_categories_however_they_are_tested(record, language, code, others):
    def table(*cities):
        return {"t": pd.DataFrame({"city": [*cities, *(f"c{n}" for n in range(others))], "n": 1})}

    path = record(code, language=language, tables=table("Köln"))
    assert "'KÖLN'" in workings.replay(path, tables=table("Köln", "KÖLN")).error
    same = workings.replay(path, tables=table("Köln", "Köln"))
    assert same.value == 2 * record.answer.value
    assert any("too many values" in note for note in same.notes) == (others > 50)


def test_a_new_code_that_counts_stops_and_a_larger_amount_does_not(record):
    def table(status, n):
        return {"t": pd.DataFrame({"status": [1, 2, status], "n": [1, 2, n]})}

    path = record("answer = t[(t.status != 2) & (t.n > 0)].n.sum()", tables=table(1, 3))
    assert "has 3, which" in workings.replay(path, tables=table(3, 3)).error
    assert workings.replay(path, tables=table(1, 900)).value == 901


@pytest.mark.parametrize(
    ("rows", "stops"),
    [
        ("t.day.dt.month == 11", True),
        ("t.day.between('2026-11-01', '2026-11-30')", True),
        ("t.day.dt.year == 2026", False),
    ],
)
def test_a_program_that_names_the_old_month_stops(record, rows, stops):
    def table(day):
        return {"t": pd.DataFrame({"day": pd.to_datetime([day]), "n": [5]})}

    path = record(f"answer = t[{rows}].n.sum()", tables=table("2026-11-03"))
    assert (workings.replay(path, tables=table("2026-12-03")).failure == "changed_input") == stops


def test_a_database(record, tmp_path):
    def database(name, column, *rows):
        with sqlite3.connect(tmp_path / name) as connection:
            connection.execute(f"CREATE TABLE sales (paid TEXT, {column} INTEGER)")
            connection.executemany("INSERT INTO sales VALUES (?, ?)", rows)
        connection.close()
        return tmp_path / name

    old = database("a.db", "n", ("yes", 1), ("no", 2))
    path = record("SELECT sum(n) FROM sales WHERE paid = 'yes'", language="sql", db=old)
    assert workings.replay(path).identical
    assert workings.replay(path, db=database("b.db", "n", ("yes", 7))).value == 7
    assert "'Yes'" in workings.replay(path, db=database("c.db", "n", ("Yes", 7))).error
    assert "missing" in workings.replay(path, db=database("d.db", "m", ("yes", 7))).error


def test_words_about_the_old_value_are_dropped(record, forge):
    path = record("n = 6\nanswer = n * 7", template="It is {answer:.1f}.")
    assert workings.replay(path).explanation == "It is 42.0."
    for template, sentence in (("It is {answer:.1f}.", "It is 49.0."), ("6 give {answer}", None)):
        forge(path, lambda data, t=template: data["answer"]["settings"].update(template=t))
        assert workings.replay(path, set={"n": 7}).explanation == sentence


def test_the_clock_stays_unless_it_is_set(record):
    path = record("from datetime import date\nn = 1\nanswer = date.today().year + n")
    assert "clock still says" in workings.replay(path, set={"n": 2}).notes[0]
    assert workings.replay(path, now=datetime.date(1999, 1, 1)).value == 2000


@pytest.mark.parametrize(
    ("old", "given", "value"),
    [
        ("10", "12.5", 12.5),
        ("2.5", "3", 3.0),
        ("7 / 100", "-0.19", -0.19),
        ("Decimal('9.99')", "12.50", Decimal("12.50")),
        ("Decimal('9.99')", 0.1, Decimal("0.1")),
        ("Fraction(1, 3)", "2/7", Fraction(2, 7)),
        ("'é'", "007", "007"),
        ("'a'", "x'); print('y", "x'); print('y"),
        ("True", "false", False),
        ("date(2026, 1, 1)", "2027-02-03", datetime.date(2027, 2, 3)),
        ("[1, 2]", "3,4", [3, 4]),
        ("{'a': Decimal('1')}", {"b": Decimal("2.50")}, {"b": Decimal("2.50")}),
    ],
)
def test_setting_keeps_the_type(record, old, given, value):
    imports = (
        "from decimal import Decimal\nfrom fractions import Fraction\nfrom datetime import date"
    )
    path = record(f"{imports}\ndef solution():\n    é, x = 'ü', {old}\n    return [x, é]")
    assert repr(workings.replay(path, set={"x": given}).value) == repr([value, "ü"])


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("javascript", "const price = 2;\nanswer = price * 3"),
        ("bash", "price=2\necho $((price * 3))"),
        ("sql", "SET VARIABLE price = 2; SELECT getvariable('price') * 3"),
    ],
)
def test_setting_in_other_languages(record, language, code):
    assert workings.replay(record(code, language=language), set={"price": 5}).value == 15


@pytest.mark.parametrize(
    ("values", "said"),
    [
        ({"cost": 1}, "no input named 'cost'. It has: price = 2, sizes"),
        ({"price": "__import__('os').getpid()"}, "takes a number"),
        ({"price": "1,200"}, "takes a number"),
        ({"sizes": "[open('x')]"}, "takes a list"),
        ({"n": 3}, "several values"),
    ],
)
def test_bad_settings(record, values, said):
    path = record("price = 2\nsizes = [1]\nn = 1\nm = n\nn = 2\nanswer = price * n * m * sizes[0]")
    with pytest.raises(workings.UsageError, match=said):
        workings.replay(path, set=values)


def test_a_record_as_a_function(tax, december):
    total = as_function(tax)
    assert (total(), total(rate=0.1)) == (Decimal("85.40"), Decimal("122.00"))
    assert total(invoices=december(("19,50", "799,50")), rate=0.5) == 1000
    with pytest.raises(workings.NoValueError, match="'Ja'"):
        total(invoices=december((";ja", ";Ja")))
    with pytest.raises(workings.UsageError, match="takes: invoices, rate"):
        total(tax=1)


def test_a_missing_package_is_named(record, forge):
    def needs_more(data):
        data["versions"]["absent_library"] = "1.2"
        data["answer"]["derivation"][0]["program"]["code"] = "import absent_library\nanswer = 2"

    error = workings.replay(forge(record("answer = 1 + 1"), needs_more)).error
    assert "version 1.2" in error and "pip install absent_library" in error


def test_a_document_is_given_as_it_was_to_ask(record, tmp_path):
    (tmp_path / "in").mkdir()
    (rules := tmp_path / "in" / "rules.md").write_text("The fee is 7.")
    path = record("answer = len(open('rules.md').read())", documents=[rules])
    assert workings.replay(path, documents=[rules]).identical
