import json

import pytest
from helpers import fenced

from workings.core.errors import UsageError
from workings.evals import compare_runs, regrade


def outcomes(log):
    return [each.outcome for each in sorted(log, key=lambda each: each.key)]


def edit(log, change):
    path = log.folder / "results.jsonl"
    path.write_text(change(path.read_text()))


async def test_a_new_tolerance_changes_verdicts_in_a_new_log(run, doubles, model_of, tmp_path):
    log = await run(doubles(3), model_of(lambda n, request: f"The answer is {2 * n + 0.03}."))
    again = await regrade(log, tmp_path / "again", tolerance=0.01)
    assert (outcomes(log), outcomes(again)) == (["wrong"] * 3, ["wrong", "wrong", "right"])
    with pytest.raises(UsageError, match="holds a run already"):
        await regrade(log, log.folder)


async def test_executing_takes_values_from_the_programs(run, doubles, model_of, tmp_path):
    programs = ["answer = 2 * 0", "answer = 2 * 1", "answer = 2 / 0", "answer = 2 * 3"]
    log = await run(doubles(4), model_of(lambda n, request: fenced(programs[n])), "pal")
    for old, new in (("2 * 1", "2 * 9"), ("2 / 0", "2 * 2"), ("2 * 3", "2 * x")):
        edit(log, lambda text, old=old, new=new: text.replace(old, new))
    assert outcomes(await regrade(log, tmp_path / "graded")) == outcomes(log)
    again = await regrade(log, tmp_path / "executed", execute=True)
    assert outcomes(again) == ["right", "wrong", "right", "runtime_error"]


async def test_executing_repeats_random_numbers_and_cells(run, doubles, model_of, tmp_path):
    turns = [
        fenced("import random\nx = random.randrange(10**9)\nprint(x)"),
        fenced("print(x + 1)"),
    ]

    def reply(n, request):
        own = request.messages[request.shared_messages :]
        turn = sum(message.role == "assistant" for message in own)
        if turn < 2:
            return turns[turn]
        return f"The answer is {max(own[-1].content.split(), key=lambda w: w.isdigit())}."

    (before,) = log = await run(doubles(1), model_of(reply), "interleave")
    (after,) = await regrade(log, tmp_path / "again", execute=True)
    assert (after.answer.computed, len(after.answer.derivation)) == (True, 2)
    assert after.answer.value == before.answer.value


async def test_two_runs_are_compared_on_the_problems_that_they_share(run, doubles, model_of):
    first = await run(doubles(20), model_of(lambda n, request: "It is 999."), out="a", limit=6)
    second = await run(doubles(20), model_of(), out="b", limit=9, solving={"zero_shot": True})
    found = compare_runs(first, second)
    (pair,) = found.comparisons
    assert (pair.problems, pair.wins, pair.losses, pair.difference) == (6, 6, 0, 1)
    assert found.changes == ("zero_shot was False, and is now True",)
    with pytest.raises(UsageError, match="different data"):
        compare_runs(first, await run(doubles(2), model_of(), out="c"))


async def test_a_trial_that_is_logged_twice_counts_once(run, doubles, model_of):
    log = await run(doubles(2), model_of())
    edit(log, lambda text: text + json.dumps(json.loads(text.split("\n")[0])) + "\n")
    assert compare_runs(log, log).comparisons[0].problems == 2
