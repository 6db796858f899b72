"""Settings for one question, and objects where a name would do."""

import asyncio
import json
import shutil
import venv

import pandas as pd
import pytest
from helpers import ScriptedModel, fenced, workings_command

import workings
from workings.extend import Language, NativeBackend, Outcome

PRODUCT = fenced("answer = 6 * 7")
AWK = Language(name="awk", suffix=".awk", command=("awk", "-f"))
needs_awk = pytest.mark.skipif(not shutil.which("awk", path="/usr/bin"), reason="needs awk")


async def test_a_setting_holds_for_its_own_question_only(sandbox):
    model = ScriptedModel(PRODUCT)
    solver = workings.Solver(model, sandbox=sandbox, temperature=0.1)
    hot, plain, voted = await asyncio.gather(
        solver.ask_async("Hot: 6 times 7?", temperature=0.9, prompt="Only code. {question}"),
        solver.ask_async("Plain: 6 times 7?", temperature=None),
        solver.ask_async("Voted: 6 times 7?", samples=3),
    )
    first = {each.question[0]: each for each in model.requests if each.sample == 0}
    assert (first["H"].temperature, first["P"].temperature) == (0.9, 0.1)
    assert ["Only code." in first[n].messages[-1].content for n in "HP"] == [True, False]
    assert (hot.settings["temperature"], plain.settings["samples"]) == (0.9, 1)
    assert (voted.confidence, plain.confidence) == ("agreed", "unchecked")


def test_objects_replace_the_solvers_and_names_replace_objects(sandbox):
    async def stated(work):
        return Outcome(value=1)

    solver = workings.Solver(
        ScriptedModel(PRODUCT), sandbox=sandbox, strategy=stated, checks=[lambda answer: "No."]
    )
    assert solver.ask("6 times 7?", seed=1).findings[0].message == "No."
    answer = solver.ask("6 times 7?", strategy="pal", checks=True)
    assert (answer.value, answer.findings) == (42, ())


def test_one_question_can_go_without_the_second_model(sandbox):
    other = ScriptedModel(PRODUCT)
    solver = workings.Solver(ScriptedModel(PRODUCT), sandbox=sandbox, verify_model=other)
    assert solver.ask("6 times 7?", verify=False).settings["verify_model"] is None
    assert not other.requests


def test_a_time_limit_for_one_question(sandbox):
    solver = workings.Solver(ScriptedModel(PRODUCT), sandbox=sandbox)
    with solver.chat() as chat:
        for asked in (solver, chat):
            answers = [asked.ask("6 times 7?", timeout=33), asked.ask("6 times 7?")]
            assert [each.derivation[-1].run.limits.timeout for each in answers] == [33, 10]


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"samples": 0}, "samples can't be 0"),
        ({"strategy": "pall"}, "Did you mean 'pal'"),
        ({"strategy": 5}, "takes a name"),
        ({"memory_mb": 99}, r"Pass it to Solver\("),
        ({"model": "local"}, r"Pass it to Solver\("),
        ({"language": Language(name="bash", command=("dash",))}, "can't be named 'bash'"),
    ],
)
def test_a_wrong_setting_is_refused(sandbox, options, said):
    with pytest.raises(workings.UsageError, match=said):
        workings.Solver(ScriptedModel(), sandbox=sandbox).ask("6 times 7?", **options)


def test_a_chat_still_takes_no_samples(sandbox):
    chat = workings.Solver(ScriptedModel(), sandbox=sandbox).chat()
    with chat, pytest.raises(workings.UsageError, match="one session"):
        chat.ask("6 times 7?", samples=3)


@needs_awk
def test_a_language_of_ones_own(sandbox):
    code = 'BEGIN { while ((getline line < "sales.csv") > 0) total += line; print total }'
    model, sales = ScriptedModel(fenced(code, "awk")), pd.DataFrame({"amount": [40, 2]})
    answer = workings.ask(
        "Total?", model=model, sandbox=sandbox, language=AWK, tables={"sales": sales}
    )
    assert (answer.value, answer.findings, answer.settings["language"]) == (42, (), "awk")
    assert "```awk" in model.requests[0].messages[0].content
    assert ".csv" in model.requests[0].messages[-1].content


def test_a_backend_of_ones_own():
    class Counting(NativeBackend):
        runs = 0

        async def run(self, job):
            self.runs += 1
            return await super().run(job)

    backend = Counting()
    answer = workings.ask("6 times 7?", model=ScriptedModel(PRODUCT), backend=backend)
    assert (answer.value, answer.settings["backend"], backend.runs) == (42, "Counting", 1)
    with pytest.raises(workings.UsageError, match="backend= takes a name, or an object"):
        workings.Solver(ScriptedModel(), backend=object())


@pytest.mark.slow
def test_programs_run_in_the_users_environment_and_replay_there(tmp_path):
    venv.create(tmp_path / "env", symlinks=True)
    (packages,) = (tmp_path / "env" / "lib").glob("python*/site-packages")
    (packages / "acme.py").write_text("RATE = 6")
    row = {"question": "Seven rates?", "reply": fenced("import acme\nanswer = 7 * acme.RATE")}
    (tmp_path / "replies.jsonl").write_text(json.dumps(row))
    asking = ("ask", "Seven rates?", "--model", "recorded:replies.jsonl", "--save", "r.json")
    for command in (asking, ("replay", "r.json")):
        done = workings_command(*command, "--python", "env", cwd=tmp_path)
        assert done.stdout.strip() == "42", done.stderr
    assert list(json.loads((tmp_path / "r.json").read_text())["versions"]) == ["workings"]
    done = workings_command(*asking, "--python", "nowhere", cwd=tmp_path)
    assert (done.returncode, "Can't run nowhere" in done.stderr) == (2, True)
