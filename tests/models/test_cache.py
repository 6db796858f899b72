"""The cache of replies, as a user of `ask` meets it."""

import itertools
import os
import sqlite3
import subprocess
import sys

import pytest
from helpers import ScriptedModel, fenced
from models.servers import asking

import workings
from workings.extend import Completion, Outcome, Usage

KEY = "sk-canary-0123456789abcdef"


@pytest.fixture
def ask(cache, sandbox):
    def ask(model, question="What is the number?", **options):
        return workings.ask(question, model=model, sandbox=sandbox, **{"cache": True} | options)

    return ask


def counting():
    numbers = itertools.count(1)
    return ScriptedModel(lambda request: fenced(f"answer = 100 + {next(numbers)}"))


def chat_reply(**message):
    usage = {"prompt_tokens": 30, "completion_tokens": 9}
    return {"choices": [{"message": message, "finish_reason": "stop"}], "usage": usage}


def test_a_second_ask_spends_nothing_and_still_runs_the_program(ask):
    model, shown = ScriptedModel(fenced("import random\nanswer = random.random()")), []
    first, second = ask(model), ask(model, on_text=shown.append)
    assert len(model.requests) == 1
    assert (first.usage.requests, second.usage) == (1, Usage(cost=0.0))
    assert second.program == first.program
    assert second.value != first.value
    assert shown == list(model.replies)


def test_it_is_off_unless_asked_for(ask, cache):
    model = counting()
    assert [ask(model, cache=None).value for _ in range(2)] == [101, 102]
    assert not (cache / "replies").exists()


@pytest.mark.parametrize(
    "change",
    [{"question": "Which?"}, {"temperature": 1}, {"seed": 1}, {"max_tokens": 99}, {"context": "x"}],
)
def test_another_request_is_not_served(ask, change):
    model = counting()
    assert (ask(model).value, ask(model, **change).value) == (101, 102)


def test_each_sample_has_a_reply_of_its_own(ask):
    model = counting()
    texts = [
        {step.sample: step.completion.text for step in answer.steps if step.type == "reply"}
        for answer in (ask(model, samples=5), ask(model, samples=5))
    ]
    assert len(set(texts[0].values())) == len(model.requests) == 5
    assert texts[1] == texts[0]


def test_so_has_each_repeat_of_a_request_by_one_strategy(ask):
    async def thrice(work):
        return Outcome(value=[(await work.generate(asking(temperature=1))).text for _ in range(3)])

    model = ScriptedModel("a", "b", "c", "d")
    assert ask(model, strategy=thrice).value == ask(model, strategy=thrice).value == ["a", "b", "c"]


def test_so_has_each_attempt_of_an_evaluation(cache, tmp_path):
    (tmp_path / "one.jsonl").write_text('{"question": "What is the number?", "answer": 101}')
    model = counting()
    for _ in range(2):
        workings.evaluate(tmp_path / "one.jsonl", model=model, attempts=3, cache=True)
        assert len(model.requests) == 3


def test_a_refusal_or_what_a_budget_cut_off_is_not_kept(ask):
    cut = Completion("```python\nans", "length", usage=Usage(requests=1, output_tokens=9))
    model = ScriptedModel(Completion("No.", "refusal"), cut, fenced("answer = 6 * 7"))
    assert ask(model).failure == "refusal"
    assert ask(model, token_budget=9).failure == "budget"
    assert ask(model).value == 42


def test_it_is_private_and_holds_no_key_and_no_prompt(ask, cache, provider):
    provider.will(chat_reply(content=fenced("answer = 6 * 7")))
    options = {"base_url": provider.url, "model_options": {"headers": {"X-Key": KEY}}}
    for key in (KEY, "another"):
        assert ask("openai:x", "What is Zebedee's age?", api_key=key, **options).value == 42
    assert len(provider.seen) == 1
    (file,) = (cache / "replies").iterdir()
    assert (file.name, file.stat().st_mode & 0o777) == ("v1.sqlite3", 0o600)
    assert file.parent.stat().st_mode & 0o777 == 0o700
    assert not any(text in file.read_bytes() for text in (KEY.encode(), b"Zebedee", b"127.0"))


def test_another_server_or_option_is_another_model(ask, provider):
    provider.will(chat_reply(content=fenced("answer = 6 * 7")))
    ask("openai:x", base_url=provider.url)
    ask("openai:y", base_url=provider.url)
    ask("openai:x", base_url=f"{provider.url}/other")
    ask("openai:x", base_url=provider.url, model_options={"reasoning_effort": "low"})
    assert len(provider.seen) == 4


def test_a_cached_turn_keeps_the_reasoning_that_its_provider_wants_back(ask, provider):
    function = {"name": "run_code", "arguments": '{"code": "print(6 * 7)"}'}
    calls = chat_reply(reasoning_content="hm", tool_calls=[{"id": "c1", "function": function}])
    provider.will(calls, chat_reply(refusal="No."), chat_reply(content="The answer is 42."))
    options = {"base_url": provider.url, "strategy": "interleave"}
    ask("openai:x", **options)
    assert ask("openai:x", **options).value == 42
    assert len(provider.seen) == 3
    assert provider.seen[2].body["messages"][-2]["reasoning_content"] == "hm"


def test_what_was_used_longest_ago_makes_room(ask, cache, monkeypatch):
    monkeypatch.setattr("workings.models.cache.MAX_BYTES", 300_000)
    model = ScriptedModel(Completion(fenced("answer = 6 * 7"), reasoning="x" * 50_000))
    for number in range(12):
        ask(model, "The favourite?")
        ask(model, f"Number {number}?")
    assert len(model.requests) == 13
    assert (cache / "replies" / "v1.sqlite3").stat().st_size < 400_000
    assert ask(model, "Number 0?").usage.requests == 1


def test_damage_costs_no_answer(ask, cache, caplog):
    model, file = counting(), cache / "replies" / "v1.sqlite3"
    ask(model)
    with sqlite3.connect(file) as database:
        database.execute("UPDATE replies SET entry = '{\"completion\": 5}'")
    database.close()
    assert [ask(model).value for _ in range(2)] == [102, 102]
    file.write_bytes(b"not a database" * 100)
    assert ask(model).value == 103
    assert caplog.text.count("Delete that folder") == 1


def test_another_users_folder_is_not_trusted(ask, monkeypatch, caplog):
    model = counting()
    ask(model)
    monkeypatch.setattr(os, "getuid", lambda: 54321)
    assert ask(model).value == 102
    assert "belongs to another user" in caplog.text


WRITER = """
import asyncio, sys
from workings.extend import Completion
from workings.models import cache_reply, cached_reply

async def both(key):
    await cache_reply(None, key, Completion(key * 100))
    assert (await cached_reply(None, key)).text == key * 100

async def main():
    print(flush=True)
    sys.stdin.read()
    await asyncio.gather(*(both(f"{n}{sys.argv[1] * (n % 2)}") for n in range(40)))

asyncio.run(main())
"""


@pytest.mark.slow
def test_two_processes_share_it(cache):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, name], **pipes) for name in "ab"]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        writer.stdin.close()
    for writer in writers:
        with writer:
            assert (writer.stderr.read(), writer.wait()) == (b"", 0)
    with sqlite3.connect(cache / "replies" / "v1.sqlite3") as database:
        assert database.execute("SELECT count(*) FROM replies").fetchone() == (60,)
    database.close()
