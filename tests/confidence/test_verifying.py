import asyncio

import pandas as pd
import pytest
from helpers import ScriptedModel, fenced

import workings
from workings.core.chat import Completion
from workings.core.errors import ModelUnavailableError

JARS = "A crate holds 12 jars. How many jars are in 7 crates?"
RIGHT, WRONG = fenced("answer = 12 * 7"), fenced("answer = 12 + 7")
IN_WORDS = "There are 7 * 12 = 84 jars.\nThe answer is 84."

EQUATION = "Solve for x: 4x + 9 = 61"
SOLVED, MISSOLVED = fenced("answer = (61 - 9) / 4"), fenced("answer = (61 + 9) / 4")
SOLVED_IN_WORDS = "The answer is 13."
CHECKER = fenced("answer = 4 * previous + 9 == 61")


@pytest.fixture
def ask(sandbox):
    def ask(question, model, *, asking=None, **options):
        options = {"verify": True, "repairs": 0, "checks": False} | options
        return workings.Solver(model, sandbox=sandbox, **options).ask(question, **asking or {})

    return ask


def test_words_confirm_a_program_without_seeing_it(ask):
    answer = ask(JARS, model := ScriptedModel(RIGHT, IN_WORDS))
    assert (answer.value, answer.confidence, answer.program) == (84, "agreed", "answer = 12 * 7")
    assert answer.evidence == (
        "2 of 2 solutions gave this value, by a program and by reasoning in words.",
    )
    assert model.requests[1].messages[-1].content == JARS


def test_a_slip_in_the_words_is_recomputed(ask):
    answer = ask(JARS, ScriptedModel(RIGHT, IN_WORDS.replace("84", "82")))
    assert (answer.value, answer.confidence) == (84, "agreed")


@pytest.mark.parametrize("strategy", ["calculator", "cot"])
def test_a_program_confirms_words(ask, strategy):
    answer = ask(JARS, model := ScriptedModel(IN_WORDS, RIGHT), strategy=strategy)
    assert (answer.value, answer.confidence, answer.computed) == (84, "agreed", True)
    assert "Python program" in model.requests[1].messages[0].content


def test_disagreement_draws_more_and_the_change_is_said(ask):
    answer = ask(JARS, ScriptedModel(WRONG, IN_WORDS, RIGHT, IN_WORDS))
    assert (answer.value, answer.confidence, answer.usage.requests) == (84, "agreed", 4)
    assert "changed from 19" in answer.evidence[0]
    assert answer.derivation[-1].run.value == 84


def test_one_route_agreeing_with_itself_does_not_overrule_another(ask):
    answer = ask(JARS, ScriptedModel(WRONG, IN_WORDS, WRONG, IN_WORDS, WRONG))
    assert (answer.value, answer.confidence) == (19, "doubtful")
    assert "2 gave 84, by reasoning in words." in answer.evidence


def test_a_stated_value_never_replaces_a_computed_one(ask):
    stated = "The answer is 84."
    answer = ask(JARS, ScriptedModel(WRONG, stated, fenced("1 / 0"), stated, fenced("1 / 0")))
    assert (answer.value, answer.computed, answer.confidence) == (19, True, "doubtful")


def test_a_stated_value_never_stands_in_for_failed_programs(ask):
    answer = ask(JARS, ScriptedModel(*[fenced("1 / 0"), "The answer is 84."] * 2, fenced("1 / 0")))
    assert answer.failure == "runtime_error"


def test_naming_another_model_verifies_with_it(ask):
    other = ScriptedModel(fenced("answer = 7 * 12"))
    other.name = "other"
    answer = ask(JARS, ScriptedModel(RIGHT), verify=False, verify_model=other)
    assert (answer.confidence, len(other.requests)) == ("agreed", 1)
    assert "the model other" in answer.evidence[0]


def test_a_vote_is_verified_as_a_whole(ask):
    answer = ask(JARS, ScriptedModel(RIGHT, RIGHT, IN_WORDS), samples=3)
    assert (answer.confidence, answer.usage.requests) == ("agreed", 3)


@pytest.mark.parametrize(
    "checker",
    [
        CHECKER,
        fenced("assert 4 * previous + 9 == 61"),
        fenced("from sympy import Eq, S\nanswer = Eq(4 * S(previous) + 9, 61.0)"),
    ],
)
def test_a_checking_program_that_tells_right_from_wrong(ask, checker):
    answer = ask(EQUATION, model := ScriptedModel(SOLVED, SOLVED_IN_WORDS, checker))
    assert (answer.value, answer.confidence) == (13, "checked")
    assert answer.program == "answer = (61 - 9) / 4"
    assert "13" not in model.requests[2].messages[-1].content


@pytest.mark.parametrize(
    "checker",
    [
        "answer = 4 * 13 + 9 == 61",
        "answer = 4 * 14 + 9 == 61",
        "previous = 14\nanswer = 4 * previous + 9 == 61",
        "answer = previous == 13",
        "answer = 4 * previous + 9 >= 61",
        "answer = 4 * previous + nine == 61",
        "answer = (61 - 9) / previous",
    ],
)
def test_a_poor_checking_program_counts_neither_way(ask, checker):
    answer = ask(EQUATION, ScriptedModel(SOLVED, SOLVED_IN_WORDS, fenced(checker)))
    assert (answer.value, answer.confidence, answer.usage.requests) == (13, "agreed", 3)
    assert "counts for nothing" in answer.evidence[-1]


def test_a_checking_program_overrules_agreement(ask):
    mistaken = "The answer is 17.5."
    answer = ask(EQUATION, ScriptedModel(MISSOLVED, mistaken, CHECKER, SOLVED, SOLVED_IN_WORDS))
    assert (answer.value, answer.confidence) == (13, "checked")
    assert "which the checking program rejects" in " ".join(answer.evidence)
    stuck = ask(EQUATION, ScriptedModel(MISSOLVED, mistaken, CHECKER, MISSOLVED))
    assert (stuck.value, stuck.confidence) == (17.5, "doubtful")


def test_a_value_stated_as_text_is_checked_once_a_program_reaches_it(ask):
    answer = ask(
        EQUATION, ScriptedModel(MISSOLVED, r"The answer is \frac{26}{2}.", CHECKER, SOLVED)
    )
    assert (answer.value, answer.confidence, answer.usage.requests) == (13, "checked", 4)


def test_symbolic_roots_go_back_into_their_equation(ask):
    program = fenced("from sympy import *\nx = Symbol('x')\nanswer = solve(x**2 - 7, x)")
    checker = fenced("answer = all((x**2 - 7).expand() == 0 for x in previous)")
    answer = ask("Solve x^2 = 7.", ScriptedModel(program, program, checker))
    assert answer.confidence == "checked"


@pytest.mark.parametrize("verify", [True, "review"])
def test_data_is_verified_with_no_value_shown_to_the_model(ask, verify):
    sales = pd.DataFrame({"shop": ["north", "south", "south"], "jars": [5101, 2203, 3307]})
    model = ScriptedModel(
        fenced("answer = sales.groupby('shop')['jars'].sum()"),
        fenced("SELECT shop, sum(jars) AS n FROM sales GROUP BY shop ORDER BY 2 DESC", "sql"),
    )
    asking = {"tables": {"sales": sales}}
    answer = ask("Jars by shop?", model, asking=asking, hide_values=True, verify=verify)
    assert answer.confidence == ("agreed" if verify is True else "unchecked")
    assert len(model.requests) == 2
    said = " ".join(message.content for each in model.requests for message in each.messages)
    assert not any(secret in said for secret in ("5101", "5510", "south"))


def test_the_callers_checks_are_evidence(ask):
    asking = {"validate": lambda value: value % 12 == 0}
    assert ask(JARS, ScriptedModel(RIGHT), asking=asking, verify=False).confidence == "checked"
    flagged = ScriptedModel(fenced("jars = 12 * 7\nanswer = -12 * 35"))
    assert ask(JARS, flagged, asking=asking, verify=False, checks=True).confidence == "doubtful"


def test_a_review_that_approves_raises_no_level(ask):
    answer = ask(JARS, model := ScriptedModel(WRONG, "Fine.\nVerdict: yes."), verify="review")
    assert (answer.value, answer.confidence) == (19, "unchecked")
    assert "Answer: 19" in model.requests[1].messages[-1].content


def test_a_review_that_objects_gets_a_new_solution(ask):
    model = ScriptedModel(WRONG, "Multiply them.\nVerdict: no.", RIGHT)
    answer = ask(JARS, model, verify="review")
    assert (answer.value, answer.confidence) == (84, "doubtful")
    assert "changed from 19" in answer.evidence[0]
    assert "Multiply them." in model.requests[2].messages[-1].content


def test_running_out_of_tokens_keeps_the_first_answer(ask):
    answer = ask(JARS, ScriptedModel(RIGHT, IN_WORDS), token_budget=5)
    assert (answer.value, answer.confidence, answer.usage.requests) == (84, "unchecked", 1)
    assert answer.evidence == ("The budget of tokens ran out before verification was done.",)
    disputed = ask(JARS, ScriptedModel(WRONG, IN_WORDS, RIGHT), token_budget=10)
    assert (disputed.value, disputed.confidence) == (19, "doubtful")


@pytest.mark.slow
def test_running_out_of_time_keeps_the_first_answer(ask):
    class Stalling:
        name = "stalling"

        async def complete(self, request, on_text=None):
            await asyncio.sleep(3600 * request.sample)
            return Completion(RIGHT)

    ask(JARS, Stalling(), verify=False)  # the sandbox's start is not under test
    answer = ask(JARS, Stalling(), time_budget=6)
    assert (answer.value, answer.confidence) == (84, "unchecked")
    assert answer.evidence == ("The budget of time ran out before verification was done.",)


def test_an_outage_while_verifying_raises(ask):
    with pytest.raises(ModelUnavailableError):
        ask(JARS, ScriptedModel(RIGHT, ModelUnavailableError("The model is down.")))
