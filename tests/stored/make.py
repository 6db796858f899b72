"""Write a file of each stored format, as fixtures that every later release must open.

At a release, run `python tests/stored/make.py tests/stored/NAME` with a new NAME. Never write an
old folder again. The first release had fewer formats, and wrote only those of `first_formats`
and `training_runs`.
"""

import dataclasses
import itertools
import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from decimal import Decimal
from pathlib import Path

import httpx2

import workings
from workings.core.settings import load_settings

MODEL = "recorded:replies.jsonl"
TOTAL, DOUBLE = "What is the total amount?", "What is twice that?"
BY_REGION, JOINED = "What is the amount by region?", "What did customers who are not public buy?"
LAMPS, JARS = "What do 3 lamps cost?", "A crate holds 12 jars. How many jars are in 7 crates?"
GOODS = itertools.product(
    ("shop", "school", "hotel", "bank", "club"), ("pens", "cups", "keys", "maps", "hats", "bags")
)
LOSSES = {
    f"A {place} has {40 + n} {things}, and loses {n}. How many are left?": (40 + n, n)
    for n, (place, things) in enumerate(GOODS, 2)
}
FILES = {
    "sales.csv": "Sales;;\n\ncustomer;region;amount\nCafé;North;1.200,50\nHotel;South;80,00\n"
    "School;North;19,50\nTotal;;1.300,00\n",
    "next.csv": "customer;region;amount\nCafé;North;10,50\nHotel;South;4,00\n",
    "customers.csv": "customer,segment\nCafé,business\nSchool,public\n",
    "rules.md": "# Rules\n\nAn amount is in euros.\n",
    "questions.txt": f"{TOTAL}\n{BY_REGION}\n",
}
MANY_QUESTIONS = (
    f"ask --questions questions.txt --file sales.csv --model {MODEL} --cache -o out.csv"
)
TRAINING = {
    "sft.training": "train sft examples.jsonl",
    "rl.training": "train rl problems.jsonl --steps 1 --batch-size 1 --attempts 2 --max-tokens 4",
}
SETTINGS = """version = 1
model = "openai:NAME"
base_url = "https://gateway.example.com/v1"
strategy = "pal"
language = "sql"
zero_shot = true
temperature = 0.5
seed = 7
backend = "native"
timeout = 30
memory_mb = 1024
repairs = 1
max_steps = 5
max_tokens = 900
token_budget = 5000
time_budget = 120.5
checks = false
repair_findings = true
samples = 3
verify = "review"
verify_model = "ollama:qwen3"
min_confidence = "agreed"
hide_values = true
"""
LATER_SETTINGS = """audit = false
cache = true
python = ".venv"
reward_model = "reward.json"

[model_options]
reasoning_effort = "low"
"""


def code(text, language="python"):
    return f"```{language}\n{text}\n```"


REPLIES = {
    TOTAL: [code("total = round_money(sales['amount'].sum())\nanswer = total")],
    DOUBLE: [code("answer = total * 2")],
    BY_REGION: [code("answer = sales.groupby('region', as_index=False)['amount'].sum()")],
    JOINED: [
        code(
            "both = sales.merge(customers, on='customer')\n"
            "answer = round_money(both[both.segment != 'public'].amount.sum())"
        )
    ],
    "How many units of each item?": [
        code("SELECT item, sum(units) AS units FROM orders GROUP BY item ORDER BY item", "sql")
    ],
    LAMPS: [[code("answer = 3 * price('lamps')"), code("answer = 3 * price('lamp')")]],
    JARS: [code(f"answer = 12 {sign} 7") for sign in "*+*"],
    "What is 6 times 9?": ["Six nines are 54. The answer is 54."],
    "What is 2 to the power 10?": [code("const answer = 2 ** 10;", "javascript")],
    "What is 1 divided by 0?": [code("answer = 1 / 0")],
    "Write area(w, h).": [code("def area(w, h):\n    return w * h")],
    **{
        question: [code(f"answer = {had} {sign} {lost}") for sign in "-+"]
        for question, (had, lost) in LOSSES.items()
    },
}


def price(item: str) -> Decimal:
    """The price of one item."""
    return {"lamp": Decimal("24.90")}[item]


def write_lines(name, rows):
    Path(name).write_text("".join(f"{json.dumps(row)}\n" for row in rows))


def command(line):
    subprocess.run([sys.executable, "-m", "workings.cli", *line.split()], check=True)


def first_formats(solver):
    sales = {"sales": "sales.csv"}
    solver.ask(BY_REGION, tables=sales, trace=True).save("table.record.json")
    solver.ask("How many units of each item?", db="shop.sqlite").save("sql.record.json")
    solver.ask(LAMPS, tools=[price]).save("tools.record.json")
    solver.ask("What is 1 divided by 0?").save("failed.record.json")
    with solver.chat(tables=sales) as chat:
        chat.ask(TOTAL).save("total.record.json")
        chat.ask(DOUBLE).save("follow-up.record.json")
    workings.replay("total.record.json", tables={"sales": "next.csv"}).save("replay.record.json")
    for name, question, settings in (
        ("vote", JARS, {"strategy": "pal", "samples": 3}),
        ("stated", "What is 6 times 9?", {"strategy": "cot"}),
        ("javascript", "What is 2 to the power 10?", {"language": "javascript"}),
    ):
        workings.ask(question, model=MODEL, **settings).save(f"{name}.record.json")

    golds = {JARS: 84, "What is 6 times 9?": 54, "What is 1 divided by 0?": 0, "Unheard?": 1}
    rows = ({"question": q, "answer": gold, "topic": q[0]} for q, gold in golds.items())
    write_lines("problems.jsonl", rows)
    evaluate = f"eval problems.jsonl --model {MODEL} --zero-shot --repairs 0"
    command(f"{evaluate} --strategy cot,pal --attempts 2 --out attempts.run")
    command(f"{evaluate} --samples 3 --min-confidence agreed --out vote.run")


def later_formats(solver):
    tables = {"sales": "sales.csv", "customers": "customers.csv"}
    keep_a_workspace()
    shutil.copy("workspace/definitions.toml", "definitions.toml")
    data = {"tables": tables, "documents": ["rules.md"], "definitions": "definitions.toml"}
    solver.ask(JOINED, **data).save("audit.record.json")
    with solver.chat(tables={"sales": "sales.csv"}) as chat:
        chat.ask(TOTAL)
        chat.save("chat.json")
    command(MANY_QUESTIONS)
    shutil.move(Path(os.environ["WORKINGS_CACHE_DIR"], "replies"), "replies")

    query = "SELECT item, sum(units) FROM orders GROUP BY item"
    rows = [
        {"question": JOINED, "tables": tables, "answer": 1280.5},
        {"question": "How many units of each item?", "db": "shop.sqlite", "gold_sql": query},
        {"question": "Write area(w, h).", "tests": ["assert area(3, 4) == 12"]},
    ]
    write_lines("data-problems.jsonl", rows)
    command(f"eval data-problems.jsonl --model {MODEL} --zero-shot --out data.run")

    rows = [{"question": q, "answer": had - lost} for q, (had, lost) in LOSSES.items()]
    with tempfile.TemporaryDirectory() as run:
        workings.evaluate(rows, MODEL, attempts=2, out=run)
        command(f"train reward {run} --out reward.json")


def keep_a_workspace():
    """An analysis with a follow-up, an edit, a replaced file, a rerun and an approved answer."""
    serve = f"-m workings.cli serve --port 0 --quiet --workspace workspace --model {MODEL}"
    Path("workspace").mkdir()
    with subprocess.Popen([sys.executable, *serve.split()], stderr=subprocess.PIPE) as server:
        try:
            found = (re.search(rb"http://127\.0\.0\.1:\d+", line) for line in server.stderr)
            url = next(filter(None, found))[0].decode()

            def post(path, **more):
                reply = httpx2.post(url + path, timeout=600, trust_env=False, **more)
                assert reply.is_success, reply.text
                return reply.json()

            def upload(name, **fields):
                post(f"{at}/files", files={"file": (name, Path(name).read_bytes())}, data=fields)

            at = "/v1/analyses/" + post("/v1/analyses", json={"name": "Month end"})["id"]
            upload("sales.csv")
            total = post(f"{at}/ask", json={"question": TOTAL})
            double = post(f"{at}/ask", json={"question": DOUBLE})
            post(f"{at}/answers/{double['id']}/edit", json={"code": "answer = total + total"})
            post("/v1/definitions", json={"term": "buy", "meaning": "the sum of amount"})
            post(f"{at}/answers/{total['id']}/approve", json={})
            upload("next.csv", replaces="match")
            post(f"{at}/rerun", json={})
        finally:
            server.terminate()
            server.communicate()


def training_runs(model):
    """A finished run of each trainer, without its weights."""
    write_lines("examples.jsonl", [{"prompt": JARS, "completion": code("answer = 12 * 7")}])
    for name, line in TRAINING.items():
        command(f"{line} --model local:{model} --out {name}")
        for file in Path(name).iterdir():
            if file.is_dir():
                shutil.rmtree(file)
            elif file.name in (
                "training.json",
                "metrics.jsonl",
                "workings-prompt.txt",
                "config.json",
            ):
                file.write_text(file.read_text().replace(str(model), "/somewhere"))
            else:
                file.unlink()


def tiny_model(folder):
    sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
    from training.test_trainers import save_model

    return save_model(folder)


def main(folder):
    folder.mkdir()
    os.chdir(folder)
    is_first_release = not hasattr(workings, "read_tables")
    for name, text in FILES.items():
        Path(name).write_text(text, encoding="utf-8")
    with closing(sqlite3.connect("shop.sqlite")) as database:
        database.executescript(
            "PRAGMA page_size = 512; CREATE TABLE orders (item TEXT, units INTEGER);"
            "INSERT INTO orders VALUES ('lamp', 3), ('desk', 1), ('lamp', 2);"
        )
    write_lines("replies.jsonl", ({"question": q, "samples": r} for q, r in REPLIES.items()))

    Path("config.toml").write_text(SETTINGS + ("" if is_first_release else LATER_SETTINGS))
    os.environ["WORKINGS_CONFIG"] = "config.toml"
    Path("config.json").write_text(json.dumps(dataclasses.asdict(load_settings()), indent=1))

    with tempfile.TemporaryDirectory() as cache:
        os.environ |= {"WORKINGS_CONFIG": os.devnull, "WORKINGS_CACHE_DIR": cache}
        os.environ["WORKINGS_TIMEOUT"] = "120"  # so that a busy machine cuts no audit short
        with workings.Solver(MODEL, strategy="pal", zero_shot=True) as solver:
            first_formats(solver)
            if not is_first_release:
                later_formats(solver)
        training_runs(tiny_model(Path(cache, "model")))

    for pattern in ("*.run/*.html", "**/.lock", "**/lock", "workspace/reserve", "replies.jsonl"):
        for needless in folder.glob(pattern):
            needless.unlink()
    for log in folder.glob("*.run/*.json*"):  # a log names its data by the full path
        log.write_text(log.read_text().replace(str(folder), "/somewhere"))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
