import pytest
from models.servers import asking, stream
from models.test_openai import PYTHON, fails

import workings
from workings.core.chat import Message, Request, Usage
from workings.core.errors import ModelUnavailableError
from workings.models import load_model

THOUGHT = {"type": "reasoning", "id": "r", "summary": [{"text": "hm"}], "encrypted_content": "e"}
CALL = {"type": "function_call", "call_id": "c1", "name": "python", "arguments": "{}"}
USAGE = {"input_tokens": 5, "output_tokens": 9, "output_tokens_details": {"reasoning_tokens": 4}}


def text(words):
    return {"type": "message", "content": [{"type": "output_text", "text": words}]}


def response(*output, status="completed", **more):
    return {"status": status, "output": output, "usage": USAGE, "error": None, **more}


def delta(words):
    return {"type": "response.output_text.delta", "delta": words}


@pytest.fixture
def model(provider):
    options = {"api": "responses", "reasoning_effort": "low"}
    return load_model("openai:x", base_url=provider.url, options=options)


WHOLE = response(THOUGHT, text("Let me."), CALL)
BEGUN = {"type": "response.created", "response": response(status="in_progress")}
ENDED = {"type": "response.completed", "response": WHOLE}


@pytest.mark.parametrize("reply", [WHOLE, stream(BEGUN, delta("Let"), delta(" me."), ENDED)])
async def test_a_call_goes_back_with_its_reasoning(provider, model, reply):
    provider.will(reply)
    pieces = []
    got = await model.complete(asking("Q", functions=(PYTHON,), seed=1), pieces.append)
    assert ("".join(pieces), got.reasoning, got.finish) == ("Let me.", "hm", "function_calls")
    assert got.usage == Usage(requests=1, input_tokens=5, output_tokens=9, reasoning_tokens=4)
    turns = (Message("assistant", got.text, got.function_calls), Message("tool", "1", call_id="c1"))
    await model.complete(Request(messages=turns, max_tokens=100, token_budget=200))
    first, second = (seen.body for seen in provider.seen)
    assert first.keys() == {"model", "input", "tools", "store", "stream", "reasoning"}
    assert (first["store"], first["tools"][0]["name"]) == (False, "python")
    result = {"type": "function_call_output", "call_id": "c1", "output": "1"}
    assert second["input"] == [THOUGHT, text("Let me."), CALL, result]
    assert second["max_output_tokens"] == 200


@pytest.mark.parametrize(
    ("reply", "finish"),
    [
        (
            response(status="incomplete", incomplete_details={"reason": "max_output_tokens"}),
            "length",
        ),
        (response(status="incomplete", incomplete_details={"reason": "content_filter"}), "refusal"),
        (response({"type": "message", "content": [{"refusal": "No."}]}), "refusal"),
    ],
)
async def test_reports_why_a_reply_ended(provider, model, reply, finish):
    provider.will(reply)
    assert (await model.complete(asking())).finish == finish


@pytest.mark.parametrize(
    "failure",
    [
        stream(BEGUN, delta("answer = 2")),
        stream(BEGUN, {"type": "error", "message": "Busy"}),
        response(status="failed", error={"code": "server_error", "message": "Busy"}),
    ],
)
async def test_half_a_reply_is_never_used(provider, model, failure):
    provider.will(failure, response(text("answer = 25")), failure)
    assert (await model.complete(asking())).text == "answer = 25"
    with pytest.raises(ModelUnavailableError):
        await model.complete(asking())


def test_a_question_is_answered_through_it(provider):
    provider.will(response(THOUGHT, text("```python\nanswer = 6 * 7\n```")))
    options = {"base_url": provider.url, "model_options": {"api": "responses"}}
    assert workings.ask("What is 6 times 7?", model="openai:gpt-6", **options).value == 42


async def test_less_budget_than_the_api_takes(provider, model):
    assert (await model.complete(asking(max_tokens=9, token_budget=9))).finish == "length"
    assert not provider.seen


async def test_a_model_that_needs_it_gets_it(provider):
    provider.will(fails(404, "This model is only supported in v1/responses."), response(text("ok")))
    model = load_model("openai:x", base_url=provider.url)
    for _ in range(2):
        assert (await model.complete(asking())).text == "ok"
    assert [seen.path for seen in provider.seen] == ["/chat/completions", *["/responses"] * 2]
