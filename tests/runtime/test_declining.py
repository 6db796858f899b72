import json

import pandas as pd
import pytest
from helpers import ScriptedModel, fenced, workings_command

import workings

SALES = pd.DataFrame({"region": ["North", "South"], "amount": [100, 23]})
TOTAL = fenced("answer = sales['amount'].sum()")


def ask(sandbox, *replies, **options):
    model = ScriptedModel(*replies)
    tables = {"sales": SALES}
    answer = workings.ask(
        "What is the profit?", model=model, sandbox=sandbox, tables=tables, **options
    )
    return answer, len(model.requests)


@pytest.mark.parametrize("strategy", ["pal", "interleave"])
@pytest.mark.parametrize(
    ("reply", "failure", "error"),
    [
        ("unanswerable: There are no costs.", "unanswerable", "There are no costs."),
        ("**Unanswerable:** There are no costs.", "unanswerable", "There are no costs."),
        ("Let me see.\n\nUNANSWERABLE - no costs", "unanswerable", "no costs"),
        (fenced('answer = "unanswerable: no costs"'), "unanswerable", "no costs"),
        (fenced("# unanswerable: no costs"), "unanswerable", "no costs"),
        ("```\nunanswerable: no costs\n```", "unanswerable", "no costs"),
        (f"unanswerable: no costs\n{TOTAL}", "unanswerable", "no costs"),
        ("needs_clarification: Gross or net?", "needs_clarification", "Gross or net?"),
        ("Needs clarification: Gross or net?", "needs_clarification", "Gross or net?"),
        ("The table doesn't contain costs, so I can't say.", "unanswerable", None),
        ("There is no cost column in `sales`.", "unanswerable", None),
        ("Profit for 2024 cannot be calculated from these 2 rows.", "unanswerable", None),
        ("Costs are not in the provided data.", "unanswerable", None),
        ("Do you mean gross or net profit?", "needs_clarification", None),
    ],
)
def test_a_model_that_declines_is_not_pushed(sandbox, strategy, reply, failure, error):
    answer, calls = ask(sandbox, reply, TOTAL, strategy=strategy)
    assert (answer.status, answer.failure, calls) == ("abstained", failure, 1)
    assert answer.error == (error or reply)
    with pytest.raises(workings.NoValueError):
        _ = answer.value


@pytest.mark.parametrize(
    "reply",
    [
        "It comes to 42.",
        "There is no total column, but it comes to 42.",
        "I can't calculate that without access to the file.",
        "The table has no missing values, so I would add up the amounts.",
        "It is 42. Would you like anything else?",
        f"The table has no total column, so I add up.\n{TOTAL}",
        fenced("# unanswerable: only if it is empty\nanswer = sales['amount'].sum()"),
    ],
)
def test_other_words_are_no_refusal(sandbox, reply):
    assert ask(sandbox, reply, TOTAL)[0].value == 123


@pytest.mark.parametrize("strategy", ["chain", "auto", "calculator", "cot", "direct"])
def test_every_strategy_can_decline(sandbox, strategy):
    answer, _ = ask(sandbox, "unanswerable: no costs", strategy=strategy)
    assert (answer.status, answer.error) == ("abstained", "no costs")


def test_a_remark_beside_a_result_is_no_refusal(sandbox):
    cell = fenced("print(sales['amount'].sum())")
    remark = "The table has no total column, and the amounts add up to 123."
    assert ask(sandbox, cell, remark, strategy="interleave")[0].value == 123


def test_an_echo_of_the_question_is_no_question_back(sandbox):
    question = "Which amount do all the sales come to?"
    model = ScriptedModel(question, TOTAL)
    assert (
        workings.ask(question, model=model, sandbox=sandbox, tables={"sales": SALES}).value == 123
    )


def test_a_chat_goes_on_from_the_users_reply(sandbox, tmp_path):
    model = ScriptedModel("needs_clarification: Which region?", TOTAL)
    with workings.Solver(model, sandbox=sandbox).chat(tables={"sales": SALES}) as chat:
        chat.ask("What were the sales there?").save(tmp_path / "asked.json")
        assert chat.ask("All of them.").value == 123
    said = [message.content for message in model.requests[1].messages[-3:]]
    assert said[:2] == ["What were the sales there?", "needs_clarification: Which region?"]
    kept = json.loads((tmp_path / "asked.json").read_text())["answer"]
    assert (kept["status"], kept["failure"]) == ("abstained", "needs_clarification")


@pytest.mark.slow
def test_the_command_says_so(tmp_path):
    replies = {"Sales there?": "needs_clarification: Which region?", "All.": TOTAL}
    rows = (json.dumps({"question": question, "reply": r}) for question, r in replies.items())
    (tmp_path / "replies.jsonl").write_text("\n".join(rows))
    SALES.to_csv(tmp_path / "sales.csv", index=False)
    flags = ("--model", "recorded:replies.jsonl", "--file", "sales.csv", "--quiet")
    done = workings_command("ask", "Sales there?", "--json", *flags, cwd=tmp_path)
    assert (done.returncode, json.loads(done.stdout)["failure"]) == (1, "needs_clarification")
    assert "Which region?" in done.stderr
    done = workings_command("chat", *flags, stdin="Sales there?\nAll.\n", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (0, "123\n")
