"""The real llama.cpp, on a tiny random model where what it writes does not matter."""

import asyncio
import dataclasses
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest
from models.processes import wait_until_gone
from models.servers import asking
from models.tiny import save_tiny_model

from workings.core.chat import Message, Request
from workings.core.errors import ContextOverflowError, ModelUnavailableError, UsageError
from workings.core.loop import run_sync
from workings.models import load_model

pytestmark = pytest.mark.slow

EXAMPLES = (Message("system", "Write a program for each question. " * 6),)
SHARED_TOKENS = len(EXAMPLES[0].content)  # the tiny model has a token for each letter


def after_examples(question, max_tokens=8, examples=EXAMPLES):
    messages = (*examples, Message("user", question))
    return Request(messages=messages, shared_messages=1, max_tokens=max_tokens)


def process_of(model):
    return run_sync(model._engine())._process


@pytest.fixture
def model(cache, tmp_path):
    return load_model(f"local:{save_tiny_model(tmp_path / 'tiny')}")


async def test_streams_and_stops_where_it_is_told(model, capfd):
    pieces = []
    whole = await model.complete(asking(max_tokens=40), pieces.append)
    assert (whole.finish, whole.usage.output_tokens) == ("length", 40)
    assert len(pieces) > 10
    assert "".join(pieces) == whole.text

    early = await model.complete(asking(is_complete=lambda text: len(text) >= 5))
    assert (early.text, early.finish) == (whole.text[:5], "stop")
    assert 0 < early.usage.output_tokens <= 5
    stop = whole.text[8:12]
    assert (await model.complete(asking(stop=(stop,)))).text == whole.text.partition(stop)[0]
    assert capfd.readouterr() == ("", "")


async def test_a_seed_repeats_a_sample(model):
    requests = [asking(max_tokens=20, temperature=1.0, seed=seed) for seed in (1, 2**40, 1)]
    first, other, again = [(await model.complete(request)).text for request in requests]
    assert first == again != other


async def test_every_slot_gets_the_examples_without_reading_them(model):
    # Together they need more room than the engine starts with, and more slots than it has.
    requests = [after_examples(f"{number}?", max_tokens=400) for number in range(20)]
    replies = await asyncio.gather(*map(model.complete, requests))
    assert [reply.usage.output_tokens for reply in replies] == [400] * 20
    # They are read once for the first pool, and once for a grown one, with its other attention.
    assert sum(reply.usage.cached_tokens < SHARED_TOKENS for reply in replies) <= 2


@pytest.mark.parametrize("damage", [None, "cut", "overwritten"])
async def test_the_examples_outlive_the_engine(model, cache, damage):
    first = await model.complete(after_examples("Why?"))
    (state,) = (cache / "prefixes").iterdir()
    data = state.read_bytes()
    if damage:
        state.write_bytes(data[:-4000] + (b"" if damage == "cut" else b"\x7f" * 4000))
    script = (
        "import asyncio, sys; from workings.models import load_model\n"
        "from workings.core.chat import Message, Request\n"
        f"reply = asyncio.run(load_model({model.name!r}).complete({after_examples('Why?')!r}))\n"
        "print(reply.usage.cached_tokens, reply.text)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    cached, text = done.stdout.split()
    assert (text, done.stderr) == (first.text, "")
    assert (int(cached) > SHARED_TOKENS) == (damage is None)


def about(table, question):
    request = after_examples(f"{table * 40}\n\n{question}")
    return dataclasses.replace(request, question=question)


async def test_a_table_is_read_once_whatever_is_asked_in_between(model):
    first = await model.complete(about("cost, ", "Why?"))
    other = await model.complete(about("name, ", "Why?"))
    again = await model.complete(about("cost, ", "Why?"))
    batch = await asyncio.gather(*(model.complete(about("name, ", q)) for q in ("Who?", "How?")))
    assert SHARED_TOKENS < other.usage.cached_tokens < SHARED_TOKENS + 40
    assert min(reply.usage.cached_tokens for reply in (again, *batch)) > SHARED_TOKENS + 240
    assert again.text == first.text


async def test_what_is_kept_of_a_table_expires(model, cache, tmp_path):
    await model.complete(about("cost, ", "Why?"))
    states = sorted((cache / "prefixes").iterdir(), key=lambda file: file.stat().st_size)
    for state in states:
        os.utime(state, (time.time() - 25 * 3600,) * 2)
    await load_model(f"local:{save_tiny_model(tmp_path / 'other')}").prepare()
    assert [state.exists() for state in states] == [True, False]


async def test_reports_progress_until_the_first_word(model, caplog):
    await model.prepare()
    caplog.set_level("DEBUG", "workings.progress")
    reply = await model.complete(about("a column, ", "Why?"), lambda text: None)
    *reading, last = caplog.records
    counts = [record.args[0] for record in reading]
    assert (counts, last.message) == (sorted(counts), "")
    assert len(set(counts)) > 4
    assert {record.args[1] for record in reading} == {reply.usage.input_tokens}


async def test_the_cache_of_examples_is_bounded(model, cache, monkeypatch):
    monkeypatch.setattr("workings.models.embedded.prefixes.MAX_BYTES", 150_000)
    for letter in "uvwxyz":
        await model.complete(after_examples("?", examples=(Message("system", letter * 200),)))
    assert 50_000 < sum(file.stat().st_size for file in (cache / "prefixes").iterdir()) <= 150_000


async def test_a_long_prompt_gets_more_room_up_to_the_models_limit(model):
    assert (await model.complete(asking("x" * 5000, max_tokens=2))).usage.input_tokens > 5000
    with pytest.raises(ContextOverflowError, match="room for 8,192"):
        await model.complete(asking("x" * 9000))
    assert model.context_tokens == 8192


async def test_cancelling_stops_the_generation(model):
    started = asyncio.Event()
    task = asyncio.ensure_future(model.complete(asking(max_tokens=8000), lambda _: started.set()))
    await started.wait()
    task.cancel()
    await asyncio.wait([task])
    # Saving waits until the slot is idle, and tells how far it got.
    process = process_of(model)
    saved = await asyncio.to_thread(
        run_sync, process.call("/slots/0?action=save", {"filename": "x"})
    )
    assert 0 < saved["n_saved"] < 8000
    assert (await model.complete(asking("\ud800", max_tokens=2))).usage.output_tokens == 2


def test_one_engine_serves_any_thread_loop_and_instance(model):
    def ask(_):
        mine = load_model(model.name)
        reply = asyncio.run(mine.complete(asking(max_tokens=3)))
        asyncio.run(mine.aclose())
        return reply.usage.output_tokens, process_of(mine)

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(ask, range(6))) == {(3, process_of(model))}


async def test_a_killed_engine_is_an_outage_and_comes_back(model):
    child = process_of(model)._child
    with pytest.raises(ModelUnavailableError, match="stopped while running"):
        await model.complete(asking(max_tokens=4000), lambda _: child.kill())
    child.wait()
    assert (await model.complete(asking(max_tokens=2))).usage.output_tokens == 2


def test_the_port_is_locked(model):
    url = process_of(model)._client.base_url
    assert url.host == "127.0.0.1"
    with httpx2.Client(base_url=url, trust_env=False) as stranger:
        for path in ("/completion", "/v1/chat/completions", "/slots/0?action=erase"):
            assert stranger.post(path, json={"prompt": "a"}).status_code == 401
        for path in ("/v1/models", "/props", "/slots"):
            assert stranger.get(path).status_code == 401
        page = stranger.get("/health", headers={"Origin": "http://localhost:3000"})
    assert page.headers.get("Access-Control-Allow-Origin") in (None, "http://workings.invalid")


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("how", ["ctrl-c", "kill"])
def test_the_engine_ends_quietly_with_its_parent(model, how):
    script = f"""
import signal, time
from workings.core.chat import Message, Request
from workings.core.loop import run_sync
from workings.models import load_model
signal.signal(signal.SIGINT, signal.default_int_handler)
model = load_model({model.name!r})
pid = run_sync(model._engine())._process._child.pid
try:
    while True:
        run_sync(model.complete({asking()!r}, lambda text: print(pid, flush=True)))
except KeyboardInterrupt:
    pass
"""
    with subprocess.Popen(
        [sys.executable, "-c", script], stdout=-1, stderr=-1, process_group=0
    ) as ours:
        engine = int(ours.stdout.readline())
        os.killpg(ours.pid, signal.SIGINT) if how == "ctrl-c" else ours.kill()
        assert ours.communicate(timeout=60)[1] == b""
    wait_until_gone([engine])


def test_a_wrong_thread_count(monkeypatch):
    monkeypatch.setenv("WORKINGS_THREADS", "many")
    with pytest.raises(UsageError, match="WORKINGS_THREADS"):
        load_model("local")
