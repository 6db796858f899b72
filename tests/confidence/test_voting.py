import asyncio

import pandas as pd
import pytest
from helpers import ScriptedModel, fenced

import workings
from workings.core.chat import Completion, Usage
from workings.core.errors import ModelUnavailableError

QUESTION = "A crate holds 12 jars. How many jars are in 7 crates?"
RIGHT, ALSO_RIGHT, WRONG = "answer = 12 * 7", "answer = 7.0 * 12", "answer = 12 + 7"
FLAGGED = "jars = 12 * 7\nanswer = -12 / 35"


def drawing(*programs):
    return ScriptedModel(lambda request: fenced(programs[request.sample % len(programs)]))


@pytest.fixture
def ask(sandbox):
    def ask(model, *, question=QUESTION, asking=None, checks=False, **options):
        solver = workings.Solver(model, sandbox=sandbox, repairs=0, checks=checks, **options)
        return solver.ask(question, **asking or {})

    return ask


def test_a_safe_lead_ends_the_vote(ask):
    answer = ask(model := drawing(RIGHT, ALSO_RIGHT), samples=40)
    assert (answer.value, answer.confidence, answer.program) == (84, "agreed", RIGHT)
    assert answer.evidence == ("3 of 3 solutions gave this value.",)
    assert {(r.sample, r.temperature) for r in model.requests} == {(0, 0), (1, 0.7), (2, 0.7)}


def test_no_sample_is_drawn_that_could_not_change_the_winner(ask):
    assert ask(drawing(RIGHT), samples=3).usage.requests == 2


def test_a_narrow_lead_does_not_end_a_short_vote(ask):
    assert ask(drawing(WRONG, RIGHT, WRONG, RIGHT, RIGHT), samples=5).value == 84


def test_an_outvoted_first_solution_is_replaced_aloud(ask):
    answer = ask(drawing(WRONG, RIGHT, RIGHT), samples=3)
    assert (answer.value, answer.program, answer.confidence) == (84, RIGHT, "agreed")
    assert "changed from 19" in answer.evidence[0]
    assert "1 gave 19." in answer.evidence
    assert [step.kind for step in answer.steps if step.type == "note"] == ["changed"]


def test_a_tie_keeps_the_first_and_is_doubtful(ask):
    answer = ask(drawing(WRONG, RIGHT), samples=2)
    assert (answer.value, answer.confidence) == (19, "doubtful")
    withheld = ask(drawing(WRONG, RIGHT), samples=2, min_confidence="unchecked")
    assert (withheld.status, withheld.candidate) == ("abstained", 19)


def test_a_flagged_solution_counts_for_less(ask):
    answer = ask(drawing(FLAGGED, RIGHT), samples=2, checks=True)
    assert (answer.value, answer.findings) == (84, ())


def test_failures_have_no_vote(ask):
    answer = ask(drawing("1 / 0", "1 / 0", RIGHT), samples=3)
    assert (answer.value, answer.confidence) == (84, "unchecked")
    assert ask(drawing("1 / 0"), samples=3).failure == "runtime_error"


def test_a_letter_and_a_value_vote_for_one_option(ask):
    model = drawing("answer = 5", "answer = 5", "answer = 19", RIGHT, "answer = 'B'")
    assert ask(model, samples=5, asking={"choices": ["19", "84"]}).value == 84


def test_tables_agree_by_their_labelled_rows(ask):
    sales = pd.DataFrame({"shop": ["a", "b", "b"], "jars": [1, 2, 3]})
    by_shop = "answer = sales.groupby('shop')['jars'].sum()"
    mislabelled = f"{by_shop}.set_axis(['b', 'a'])"
    model = drawing(mislabelled, by_shop, f"{by_shop}.reset_index(name='n')[::-1]")
    answer = ask(model, samples=3, asking={"tables": {"sales": sales}})
    assert (answer.value.to_dict(), answer.confidence) == ({"a": 1, "b": 5}, "agreed")


class Stalling:
    """Answers the samples in `replies`, once all three have been asked for, and no others."""

    name = "stalling"

    def __init__(self, replies):
        self.replies, self.cancelled, self.all_asked = replies, [], asyncio.Barrier(3)

    async def complete(self, request, on_text=None):
        try:
            await self.all_asked.wait()
            if request.sample not in self.replies:
                await asyncio.Event().wait()
        except asyncio.CancelledError:
            self.cancelled.append(request.sample)
            raise
        if isinstance(reply := self.replies[request.sample], Exception):
            raise reply
        return Completion(fenced(reply))


def test_an_outage_raises_and_cancels_the_rest(ask):
    model = Stalling({1: ModelUnavailableError("The model is down.")})
    with pytest.raises(ModelUnavailableError):
        ask(model, samples=9)
    assert sorted(model.cancelled) == [0, 2]


@pytest.mark.slow
def test_the_time_budget_keeps_what_has_come(ask):
    ask(drawing(RIGHT))  # the sandbox's start is not under test
    answer = ask(Stalling({1: RIGHT}), samples=9, time_budget=6)
    assert (answer.value, answer.confidence) == (84, "unchecked")
    assert "budget of time" in answer.evidence[-1]
    assert ask(Stalling({}), samples=9, time_budget=0.3).failure == "budget"


def test_the_token_budget_holds_across_samples(ask):
    def spending(request):
        usage = Usage(requests=1, output_tokens=min(40, request.max_tokens))
        return Completion(fenced(f"answer = {request.sample} + 1"), usage=usage)

    answer = ask(ScriptedModel(spending), samples=9, token_budget=100)
    assert (answer.value, answer.usage.output_tokens) == (1, 100)
    assert "budget of tokens" in answer.evidence[-1]
