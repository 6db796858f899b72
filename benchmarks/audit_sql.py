"""How many wrong SQL queries get a finding, and how many right ones.

    python benchmarks/audit_sql.py SQL_FOLDER [--databases unseen] [--show]

The folder has `queries.jsonl`, real models' queries for Spider's questions, and their databases.
Each query is put to a `Solver` as a model's reply. The databases are sorted by name, and every
fourth is kept unseen. The probes were tuned on the others, so read only those with --show.
"""

import argparse
import json
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import workings
from workings.core.chat import Completion, Request

GROUPS = ("unseen", "tuned", "all")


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


def measure(folder: Path, group: str = "unseen", every: int = 1) -> list[Result]:
    """Ask each question about a group of the databases, or with `every` each nth one."""
    cases = [json.loads(line) for line in (folder / "queries.jsonl").read_text().splitlines()]
    names = sorted({case["db"] for case in cases})
    unseen = set(names[3::4])
    databases = {"unseen": unseen, "tuned": set(names) - unseen, "all": names}[group]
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--databases", choices=GROUPS, default="unseen")
    parser.add_argument("--every", type=int, default=1, help="take only each nth query")
    parser.add_argument("--show", action="store_true", help="print the misses and false alarms")
    options = parser.parse_args()
    results = measure(options.folder, options.databases, options.every)
    for result in results if options.show else ():
        if result.case["right"] == bool(result.signs):
            print("False alarm:" if result.signs else "Missed:", result.case["question"])
            print("", " ".join(result.case["sql"].split()), *result.messages, sep="\n    ")
    report(results)


if __name__ == "__main__":
    main()
