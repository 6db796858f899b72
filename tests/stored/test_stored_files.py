"""What each release stored opens whole. `make.py` wrote these files: never write them again.

`first-release` is from commit 9f779b7.
"""

import dataclasses
import json
import re
import shutil
import sqlite3
import tomllib
from contextlib import closing
from pathlib import Path

import pytest
from helpers import ScriptedModel, fenced, workings_command
from stored.make import MANY_QUESTIONS, TRAINING

import workings
from workings.core.settings import load_settings
from workings.core.stored import to_json
from workings.inputs import read_definitions
from workings.models import trained_prompt
from workings.models.cache import cached_reply
from workings.records import load
from workings.runtime import load_prompt
from workings.solver.progress import Progress
from workings.solver.saved_chats import load_chat

HERE = Path(__file__).parent


def each(pattern):
    """Run a test on that file of every release that has it."""
    paths = sorted(HERE.glob(f"*-release/{pattern}"))
    assert paths, pattern
    return pytest.mark.parametrize("path", paths, ids=lambda path: str(path.relative_to(HERE)))


def lost(stored, opened, place=""):
    """The places where what was opened lacks or alters something stored. It may have more."""
    if isinstance(stored, dict) and isinstance(opened, dict):
        pairs = [(key, item, opened.get(key, ...)) for key, item in stored.items()]
    elif isinstance(stored, list) and isinstance(opened, list) and len(stored) == len(opened):
        pairs = list(zip(range(len(stored)), stored, opened, strict=True))
    else:
        return [] if stored == opened else [place]
    return [where for key, old, new in pairs for where in lost(old, new, f"{place}/{key}")]


def read(path):
    return json.loads(path.read_text(encoding="utf-8"))


def lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def copied(path, tmp_path):
    """The same file in a copy of its folder, for a test that writes."""
    return shutil.copytree(path.parent, tmp_path / "copy") / path.name


def test_a_loss_would_be_noticed():
    stored = {"a": [1, {"b": None}], "c": [], "d": 2}
    assert lost(stored, {"a": [1, {}], "c": [0], "d": 2, "e": 3}) == ["/a/1/b", "/c"]


def test_no_file_names_a_folder_of_the_machine_that_made_it():
    for file in filter(Path.is_file, HERE.glob("*-release/**/*")):
        assert not re.search(rb"/(tmp|work|home|root|Users)/", file.read_bytes()), file


@pytest.mark.parametrize(
    "path",
    [
        *sorted(HERE.glob("*-release/*.record.json")),
        *sorted(HERE.parent.glob("records/released/*.json")),
        *sorted(HERE.parent.glob("*/version-1/**/*.json")),
    ],
    ids=lambda path: str(path.relative_to(HERE.parent)),
)
def test_a_record_opens_whole(path):
    assert not lost(read(path), to_json(load(path)))


@each("*.record.json")
def test_a_record_replays(path, sandbox):
    answer, replay = load(path).answer, workings.replay(path, sandbox=sandbox, audit=False)
    if answer.derivation or answer.status == "failed":
        assert replay.identical and replay.text == answer.text, replay.differences
    else:
        assert replay.failure == "no_code"


@each("follow-up.record.json")
def test_a_record_replays_on_new_data(path, sandbox):
    replay = workings.replay(path, tables={"sales": path.with_name("next.csv")}, sandbox=sandbox)
    assert replay.value == 29 and len(replay.source_rows()["sales"]) == 2


@each("audit.record.json")
def test_a_record_keeps_its_audit(path):
    answer = load(path).answer
    assert (answer.text, answer.findings[0].alternative.text) == ("1200.50", "1280.50")
    assert [step.rows_out for step in answer.lineage] == [3, 2, 1, 1]


@each("*.run")
def test_an_evaluation_opens_whole_with_the_same_scores(path, tmp_path):
    run = workings.Evaluation(copied(path, tmp_path))
    assert not lost(lines(path / "results.jsonl"), [to_json(result) for result in run.results()])
    summary = read(path / "summary.json")
    scored = {key: summary[key] for key in ("strategies", "comparisons", "complete")}
    assert not lost(scored, run.to_json())


@each("attempts.run")
def test_an_evaluations_programs_run_again_to_the_same_grades(path, tmp_path):
    run = workings.Evaluation(copied(path, tmp_path))
    again = run.regrade(execute=True, out=tmp_path / "again")
    assert sorted(r.outcome for r in again.results()) == sorted(r.outcome for r in run.results())
    assert again.scores["pal"].right == run.scores["pal"].right > 0


@each("config.toml")
def test_settings_mean_what_they_did(path, monkeypatch):
    monkeypatch.setenv("WORKINGS_CONFIG", str(path))
    assert not lost(read(path.with_suffix(".json")), dataclasses.asdict(load_settings()))


@each("definitions.toml")
def test_definitions_open_whole(path):
    stored, opened = tomllib.loads(path.read_text(encoding="utf-8")), read_definitions(path)
    assert {term.name: term.meaning for term in opened.terms} == stored["terms"]
    approved = [answer | {"program": answer["program"].strip()} for answer in stored["answers"]]
    assert not lost(approved, [dataclasses.asdict(answer) for answer in opened.answers])


@each("chat.json")
def test_a_chat_opens_whole_and_goes_on(path, sandbox):
    assert not lost(read(path), to_json(load_chat(path)))
    model = ScriptedModel(fenced("answer = total * 2"))
    with workings.Solver(model, sandbox=sandbox) as solver, solver.chat(resume=path) as chat:
        assert chat.ask("What is twice that?").value == 2600


@each("out.csv.progress")
def test_the_progress_of_many_questions_opens_whole(path, tmp_path):
    stored = {line["key"]: line["answer"] for line in lines(path)[1:]}
    answers = Progress(copied(path, tmp_path), stored).answers
    assert stored and not lost(stored, {key: to_json(answer) for key, answer in answers.items()})


@each("out.csv.progress")
def test_many_questions_resume_with_no_model(path, tmp_path):
    folder = copied(path, tmp_path).parent
    (folder / "replies.jsonl").write_text('{"question": "Unheard?", "reply": "1"}')
    (table := folder / "out.csv").unlink()
    done = workings_command(*MANY_QUESTIONS.split(), cwd=folder)
    assert done.stderr.count("Answered before") == 2, done.stderr
    assert table.read_text() == path.with_suffix("").read_text()


@each("*.training")
def test_a_training_run_is_known_by_the_command_that_made_it(path, tmp_path):
    run, model = copied(path, tmp_path), tmp_path / "model"
    shutil.copytree(run, model)
    settings = read(run / "training.json") | {"model": str(model)}
    (run / "training.json").write_text(json.dumps(settings))
    line = *TRAINING[run.name].split(), f"--model=local:{model}", f"--out={run}"
    done = workings_command(*line, cwd=run.parent)
    assert done.returncode == 0 and "finished already" in done.stderr, done.stderr
    assert load_prompt(trained_prompt(f"local:{run}")).asking == "{question}"


@each("replies")
async def test_cached_replies_open_whole(path, tmp_path, monkeypatch):
    folder = copied(path, tmp_path)
    monkeypatch.setenv("WORKINGS_CACHE_DIR", str(folder.parent))
    with closing(sqlite3.connect(folder / "v1.sqlite3")) as database:
        rows = database.execute("SELECT key, entry FROM replies").fetchall()
    assert rows
    for key, entry in rows:
        stored = json.loads(entry)["completion"]
        del stored["usage"]  # a cached reply costs nothing
        assert not lost(stored, to_json(await cached_reply(ScriptedModel(), key)))


@each("reward.json")
def test_a_reward_model_still_prefers_what_it_learnt(path, sandbox):
    model = ScriptedModel(lambda request: fenced(f"answer = 90 {'+-'[request.sample]} 21"))
    question = "A shop has 90 pens, and loses 21. How many are left?"
    with workings.Solver(model, sandbox=sandbox, samples=2, checks=False) as solver:
        assert solver.ask(question).value == 111
        assert solver.ask(question, reward_model=path).value == 69


@each("workspace")
def test_a_workspace_opens_whole_and_takes_a_follow_up(path, tmp_path):
    from server.analyses import Analysis
    from server.conftest import Running

    folder = copied(path, tmp_path)
    records = {file.stem: read(file) for file in folder.glob("analyses/*/records/*.json")}
    server = Running(fenced("answer = total * 4"), workspace=folder)
    try:
        (listed,) = server.http.get("/v1/analyses").json()["analyses"]
        analysis = Analysis(server, listed["id"])
        assert listed["name"] == "Month end" and analysis.current() == ["14.50", "29.00"]
        versions = [version["id"] for version in analysis.get().json()["answers"]]
        assert {id: analysis.get(f"/answers/{id}/record").json() for id in versions} == records
        assert "14.50" in analysis.get("/report", format="html").text
        assert analysis.ask("What is four times the total?")["text"] == "58.00"
    finally:
        server.stop()
