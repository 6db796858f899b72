import asyncio
import json
import time

import pytest
from helpers import fenced

from workings.core.chat import Completion
from workings.core.errors import ContextOverflowError, ModelUnavailableError, UsageError
from workings.core.stored import from_json, to_json
from workings.evals import Bench, Log, Problem, Result, Trial, summarise
from workings.evals.log import writing
from workings.evals.pacing import Pacer
from workings.models import NotRecordedError


async def scores(log, strategy="direct"):
    return (await summarise(log)).strategies[strategy]


async def test_each_kind_of_failure_is_told_apart(run, doubles, model_of):
    replies = {
        "right": fenced("answer = 2 * 0"),
        "wrong": fenced("answer = 1 + 2"),
        "no_code": "I would rather not.",
        "cut_off": Completion("```python\nanswer = (", "length"),
        "syntax_error": fenced("answer = = 3"),
        "runtime_error": fenced("answer = 1 / 0"),
        "invented_api": fenced("import math\nanswer = math.twice(6)"),
        "no_value": fenced("import math"),
        "other": ContextOverflowError("Too long."),
        "skipped": NotRecordedError("Not there."),
    }
    model = model_of(lambda n, request: list(replies.values())[n])
    log = await run(doubles(len(replies)), model, "pal")
    assert {each.problem.index: each.outcome for each in log} == dict(enumerate(replies))
    found = await scores(log, "pal")
    assert (found.accuracy, found.skipped, found.unfinished) == (1 / 9, 1, 0)
    assert sum(found.failures.values()) == 8


async def test_a_program_that_never_ends_is_a_time_out(run, doubles, model_of):
    model = model_of(lambda n, request: fenced("while True: pass"))
    log = await run(doubles(1), model, "pal", solving={"sandbox": None, "timeout": 0.2})
    assert [each.outcome for each in log] == ["timeout"]


async def test_execution_success_counts_repairs_and_first_tries_apart(run, doubles, model_of):
    def reply(n, request):
        is_first = len(request.messages) == request.shared_messages + 1
        return fenced("answer = nothing" if n < 1 and is_first else f"answer = 2 * {n}")

    found = await scores(
        await run(doubles(4), model_of(reply), "pal", solving={"repairs": 1}), "pal"
    )
    assert (found.execution_success.rate, found.first_execution_success.rate) == (4 / 5, 3 / 4)
    assert (found.accuracy, found.usage.requests, found.usage.output_tokens) == (1, 5, 25)


async def test_strategies_are_compared_problem_by_problem(run, doubles, model_of):
    def reply(n, request):
        right = n >= 2 if "step by step" in request.messages[0].content else n < 4
        return f"The answer is {2 * n if right else 99}."

    (found,) = (await summarise(await run(doubles(12), model_of(reply), "direct,cot"))).comparisons
    assert (found.first, found.second, found.wins, found.losses) == ("direct", "cot", 8, 2)
    assert (found.difference, found.p_value) == pytest.approx((0.5, 112 / 1024))


async def test_attempts_give_pass_at_k_and_a_vote_that_knows_equal_answers(run, doubles, model_of):
    said = [["0", "1/2", "0.5", "3"], ["2", "7", "2", "8"], ["4", "4", "5", "5"], ["1"] * 4]
    model = model_of(lambda n, request: f"The answer is {said[n][request.sample]}.")
    found = await scores(await run(doubles(4), model, attempts=4))
    assert (found.accuracy, found.pass_at[4]) == (5 / 16, 3 / 4)
    assert found.majority_at == {1: 3 / 4, 2: (0.5 + 0.5 + 1) / 4, 4: (0 + 1 + 0.5) / 4}
    assert len({request.seed for request in model.requests}) == 4
    assert {request.temperature for request in model.requests} == {0.7}


async def test_withheld_answers_are_not_right_but_show_in_the_levels(run, tmp_path, model_of):
    path = tmp_path / "pens.jsonl"
    rows = (
        {"question": f"Ann has {n} boxes of 6 pens. How many pens?", "answer": 6 * n}
        for n in (3, 4)
    )
    path.write_text("\n".join(map(json.dumps, rows)))
    model = model_of(lambda n, request: fenced("answer = 3 * 6" if n == 3 else "answer = 24"))
    found = await scores(
        await run(path, model, "pal", solving={"min_confidence": "unchecked"}), "pal"
    )
    assert (found.accuracy, found.failures["abstained"]) == (0.5, 1)
    assert found.confidence["unchecked"].coverage.rate == 0.5
    assert (
        found.confidence["doubtful"].coverage.rate == found.confidence["doubtful"].right.rate == 1
    )


async def test_choices_and_text_are_graded_and_topics_scored(run, tmp_path, model_of):
    path = tmp_path / "mixed.csv"
    path.write_text(
        "question,choices,answer,topic\n0: twice 4?,6|8,B,sums\n1: twice 5?,10|12,A,sums\n"
        "2: say ho twice,,ho ho,words\n"
    )
    programs = ["answer = 2 * 4", "answer = 'B'", "answer = ' '.join(['ho'] * 2)"]
    model = model_of(lambda n, request: fenced(programs[n]))
    topics = (await scores(await run(path, model, "pal"), "pal")).topics
    assert {name: share.rate for name, share in topics.items()} == {"sums": 0.5, "words": 1}
    assert any("(B) 8" in request.messages[-1].content for request in model.requests)


async def test_a_run_grows_without_paying_for_anything_twice(run, doubles, model_of):
    model, path = model_of(), doubles(20)
    await run(path, model, limit=5)
    await run(path, model, "direct,cot", limit=8)
    log = await run(path, model, "cot", limit=3)
    assert len(model.requests) == len({each.key for each in log}) == 16
    assert log.manifest.strategies == {"direct": 8, "cot": 8}
    assert set(log.manifest.prompts) >= {"direct/arithmetic", "cot/arithmetic"}


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"solving": {"seed": 1}}, "seed was 0, and is now 1"),
        ({"solving": {"prompt": "Say: {question}"}}, "the prompt --prompt was not set"),
        ({"tolerance": 0.1}, "tolerance was not set"),
        ({"attempts": 2}, "temperature was not set"),
    ],
)
async def test_other_settings_are_refused(run, doubles, model_of, tmp_path, change, complaint):
    await run(doubles(3), model_of())
    before = [path.read_bytes() for path in sorted((tmp_path / "run").glob("r*"))]
    with pytest.raises(UsageError, match=complaint):
        await run(doubles(3), model_of(), **change)
    with pytest.raises(UsageError, match="the data was doubles-3"):
        await run(doubles(4), model_of())
    assert before == [path.read_bytes() for path in sorted((tmp_path / "run").glob("r*"))]


async def test_torn_and_damaged_lines_are_done_again(run, doubles, model_of, tmp_path, caplog):
    await run(doubles(5), model_of())
    path = tmp_path / "run" / "results.jsonl"
    lines = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(b"".join([lines[0], b"\0\0\0\n", *lines[2:4], lines[4][:-30]]))
    model = model_of()
    found = await scores(await run(doubles(5), model))
    assert (len(model.requests), found.right, found.unfinished) == (2, 5, 0)
    assert caplog.text.count("Line 2") == 1


async def test_an_outage_is_not_a_wrong_answer(run, doubles, model_of, tmp_path):
    def failing(n, request):
        return ModelUnavailableError("Down.") if len(down.requests) > 4 else f"It is {2 * n}."

    down = model_of(failing)
    with pytest.raises(ModelUnavailableError):
        await run(doubles(100), down, concurrency=2)
    found = await scores(Log(tmp_path / "run"))
    assert (found.accuracy, found.trials, found.unfinished) == (1, 4, 96)
    assert len(down.requests) < 12
    back = model_of()
    assert (await scores(await run(doubles(100), back))).right == 100 == 4 + len(back.requests)


async def test_a_blip_is_ridden_out(run, doubles, model_of):
    def flaky(n, request):
        return (
            ModelUnavailableError("Blip.") if len(model.requests) in (2, 3) else f"It is {2 * n}."
        )

    model = model_of(flaky)
    assert (await scores(await run(doubles(10), model, concurrency=2))).right == 10


async def test_a_run_that_got_nowhere_binds_no_settings(run, doubles, model_of):
    with pytest.raises(ModelUnavailableError):
        await run(doubles(2), model_of(lambda n, request: ModelUnavailableError("No such model.")))
    assert (await run(doubles(2), model_of(), solving={"seed": 5})).manifest.seed == 5


async def test_concurrency_is_reached_and_not_passed(run, doubles):
    class Gate:
        name, waiting, most, full = "gate", 0, 0, asyncio.Event()

        async def complete(self, request, on_text=None):
            self.waiting += 1
            self.most = max(self.most, self.waiting)
            if self.waiting == 3:
                self.full.set()
            await asyncio.wait_for(self.full.wait(), 60)
            self.waiting -= 1
            return Completion("The answer is 0.")

    await run(doubles(12), gate := Gate(), concurrency=3)
    assert gate.most == 3


async def test_every_request_waits_its_turn_repairs_too(run, doubles, model_of):
    model = model_of(lambda n, request: "No program.")
    started = time.monotonic()
    await run(doubles(3), model, "pal", solving={"repairs": 1}, requests_per_minute=600)
    assert len(model.requests) == 6
    assert time.monotonic() - started >= 0.5


async def test_a_turn_that_was_reserved_is_not_waited_for_again():
    pacer = Pacer(requests_per_minute=0.01)
    await pacer.reserve()
    await asyncio.wait_for(pacer.wait(), 60)
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(pacer.wait(), 0.05)


async def test_two_runs_can_not_share_a_folder(run, doubles, model_of, tmp_path):
    log = await run(doubles(1), model_of())
    with writing(log.folder, log.manifest), pytest.raises(UsageError, match="Another evaluation"):
        await run(doubles(1), model_of())


@pytest.mark.parametrize("name", ["run.json", "results.jsonl"])
async def test_another_programs_files_are_left_alone(run, doubles, model_of, tmp_path, name):
    (tmp_path / "run").mkdir()
    (tmp_path / "run" / name).write_text('{"mine": 1}')
    with pytest.raises(UsageError, match=name):
        await run(doubles(1), model_of())
    assert (tmp_path / "run" / name).read_text() == '{"mine": 1}'


async def test_a_log_from_a_later_version_is_refused(run, doubles, model_of):
    path = (await run(doubles(1), model_of())).folder / "run.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"version": 2}))
    with pytest.raises(UsageError, match="later version"):
        Log(path)


async def test_a_trial_and_its_result_travel_as_json(model_of, sandbox):
    trial = Trial(problem=Problem(question="What is twice 21?", gold=42), strategy="pal")
    async with Bench({"model": model_of(), "sandbox": sandbox}) as bench:
        result = await bench.run(from_json(Trial, json.loads(json.dumps(to_json(trial)))))
    result = from_json(Result, json.loads(json.dumps(to_json(result))))
    assert (result.outcome, result.answer.program) == ("right", "answer = 2 * 21")


async def test_a_declined_problem_counts_as_abstained(run, doubles, model_of):
    model = model_of(lambda n, request: "unanswerable: no" if n else fenced("answer = 2 * 0"))
    found = await scores(await run(doubles(2), model, "pal"), "pal")
    assert (found.accuracy, found.failures["abstained"]) == (0.5, 1)
