import pytest
from helpers import ScriptedModel, fenced

import workings
from workings.models import Profile

QUESTION = "A crate holds 48 jars. Of 37 crates, 215 jars break. How many jars are left?"
DOUBTED = fenced("jars = 37 * 48\nbroken = 215\nanswer = broken - jars")
IN_WORDS = "There are 37 * 48 = 1766 jars. So 1766 - 215 = 1551 are left. The answer is 1551."


def ask(sandbox, *replies, second_attempt=True, **options):
    model = ScriptedModel(*replies)
    model.profile = Profile(second_attempt=second_attempt)
    return workings.ask(QUESTION, model=model, sandbox=sandbox, **options), len(model.requests)


def test_another_value_replaces_the_doubted_one_and_says_so(sandbox, tmp_path):
    answer, calls = ask(sandbox, DOUBTED, IN_WORDS)
    assert (answer.value, answer.confidence, calls) == (1561, "doubtful", 2)
    (finding,) = answer.findings
    assert finding.kind == "attempts_differ" and "-1561" in finding.message
    assert workings.replay(answer).value == 1561


def test_a_typed_in_value_that_is_then_computed_is_no_longer_doubted(sandbox):
    answer, _ = ask(sandbox, fenced("answer = 1561"), IN_WORDS)
    assert (answer.value, answer.findings) == (1561, ())
    assert "37 * 48" in answer.program


@pytest.mark.parametrize(
    "second",
    [
        "I can't tell.",
        "unanswerable: too hard",
        "37 * 48 = 1776. 215 - 1776 = -1561. The answer is -1561.",
        workings.ModelUnavailableError("It is down."),
    ],
)
def test_a_second_attempt_that_is_no_better_leaves_the_first(second, sandbox):
    answer, calls = ask(sandbox, DOUBTED, second)
    assert (answer.value, answer.confidence, calls) == (-1561, "doubtful", 2)
    assert "broken - jars" in answer.program


@pytest.mark.parametrize(
    ("first", "options"),
    [
        (fenced("answer = 37 * 48 - 215"), {}),
        (DOUBTED, {"repairs": 0}),
        (DOUBTED, {"second_attempt": False}),
    ],
)
def test_there_is_none_unless_it_is_needed_and_allowed(first, options, sandbox):
    assert ask(sandbox, first, IN_WORDS, **options)[1] == 1
