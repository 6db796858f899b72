"""`checks=[...]`."""

import numpy as np
import pandas as pd
import pytest
from helpers import ScriptedModel, fenced

import workings

NEGATIVE, POSITIVE = fenced("answer = 3 - 10"), fenced("answer = 10 - 3")


@pytest.fixture
def ask(sandbox):
    def ask(*replies, **options):
        model = ScriptedModel(*replies)
        question = options.pop("question", "How far apart are 3 and 10?")
        return workings.ask(question, model=model, sandbox=sandbox, **options), model

    return ask


def says(answer):
    return "It is negative." if answer.value < 0 else None


def judges(answer):
    """It is negative."""
    return np.int64(answer.value) >= 0


def asserts(answer):
    if answer.value < 0:
        raise AssertionError("It is negative.")


def yields(answer):
    yield from ["It is negative."] * (answer.value < 0)


async def awaits(answer):
    return says(answer)


@pytest.mark.parametrize("check", [says, judges, asserts, yields, awaits])
def test_a_check_doubts_a_value_or_is_named_in_its_evidence(ask, check):
    answer, _ = ask(NEGATIVE, checks=[check])
    finding = workings.Finding(kind=check.__name__, message="It is negative.")
    assert (answer.value, answer.confidence) == (-7, "doubtful")
    assert answer.findings.count(finding) == answer.steps.count(finding) == 1
    answer, _ = ask(POSITIVE, checks=[check])
    assert (answer.findings, answer.confidence) == ((), "unchecked")
    assert answer.evidence == (f"It passed your own checks: {check.__name__}.",)


def test_a_strong_finding_is_repaired(ask):
    def distance(answer):
        return answer.value >= 0 or workings.Finding(kind="sign", message="Use abs.", strong=True)

    answer, model = ask(NEGATIVE, POSITIVE, checks=[distance])
    assert answer.value == 7
    assert "Use abs." in model.requests[1].messages[-1].content


def test_the_built_in_checks_still_run(ask):
    answer, _ = ask(fenced("answer = 7"), question="What is 17% of 4,321?", checks=[says])
    assert answer.confidence == "doubtful"


def test_a_stated_value_is_checked_too(ask):
    answer, _ = ask("The answer is -7.", strategy="cot", checks=[says], min_confidence="unchecked")
    assert (answer.status, answer.findings[-1].kind) == ("abstained", "says")


def test_of_a_chain_only_the_last_value_is_checked_and_only_once(ask):
    seen = []
    ask(NEGATIVE, fenced("answer = -previous"), stages=["Subtract", "Flip"], checks=[seen.append])
    assert [(each.question, each.value) for each in seen] == [("How far apart are 3 and 10?", 7)]


def test_a_check_can_read_the_rows_behind_the_value(ask):
    def few_rows(answer):
        return f"It rests on {len(answer.source_rows()['sales'])} rows."

    sales = pd.DataFrame({"region": ["N", "S", "N"], "amount": [5, 6, 7]})
    program = fenced("answer = sales[sales['region'] == 'N']['amount'].sum()")
    answer, _ = ask(program, question="Total in N?", tables={"sales": sales}, checks=[few_rows])
    assert answer.findings[-1].message == "It rests on 2 rows."


@pytest.mark.parametrize("check", [lambda answer: answer.value["x"], lambda answer: [5]])
def test_a_check_that_breaks_has_not_passed_and_loses_nothing(ask, check, tmp_path):
    answer, _ = ask(POSITIVE, checks=[check])
    assert (answer.value, answer.findings[0].kind) == (7, "check_failed")
    assert "TypeError" in answer.findings[0].message
    answer.save(tmp_path / "record.json")


@pytest.mark.parametrize("checks", [says, ["says"]])
def test_what_is_no_list_of_functions_is_refused(checks):
    with pytest.raises(workings.UsageError, match=r"checks=\[my_check\]"):
        workings.Solver(ScriptedModel(), checks=checks)
