"""How many wrong programs the free checks flag, and how many right ones.

    python benchmarks/checks.py RECORDED_FOLDER [--half development]

Each recorded program runs in the sandbox, and `workings.grade` says whether its value is right.
Problems are split by a hash of the question. The checks were written and weighed on the
development half; the default is the other one.
"""

import argparse
import gzip
import hashlib
import json
import re
import statistics
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import platformdirs

import workings
from workings.checks.case import as_number
from workings.core.values import decode, encode

# The least share of wrong programs to flag, and the greatest share of right ones.
TARGETS = {
    "pot_gsm8k": (0.45, 0.05),
    "codex_gsm8k_pal": (0.45, 0.05),
    "tora_code34b_gsm8k": (0.25, 0.05),
    "pot_svamp": (0.25, 0.08),
    "pot_tabmwp": (0, 0.08),
    "gpt4_math500_pal": (0, 0.08),
    "r1_finance_pal": (0, 0.08),
}
# The finance set's own rule allows for its rounded answers.
TOLERANCES = {"r1_finance_pal": 0.002}

# Names that the programs' own harnesses supplied.
PREAMBLE = """\
from sympy import Eq, Symbol, simplify, solve
def solve_it(equations, variables):
    found = solve(equations, variables, dict=True)
    names = variables if isinstance(variables, list) else [variables]
    return found[0] if found else dict.fromkeys(names)
"""


@dataclass(frozen=True)
class Example:
    question: str
    context: str
    program: str
    value: Any
    is_right: bool

    @property
    def is_whole(self) -> bool:
        number = as_number(self.value)
        return number is not None and abs((number + 0.5) % 1 - 0.5) < 1e-6


def half_of(question: str) -> str:
    letters = re.sub(r"[^a-z0-9]", "", question.lower())
    return "held-out" if hashlib.sha256(letters.encode()).digest()[0] % 2 else "development"


def read_rows(folder: Path, name: str) -> list[dict[str, Any]]:
    path = folder / f"{name}.jsonl"
    packed = path.with_suffix(".jsonl.gz")
    data = gzip.decompress(packed.read_bytes()) if packed.exists() else path.read_bytes()
    return [json.loads(line) for line in data.splitlines()]


def examples(folder: Path, name: str, half: str, cache: Path) -> Iterator[Example]:
    """The programs of one half that ran cleanly and gave a value."""
    rows = [r for r in read_rows(folder, name) if r["programs"] and half_of(r["question"]) == half]
    saved = cache / f"{name}.{half}.json"
    if not saved.exists():
        with workings.Sandbox(timeout=1) as sandbox:
            outcomes = [run_and_grade(row, sandbox, TOLERANCES.get(name)) for row in rows]
        if not any(outcomes):
            raise SystemExit(f"No program of {name} ran. Try `workings doctor`.")
        cache.mkdir(parents=True, exist_ok=True)
        saved.write_text(json.dumps(outcomes))
    for row, outcome in zip(rows, json.loads(saved.read_text()), strict=True):
        if outcome:
            shown = (row["extra"].get(key) or "" for key in ("table", "context", "choices"))
            context = "\n".join(map(str, shown)).strip()
            value, is_right = decode(outcome[0]), outcome[1]
            yield Example(row["question"], context, row["programs"][-1], value, is_right)


def run_and_grade(row: dict[str, Any], sandbox: Any, tolerance: float | None) -> list[Any] | None:
    preamble = "import numpy as np\n" if "np" in row["preamble"] else ""
    preamble += PREAMBLE if set(row["preamble"]) - {"np"} else ""
    run = sandbox.run(preamble + row["programs"][-1])
    if not run.has_value or run.value is None:
        return None
    choices = row["extra"].get("choices") or None
    verdict = workings.grade(run.value, row["gold"], tolerance=tolerance, choices=choices)
    return [encode(run.value), bool(verdict)]


def share(flags: list[bool]) -> str:
    return f"{sum(flags) / max(len(flags), 1):.1%} ({sum(flags)}/{len(flags)})"


def arguments(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description.splitlines()[0])
    parser.add_argument("folder", type=Path, help="where the recorded programs are")
    parser.add_argument(
        "--cache",
        type=Path,
        default=platformdirs.user_cache_path("workings") / "checks-benchmark",
        help="where values and verdicts are kept; delete it to run the programs again",
    )
    return parser


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--half", choices=["held-out", "development"], default="held-out")
    options = parser.parse_args()
    print("| Programs | Wrong, flagged | Wrong and whole, flagged | Right, flagged | Target |")
    print("| --- | --- | --- | --- | --- |")
    seconds = []
    for name, (least, most) in TARGETS.items():
        wrong, whole, right = [], [], []
        for each in examples(options.folder, name, options.half, options.cache):
            start = time.process_time()
            findings = workings.check(each.question, each.program, each.value, context=each.context)
            seconds.append(time.process_time() - start)
            (right if each.is_right else wrong).append(bool(findings))
            if each.is_whole and not each.is_right:
                whole.append(bool(findings))
        is_met = statistics.mean(wrong) >= least and statistics.mean(right) <= most
        target = (f"≥ {least:.0%}, " if least else "") + f"≤ {most:.0%}"
        figures = " | ".join(map(share, (wrong, whole, right)))
        print(f"| `{name}` | {figures} | {target}: {'met' if is_met else 'missed'} |")
    median, slow = (statistics.quantiles(seconds, n=100)[n] * 1000 for n in (49, 98))
    print(f"\nOne check: median {median:.1f} ms of CPU, 99th percentile {slow:.1f} ms.")


if __name__ == "__main__":
    main()
