import json
import random

import pandas as pd
import pytest
from helpers import ScriptedModel, fenced, workings_command

import workings
from workings.inputs import parse_definitions, with_approved, with_term

FILE = """\
# Agreed with finance
version = 1

[terms]
"net revenue" = "the amount of paid invoices, less the handling fee"
"handling fee" = "2.75% of the amount"
churn = { meaning = "no order in 90 days", aliases = ["lost customers"] }
"""
SALES = {"sales": pd.DataFrame({"customer": ["Zwiebel AG", "Ott"], "amount": [7331.25, 20.0]})}


@pytest.fixture
def definitions(tmp_path):
    (tmp_path / "d.toml").write_text(FILE)
    return tmp_path / "d.toml"


def prompt_of(model):
    return "\n".join(message.content for message in model.requests[-1].messages)


def asked(sandbox, question, code, **options):
    model = ScriptedModel(fenced(code, options.get("language", "python")))
    answer = workings.ask(question, model=model, sandbox=sandbox, strategy="pal", **options)
    return answer, prompt_of(model)


def test_the_model_is_shown_what_bears_on_the_question(sandbox, definitions, tmp_path):
    code = "answer = sales.amount.sum() * (1 - 0.0275)"
    answer, prompt = asked(sandbox, "Net revenues?", code, tables=SALES, definitions=definitions)
    assert "2.75% of the amount" in prompt and "90 days" not in prompt
    answer.save(tmp_path / "r.json")
    said = "The model was shown the term 'net revenue', the term 'handling fee'."
    assert said in json.loads((tmp_path / "r.json").read_text())["answer"]["evidence"]
    _, prompt = asked(sandbox, "Any lost customer?", code, tables=SALES, definitions=definitions)
    assert "90 days" in prompt and "2.75%" not in prompt


def test_the_checks_take_a_terms_numbers_as_given(sandbox, definitions):
    question, code = "What percentage is the handling fee?", "answer = 2.75"
    assert not asked(sandbox, question, code, definitions=definitions)[0].findings
    assert asked(sandbox, question, code)[0].findings


def test_a_follow_up_keeps_its_terms_and_can_have_new_ones(sandbox, definitions):
    model = ScriptedModel(fenced("answer = sales.amount.sum()"))
    with workings.Solver(model, sandbox=sandbox).chat(
        tables=SALES, definitions=definitions
    ) as chat:
        chat.ask("Net revenue?")
        chat.ask("And for Ott?")
        assert "2.75%" in prompt_of(model)
        chat.ask("And now?", definitions=parse_definitions(with_term(FILE, "Handling Fee", "3%")))
        assert "handling fee: 3%" in prompt_of(model)


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("python", "# 7331.25\nanswer = sales[sales.customer == 'Zwiebel AG']['amount'].sum()"),
        ("python", "answer = min(7331.25, sales['amount'].max()) # Zwiebel"),
        ("sql", "SELECT sum(amount) /* 7331.25 */ FROM sales WHERE customer = 'Zwiebel AG'"),
        ("javascript", "answer = sales.find(r => r.customer == 'Zwiebel AG').amount"),
    ],
)
def test_an_approved_answer_with_and_without_hidden_values(sandbox, language, code):
    data = {"tables": SALES, "language": language}
    first, _ = asked(sandbox, "What did the top customer spend?", code, **data)
    text = with_approved(with_approved(FILE, first), first)
    data["definitions"] = parse_definitions(text)
    (approved,) = data["definitions"].answers
    assert "# Agreed with finance" in text and (approved.program, approved.value) == (
        code,
        "7331.25",
    )
    assert code in asked(sandbox, "What does our top customer spend?", code, **data)[1]
    assert code not in asked(sandbox, "How many rows are there?", code, **data)[1]
    _, prompt = asked(sandbox, "Top customer's spend?", code, hide_values=True, **data)
    assert "approved" in prompt and "7331" not in prompt and "Zwiebel" not in prompt


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("version = 2", "newer Workings"),
        ("net revenue is amount less refunds", "line 1"),
        ("[terms]\na = “b”", "curly quotes"),
        ('"net revenue" = "x"', r"Under a line \[terms\]"),
        ('[terms]\nfee = "a"\nFee = "b"', "twice"),
        ('[terms]\nfee = {means = "a"}', "Did you mean 'meaning'"),
        ('[terms]\nfee = ""', "meaning of the term 'fee' is missing"),
        ('[answers]\nquestion = "q"', r"\[\[answers\]\]"),
        ('[[answers]]\nquestion = "q"', "program of approved answer 1"),
        ("a = " + "[" * 5000, "nested|not valid"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_file_names_its_fault(text, said):
    with pytest.raises(workings.UsageError, match=said):
        parse_definitions(text)


def test_any_term_survives_being_written():
    chance, text = random.Random(1), ""
    for _ in range(60):
        name, meaning = (
            "x" + "".join(chance.choices("a\"'\\\n.=#[é\x7f", k=6)) + "y" for _ in "12"
        )
        text = with_term(text, name, meaning)
        assert {t.name: t.meaning for t in parse_definitions(text).terms}[name] == meaning


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_command_reads_a_file_from_notepad(tmp_path, encoding):
    (tmp_path / "d.toml").write_text(FILE, encoding=encoding, newline="\r\n")
    reply = {"question": "Handling fee on 200?", "reply": "answer = 200 * 0.0275"}
    (tmp_path / "r.jsonl").write_text(json.dumps(reply))
    flags = ("--model", "recorded:r.jsonl", "--definitions", "d.toml", "--json")
    done = workings_command("ask", reply["question"], *flags, cwd=tmp_path)
    assert "the term 'handling fee'" in " ".join(json.loads(done.stdout)["evidence"])
