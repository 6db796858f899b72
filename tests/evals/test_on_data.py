import json
import shutil
import sqlite3
from pathlib import Path

import pandas as pd
import pytest
from helpers import ScriptedModel, fenced, workings_command

import workings
from workings import UsageError
from workings.evals import open_problems

pytestmark = pytest.mark.slow

TOTAL = {"question": "What is the total amount?", "answer": 60}


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "set"
    folder.mkdir()
    (folder / "sales.csv").write_text("region,amount\nNorth,10\nSouth,20\nSouth,30\n")
    with sqlite3.connect(folder / "shop.sqlite") as connection:
        connection.execute("CREATE TABLE sales (region TEXT, amount INT, note TEXT)")
        connection.execute(
            "INSERT INTO sales VALUES ('N', 10, NULL), ('S', 20, NULL), ('S', 30, NULL)"
        )
    connection.close()
    return folder


def write(path, *rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@pytest.fixture
def score(folder, tmp_path, sandbox):
    def evaluated(rows, *replies, **options):
        problems = write(folder / "problems.jsonl", *rows) if isinstance(rows, list) else rows
        options = {"out": tmp_path / "run", "repairs": 0, "audit": False, **options}
        return workings.evaluate(problems, ScriptedModel(*replies), sandbox=sandbox, **options)

    return evaluated


@pytest.mark.parametrize(
    ("data", "reply"),
    [
        ({"tables": {"t": "sales.csv"}}, fenced("answer = t['amount'].sum()")),
        ({"tables": "sales.csv"}, fenced("answer = sales['amount'].sum()")),
        ({"files": ["sales.csv"]}, fenced("answer = sales['amount'].sum()")),
        ({"files": ["sales.csv"]}, fenced("answer = 20 * open('sales.csv').read().count('0')")),
        (
            {"files": {"a.txt": "sales.csv"}},
            fenced("answer = 20 * open('a.txt').read().count('0')"),
        ),
        ({"db": "shop.sqlite"}, fenced("SELECT sum(amount) FROM sales", "sql")),
    ],
)
def test_a_problem_has_its_data(data, reply, score):
    assert [result.outcome for result in score([TOTAL | data], reply).results()] == ["right"]


@pytest.mark.parametrize(
    ("data", "complaint"),
    [
        ({"files": ["../private.csv"]}, "outside"),
        ({"tables": {"t": "link.csv"}}, "outside"),
        ({"db": "linked.duckdb"}, "outside"),
        ({"files": [".env"]}, "hidden"),
        ({"db": "postgresql://me:secret@127.0.0.1:1/shop"}, "no server"),
        ({"files": ["missing.csv"]}, "no file"),
        ({"tables": {"t": [{"a": 1}]}}, "not a path"),
        ({"file_name": "sales.csv"}, "looks like data"),
        ({"tabels": {"t": "sales"}}, "looks like data"),
        ({"ledger": ["sales.csv"]}, "looks like data"),
        ({"db_id": "shop"}, "looks like data"),
        ({"table": "sales.csv"}, "under 'tables'"),
        ({"gold_sql": "SELECT 1"}, "nothing to query"),
    ],
)
async def test_data_that_must_not_or_would_not_reach_the_model_is_refused(data, complaint, folder):
    (private := folder.parent / "private.csv").write_text("a\n1\n")
    (folder / "link.csv").symlink_to(private)
    (folder / "linked.duckdb.wal").symlink_to(private)
    for name in (".env", "linked.duckdb"):
        (folder / name).write_text("canary")
    with pytest.raises(UsageError, match=f"line 1 .*{complaint}") as refusal:
        await open_problems(str(write(folder / "p.jsonl", TOTAL | data)))
    assert "secret" not in str(refusal.value)


async def test_the_user_may_allow_a_folder(folder, monkeypatch):
    (folder / "questions").mkdir()
    outside = write(folder / "questions/p.jsonl", TOTAL | {"tables": str(folder / "sales.csv")})
    at_home = write(folder / "p.jsonl", TOTAL | {"tables": "sales.csv", "_file": "x.csv", "n": 1})
    monkeypatch.setenv("HOME", str(folder))
    for path in (outside, at_home):
        with pytest.raises(UsageError, match="--data"):
            await open_problems(str(path))
        with await open_problems(str(path), folder) as problems:
            assert Path(problems[0].data[0].path) == folder.resolve() / "sales.csv"


def test_a_file_is_read_once_and_programs_do_not_share_changes(score, monkeypatch):
    reads, read = [], workings.tables.list_tables
    monkeypatch.setattr(
        workings.tables, "list_tables", lambda p, **o: reads.append(p) or read(p, **o)
    )
    rows = [TOTAL | {"tables": "sales.csv"}, TOTAL | {"files": "sales.csv"}] * 2
    reply = fenced("answer = sales['amount'].sum()\nsales['amount'] = 0")
    assert score(rows, reply, attempts=2).scores["pal"].right == 8
    assert len(reads) == 1


def test_a_run_resumes_after_its_data_moves_but_not_after_it_changes(score, folder):
    reply = fenced("answer = sales['amount'].sum()")
    first = score([TOTAL | {"tables": "sales.csv"}] * 3, reply, limit=1)
    assert first.regrade(execute=True).scores["pal"].right == 1
    moved = shutil.copytree(folder, folder.with_name("moved"))
    assert score(moved / "problems.jsonl", reply, limit=2).scores["pal"].right == 2
    (folder / "sales.csv").write_text("region,amount\nNorth,60\n")
    with pytest.raises(UsageError, match=r"the content of sales\.csv has changed"):
        score(folder / "problems.jsonl", reply)
    with pytest.raises(UsageError, match=r"sales\.csv has changed"):
        first.regrade(execute=True)


def test_more_problems_than_threads_may_wait_for_a_database(score):
    reply = fenced("SELECT sum(amount) FROM sales", "sql")
    run = score([TOTAL | {"db": "shop.sqlite"}] * 40, reply, concurrency=40, checks=False)
    assert run.scores["pal"].right == 40


def test_a_change_during_a_run_stops_it(score, folder):
    def reply(request):
        (folder / "sales.csv").write_text("region,amount\nNorth,1\n")
        return fenced("answer = sales['amount'].sum()")

    with pytest.raises(UsageError, match="has changed since"):
        score([TOTAL | {"tables": "sales.csv"}] * 2, reply, concurrency=1)


def test_unusable_data_and_gold_queries_are_skipped(score):
    rows = [
        TOTAL | {"db": "sales.csv"},
        {"question": "How many?", "db": "shop.sqlite", "gold_sql": "SELECT x FROM y"},
        TOTAL | {"db": "shop.sqlite"},
    ]
    scores = score(rows, fenced("SELECT sum(amount) FROM sales", "sql")).scores["pal"]
    assert (scores.skipped, scores.right, scores.accuracy) == (2, 1, 1)


def test_wrong_answers_with_no_finding_are_counted(score):
    replies = ["answer = sales['amount'].max()", "answer = 7", "answer = sales['amount'].sum()"]
    rows = [{"question": "What did we take?", "answer": 60, "tables": "sales.csv"}] * 3
    run = score(rows, *map(fenced, replies), concurrency=1)
    silent = run.scores["pal"].wrong_without_finding
    assert (silent.count, silent.total) == (1, 2)
    assert silent.interval[0] < 0.5 < silent.interval[1]
    assert "Wrong answers with no finding" in (run.folder / "report.html").read_text()


def test_spider_is_graded_by_execution(score, folder):
    cases = {
        "SELECT region, amount FROM sales": "SELECT amount, region FROM sales ORDER BY 1 DESC",
        "SELECT max(note) FROM sales": "SELECT min(note) FROM sales",
        "SELECT * FROM sales WHERE amount < 0": "SELECT * FROM sales WHERE amount > 99",
        "SELECT amount FROM sales ORDER BY amount": "SELECT amount FROM sales ORDER BY 1 DESC",
        "SELECT region FROM sales": "SELECT DISTINCT region FROM sales",
    }
    (folder / "database/shop").mkdir(parents=True)
    (folder / "shop.sqlite").rename(folder / "database/shop/shop.sqlite")
    rows = [{"db_id": "shop", "question": f"Q {n}", "query": sql} for n, sql in enumerate(cases)]
    (folder / "dev.json").write_text(json.dumps(rows))
    queries = list(cases.values())
    run = score("spider", lambda r: fenced(queries[int(r.question[2:])], "sql"), data=folder)
    for each in (run, run.regrade(), run.regrade(execute=True)):
        outcomes = {result.problem.index: result.outcome for result in each.results()}
        assert outcomes == dict(enumerate(["right"] * 3 + ["wrong"] * 2))


def test_dabench_is_drawn_from_one_level(folder):
    (folder / "da-dev-tables").mkdir()
    (folder / "sales.csv").rename(folder / "da-dev-tables/sales.csv")
    row = {"question": "Sum and mean?", "constraints": "Round.", "file_name": "sales.csv"}
    row["format"] = "@total[x] @mean_amount[y]"
    levels = enumerate(["hard", "easy", "easy"])
    write(folder / "da-dev-questions.jsonl", *(row | {"id": n, "level": at} for n, at in levels))
    labels = ({"id": n, "common_answers": [["mean_amount", f"{20 * n}.00"]]} for n in range(3))
    write(folder / "da-dev-labels.jsonl", *labels)
    program = "answer = {'total': sales['amount'].sum(), 'mean_amount': sales['amount'].mean()}"
    recorded = {"question": row["question"], "extra": {"context": row["constraints"]}}
    write(folder / "replies.jsonl", recorded | {"reply": fenced(program)})
    flags = ["dabench", "--data", ".", "--model", "recorded:replies.jsonl", "--out", "run"]
    done = workings_command("eval", *flags, "--topic", "easy", cwd=folder)
    assert "dabench (easy)" in done.stdout
    assert " 1/2 " in done.stdout
    assert "wrong with no finding" in done.stdout
    assert "topic was easy" in workings_command("eval", *flags, cwd=folder).stderr


async def test_sets_that_are_not_downloaded_say_what_to_pass():
    with pytest.raises(UsageError, match=r"Pass --data with .*dev\.json"):
        await open_problems("spider")


@pytest.mark.parametrize(("name", "size"), [("spider", 480), ("dabench", 226)])
async def test_local_copies_open(name, size, shared_data):
    with await open_problems(name, shared_data) as problems:
        assert len(problems) == size
        assert all(problem.data for problem in problems)


def test_problems_in_memory_may_name_any_file_but_no_frame(score, folder):
    reply = fenced("answer = t['amount'].sum()")
    rows = (TOTAL | {"tables": {"t": folder / "sales.csv"}},)
    assert score(rows, reply).scores["pal"].accuracy == 1
    with pytest.raises(UsageError, match="Save the data as a file"):
        score((TOTAL | {"tables": {"t": pd.DataFrame({"a": [1]})}},), reply)
