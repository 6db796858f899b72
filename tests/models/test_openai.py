import asyncio
import logging
import multiprocessing
import traceback

import pytest
from models.servers import ClosedPort, Provider, Reply, asking, stream

from workings.core.chat import Function, FunctionCall, Message, Request, Usage
from workings.core.errors import ContextOverflowError, ModelUnavailableError, UsageError
from workings.models import load_model

KEY = "very-secret-0123456789"
PYTHON = Function(name="python", description="Run code.", parameters={"type": "object"})


def says(content, finish="stop", usage=None, **message):
    choice = {"message": {"role": "assistant", "content": content, **message}}
    return {"choices": [choice | {"finish_reason": finish}], "usage": usage}


def piece(content=None, finish=None, **delta):
    return {"choices": [{"delta": {"content": content, **delta}, "finish_reason": finish}]}


def fails(status, message, **headers):
    return Reply({"error": {"message": message}}, status, headers)


@pytest.fixture
async def model(provider):
    loaded = load_model("openai:unheard-of", base_url=f"{provider.url}/v1", api_key=KEY)
    yield loaded
    await loaded.aclose()


async def test_sends_only_what_is_set_and_counts_tokens(provider, model):
    usage = {
        "prompt_tokens": 30,
        "completion_tokens": 9,
        "prompt_tokens_details": {"cached_tokens": 20},
        "completion_tokens_details": None,
    }
    provider.will(says("42", usage=usage))
    reply = await model.complete(asking("Hi \ud800", stop=("\n\n",)))
    assert reply.usage == Usage(requests=1, input_tokens=30, output_tokens=9, cached_tokens=20)
    (seen,) = provider.seen
    assert seen.body == {
        "model": "unheard-of",
        "messages": [{"role": "user", "content": r"Hi \ud800"}],
    }
    assert (seen.path, seen.headers["Authorization"]) == ("/v1/chat/completions", f"Bearer {KEY}")


@pytest.mark.parametrize(
    "reply",
    [
        says("<think>a\n\nb</think>x = 5\n\nmore"),
        says("a\n\nb</think>\n\nx = 5"),
        says("x = 5", reasoning="a\n\nb"),
        says([{"type": "text", "text": "x = 5"}], reasoning_content="a\n\nb"),
        says("<think>a\n\nb</think>x = 5\n\nand on, and", "length"),
        stream(piece(reasoning="a\n"), piece(reasoning="\nb"), piece("x = 5", "stop")),
        stream(*map(piece, "<think>a\n\nb</think>\nx = 5\n\nmore"), "[DONE]"),
    ],
)
async def test_reasoning_is_set_apart_before_the_stop_string_applies(provider, model, reply):
    provider.will(reply)
    pieces = []
    got = await model.complete(asking(stop=("\n\n",)), pieces.append)
    assert (got.text, got.reasoning, got.finish) == ("x = 5", "a\n\nb", "stop")
    assert "".join(pieces) == "x = 5"


@pytest.mark.parametrize(
    ("reply", "text", "finish"),
    [
        (says("answer = 250 - 4", "length"), "answer = 250 - 4", "length"),
        (says(None, "length", reasoning="hm"), "", "length"),
        (says(None, refusal="I can't."), "I can't.", "refusal"),
        (says(None, "content_filter"), "", "refusal"),
        (says("answer = 2", "content_filter: RECITATION"), "answer = 2", "refusal"),
        (Reply({"error": {"code": "content_filter", "message": "No."}}, 400), "", "refusal"),
    ],
)
async def test_reports_why_a_reply_ended(provider, model, reply, text, finish):
    provider.will(reply)
    got = await model.complete(asking())
    assert (got.text, got.finish, got.usage) == (text, finish, Usage(requests=1))


async def test_streams_with_usage(provider, model):
    last = {"choices": [], "usage": {"prompt_tokens": 3, "completion_tokens": 2}}
    provider.will(stream(piece("a"), piece("\u2028b", "stop"), last, "[DONE]"))
    pieces = []
    reply = await model.complete(asking(), pieces.append)
    assert (pieces, reply.usage.output_tokens) == (["a", "\u2028b"], 2)


@pytest.mark.parametrize(
    "refused", ["temperature", "max_tokens", "seed", "stream", "stream_options"]
)
async def test_a_refused_parameter_is_dropped_once_and_for_all(provider, model, refused):
    provider.will(
        lambda body: fails(400, f"Unsupported: '{refused}'") if refused in body else says("ok")
    )
    request = asking(temperature=0, max_tokens=9, seed=1)
    for _ in range(2):
        assert (await model.complete(request, [].append)).text == "ok"
    assert [refused in each.body for each in provider.seen] == [True, False, False]
    assert {"temperature", "max_tokens", "seed"} - provider.seen[-1].body.keys() <= {refused}


async def test_a_refusal_that_names_nothing_is_remembered_only_if_dropping_helped(provider, model):
    provider.will(fails(400, "No."), fails(400, "No."), fails(400, "No."), says("ok"))
    with pytest.raises(ModelUnavailableError, match="HTTP 400: No"):
        await model.complete(asking(seed=1))
    for _ in range(2):
        await model.complete(asking(seed=1))
    assert ["seed" in each.body for each in provider.seen] == [True, False, True, False, False]


async def test_a_prompt_that_is_too_long(provider, model):
    too_long = fails(400, "'max_tokens' is too large: this model's maximum context length is 8")
    provider.will(too_long, says("ok"), too_long)
    assert (await model.complete(asking(max_tokens=9))).text == "ok"
    with pytest.raises(ContextOverflowError, match="context length is 8"):
        await model.complete(asking(max_tokens=9))
    assert ["max_tokens" in each.body for each in provider.seen] == [True, False, True, False]


async def test_a_model_that_reasons_gets_room_for_it(provider, model):
    provider.will(says("ok", reasoning="hm"))
    known = load_model("openai:gpt-6-luna", base_url=provider.url)
    for each in (model, model, known):
        await each.complete(asking(max_tokens=100, temperature=0))
    first, second, third = (each.body for each in provider.seen)
    assert (first["max_tokens"], second["max_tokens"]) == (100, 16_100)
    assert third.keys() == {"model", "messages", "max_completion_tokens"}


@pytest.mark.parametrize(
    "failure",
    [
        fails(429, "Slow down", **{"Retry-After": "0"}),
        fails(503, "Busy"),
        {"choices": None, "error": {"code": 502, "message": "Upstream failed"}},
        {"choices": None},
        says("answer = 2", "error"),
        says("answer = 2", "insufficient_system_resource"),
        stream({"choices": []}, "[DONE]"),
        stream(piece("answer = 2")),
        stream(piece("answer = 2"), {"error": {"message": "Overloaded"}}),
        Reply(says("answer = 2"), send_only=20),
    ],
)
async def test_a_passing_failure_is_retried_and_a_lasting_one_raised(provider, model, failure):
    provider.will(failure, says("answer = 25"), failure)
    assert (await model.complete(asking())).text == "answer = 25"
    with pytest.raises(ModelUnavailableError):
        await model.complete(asking())


@pytest.mark.parametrize(
    ("failure", "message"),
    [
        (fails(401, "Bad key"), "OPENAI_API_KEY"),
        (fails(404, "No such model"), "model's name"),
        (Reply({"error": {"code": "insufficient_quota", "message": "Pay"}}, 429), "quota"),
        ({"error": {"code": 402, "message": "Out of credit"}}, "Out of credit.*billing"),
        (Reply(b"<html>Welcome</html>"), "not in the API's form"),
        (Reply(b"", 307, {"Location": "/elsewhere"}), "HTTP 307"),
    ],
)
async def test_a_failure_that_will_not_pass_is_not_retried(provider, model, failure, message):
    provider.will(failure)
    with pytest.raises(ModelUnavailableError, match=message):
        await model.complete(asking())
    assert len(provider.seen) == 1


async def test_no_secret_reaches_an_error_a_name_or_a_log(provider, caplog):
    caplog.set_level(logging.DEBUG)
    url = provider.url.replace("//", "//me:hunter2@")
    model = load_model("openai:x", base_url=url, api_key=KEY)
    provider.will(fails(401, f"{KEY} and hunter2 and sk-abcd****wxyz are wrong\x1b[2J"))
    with pytest.raises(ModelUnavailableError) as error:
        await model.complete(asking())
    shown = "".join(traceback.format_exception_only(error.value)) + repr(model) + repr(vars(model))
    assert error.value.__context__ is None
    assert not any(secret in shown + caplog.text for secret in (KEY, "hunter2", "wxyz", "\x1b"))
    assert provider.seen[0].headers["Authorization"] == "Basic bWU6aHVudGVyMg=="


@pytest.mark.parametrize("name", ["openai", "anthropic"])
async def test_a_missing_key_is_named(name):
    with pytest.raises(ModelUnavailableError, match=f"{name.upper()}_API_KEY"):
        await load_model(f"{name}:x").prepare()


@pytest.mark.parametrize(
    "options",
    [
        {"base_url": "localhost:80"},
        {"base_url": "http://127.0.0.999"},
        {"api_key": f"{KEY}\n{KEY}"},
    ],
)
def test_a_wrong_address_or_key(options):
    with pytest.raises(UsageError) as error:
        load_model("openai:x", **options)
    assert KEY not in str(error.value)


@pytest.mark.parametrize(("name", "mend"), [("openai:x", "base URL"), ("ollama:x", "ollama serve")])
async def test_an_unreachable_server(provider, name, mend):
    with ClosedPort() as url, pytest.raises(ModelUnavailableError, match=f"Can't reach.*{mend}"):
        await load_model(name, base_url=url).complete(asking())


async def test_ollama_gets_nothing_meant_for_openai(provider, monkeypatch, caplog):
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_ADMIN_KEY"):
        monkeypatch.setenv(name, KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Gateway: {KEY}\nauthorization: {KEY}")
    monkeypatch.setenv("OLLAMA_HOST", provider.url.removeprefix("http://"))
    provider.will(says("ok"))
    await load_model("ollama:qwen3:4b").complete(asking("word " * 5000, max_tokens=9))
    (seen,) = provider.seen
    assert KEY not in str(seen.headers)
    assert seen.path == "/v1/chat/completions"
    assert [seen.body[name] for name in ("model", "max_tokens", "temperature")] == [
        "qwen3:4b",
        9,
        0,
    ]
    assert "OLLAMA_CONTEXT_LENGTH" in caplog.text


CALL = {
    "id": "c1",
    "type": "function",
    "function": {"name": "python", "arguments": '{"code": "1"}'},
}
CALL_IN_PIECES = stream(
    piece(
        tool_calls=[{"index": 0, "id": "c1", "function": {"name": "python", "arguments": '{"co'}}]
    ),
    piece(tool_calls=[{"index": 0, "function": {"arguments": 'de": "1"}'}}], finish="stop"),
)


@pytest.mark.parametrize("reply", [says(None, "tool_calls", tool_calls=[CALL]), CALL_IN_PIECES])
async def test_function_calls_go_both_ways(provider, model, reply):
    provider.will(reply)
    got = await model.complete(asking(functions=(PYTHON,)))
    assert got.finish == "function_calls"
    assert got.function_calls == (FunctionCall(id="c1", name="python", arguments='{"code": "1"}'),)
    turns = (Message("assistant", "", got.function_calls), Message("tool", "1", call_id="c1"))
    await model.complete(Request(messages=turns, functions=(PYTHON,)))
    body = provider.seen[1].body
    assert body["tools"][0]["function"]["name"] == "python"
    assert (body["messages"][0]["tool_calls"], body["messages"][1]["tool_call_id"]) == (
        [CALL],
        "c1",
    )


SIGNED = {"type": "reasoning.text", "index": 0, "text": "ab", "signature": "signed"}
SEALED = {"type": "reasoning.encrypted", "index": 0, "data": "sealed"}


@pytest.mark.parametrize(
    ("reply", "echo"),
    [
        (says(None, tool_calls=[CALL], reasoning_content="a b "), {"reasoning_content": "a b "}),
        (
            stream(*(piece(reasoning_content=s) for s in "ab"), piece(tool_calls=[CALL]), "[DONE]"),
            {"reasoning_content": "ab"},
        ),
        (
            says(None, tool_calls=[CALL], reasoning="ab", reasoning_details=[SIGNED, SIGNED]),
            {"reasoning_details": [SIGNED, SIGNED]},
        ),
        (
            stream(
                piece(reasoning_details=[SIGNED | {"text": "a", "signature": None}]),
                piece(reasoning_details=[SIGNED | {"text": "b", "signature": ""}]),
                piece(reasoning_details=[SIGNED | {"text": None}, SEALED], tool_calls=[CALL]),
                "[DONE]",
            ),
            {"reasoning_details": [SIGNED, SEALED]},
        ),
        (
            says(None, tool_calls=[CALL | {"extra_content": {"google": "signed"}}]),
            {"tool_calls": [CALL | {"extra_content": {"google": "signed"}}]},
        ),
    ],
)
async def test_reasoning_goes_back_with_its_function_call(provider, model, reply, echo):
    other = CALL | {"function": {"name": "python", "arguments": "{}"}}  # some servers reuse ids
    provider.will(reply, says(None, tool_calls=[other], reasoning_content="another chat's"))
    got = await model.complete(asking(functions=(PYTHON,)))
    await model.complete(asking(functions=(PYTHON,)))
    await model.complete(Request(messages=(Message("assistant", "", got.function_calls),)))
    (sent,) = provider.seen[2].body["messages"]
    assert sent == {"role": "assistant", "content": "", "tool_calls": [CALL]} | echo


async def test_a_server_without_function_calls(provider, model):
    provider.will(fails(400, "x does not support tools"), says("ok"))
    assert model.calls_functions
    assert (await model.complete(asking(functions=(PYTHON,)))).text == "ok"
    assert not model.calls_functions


def test_serves_one_loop_after_another(provider):
    provider.will(says("ok"))
    model = load_model("openai:x", base_url=provider.url)
    for _ in range(2):
        assert asyncio.run(model.complete(asking())).text == "ok"
        assert asyncio.run(model.complete(asking())).text == "ok"
        asyncio.run(model.aclose())


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_fork_does_not_use_its_parents_connections():
    with Provider("HTTP/1.1") as provider:
        provider.will(says("ok"))
        model = load_model("openai:x", base_url=provider.url)

        def ask():
            assert asyncio.run(asyncio.wait_for(model.complete(asking()), 20)).text == "ok"

        ask()
        child = multiprocessing.get_context("fork").Process(target=ask)
        child.start()
        child.join()
        ask()
        assert (child.exitcode, len(provider.seen)) == (0, 3)
        asyncio.run(model.aclose())
