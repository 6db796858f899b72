"""What the audit catches, what it flags wrongly, and what it costs.

    python benchmarks/audit.py DATA [traps] [fields] [sql] [tables] [speed]

DATA is the folder of public data, with `sql/` and `questions/` in it. With no part named, all run.
The scripts beside this one whose names start with `audit_` give each part's method and options.
"""

import argparse
import json
import re
import sys
import tempfile
import tomllib
from pathlib import Path

import audit_speed
import audit_sql
import audit_tables

import workings

TRAPS = Path(__file__).parents[1] / "tests/confidence/audit/traps"


def is_flagged(sandbox, pair, side):
    code, language = pair[side], pair.get("language", "python")
    named = (path for path in TRAPS.glob("*.csv") if re.search(rf"\b{path.stem}\b", code))
    files = pair.get("files") or {path.stem: path.name for path in named}
    data = {"db": TRAPS / files["db"]} if "db" in files else {}
    data = data or {"tables": {name: TRAPS / file for name, file in files.items()}}
    model = audit_speed.Scripted(language, code)
    options = {"model": model, "language": language, "sandbox": sandbox, "repairs": 0}
    return bool(workings.ask(pair["question"], **options, **data).findings)


def traps():
    """Each trap is a wrong program that runs cleanly, and its right twin."""
    sets = {
        "pairs.jsonl": map(json.loads, (TRAPS / "pairs.jsonl").read_text("utf-8").splitlines()),
        "python_pairs.toml": tomllib.loads((TRAPS / "python_pairs.toml").read_text("utf-8"))[
            "pair"
        ],
    }
    with workings.Sandbox() as sandbox:
        for name, pairs in sets.items():
            found = [
                [is_flagged(sandbox, pair, side) for side in ("wrong", "right")] for pair in pairs
            ]
            wrong, right = map(sum, zip(*found, strict=True))
            print(
                f"{name}: of {len(found)} traps, {wrong} wrong and {right} right programs flagged"
            )


def fields():
    """Traps about other tables, and right programs about data that is messy but harmless."""
    sys.path.append(str(TRAPS.parent))
    import field_tables

    with tempfile.TemporaryDirectory() as folder, workings.Sandbox() as sandbox:
        given = field_tables.read_tables(folder), sandbox
        pairs = [field_tables.twins(trap, *given) for trap in field_tables.TRAPS]
        others = [field_tables.ask(case, case["program"], *given) for case in field_tables.HARMLESS]
    groups = (*zip(*pairs, strict=True), others)
    for name, answers in zip(("wrong", "right twins", "harmless"), groups, strict=True):
        print(f"fields, {name}: {sum(bool(a.findings) for a in answers)} of {len(answers)} flagged")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*")
    given = parser.parse_args()
    parts = {
        "traps": traps,
        "fields": fields,
        "sql": lambda: audit_sql.report(audit_sql.measure(given.data / "sql")),
        "tables": lambda: audit_tables.report(given.data),
        "speed": audit_speed.report,
    }
    for name in given.parts or parts:
        parts[name]()


if __name__ == "__main__":
    main()
