import pytest
from models import test_anthropic as claude
from models.servers import Reply, asking, stream
from models.test_openai import KEY, fails, says

import workings
from workings.core.errors import ContextOverflowError, ModelUnavailableError
from workings.models import load_model
from workings.models.hosted.failures import ProviderError
from workings.models.hosted.ollama import server_url

FULL = {"temperature": 0, "seed": 1, "max_tokens": 9}


def refusing(*names, message="No."):
    return lambda body: fails(400, message) if body.keys() & set(names) else says("ok")


async def test_one_unexplained_refusal_changes_no_later_request(provider):
    provider.will(fails(400, "No."), says("ok"))
    model = load_model("openai:x", base_url=provider.url)
    for _ in range(2):
        await model.complete(asking(**FULL))
    assert provider.seen[-1].body == provider.seen[0].body


@pytest.mark.parametrize("message", ["No.", "Bad body: temperature=0 seed=1 max_tokens=9"])
@pytest.mark.parametrize("refused", [{"temperature"}, {"seed"}, {"seed", "temperature"}])
async def test_only_what_retries_prove_is_dropped(provider, refused, message):
    provider.will(refusing(*refused, message=message))
    model = load_model("openai:x", base_url=provider.url)
    for _ in range(4):
        provider.seen.clear()
        await model.complete(asking(**FULL))
    (seen,) = provider.seen
    assert FULL.keys() - seen.body.keys() == refused


@pytest.mark.parametrize(
    ("name", "refused", "wanted"),
    [
        ("x", "max_tokens", "max_completion_tokens"),
        ("gpt-6", "max_completion_tokens", "max_tokens"),
    ],
)
async def test_the_token_limit_is_renamed(provider, name, refused, wanted):
    provider.will(
        refusing(refused, message=f"'{refused}' is not supported. Set a maximum in '{wanted}'.")
    )
    model = load_model(f"openai:{name}", base_url=provider.url)
    for _ in range(2):
        await model.complete(asking(max_tokens=9, token_budget=9))
    assert [seen.body.get(wanted) for seen in provider.seen] == [None, 9, 9]


@pytest.mark.parametrize("message", ["No.", "No max_tokens or max_completion_tokens."])
async def test_a_budget_is_never_sent_without_a_limit(provider, message):
    provider.will(refusing("max_tokens", "max_completion_tokens", message=message))
    model = load_model("openai:x", base_url=provider.url)
    with pytest.raises(ModelUnavailableError, match="HTTP 400"):
        await model.complete(asking(**FULL, token_budget=9))
    assert (await model.complete(asking(**FULL))).text == "ok"


async def test_a_limit_that_is_too_large_is_left_out_only_that_once(provider):
    provider.will(fails(400, "max_tokens is too large: at most 4096"), says("ok"))
    model = load_model("openai:x", base_url=provider.url)
    for limit in (9000, 9):
        await model.complete(asking(max_tokens=limit))
    assert [seen.body.get("max_tokens") for seen in provider.seen] == [9000, None, 9]


def test_a_budget_caps_a_reasoning_model(provider):
    def spend_all(body):
        return says("", "length", {"completion_tokens": body["max_completion_tokens"]})

    provider.will(spend_all)
    answer = workings.ask(
        "6 * 7?", model="openai:gpt-6", base_url=provider.url, token_budget=30_000
    )
    assert [seen.body["max_completion_tokens"] for seen in provider.seen] == [20_096, 9904]
    assert (answer.failure, answer.usage.output_tokens) == ("budget", 30_000)


@pytest.mark.parametrize(
    ("name", "budget", "limit"),
    [("opus-5-5", None, 16_100), ("opus-5-5", 500, 500), ("haiku-4-5-20251001", None, 100)],
)
async def test_claude_has_room_to_think_from_the_start(provider, name, budget, limit):
    provider.will(claude.says("ok"))
    model = load_model(f"anthropic:claude-{name}", base_url=provider.url)
    await model.complete(asking(max_tokens=100, token_budget=budget))
    assert provider.seen[0].body["max_tokens"] == limit


async def test_a_paused_turn_goes_on_but_not_for_ever(provider):
    paused = stream(
        claude.EVENTS[0],
        *claude.block({"type": "text", "text": ""}, {"text": "x ="}),
        {"delta": {"stop_reason": "pause_turn"}, "usage": {"output_tokens": 7}},
    )
    provider.will(paused, claude.says(" 5"), paused)
    model = load_model("anthropic:x", base_url=provider.url)
    got = await model.complete(asking(max_tokens=100))
    assert (got.text, got.finish, got.usage.output_tokens) == ("x = 5", "stop", 14)
    again = provider.seen[1].body
    assert again["messages"][-1]["content"] == [{"type": "text", "text": "x ="}]
    assert again["max_tokens"] == 93
    assert (await model.complete(asking())).finish == "length"
    assert len(provider.seen) == 2 + 6


async def test_anthropics_auth_token(provider, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", KEY)
    provider.will(claude.fails(401, f"{KEY} is wrong"))
    with pytest.raises(ModelUnavailableError, match=r"\*\*\* is wrong.*ANTHROPIC_AUTH_TOKEN"):
        await load_model("anthropic:x", base_url=provider.url).complete(asking())
    assert provider.seen[0].headers["Authorization"] == f"Bearer {KEY}"


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after-ms": "1500", "retry-after": "2"}, 1.5),
        ({"retry-after-ms": "soon", "retry-after": "2"}, 2),
        ({"retry-after": "Tue, 01 Jan 2030 00:00:07 GMT"}, 7),
        ({"retry-after": "Tue, 01 Jan 2030 01:00:00 GMT"}, None),
        ({"retry-after": "Mon, 31 Dec 2029 00:00:00 GMT"}, pytest.approx(0.5, abs=0.2)),
        ({"retry-after": "nan"}, pytest.approx(0.5, abs=0.2)),
    ],
)
def test_the_pause_that_a_server_asks_for(headers, seconds):
    headers = headers | {"date": "Tue, 01 Jan 2030 00:00:00 GMT"}
    assert ProviderError(429, "Slow down", headers).pause(1) == seconds


async def test_too_long_a_pause_is_not_waited_for(provider):
    provider.will(fails(429, "Slow down", **{"Retry-After-Ms": "600000"}))
    with pytest.raises(ModelUnavailableError):
        await load_model("openai:x", base_url=provider.url).complete(asking())
    assert len(provider.seen) == 1


@pytest.mark.parametrize(
    ("setting", "url"),
    [
        ("", "http://127.0.0.1:11434"),
        ("0.0.0.0", "http://127.0.0.1:11434"),
        (":8080", "http://127.0.0.1:8080"),
        (' "box" ', "http://box:11434"),
        ("box/ollama/", "http://box:11434/ollama"),
        ("::1", "http://[::1]:11434"),
        ("[::]:80", "http://[::1]:80"),
        ("https://box", "https://box"),
        ("ollama.com", "https://ollama.com"),
    ],
)
def test_ollamas_host(setting, url):
    assert server_url(setting) == url


async def test_ollamas_context_is_found(provider, monkeypatch):
    def json(body):
        return Reply(body, headers={"Content-Type": "application/json"})

    monkeypatch.setenv("OLLAMA_HOST", f"{provider.url}/behind")
    running = [{"name": "other", "context_length": 9}, {"name": "x:latest", "context_length": 900}]
    provider.will(json({"models": []}), json({"done": True}), json({"models": running}))
    model = load_model("ollama:x")
    for _ in range(2):
        await model.prepare()
    assert model.context_tokens == 900
    assert [seen.path for seen in provider.seen] == [
        f"/behind/api/{name}" for name in ("ps", "generate", "ps")
    ]
    with pytest.raises(ContextOverflowError, match=r"900 tokens.*OLLAMA_CONTEXT_LENGTH"):
        await model.complete(asking("word " * 1000))


@pytest.mark.parametrize("reply", [Reply(status=404), Reply(b"<html>"), {"models": None}])
async def test_an_ollama_that_does_not_say(provider, reply):
    provider.will(reply)
    model = load_model("ollama:x", base_url=provider.url)
    await model.prepare()
    assert model.context_tokens == 4096
