"""How many of a model's wrong answers about real tables get a finding.

    python benchmarks/audit_model.py DATA runs/audit.jsonl --limit 40

The model's programs are written with the checks off, kept in the given file, and audited
afterwards. So the run can be stopped and resumed, and `--limit 0` audits without the model.
"""

import argparse
import json
import random
import re
from pathlib import Path

from audit_speed import Scripted

import workings

_NUMBER = re.compile(r"-?\d+(\.\d+)?")


def questions(data):
    """DABench's easy and medium questions whose answer is one number, in a seeded order."""
    rows = map(json.loads, (data / "questions/dabench.jsonl").read_text("utf-8").splitlines())
    chosen = [
        row
        for row in rows
        if row["level"] != "hard"
        and len(row["answers"]) == 1
        and _NUMBER.fullmatch(row["answers"][0][1])
    ]
    random.Random(0).shuffle(chosen)
    return chosen


def tables_of(data, row):
    table = workings.read_table(data / "questions/tables" / row["file_name"])
    return {table.name: table}


def asked(row):
    return f"{row['question']} {row['constraints']}"


def write_programs(data, out, limit, model):
    done = {json.loads(line)["id"] for line in out.read_text().splitlines()}
    with workings.Solver(model, checks=False, repairs=1, seed=0) as solver:
        for row in questions(data)[:limit]:
            if row["id"] not in done:
                answer = solver.ask(asked(row), tables=tables_of(data, row))
                program = answer.program if answer.status == "answered" else None
                with out.open("a") as file:
                    print(json.dumps({"id": row["id"], "program": program}), file=file)


def is_right(answer, row):
    """Within the last place that the label has."""
    label = row["answers"][0][1]
    try:
        return (
            abs(float(answer.value) - float(label)) <= 10.0 ** -len(label.partition(".")[2]) * 0.51
        )
    except (TypeError, ValueError):
        return False


def report(data, out):
    rows = {row["id"]: row for row in questions(data)}
    counts = {"right": [0, 0], "wrong": [0, 0]}
    written = [json.loads(line) for line in out.read_text().splitlines()]
    with workings.Sandbox() as sandbox:
        for each in (each for each in written if each["program"]):
            row, model = rows[each["id"]], Scripted("python", each["program"])
            tables = tables_of(data, row)
            answer = workings.ask(
                asked(row), model=model, tables=tables, sandbox=sandbox, repairs=0
            )
            if answer.status == "answered":
                count = counts["right" if is_right(answer, row) else "wrong"]
                count[0] += bool(answer.findings)
                count[1] += 1
    print(
        f"{len(written)} questions, {len(written) - sum(n for _, n in counts.values())} with no value"
    )
    for name, (flagged, total) in counts.items():
        print(f"{name} answers with a finding: {flagged} of {total}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--limit", type=int, default=40)
    parser.add_argument("--model", default="local")
    arguments = parser.parse_args()
    arguments.out.touch()
    write_programs(arguments.data, arguments.out, arguments.limit, arguments.model)
    report(arguments.data, arguments.out)


if __name__ == "__main__":
    main()
