import dataclasses
import gzip
import hashlib
import http.server
import json
import threading

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from workings.core.errors import UnavailableError, UsageError
from workings.evals import datasets, open_problems
from workings.grading import grade_async
from workings.strategies.prompts.selection import builtin_prompt

CSV = 'question,answer\n"Café: 2, doubled?",4\nAnd 5?,10\n'
ROWS = [{"question": "Café: 2, doubled?", "answer": "4"}, {"question": "And 5?", "answer": "10"}]
JSONL = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)
GSM8K = b'{"question": "What is 600 doubled?", "answer": "600 * 2 = 1200\\n#### 1,200"}\n'


async def read(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    with await open_problems(str(path)) as problems:
        return list(problems)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("plain.csv", CSV),
        ("excel.csv", CSV.replace("\n", "\r\n").encode("utf-8-sig")),
        ("windows.csv", CSV.encode("cp1252")),
        ("mac.csv", CSV.replace("\n", "\r")),
        ("wide.txt", "Question\tAnswer\nCafé: 2, doubled?\t4\nAnd 5?\t10".encode("utf-16")),
        ("german.csv", "sep=;\nQuestion; Gold;\nCafé: 2, doubled?;4;\n;;\nAnd 5?; 10;\n"),
        ("titled.csv", f"Our problems,\n\n{CSV}"),
        ("plain.jsonl", JSONL),
        ("spaced.jsonl", "\ufeff\n" + JSONL.replace("\n", "\r\n\r\n")),
        ("packed.jsonl.gz", gzip.compress(JSONL.encode())),
        ("list.json", json.dumps(ROWS, indent=1)),
        ("list.jsonl", json.dumps(ROWS, indent=1)),
        ("held.json", json.dumps({"examples": ROWS})),
        ("keyed.json", json.dumps(dict(enumerate(ROWS)), indent=1)),
    ],
    ids=lambda each: each if isinstance(each, str) and len(each) < 20 else "",
)
async def test_own_problems_are_read_however_they_were_saved(tmp_path, name, content):
    problems = await read(tmp_path / name, content)
    assert [{"question": each.question, "answer": each.gold} for each in problems] == ROWS


@pytest.mark.parametrize(
    "choices", [["red", "blue"], ["A) red", "B) blue"], {"B": "blue", "A": "red"}, "red | blue"]
)
async def test_choices_come_in_several_forms(tmp_path, choices):
    row = {"id": 7, "problem": "The sky?", "options": choices, "target": "B", "category": "art"}
    (problem,) = await read(tmp_path / "p.jsonl", json.dumps(row))
    assert (problem.id, problem.choices, problem.topic) == ("7", ("red", "blue"), "art")


async def test_a_comma_is_a_decimal_mark_only_between_semicolons(tmp_path, caplog):
    german = await read(tmp_path / "de.csv", "question;answer\nSo?;-1.246,75\nNa, und?;4,5")
    english = await read(tmp_path / "en.csv", 'question,answer\nSo?,"1,200"')
    assert [each.gold for each in german + english] == ["-1246.75", "4.5", "1,200"]
    assert caplog.text.count("is read as") == 1


async def test_gold_answers_keep_their_type_and_digits(tmp_path):
    golds = [0, False, [1, 2], 10**30 + 1, "007"]
    rows = "\n".join(json.dumps({"question": "Well?", "answer": gold}) for gold in golds)
    assert repr([each.gold for each in await read(tmp_path / "p.jsonl", rows)]) == repr(golds)


@pytest.mark.parametrize(
    ("name", "content", "complaint"),
    [
        ("p.jsonl", "", "holds no problems"),
        ("p.jsonl", JSONL + '{"question": "Cut', "Line 3 .* not valid JSON"),
        ("p.jsonl", JSONL + '{"question": "Why?", "answer": null}', "line 3 .* no answer"),
        ("p.jsonl", JSONL + '{"question": 5, "answer": 1}', "line 3 .* must be text"),
        ("p.jsonl", JSONL + "17", "line 3 is not a JSON object"),
        ("p.jsonl", "[" * 100_000, "Line 1 .* not valid JSON"),
        ("p.jsonl", '{"q": "Why?", "answer": 1}', "no question.*it has: q, answer"),
        ("p.csv", CSV + "Twice 600?,1,200\n", "Line 4 .* 3 cells"),
        ("p.csv", CSV + '"Twice 600?,1200\n', "Line 4 .* not valid CSV"),
        ("p.csv", "question,answer,answer\nWhy?,1,2\n", "two columns"),
        ("p.jsonl", "// mine\n" + JSONL, "Line 1 .* not valid JSON"),
        ("p.csv", "question,choices,answer\nThe sky?,red|blue,1", "Give the choice's letter"),
        ("p.xlsx", "PK\x03\x04", "not text"),
    ],
    ids=range(13),
)
async def test_a_bad_file_is_refused_with_its_place(tmp_path, name, content, complaint):
    with pytest.raises(UsageError, match=complaint):
        await read(tmp_path / name, content)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from([*'{}[]",:;\n\r\0 1', "question", "answer", "choices", "sep="])))
async def test_any_file_is_read_or_refused(tmp_path, pieces):
    try:
        problems = await read(tmp_path / "any", "".join(pieces))
    except UsageError as error:
        assert "any" in str(error)
    else:
        assert all(problem.question.strip() for problem in problems)


async def test_a_sample_depends_on_its_seed_and_grows_at_its_end(doubles):
    with await open_problems(str(doubles(50))) as problems:
        assert problems.sample(10, 0) == problems.sample(20, 0)[:10] != problems.sample(10, 1)
        assert sorted(problems.sample(99, 0)) == list(range(50))
        assert list(problems.sample(5, 0)) == [
            46,
            15,
            44,
            36,
            20,
        ]  # published scores depend on this


async def test_an_unknown_name_gets_the_nearest():
    with pytest.raises(UsageError, match="Did you mean 'gsm8k'"):
        await open_problems("gsm8j")


@pytest.fixture
def mirror(monkeypatch):
    """Serve `mirror.content` on loopback, as the file that GSM8K is pinned to."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            server.hits += 1
            self.send_response(200)
            self.send_header("Content-Length", str(len(server.content)))
            self.end_headers()
            self.wfile.write(server.content)

        def log_message(self, *arguments):
            pass

    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.content, server.hits = GSM8K, 0
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    gsm8k = datasets()["gsm8k"]
    file = dataclasses.replace(
        gsm8k.files[0],
        url=f"http://127.0.0.1:{server.server_port}/test.jsonl",
        sha256=hashlib.sha256(GSM8K).hexdigest(),
    )
    monkeypatch.setitem(datasets(), "gsm8k", dataclasses.replace(gsm8k, files=(file,)))
    yield server
    server.shutdown()
    server.server_close()


async def test_a_data_set_is_downloaded_once_and_again_if_damaged(mirror, tmp_path):
    for _ in range(2):
        with await open_problems("GSM8K") as problems:
            assert (problems[0].gold, problems.origin.pinned, mirror.hits) == ("1200", True, 1)
    (tmp_path / "cache" / "datasets" / "gsm8k_test.jsonl").write_text("damaged")
    with await open_problems("gsm8k") as problems:
        assert (problems[0].gold, mirror.hits) == ("1200", 2)


async def test_a_download_with_another_hash_is_not_used(mirror, tmp_path):
    mirror.content = GSM8K.replace(b"1,200", b"1,300")
    with pytest.raises(UnavailableError, match="--data"):
        await open_problems("gsm8k")
    assert not (tmp_path / "cache" / "datasets" / "gsm8k_test.jsonl").exists()


async def test_a_local_copy_that_differs_is_used_and_marked(tmp_path, caplog):
    (tmp_path / "test.jsonl").write_bytes(GSM8K)
    with await open_problems("gsm8k", tmp_path) as problems:
        assert (len(problems), problems.origin.pinned) == (1, False)
    assert "differs from the published gsm8k" in caplog.text
    with pytest.raises(UsageError, match="it has no 'Body'"):
        await open_problems("svamp", tmp_path / "test.jsonl")


@pytest.mark.parametrize("family", sorted({each.family for each in datasets().values()}))
def test_the_three_strategies_see_the_same_examples(family):
    prompts = [builtin_prompt(strategy, family) for strategy in ("direct", "cot", "pal")]
    assert all(prompt.name.endswith(family) for prompt in prompts)
    assert len({tuple(question for question, _ in each.examples) for each in prompts}) == 1


@pytest.mark.slow
@pytest.mark.parametrize("family", sorted({each.family for each in datasets().values()}))
async def test_each_example_program_gives_its_stated_answer(family, sandbox):
    examples = (builtin_prompt(name, family).examples for name in ("direct", "cot", "pal"))
    for (_, stated), (_, reasoned), (_, program) in zip(*examples, strict=True):
        run = await sandbox.run_async(program.removeprefix("```python").removesuffix("```"))
        assert reasoned.endswith(stated)
        assert await grade_async(run.value, stated), (run.value, stated)


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name, each in datasets().items() if not each.source])
async def test_each_public_data_set_opens_whole(name, shared_data):
    dataset = datasets()[name]
    examples = {question for question, _ in builtin_prompt("pal", dataset.family).examples}
    with await open_problems(name, shared_data / "benchmarks") as problems:
        assert (len(problems), problems.origin.pinned) == (dataset.size, True)
        assert not examples & {problem.question for problem in problems}
        for problem in (problems[index] for index in problems.sample(10, 0)):
            assert await grade_async(problem.gold, problem.gold, choices=problem.choices or None)
