import json
import pickle

import pandas as pd
import pytest
from helpers import ScriptedModel, fenced, workings_command

import workings

QUESTION = "What was claimed for travel?"
WRONG = 'answer = round_money(claims[claims["category"] == "Travel"]["amount_eur"].sum())'
RIGHT = WRONG.replace('] == "Travel"', '].str.lower() == "travel"')


def kinds(answer):
    return [finding.kind for finding in answer.findings]


def test_the_other_value_is_never_the_answer_and_its_program_gives_it(answer_by):
    answer = answer_by(QUESTION, WRONG)
    (finding,) = answer.findings
    assert (answer.text, finding.alternative.text, finding.line) == ("6079.32", "9131.64", 1)
    assert answer.usage.requests == 1
    adopted = answer_by(QUESTION, finding.alternative.program)
    assert (adopted.text, adopted.findings) == ("9131.64", ())


@pytest.mark.parametrize("switch", ["audit", "checks"])
def test_it_can_be_turned_off(switch, answer_by):
    answer = answer_by(QUESTION, WRONG, **{switch: False})
    assert (answer.findings, answer.lineage) == ((), ())
    with pytest.raises(workings.NoValueError, match="audited"):
        answer.source_rows()


def test_a_strong_finding_goes_back_to_the_model_once_with_its_facts(answer_by):
    model = ScriptedModel(fenced(WRONG), fenced(RIGHT))
    answer = answer_by(QUESTION, WRONG, model=model, repairs=2)
    assert (answer.text, answer.findings) == ("9131.64", ())
    assert "'TRAVEL'" in model.requests[1].messages[-1].content

    stubborn = ScriptedModel(fenced(WRONG))
    answer = answer_by(QUESTION, WRONG, model=stubborn, repairs=5)
    assert (len(stubborn.requests), kinds(answer)) == (2, ["other_spellings"])


def test_a_weak_finding_is_left_to_the_user(answer_by):
    answer = answer_by("How much was paid?", "answer = payments.amount.sum()", repairs=2)
    assert (kinds(answer), answer.usage.requests) == (["repeated_rows"], 1)


def test_with_hidden_values_the_model_gets_no_fact(answer_by):
    model = ScriptedModel(fenced(WRONG))
    answer = answer_by(QUESTION, WRONG, model=model, repairs=1, hide_values=True)
    sent = model.requests[1].messages[-1].content
    assert "ignore case" in sent
    assert not any(fact in sent for fact in ("TRAVEL", "15", "9131", "6079"))
    assert "TRAVEL" in answer.findings[0].message


def test_a_tool_is_never_called_again(answer_by):
    calls = []

    def rate() -> int:
        """The rate."""
        calls.append(1)
        return 2

    answer = answer_by(QUESTION, f"{WRONG} * rate()", tools=[rate], strategy="pal")
    assert (len(calls), answer.findings[0].alternative.text) == (1, "18263.28")


def test_a_choice_that_needs_another_tool_call_is_not_tried_and_not_passed(answer_by):
    calls = []

    def double(amount: float) -> float:
        """Twice the amount."""
        calls.append(amount)
        return 2 * amount

    program = 'answer = double(float(claims[claims.category == "Travel"].amount_eur.sum()))'
    answer = answer_by(QUESTION, program, tools=[double], strategy="pal")
    assert len(calls) == 1
    assert "Could not be tried: treating the spellings in category as one." in answer.evidence


def test_a_choice_that_runs_out_of_time_is_not_tried(traps):
    program = f"{WRONG}\nwhile answer > 9000: pass"
    model = ScriptedModel(fenced(program))
    answer = workings.ask(QUESTION, model=model, tables={"claims": traps["claims"]}, timeout=3)
    assert (answer.text, answer.findings) == ("6079.32", ())
    assert any(each.startswith("Could not be tried") for each in answer.evidence)


def test_it_works_under_a_policy_on_imports(traps):
    with workings.Sandbox(allowed_imports=["pandas", "decimal", "typing"]) as sandbox:
        model = ScriptedModel(
            fenced('answer = claims[claims.category == "Travel"].amount_eur.sum()')
        )
        answer = workings.ask(QUESTION, model=model, tables=traps, sandbox=sandbox, repairs=0)
    assert kinds(answer) == ["other_spellings"]


def test_the_evidence_says_what_made_no_difference(answer_by):
    answer = answer_by(QUESTION, RIGHT)
    assert answer.confidence == "unchecked"
    said = " ".join(answer.evidence)
    assert "made no difference: treating the spellings in category as one" in said
    assert "repeated rows in claims" in said


def test_a_follow_up_is_doubted_only_for_what_it_depends_on(sandbox, traps):
    programs = (
        "paid = payments.amount.sum()\nanswer = round(paid, 2)",
        "answer = round(orders.amount.sum(), 2)",
        "answer = round(paid * 2, 2)",
    )
    solver = workings.Solver(ScriptedModel(*map(fenced, programs)), sandbox=sandbox)
    with solver, solver.chat(tables={n: traps[n] for n in ("payments", "orders")}) as chat:
        _, other, doubled = map(
            chat.ask, ("What was paid?", "And ordered?", "Double what was paid.")
        )
    assert other.findings == ()
    assert doubled.findings[0].alternative.text == "36611.48"
    assert list(doubled.source_rows()) == ["payments"]


def test_a_close_call_of_the_reader_is_tried_the_other_way(sandbox, tmp_path):
    path = tmp_path / "fees.csv"
    path.write_text("name,fee\nAnn,10\nBo,20\nCy,40\nTotal,75\n")

    def ask(program):
        model = ScriptedModel(fenced(program))
        return workings.ask("Fees?", model=model, tables={"fees": path}, sandbox=sandbox)

    assert ask("answer = fees.fee.min()").findings == ()
    answer = ask("answer = fees.fee.sum()")
    (other,) = (each.alternative for each in answer.findings if each.kind == "reading")
    assert {answer.value, other.value} == {70, 145}
    assert workings.read_table(path, **other.options).frame.fee.sum() == other.value


def test_a_row_of_totals_that_was_set_aside_is_evidence_and_no_doubt(sandbox, tmp_path):
    path = tmp_path / "costs.csv"
    path.write_text("item,cost\nrent,700.50\npower,120.25\nwater,31.10\nTotal,851.85\n")
    model = ScriptedModel(fenced("answer = round_money(costs.cost.sum())"))
    answer = workings.ask("Total?", model=model, tables={"costs": path}, sandbox=sandbox)
    assert (answer.text, answer.findings) == ("851.85", ())
    assert any("1703.70" in each for each in answer.evidence)


def test_a_record_keeps_the_audit_and_a_replay_audits_new_data(answer_by, traps, tmp_path):
    clean = traps["claims"].frame.assign(category=lambda t: t.category.str.title())
    clean.to_csv(tmp_path / "claims.csv", index=False)
    answer = answer_by(QUESTION, WRONG, tables={"claims": tmp_path / "claims.csv"})
    answer.save(tmp_path / "record.json")
    assert answer.findings == ()

    same = workings.replay(tmp_path / "record.json")
    assert same.identical
    assert same.lineage == answer.lineage
    pd.testing.assert_frame_equal(same.source_rows()["claims"], answer.source_rows()["claims"])

    messy = workings.replay(answer, tables={"claims": traps["claims"]}, force=True)
    assert "other_spellings" in kinds(messy)
    mended = workings.replay(messy, tables={"claims": clean})
    assert "other_spellings" not in kinds(mended)


def test_an_answer_can_still_be_pickled(answer_by):
    answer = pickle.loads(pickle.dumps(answer_by(QUESTION, WRONG)))
    assert len(answer.source_rows()["claims"]) == 30


def test_the_command_shows_the_finding_and_the_lineage_and_saves_the_rows(traps, tmp_path):
    replies = tmp_path / "replies.jsonl"
    replies.write_text(json.dumps({"question": QUESTION, "reply": fenced(WRONG)}))
    ask = ("ask", QUESTION, "--file", traps["claims"].source, "--model", f"recorded:{replies}")
    done = workings_command(
        *ask, "--repairs", 0, "--rows", "rows.csv", "--save", "r.json", cwd=tmp_path
    )
    assert done.stdout == "6079.32\n"
    assert "Taken as one, it is 9131.64." in done.stderr
    lineage = "claims, 60 rows → where category == 'Travel', 30 → sum of amount_eur"
    assert lineage in done.stderr
    rows = pd.read_csv(tmp_path / "rows.csv")
    assert (len(rows), rows["line"][0], round(rows.amount_eur.sum(), 2)) == (30, 3, 6079.32)

    shown = workings_command("show", "r.json", cwd=tmp_path).stdout
    assert lineage in shown and "30 rows of claims (lines 3" in shown
    workings_command("export", "r.json", "--out", "r.html", cwd=tmp_path)
    assert "The rows behind it" in (tmp_path / "r.html").read_text()
