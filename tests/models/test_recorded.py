import gzip
import json

import pytest
from helpers import fenced

from workings.core.chat import Function, Message, Request
from workings.core.errors import UsageError
from workings.models import NotRecordedError, load_model

EXAMPLE = (Message("user", "An example?"), Message("assistant", "Its reply."))


@pytest.fixture
def recorded(tmp_path):
    def save(*rows):
        file = tmp_path / "replies.jsonl.gz"
        file.write_bytes(gzip.compress("\n\n".join(map(json.dumps, rows)).encode()))
        return load_model(f"recorded:{file}")

    return save


async def ask(model, question, turn=0, **options):
    earlier = (Message("assistant", "…"), Message("user", "Go on.")) * turn
    messages = (*EXAMPLE, Message("user", f"Q: {question}"), *earlier)
    return await model.complete(
        Request(messages=messages, shared_messages=2, question=question, **options)
    )


async def test_finds_a_question_whatever_its_white_space(recorded):
    model = recorded({"question": "What is  6\nx 7?", "reply": "draft</think>42"})
    for turn in (0, 1):
        reply = await ask(model, " What is 6 x 7?\n", turn)
        assert (reply.text, reply.reasoning) == ("42", "draft")
    with pytest.raises(NotRecordedError, match="And double it"):
        await ask(model, "What is 6 x 7? And double it.")


async def test_equal_wordings_are_told_apart_by_their_tables(recorded):
    rows = [
        {"question": "Sum?", "reply": n, "extra": {"table": f"a | b\n1 | {n}"}}
        for n in ("2", "-2", "25")
    ]
    model = recorded(*rows)
    for n in ("2", "-2", "25"):
        assert (await ask(model, f"| a | b |\n|---|---|\n| 1 | {n} |\n\nSum?\nUnit: kg")).text == n
    with pytest.raises(NotRecordedError):
        await ask(model, "Sum?")


async def test_samples_and_turns(recorded, caplog):
    model = recorded({"question": "q", "reply": None, "samples": [{"reply": "a"}, ["b", "c"]]})
    assert [(await ask(model, "q", turn, sample=1)).text for turn in range(3)] == ["b", "c", "c"]
    assert not caplog.messages
    assert (await ask(model, "q", sample=2)).text == "a"
    assert "too few samples" in caplog.text


async def test_a_transcript_comes_without_the_outputs_of_its_harness(recorded):
    reply = f"{fenced('print(3)')}\n```output\n3\n```\nSo 3."
    model = recorded({"question": "q", "reply": reply, "method": "tool-integrated"})
    assert [(await ask(model, "q", turn)).text for turn in (1, 0)] == ["So 3.", fenced("print(3)")]


async def test_native_calls_use_the_function_on_offer_or_else_a_fence(recorded):
    events = [("text", "hm</think>"), ("call", "6 * 7"), ("output", "42"), ("text", "It is 42.")]
    turns = [{"type": kind, "text": text} for kind, text in events]
    model = recorded({"question": "q", "reply": "It is 42.", "extra": {"turns": turns}})
    run = Function(name="run", description="", parameters={"properties": {"source": {}}})
    (call,) = (await ask(model, "q", functions=(run,))).function_calls
    assert (call.name, json.loads(call.arguments)) == ("run", {"source": "6 * 7"})
    assert (await ask(model, "q")).text == fenced("6 * 7")
    assert (await ask(model, "q", 1, functions=(run,))).text == "It is 42."


@pytest.mark.slow
async def test_a_program_runs_as_it_did_in_its_harness(recorded, sandbox):
    code = "x = Symbol('x')\nanswer = 'a near_miss'\nans = solve_it(Eq(2 * x, 12), x)[x]"
    row = {"question": "q", "reply": code, "programs": [code], "answer_from": "variable ans"}
    reply = await ask(recorded(row | {"preamble": ["Symbol", "Eq", "solve_it"]}), "q")
    run = sandbox.run(reply.text.removeprefix("```python").removesuffix("```"))
    assert (run.value, run.added_imports) == (6, ())


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'{"question": "q", "reply": "a"}\n{"question": "q"}', "Line 2"),
        (b'{"question": 1, "reply": "a"}', "Line 1"),
        (b"[" * 100_000, "Line 1"),
        (b"\x1f\x8b and no more", "Can't read"),
        (b"\n", "no replies"),
    ],
    ids=["no reply", "number", "deep", "gzip", "empty"],
)
async def test_a_bad_file(tmp_path, content, message):
    (tmp_path / "bad").write_bytes(content)
    with pytest.raises(UsageError, match=message):
        await load_model(f"recorded:{tmp_path / 'bad'}").prepare()


async def test_finds_the_replies_to_public_table_questions(shared_data):
    file = shared_data / "recorded/pot_tabmwp.jsonl.gz"
    with gzip.open(file) as lines:
        rows = [json.loads(line) for line in lines][::100]
    model = load_model(f"recorded:{file}")
    for row in rows:
        reply = await ask(model, f"{row['extra']['table']}\n\n{row['question']}")
        assert row["reply"].strip() in reply.text
