"""How many right and wrong programs about DABench's real tables get a finding.

    python benchmarks/audit_tables.py DATA                       # our own programs
    python benchmarks/audit_tables.py DATA --write runs/a.jsonl  # the embedded model's

A program is right if its value has one of the question's labels in it. Ours are model-written, for
the easy and medium questions that need no machine learning, and call their table `t`. A model's are
written with the checks off, kept in the given file and audited afterwards, so its run can resume.
"""

import argparse
import json
import random
import re
from pathlib import Path

from audit_speed import Scripted

import workings

OURS = Path(__file__).with_name("dabench_programs.jsonl")
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")


def lines_of(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def asked(row):
    return f"{row['question']} {row['constraints']}"


def table_of(data, row):
    return workings.read_table(data / "questions/tables" / row["file_name"])


def write_programs(data, out, limit, model):
    """For a seeded sample of the easy and medium questions whose answer is one number."""
    rows = [
        row
        for row in lines_of(data / "questions/dabench.jsonl")
        if row["level"] != "hard"
        and len(row["answers"]) == 1
        and _NUMBER.fullmatch(row["answers"][0][1])
    ]
    random.Random(0).shuffle(rows)
    out.touch()
    done = {each["id"] for each in lines_of(out)}
    with workings.Solver(model, checks=False, repairs=1, seed=0) as solver:
        for row in (row for row in rows[:limit] if row["id"] not in done):
            table = table_of(data, row)
            answer = solver.ask(asked(row), tables={table.name: table})
            program = answer.program if answer.status == "answered" else None
            with out.open("a") as file:
                print(json.dumps({"id": row["id"], "program": program}), file=file)


def has_label(text, label):
    """A number must agree to the label's last place."""
    if not label:
        return text in ("[]", "")
    if not (wanted := _NUMBER.fullmatch(label)):
        numbers = re.findall(r"-?\d+\.\d+", label)
        return label.strip('"') in text or bool(numbers and has_label(text, numbers[0]))
    margin = 0.51 * 10.0 ** -len(wanted[0].partition(".")[2])
    return any(abs(float(each) - float(label)) <= margin for each in _NUMBER.findall(text))


def report(data, programs=OURS, *, verbose=False):
    rows = {row["id"]: row for row in lines_of(data / "questions/dabench.jsonl")}
    flagged = {"right": [], "wrong": []}
    with workings.Sandbox() as sandbox:
        for each in (each for each in lines_of(programs) if each["program"]):
            row, model = rows[each["id"]], Scripted("python", each["program"])
            table = table_of(data, row)
            tables = {"t" if programs == OURS else table.name: table}
            answer = workings.ask(
                asked(row), model=model, tables=tables, sandbox=sandbox, repairs=0
            )
            if answer.status != "answered":
                continue
            is_right = any(has_label(answer.text, label) for _, label in row["answers"])
            flagged["right" if is_right else "wrong"].append(bool(answer.findings))
            if verbose and (answer.findings or not is_right):
                said = " ".join(f"[{each.kind}] {each.message}" for each in answer.findings)
                print(row["id"], "right" if is_right else "wrong", answer.text[:40], said)
    for name, found in flagged.items():
        print(f"DABench, {name} programs with a finding: {sum(found)} of {len(found)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--write", type=Path, help="have a model write the programs, to this file")
    parser.add_argument("--limit", type=int, default=50)
    parser.add_argument("--model", default="local")
    parser.add_argument("--verbose", action="store_true")
    given = parser.parse_args()
    if given.write:
        write_programs(given.data, given.write, given.limit, given.model)
    report(given.data, given.write or OURS, verbose=given.verbose)
