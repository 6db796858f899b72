"""Whether the graders of Spider, DABench and HumanEval agree with programs whose verdict is known.

    python benchmarks/data_graders.py spider DATA_FOLDER [--limit 200]
    python benchmarks/data_graders.py dabench DATA_FOLDER
    python benchmarks/data_graders.py humaneval HumanEval.jsonl.gz

Spider's are real models' queries, each labelled by its result. DABench's are the programs of
`dabench_programs.jsonl`, and HumanEval's its own solutions. Each is put to `workings.evaluate`
as a model's reply.
"""

import argparse
import json
import random
import re
import shutil
import tempfile
from collections import Counter
from pathlib import Path

import workings
from workings.core.chat import Completion
from workings.evals import read_rows
from workings.evals.graders import grade_parts

PROGRAMS = Path(__file__).with_name("dabench_programs.jsonl")


class LookingUp:
    """A model whose reply is a function of the request."""

    name = "recorded"

    def __init__(self, reply):
        self.reply = reply

    async def complete(self, request, on_text=None):
        return Completion(self.reply(request))


def lines_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def results_of(problems, reply, **options):
    with tempfile.TemporaryDirectory() as out:
        run = workings.evaluate(
            problems, LookingUp(reply), out=out, repairs=0, checks=False, concurrency=2, **options
        )
        return list(run.results())


def spider(data, limit):
    cases = lines_of(data / "sql/queries.jsonl")
    random.Random(0).shuffle(cases)
    problems = [
        {"question": f"Query {n}", "db": f"{case['db']}.sqlite", "gold_sql": case["gold"]}
        for n, case in enumerate(cases[:limit])
    ]

    def reply(request):
        return f"```sql\n{cases[int(request.question.split()[1])]['sql']}\n```"

    counts = Counter()
    for result in results_of(problems, reply, data=data / "sql"):
        case = cases[result.problem.index]
        agrees = result.outcome != "skipped" and case["right"] == (result.outcome == "right")
        counts[case["right"], agrees] += 1
        if not agrees:
            print(
                f"Labelled {case['right']}: {result.reason}", case["gold"], case["sql"], sep="\n  "
            )
    for label, name in ((True, "right"), (False, "wrong")):
        total = counts[label, True] + counts[label, False]
        print(f"Labelled {name}: {counts[label, True]} of {total} agree")


def dabench(data, limit):
    programs = {row["id"]: row["program"] for row in lines_of(PROGRAMS)}
    rows = [row for row in lines_of(data / "questions/dabench.jsonl") if row["id"] in programs]

    def reply(request):
        asked = request.messages[-1].content
        row = next(r for r in rows if r["question"] in asked and r["format"] in asked)
        name = re.search(r"Already loaded with pandas: `(\w+)`", asked)[1]
        return f"```python\nt = {name}\n{programs[row['id']]}\n```"

    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "dabench.jsonl").write_text("\n".join(map(json.dumps, rows)))
        shutil.copytree(data / "questions/tables", Path(folder, "tables"))
        results = results_of("dabench", reply, data=folder, limit=limit)
    counts = Counter()
    for result in results:
        kind = "right" if result.outcome == "right" else _why_not(result)
        counts[kind] += 1
        if kind == "other":
            print(result.problem.id, result.reason[:150], f"{result.answer.text!r:.100}")
    print(*(f"{kind}: {count}" for kind, count in counts.most_common()), sep="\n")


def _why_not(result):
    """Many of the programs were written to give just one of the values that a question asks for."""
    value, labels = result.answer.candidate, result.problem.gold
    values = [value, *(value.values() if isinstance(value, dict) else ())]
    matches = (grade_parts(x, {n: labels[n]}, [n], None) for x in values for n in labels)
    return "a right value, but not those asked for" if any(matches) else "other"


def humaneval(path, limit):
    rows = [row for _, row in read_rows(path)]

    def reply(request):
        row = next(row for row in rows if row["prompt"].strip() in request.question)
        return f"```python\n{row['prompt']}{row['canonical_solution']}\n```"

    results = results_of(path, reply, limit=limit)
    for (outcome, reason), count in Counter((r.outcome, r.reason) for r in results).items():
        print(f"{count} {outcome}: {reason}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    graders = {"spider": spider, "dabench": dabench, "humaneval": humaneval}
    parser.add_argument("grader", choices=graders)
    parser.add_argument("data", type=Path)
    parser.add_argument("--limit", type=int, help="a seeded sample of this size")
    options = parser.parse_args()
    graders[options.grader](options.data, options.limit)
