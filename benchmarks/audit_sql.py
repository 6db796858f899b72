"""How many wrong SQL queries get a finding, and how many right ones.

    python benchmarks/audit_sql.py SQL_FOLDER [--half development] [--show]
    python benchmarks/audit_sql.py --rows 100000

The folder has `queries.jsonl`, real models' queries for Spider's questions, and their databases.
Each query is put to a `Solver` as a model's reply. The databases are sorted by name and dealt
into two halves. The probes were written on the development half; the default is the other one.

With --rows, it times answers about a made-up CSV file, with the audit and without.
"""

import argparse
import json
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import workings
from workings.core.chat import Completion, Request

HALVES = {"development": slice(0, None, 2), "held-out": slice(1, None, 2), "all": slice(None)}
TIMED = {
    "a filtered sum": "SELECT SUM(amount) FROM orders WHERE status = 'shipped'",
    "the top group": "SELECT customer_id FROM orders GROUP BY 1 ORDER BY SUM(amount) DESC LIMIT 1",
    "a join with two faults": "SELECT segment, SUM(amount) FROM orders JOIN customers "
    "USING (customer_id) WHERE ordered_at BETWEEN '2026-03-01' AND '2026-03-31' GROUP BY 1",
}


@dataclass(frozen=True)
class Result:
    """`signs` are the kinds of the answer's findings, or its failure if there was no answer."""

    case: dict[str, Any]
    signs: tuple[str, ...]
    messages: tuple[str, ...]


class Replying:
    """A model whose reply is one query."""

    name = "recorded"
    sql = ""

    async def complete(
        self, request: Request, on_text: Callable[[str], None] | None = None
    ) -> Completion:
        return Completion(f"```sql\n{self.sql}\n```")


def measure(folder: Path, half: str = "held-out", every: int = 1) -> list[Result]:
    """Ask each question of a half, or with `every` each nth one."""
    cases = [json.loads(line) for line in (folder / "queries.jsonl").read_text().splitlines()]
    databases = sorted({case["db"] for case in cases})[HALVES[half]]
    model, results = Replying(), []
    with workings.Solver(model=model, language="sql", strategy="pal", repairs=0) as solver:
        for case in [case for case in cases if case["db"] in databases][::every]:
            model.sql = case["sql"]
            answer = solver.ask(case["question"], db=folder / f"{case['db']}.sqlite")
            signs = [answer.failure] if answer.failure else [f.kind for f in answer.findings]
            messages = [answer.error] if answer.error else [f.message for f in answer.findings]
            results.append(Result(case, tuple(dict.fromkeys(signs)), tuple(messages)))
    return results


def shares(results: list[Result], sign: str | None = None) -> tuple[float, float]:
    """The shares of the wrong queries and of the right ones that have a sign, or any."""
    flagged = Counter(r.case["right"] for r in results if (sign in r.signs if sign else r.signs))
    counts = Counter(result.case["right"] for result in results)
    return flagged[False] / max(counts[False], 1), flagged[True] / max(counts[True], 1)


def report(results: list[Result]) -> None:
    right = sum(result.case["right"] for result in results)
    print(f"{'':28}{f'{len(results) - right} wrong':>12}{f'{right} right':>12}")
    signs = Counter(sign for result in results for sign in result.signs)
    for sign in (*(sign for sign, _ in signs.most_common()), None):
        of_wrong, of_right = shares(results, sign)
        print(f"{sign or 'any':28}{of_wrong:12.1%}{of_right:12.1%}")


def added_seconds(rows: int, repeats: int = 3) -> dict[str, tuple[float, float]]:
    """For each query, the time to read the files and answer, and what the audit adds to that."""
    random, model, times = np.random.default_rng(0), Replying(), {}
    orders = {
        "order_id": np.arange(rows),
        "customer_id": random.integers(0, 1020, rows),
        "ordered_at": np.datetime64("2026-01-01") + random.integers(0, 3e7, rows).astype("m8[s]"),
        "status": random.choice(["shipped", "cancelled", "open"], rows),
        "amount": random.integers(100, 99999, rows) / 100,
    }
    customers = {"customer_id": np.arange(1000), "segment": random.choice(["SMB", "Public"], 1000)}
    with tempfile.TemporaryDirectory() as folder, workings.Sandbox() as sandbox:
        tables = {name: Path(folder, f"{name}.csv") for name in ("orders", "customers")}
        for path, columns in zip(tables.values(), (orders, customers), strict=True):
            pd.DataFrame(columns).to_csv(path, index=False)

        def seconds(audit: bool) -> float:
            solver = workings.Solver(model, sandbox=sandbox, language="sql", repairs=0, audit=audit)
            started = time.perf_counter()
            solver.ask("What does it come to?", tables=tables)
            return time.perf_counter() - started

        for name, model.sql in TIMED.items():
            runs = [(seconds(False), seconds(True)) for _ in range(repeats)]
            plain, audited = map(min, zip(*runs, strict=True))
            times[name] = plain, audited - plain
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--rows", type=int, help="time the audit on this many rows instead")
    parser.add_argument("--half", choices=HALVES, default="held-out")
    parser.add_argument("--every", type=int, default=1, help="take only each nth query")
    parser.add_argument("--show", action="store_true", help="print the misses and false alarms")
    options = parser.parse_args()
    if options.rows:
        for name, (plain, added) in added_seconds(options.rows).items():
            print(
                f"{name:24}{plain:6.2f} s, and the audit adds {added:.2f} s ({added / plain:.0%})"
            )
        return
    if not options.folder:
        parser.error("give the folder of queries, or --rows")
    results = measure(options.folder, options.half, options.every)
    for result in results if options.show else ():
        if result.case["right"] == bool(result.signs):
            print("False alarm:" if result.signs else "Missed:", result.case["question"])
            print("", " ".join(result.case["sql"].split()), *result.messages, sep="\n    ")
    report(results)


if __name__ == "__main__":
    main()
