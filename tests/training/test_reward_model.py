import json

import pytest
from click.testing import CliRunner
from helpers import ScriptedModel, fenced

import workings
from workings.cli import cli

# The free checks have no rule about this made-up verb, so only learning can tell the two apart.
STORY = "A shelf has {} jars. {} glorps {} jars. How many jars are on the shelf?"
NAMES = ("Ada", "Ben", "Cy", "Dev", "Eve", "Flo", "Gus", "Hal", "Ida", "Jo", "Kit", "Lu")


def mostly_wrong(request):
    first, second = (word for word in request.question.split() if word.isdigit())
    mostly_wrong.calls += 1
    return fenced(f"answer = {first} {'-++'[mostly_wrong.calls % 3]} {second}")


mostly_wrong.calls = 0


def train(*arguments):
    arguments = ["train", "reward", *map(str, arguments)]
    return CliRunner().invoke(cli, arguments, catch_exceptions=False)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("reward")
    problems = [
        {"question": STORY.format(40 + 3 * n, name, 5 + n), "answer": 35 + 2 * n}
        for n, name in enumerate(NAMES)
    ]
    (home / "problems.jsonl").write_text("\n".join(map(json.dumps, problems[:4])))
    model = ScriptedModel(mostly_wrong)
    workings.evaluate(problems, model=model, attempts=3, concurrency=1, out=home / "run")
    done = train(home / "run", "--out", home / "reward.json", "--json")
    (home / "report.json").write_text(done.stdout)
    return home


def test_it_is_scored_on_held_out_questions_beside_the_checks_and_the_vote(home):
    report = json.loads((home / "report.json").read_text())
    assert (report["programs"], report["right"], report["problems"]) == (36, 12, 12)
    assert report["auc"] == {"checks": 0.5, "reward_model": 1}
    assert report["accuracy"]["checks"] == pytest.approx(1 / 3)
    assert (report["accuracy"]["vote"], report["accuracy"]["weighed_vote"]) == (0, 1)
    shown = train(home / "run", "--out", home / "reward.json").stdout
    assert "100.0%  Best by the reward model" in shown
    assert "no proven gain" not in shown


def vote(sandbox, **options):
    model = ScriptedModel(lambda request: fenced(f"answer = 90 {'++-'[request.sample]} 21"))
    solver = workings.Solver(model, sandbox=sandbox, samples=3, **options)
    return solver.ask(STORY.format(90, "Zoe", 21))


def test_it_overturns_a_vote_and_the_evidence_says_so(home, sandbox):
    assert vote(sandbox).value == 111
    answer = vote(sandbox, reward_model=home / "reward.json")
    assert (answer.value, answer.confidence) == (69, "doubtful")
    assert any(line.startswith("The reward model gives it") for line in answer.evidence)


def test_a_file_of_version_1_keeps_its_meaning(sandbox, tmp_path):
    (tmp_path / "old.json").write_text(
        '{"format": "workings reward model", "version": 1, "bias": -3, "usual": 0.5,'
        ' "weights": {"near:glorps:subtracts": 10}}'
    )
    said = "The reward model gives it 0.50 votes, and the next value 0.09."
    assert said in vote(sandbox, reward_model=tmp_path / "old.json").evidence


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"version": 2}, "later version"),
        ({"format": "other"}, "not a reward model"),
        ({"weights": {"doubt": "much"}}, "not a reward model"),
        ({"bias": float("nan")}, "not a reward model"),
        ({"weights": [1]}, "not a reward model"),
    ],
)
def test_a_bad_file_is_refused(home, sandbox, tmp_path, changes, message):
    saved = json.loads((home / "reward.json").read_text())
    (tmp_path / "bad.json").write_text(json.dumps(saved | changes))
    with pytest.raises(workings.UsageError, match=message):
        vote(sandbox, reward_model=tmp_path / "bad.json")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("nowhere --out new.json", "no run in nowhere"),
        ("run --out run/run.json", "holds something else"),
        ("run --out new.json --exclude problems.jsonl", "It takes 10 of each"),
    ],
)
def test_a_mistake_is_named(home, monkeypatch, arguments, message):
    monkeypatch.chdir(home)
    with pytest.raises(workings.UsageError, match=message):
        train(*arguments.split())
