"""With hide_values, no request holds a cell, whatever the programs do with it."""

import re
import sqlite3

import pytest
from helpers import ScriptedModel, fenced

import workings
from workings.inputs import open_sources

# Each cell as it is, and as these programs transform it.
CANARY = re.compile("(?i)zqx|xqz|7391|14782")
TEXT = "Report for zqxtitle\n\nname,amount\nzqxcanary,7391.25\nzqxother,7391.5\n"
CARELESS = [
    "raise ValueError(t.name[0])",
    "answer = {}[t.name[0][::-1].upper()]",
    "answer = getattr(t, t.name[0])",
    "raise type(t.name[0] + 'Error', (Exception,), {})('\\n  line 1: ' + t.name[0])",
    "print(t)\nanswer = int(t.name[0])",
    "answer = -t[t.name != 'z' + ''].amount.sum() * 1.0001",
    "answer = t[t.name == 'canary'].amount",
    "print(t.name[0])\nanswer = open('notes.txt').read()",
    "answer = t.amount[0] * 2",
]


def sent(model):
    return "\n".join(repr(request.messages) for request in model.requests)


def solver(sandbox, model, **settings):
    settings |= {"repairs": 12, "max_steps": 40, "repair_findings": True}
    return workings.Solver(model=model, sandbox=sandbox, **settings)


def lookup(name: str) -> str:
    """Say a name back."""
    return name


@pytest.mark.parametrize("hide", [True, False])
@pytest.mark.parametrize("strategy", ["pal", "interleave", "agent", "chain", "auto"])
def test_no_strategy_sends_a_cell(sandbox, csv, strategy, hide):
    programs = CARELESS if hide else CARELESS[-1:]
    ending = ["That is all."] if strategy in ("interleave", "agent") else []
    model = ScriptedModel(*map(fenced, programs), *ending)
    solver(sandbox, model, strategy=strategy, hide_values=hide).ask(
        "How many are there?",
        tables={"t": csv(TEXT)},
        files={"notes.txt": b"zqxnotes"},
        tools=[lookup] if strategy == "agent" else None,
        stages=["Find it.", "Report it."] if strategy == "chain" else None,
        validate=lambda value: isinstance(value, float) or f"{value} is no number",
        explain=True,
    )
    assert bool(CANARY.search(sent(model))) != hide
    assert "amount" in sent(model)


@pytest.mark.parametrize("strategy", ["calculator", "cot", "direct"])
def test_nor_does_one_without_a_program(sandbox, csv, strategy):
    model = ScriptedModel("The answer is 5.")
    solver(sandbox, model, strategy=strategy, hide_values=True).ask(
        "How many?", tables={"t": csv(TEXT)}, validate=lambda value: "it is not 7391"
    )
    assert not CANARY.search(sent(model))


def test_nor_does_a_chat(sandbox, csv):
    model = ScriptedModel(fenced("answer = t.name[0]"), fenced("answer = t.amount[0]"), "{answer}")
    with solver(sandbox, model, hide_values=True).chat(tables={"t": csv(TEXT)}) as chat:
        assert chat.ask("Who is first?").value == "zqxcanary"
        chat.ask("And their amount?", explain=True)
    assert "Who is first?" in repr(model.requests[1].messages)
    assert not CANARY.search(sent(model))


def test_nor_does_sql(ask, csv, tmp_path):
    hidden = {"settings": {"hide_values": True}, "language": "sql"}
    programs = ("SELECT name::INT FROM t", "SELECT sum(amount) FROM t WHERE name = 'canary'")
    assert not CANARY.search(ask(*programs, tables={"t": csv(TEXT)}, **hidden)[1])

    connection = sqlite3.connect(tmp_path / "t.db")
    connection.executescript("CREATE TABLE t (name DEFAULT 'zqx'); INSERT INTO t VALUES ('zqx')")
    connection.close()
    programs = ("SELECT json_extract('{}', name) FROM t", "SELECT 1 FROM t WHERE name = 'z'")
    assert not CANARY.search(ask(*programs, db=tmp_path / "t.db", **hidden)[1])


def test_the_model_still_learns_enough_to_repair(csv):
    sources = open_sources(tables={"t": csv(TEXT)})
    code = "answer = t['amout']"
    text = sources.scrubbed(f"The program failed. KeyError: 'amout'\n  line 1: {code}", code=code)
    assert "KeyError" in text and "'amout'" in text and f"line 1: {code}" in text
    assert "amout" not in sources.scrubbed("KeyError: 'amout'\n  line 1: amout")
