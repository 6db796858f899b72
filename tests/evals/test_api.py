import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from helpers import workings_command

import workings

ROWS = [{"question": f"What is twice {n}?", "answer": 2 * n} for n in range(4)]


def test_strategies_are_compared_and_a_run_resumes(model_of, sandbox, tmp_path):
    model, options = model_of(), {"sandbox": sandbox, "out": tmp_path / "run"}
    workings.evaluate(ROWS, model=model, strategies=["direct", "pal"], limit=2, **options)
    run = workings.evaluate(pd.DataFrame(ROWS), model, strategies="direct,pal", **options)
    assert len(model.requests) == 8
    assert (run.complete, run.scores["pal"].accuracy, run.comparisons[0].difference) == (True, 1, 0)
    assert workings.Evaluation(run.folder).to_json() == run.to_json()
    assert json.loads((run.folder / "summary.json").read_text()) == run.to_json()
    with pytest.raises(workings.UsageError, match="another version"):
        workings.evaluate(ROWS[1:], model, **options)


async def test_an_async_scorer_takes_the_graders_place(model_of):
    async def small(answer, problem):
        return None if problem.index == 3 else answer.value < 3

    run = await workings.evaluate_async(ROWS, model_of(), strategies=["direct"], scorer=small)
    scores = run.scores["direct"]
    assert (scores.right, scores.failures["wrong"], scores.skipped) == (2, 1, 1)


def test_a_run_is_regraded_by_a_scorer(model_of, tmp_path):
    run = workings.evaluate(ROWS, model_of(), strategies=["direct"])
    again = run.regrade(lambda answer, problem: workings.grade(answer.value, 2))
    assert (run.scores["direct"].right, again.scores["direct"].right) == (4, 1)
    assert again.regrade().scores["direct"].right == 4
    (tmp_path / "mine.py").write_text("def big(answer, problem):\n    return answer.value > 0\n")
    flags = ["--scorer", "mine.py:big", "--json"]
    summary = json.loads(
        workings_command("eval", "regrade", run.folder, *flags, cwd=tmp_path).stdout
    )
    assert (summary["strategies"]["direct"]["right"], summary["run"]["scorer"]) == (3, "big")


@pytest.mark.parametrize(
    ("problems", "options", "complaint"),
    [
        (ROWS, {"limt": 2}, "Did you mean 'limit'"),
        (ROWS, {"limit": 0}, "whole number"),
        (ROWS, {"topic": "easy"}, "no topic"),
        (ROWS, {"scorer": lambda answer: True}, "A scorer is"),
        (ROWS, {"scorer": lambda answer, problem: 0.5}, "returned 0.5"),
        (ROWS, {"scorer": lambda answer, problem: 1 / 0}, "ZeroDivisionError"),
        (ROWS[0], {}, "list of dicts"),
        (["What is 2 + 2?"], {}, "not a dict"),
        ([], {}, "no problems"),
    ],
)
def test_a_wrong_call_says_why(problems, options, complaint, model_of):
    with pytest.raises(workings.UsageError, match=complaint):
        workings.evaluate(problems, model_of(), strategies=["direct"], **options)


def test_a_log_of_version_0_1_opens_whole_and_resumes(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).with_name("released"), tmp_path / "copy"))
    before = Path("run/results.jsonl").read_text()
    old = workings.Evaluation("run")
    for result, line in zip(old.results(), before.splitlines(), strict=True):
        stored = json.loads(line)["answer"]
        assert (result.answer.text, len(result.answer.steps)) == (
            stored["text"],
            len(stored["steps"]),
        )
    assert old.regrade(execute=True).scores["pal"].right == old.scores["pal"].right == 2
    scores = workings.evaluate("problems.jsonl", "recorded:replies.jsonl", out="run").scores["pal"]
    assert (scores.right, scores.trials) == (2, 3)
    assert Path("run/results.jsonl").read_text().startswith(before)
