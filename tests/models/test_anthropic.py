import pytest
from models.servers import Reply, asking, stream

from workings.core.chat import Function, Message, Request, Usage
from workings.core.errors import ContextOverflowError, ModelUnavailableError
from workings.models import load_model

KEY = "very-secret-0123456789"
THINKING = {"type": "thinking", "thinking": "hm", "signature": "signed"}
CALL = {"type": "tool_use", "id": "t1", "name": "python", "input": {"code": "1"}}
USAGE = {"input_tokens": 5, "cache_read_input_tokens": 20, "cache_creation_input_tokens": 3}


def says(*blocks, reason="end_turn"):
    blocks = [{"type": "text", "text": each} if isinstance(each, str) else each for each in blocks]
    return {"content": blocks, "stop_reason": reason, "usage": USAGE | {"output_tokens": 7}}


def block(start, *deltas):
    yield {"type": "content_block_start", "content_block": start}
    yield from ({"type": "content_block_delta", "delta": delta} for delta in deltas)
    yield {"type": "content_block_stop"}


EVENTS = [
    {"type": "message_start", "message": {"content": [], "usage": USAGE | {"output_tokens": 1}}},
    *block({"type": "thinking", "thinking": ""}, {"thinking": "hm"}, {"signature": "signed"}),
    {"type": "ping"},
    *block({"type": "text", "text": ""}, {"text": "Let"}, {"text": " me."}),
    *block(CALL | {"input": {}}, {"partial_json": '{"code"'}, {"partial_json": ': "1"}'}),
    {"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": {"output_tokens": 7}},
]


def fails(status, message):
    return Reply({"type": "error", "error": {"type": "some_error", "message": message}}, status)


@pytest.fixture
async def model(provider, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    loaded = load_model("anthropic:claude-x", base_url=provider.url)
    yield loaded
    await loaded.aclose()


async def test_marks_the_examples_for_caching_and_sends_no_sampling(provider, model):
    provider.will(says("42 STOP more"))
    roles = ("system", "user", "assistant", "user")
    messages = tuple(Message(role, f"from {role}") for role in roles)
    request = Request(messages=messages, shared_messages=3, temperature=0.5, seed=1, stop=("STOP",))
    reply = await model.complete(request)
    assert reply.text == "42 "
    assert reply.usage == Usage(
        requests=1,
        input_tokens=28,
        output_tokens=7,
        cached_tokens=20,
        cache_write_tokens=USAGE["cache_creation_input_tokens"],
    )
    (seen,) = provider.seen
    assert seen.path == "/v1/messages"
    assert KEY in str(seen.headers)
    assert seen.body.keys() == {"model", "system", "messages", "max_tokens", "cache_control"}
    marked = ["cache_control" in turn["content"][0] for turn in seen.body["messages"]]
    assert marked == [False, True, False]


@pytest.mark.parametrize(
    "reply", [says(THINKING, "Let me.", CALL, reason="tool_use"), stream(*EVENTS)]
)
async def test_a_function_call_goes_back_with_its_signed_thinking(provider, model, reply):
    provider.will(reply)
    functions = (Function(name="python", description="Run.", parameters={"type": "object"}),)
    pieces = []
    got = await model.complete(asking(functions=functions), pieces.append)
    assert (got.reasoning, got.finish, "".join(pieces)) == ("hm", "function_calls", "Let me.")
    assert (got.usage.input_tokens, got.usage.output_tokens) == (28, 7)
    turns = (Message("assistant", got.text, got.function_calls), Message("tool", "1", call_id="t1"))
    await model.complete(Request(messages=turns, functions=functions, max_tokens=30_000))
    assert [turn["content"] for turn in provider.seen[1].body["messages"]] == [
        [THINKING, {"type": "text", "text": "Let me."}, CALL],
        [{"type": "tool_result", "tool_use_id": "t1", "content": "1"}],
    ]


@pytest.mark.parametrize(
    ("reason", "finish"),
    [("max_tokens", "length"), ("model_context_window_exceeded", "length"), ("refusal", "refusal")],
)
async def test_reports_why_a_reply_ended(provider, model, reason, finish):
    provider.will(says(reason=reason))
    assert (await model.complete(asking())).finish == finish


@pytest.mark.parametrize(
    "failure",
    [fails(529, "Overloaded"), stream(*EVENTS[:-1]), stream(EVENTS[0], fails(0, "Busy").body)],
)
async def test_retries(provider, model, failure):
    provider.will(failure, says("ok"))
    assert (await model.complete(asking())).text == "ok"


async def test_a_gateway_that_does_not_cache(provider, model):
    provider.will(
        lambda body: fails(400, "No cache_control") if "ephemeral" in str(body) else says("ok")
    )
    request = Request(messages=(Message("system", "a"), Message("user", "b")), shared_messages=1)
    assert (await model.complete(request)).text == "ok"


async def test_errors(provider, model):
    provider.will(fails(400, "prompt is too long: 9 > 8"), fails(401, f"invalid key {KEY}"))
    with pytest.raises(ContextOverflowError):
        await model.complete(asking())
    with pytest.raises(ModelUnavailableError, match=r"invalid key \*\*\*\. .*ANTHROPIC_API_KEY"):
        await model.complete(asking())
