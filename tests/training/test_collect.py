import json

import pytest
from helpers import ScriptedModel, fenced, workings_command

import workings
from workings.training.examples.overlap import TestQuestions

BUNS = "A tray holds 6 buns. How many buns are on 4 trays?"
EGGS = "A hen lays 5 eggs a week. How many eggs does she lay in 9 weeks?"
PENS = "Mia has 30 pens and gives 12 of them to her brother. How many pens has she left?"
GOLD = {BUNS: 24, EGGS: 45, PENS: 18}


def write(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


@pytest.fixture
def folder(tmp_path):
    write(tmp_path / "problems.jsonl", [{"question": q, "answer": a} for q, a in GOLD.items()])
    return tmp_path


def collect(folder, *arguments):
    done = workings_command(
        "train", "collect", *arguments, "--out=examples.jsonl", "--json", cwd=folder
    )
    assert done.returncode == 0, done.stderr
    rows = [json.loads(line) for line in (folder / "examples.jsonl").read_text().splitlines()]
    left_out = {why: count for why, count in json.loads(done.stdout)["left_out"].items() if count}
    return rows, left_out


def test_it_keeps_right_programs_once_each_with_their_repairs(folder):
    buns = [
        "trays = 4\nanswer = 6 * trays",
        "# the same\nn = 4\nanswer = 6*n",
        "answer = math.prod([6, 4])",
        "answer = 24",
    ]
    write(
        folder / "replies.jsonl",
        [
            {"question": BUNS, "samples": [f"Like so:\n{fenced(code)}" for code in buns]},
            {"question": EGGS, "reply": [fenced("answer = 5 * weeks"), fenced("answer = 5 * 9")]},
            {"question": PENS, "reply": fenced("answer = 30 + 12")},
        ],
    )
    rows, left_out = collect(
        folder, "problems.jsonl", "--model=recorded:replies.jsonl", "--attempts=4"
    )
    assert left_out == {"duplicate": 4, "typed_in": 1, "wrong": 4}
    assert [(row["prompt"][1]["content"], row["completion"][0]["content"]) for row in rows] == [
        (BUNS, fenced(buns[0])),
        (BUNS, fenced(f"import math\n{buns[2]}")),
        (EGGS, fenced("answer = 5 * 9")),
        (EGGS, fenced("answer = 5 * 9")),
    ]
    assert [turn["role"] for turn in rows[2]["prompt"]] == ["system", "user"]
    failed, complaint = rows[3]["prompt"][2:]
    assert failed == {"role": "assistant", "content": fenced("answer = 5 * weeks")}
    assert "NameError" in complaint["content"]

    write(folder / "test.jsonl", [{"question": EGGS.upper().replace("9", "12"), "answer": 60}])
    again, left_out = collect(folder, "--from=examples.jsonl.run", "--exclude=test.jsonl")
    assert again == rows[:2]
    assert left_out["overlap"] == 4


def test_records_are_held_to_the_problems_answers(folder, sandbox):
    (folder / "trays.csv").write_text("trays\n4\n")
    asked = [
        (BUNS, "answer = 6 * 4", {}),
        (BUNS, "answer = 6 * int(t.trays[0])", {"tables": {"t": folder / "trays.csv"}}),
        (EGGS, "answer = 5 + 9", {}),
        ("What is 2 plus 3?", "answer = 2 + 3", {}),
    ]
    for number, (question, code, data) in enumerate(asked):
        answer = workings.ask(question, model=ScriptedModel(fenced(code)), sandbox=sandbox, **data)
        answer.save(folder / "records" / f"{number}.json")
    rows, left_out = collect(folder, "problems.jsonl", "--from=records")
    assert [row["completion"][0]["content"] for row in rows] == [fenced("answer = 6 * 4")]
    assert left_out == {"needs_data": 1, "wrong": 1, "no_gold": 1}

    (folder / "kept.jsonl").write_text("earlier work")
    done = workings_command("train", "collect", "--from=records", "--out=kept.jsonl", cwd=folder)
    assert done.returncode == 1
    assert "Name the PROBLEMS" in done.stderr
    assert (folder / "kept.jsonl").read_text() == "earlier work"


def test_the_log_of_a_built_in_test_set_is_refused(folder):
    write(folder / "copy.jsonl", [{"question": BUNS, "answer": "6 * 4\n#### 24"}])
    write(folder / "replies.jsonl", [{"question": BUNS, "reply": fenced("answer = 6 * 4")}])
    scoring = ("gsm8k", "--data=copy.jsonl", "--model=recorded:replies.jsonl", "--out=run")
    assert workings_command("eval", *scoring, cwd=folder).returncode == 0
    done = workings_command("train", "collect", "--from=run", "--out=x.jsonl", cwd=folder)
    assert done.returncode == 2
    assert "gsm8k is a test set" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--out=x"], "Name the PROBLEMS"),
        (["svamp", "--out=x"], "is a test set"),
        (["problems.jsonl", "--out=problems.jsonl"], "one of the inputs"),
        (["--from=nowhere", "--out=x"], "There is no nowhere"),
        (["--from=problems.jsonl", "--out=x"], "problems.jsonl"),
        (["--from=.", "--model=local", "--out=x"], "no model is asked"),
    ],
)
def test_a_mistake_is_named(folder, arguments, message):
    done = workings_command("train", "collect", *arguments, cwd=folder)
    assert done.returncode == 2
    assert message in done.stderr


@pytest.mark.parametrize(
    ("question", "overlaps"),
    [
        (f"  {PENS.lower()} ", True),
        (PENS.replace("30", "1,250.5"), True),
        (PENS.replace("Mia", "Zoe"), True),
        (f"Read this with care, and then write a program that answers it. {PENS} Be brief.", True),
        ("what is 6 times 7", True),
        ("What is 8 times 9?", False),
        ("Mia has 30 pens and buys 12 more at a shop. How many pens has she now?", False),
        (EGGS, False),
    ],
)
def test_what_overlaps_a_test_set(question, overlaps):
    tests = TestQuestions()
    tests.add(PENS)
    tests.add("What is 6 times 7?")
    assert (question in tests) is overlaps
