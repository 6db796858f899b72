"""`chat.save` and `solver.chat(resume=)`."""

import json

import pytest
from helpers import ScriptedModel, fenced

import workings

TOTAL = fenced("total = int(sales['amount'].sum())\nanswer = total")


@pytest.fixture
def saved(sandbox, tmp_path):
    (tmp_path / "sales.csv").write_text("region,amount\nNorth,100\nSouth,250\n")
    (tmp_path / "rules.md").write_text("Refunds are left out of every total.\n")
    solver = workings.Solver(ScriptedModel(TOTAL), sandbox=sandbox, audit=False)
    data = {"tables": {"sales": tmp_path / "sales.csv"}, "documents": [tmp_path / "rules.md"]}
    with solver.chat(**data) as chat:
        chat.ask("What is the total amount?")
        chat.save(tmp_path / "chat.json")
    return tmp_path / "chat.json"


@pytest.fixture
def model():
    return ScriptedModel(fenced("answer = total * 2"))


@pytest.fixture
def solver(model, sandbox):
    return workings.Solver(model, sandbox=sandbox, audit=False, repairs=0)


def test_a_chat_goes_on_with_the_data_that_lies_beside_it(saved, solver, model):
    with solver.chat(resume=saved) as chat:
        chat.save(saved)  # before its session is rebuilt
    with solver.chat(resume=saved) as chat:
        assert chat.ask("Twice that?").value == 700
        chat.save(saved)
    (request,) = model.requests
    told = " ".join(message.content for message in request.messages)
    assert "That gave 350" in told and "Refunds are left out" in told
    assert len(json.loads(saved.read_text())["records"]) == 2


def test_changed_data_is_used_only_when_it_is_given(saved, solver):
    (sales := saved.with_name("sales.csv")).write_text("region,amount\nNorth,1\nSouth,2\n")
    with pytest.raises(workings.UsageError, match="has changed"):
        solver.chat(resume=saved)
    with solver.chat(resume=saved, tables={"sales": sales}) as chat:
        assert chat.ask("Twice that?").value == 6


def test_a_program_that_now_fails_is_left_out_but_not_lost(saved, solver, caplog):
    (other := saved.with_name("other.csv")).write_text("region,net\nNorth,1\nSouth,2\n")
    with solver.chat(resume=saved, tables={"sales": other}) as chat:
        assert chat.ask("Twice that?").status == "failed"
        chat.save(saved)
    assert "now fails" in caplog.text
    assert len(json.loads(saved.read_text())["records"]) == 1


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "cut short"),
        ("[]", "not a saved chat"),
        ('{"format": "workings-chat", "version": 2}', "newer Workings"),
        ('{"format": "workings-chat", "version": 1}', "damaged at inputs"),
    ],
)
def test_a_file_that_is_no_chat_is_refused(solver, tmp_path, text, said):
    (tmp_path / "chat.json").write_text(text)
    with pytest.raises(workings.UsageError, match=said):
        solver.chat(resume=tmp_path / "chat.json")


@pytest.mark.parametrize("seconds", [float("nan"), "inf"])
def test_a_chat_that_could_not_be_saved_again_is_refused(saved, solver, seconds):
    data = json.loads(saved.read_text())
    data["records"][0]["answer"]["seconds"] = seconds
    saved.write_text(json.dumps(data))
    with pytest.raises(workings.UsageError, match="not finite"):
        solver.chat(resume=saved)
