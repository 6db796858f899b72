"""Cost. The addresses here are only looked up in the list: no request goes to them."""

import json
import subprocess
import sys

import pytest
from helpers import fenced

import workings
from workings.extend import Usage
from workings.models.hosted.prices import cost_of

OPENAI, ANTHROPIC = "https://api.openai.com/v1", "https://api.anthropic.com"
TOKENS = Usage(requests=1, input_tokens=1000, output_tokens=100)


def test_cached_tokens_have_their_own_prices():
    assert cost_of(TOKENS, "gpt-4o", OPENAI) == pytest.approx((1000 * 2.5 + 100 * 10) / 1e6)
    usage = Usage(input_tokens=1000, cached_tokens=100, cache_write_tokens=200, output_tokens=100)
    dollars = (700 * 3 + 100 * 0.3 + 200 * 3.75 + 100 * 15) / 1e6
    assert cost_of(usage, "claude-sonnet-4-5", ANTHROPIC) == pytest.approx(dollars)


@pytest.mark.parametrize(
    ("model", "url"),
    [
        ("gemini-2.5-flash", "https://generativelanguage.googleapis.com/v1beta/openai"),
        ("gpt-4o", "https://acme.openai.azure.com/openai/v1"),
        ("claude-sonnet-4-5@20250929", "https://us-east5-aiplatform.googleapis.com/v1"),
        (
            "us.anthropic.claude-sonnet-4-5-20250929-v1:0",
            "https://bedrock-runtime.us-east-1.amazonaws.com",
        ),
        ("openai/gpt-4o", "https://openrouter.ai/api/v1"),
    ],
)
def test_each_provider_is_known_by_its_address(model, url):
    assert 0 < cost_of(TOKENS, model, url) < 0.01


@pytest.mark.parametrize(
    ("usage", "model", "url"),
    [
        (TOKENS, "no-such-model", OPENAI),
        (TOKENS, "gpt-4o", "https://gateway.example/v1"),
        (Usage(requests=1), "gpt-4o", OPENAI),
        (Usage(input_tokens=10, cached_tokens=20), "gpt-4o", OPENAI),
        (Usage(input_tokens=-10), "gpt-4o", OPENAI),
    ],
)
def test_what_is_not_known_is_none(usage, model, url):
    assert cost_of(usage, model, url) is None


def test_a_total_is_known_only_if_every_part_is():
    priced = [Usage(requests=1, cost=0.1), Usage(requests=1, cost=0.2), Usage(cost=0.0)]
    assert sum(priced, Usage()) == Usage(requests=2, cost=0.3)
    assert sum([TOKENS, *priced], Usage()).cost is sum([*priced, TOKENS], Usage()).cost is None
    assert (Usage() + Usage()).cost is None


@pytest.mark.slow
def test_the_list_uses_no_socket_and_no_thread():
    code = f"""
import sys, threading
from workings.extend import Usage
from workings.models.hosted.prices import cost_of
def refuse(event, arguments):
    assert not event.startswith("socket."), event
sys.addaudithook(refuse)
assert cost_of(Usage(input_tokens=1), "gpt-4o", "{OPENAI}")
assert cost_of(Usage(input_tokens=1), "no-such-model", "{OPENAI}") is None
assert threading.active_count() == 1
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_it_reaches_the_answer_the_record_and_the_log(provider, sandbox, monkeypatch, tmp_path):
    usage = {"prompt_tokens": 1000, "completion_tokens": 100}
    replies = (fenced("1 / 0"), fenced("answer = 6 * 7"))
    provider.will(*({"choices": [{"message": {"content": r}}], "usage": usage} for r in replies))
    options = {"model": "openai:gpt-4o", "base_url": provider.url}
    with monkeypatch.context() as patch:  # the stand-in takes OpenAI's prices
        patch.setattr("workings.models.hosted.model.HostedModel._has_prices", True)
        patch.setattr(
            "workings.models.hosted.model.cost_of", lambda u, name, *_: cost_of(u, name, OPENAI)
        )
        answer = workings.ask("6 times 7?", sandbox=sandbox, **options)
        (tmp_path / "one.jsonl").write_text('{"question": "6 times 7?", "answer": 42}')
        workings.evaluate(tmp_path / "one.jsonl", out=tmp_path / "log", **options)
    assert answer.usage.cost == 0.007
    answer.save(tmp_path / "record.json")
    steps = json.loads((tmp_path / "record.json").read_text())["answer"]["steps"]
    assert steps[0]["completion"]["usage"]["cost"] == 0.0035
    summary = json.loads((tmp_path / "log" / "summary.json").read_text())
    assert summary["strategies"]["pal"]["usage"]["cost"] == 0.0035
    assert workings.ask("6 times 7?", sandbox=sandbox, **options).usage.cost is None
