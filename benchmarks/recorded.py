"""Reproduce published scores from saved replies: run each program again, and grade it afresh.

    python benchmarks/recorded.py DATA_FOLDER [--only NAME ...] [--out FOLDER] [--differences]

It ends with status 1 if the source's own rule, applied to our values, is over half a point from
a published figure that it should reproduce.
"""

import argparse
import json
import re
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from workings.core.loop import run_sync
from workings.core.text import printable
from workings.evals import Log, Plan, Result, evaluate, open_problems


def same_when_rounded(value: Any, gold: Any) -> bool:
    """Program of Thoughts: the first item of a collection, rounded to the fewer decimals."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple) and value:
        value = value[0]
    pair = float(value), float(gold)
    places = min(len(str(number).partition(".")[2]) for number in pair)
    return round(pair[0], places) == round(pair[1], places)


def same_whole_part(value: Any, gold: Any) -> bool:
    """Faithful CoT: the digits before the point, without their sign."""
    digits = re.findall(r"\d+(?:\.\d+)?", str(value).replace(",", ""))
    return int(float(digits[0])) == int(float(gold))


@dataclass(frozen=True)
class Case:
    dataset: str
    strategy: str
    published: float
    rule: Callable[[Any, Any], bool] | None


CASES = {
    "pot_gsm8k": Case("gsm8k", "pal", 71.6, same_when_rounded),
    "pot_svamp": Case("svamp", "pal", 85.2, same_when_rounded),
    "codex_gsm8k_direct": Case("gsm8k", "direct", 19.6, same_whole_part),
    "codex_gsm8k_cot": Case("gsm8k", "cot", 63.3, same_whole_part),
    "codex_gsm8k_pal": Case("gsm8k", "pal", 72.8, same_whole_part),
    "gpt4_math500_pal": Case("math-500", "pal", 52.0, None),
}


def run(name: str, data: Path, out: Path, timeout: float) -> Log:
    case, model = CASES[name], f"recorded:{data / 'recorded' / name}.jsonl"
    solving = {"model": model, "repairs": 0, "timeout": timeout, "checks": False}
    with run_sync(open_problems(case.dataset, data / "benchmarks")) as problems:
        plan = Plan(strategies=[case.strategy], solving=solving, concurrency=2)
        return run_sync(evaluate(problems, plan, out / name))


def by_their_rule(case: Case, result: Result) -> bool:
    try:
        return bool(case.rule(result.answer.value, result.problem.gold))
    except Exception:  # no value, or not a number: wrong by either rule
        return False


def score(name: str, log: Log, data: Path, show_differences: bool) -> bool:
    """Print a row of the table, and say whether the published figure was reproduced."""
    case, counts = CASES[name], Counter()
    with (data / "recorded" / f"{name}.jsonl").open() as file:
        saved = {" ".join(row["question"].split()): row for row in map(json.loads, file)}
    for result in log:
        if result.outcome == "skipped":
            continue
        row = saved[" ".join(result.problem.question.split())]
        ours, theirs = result.outcome == "right", row["recorded_correct"]
        counts.update(n=1, ours=ours, rule=by_their_rule(case, result))
        counts.update(gained=ours and not theirs, lost=theirs and not ours)
        if show_differences and ours != theirs:
            reason = f"{result.reason[:150]} They had {str(row['recorded_result'])[:40]!r}."
            print(printable(f"    {'+' if ours else '-'} #{result.problem.index} {reason}"))
    ours, rule = (100 * counts[key] / counts["n"] for key in ("ours", "rule"))
    print(
        f"{name:<20}{counts['n']:>9}{case.published:>11.1f}{ours:>10.1f}"
        f"{f'{rule:.1f}' if case.rule else '-':>12}{counts['gained']:>8}{counts['lost']:>6}",
        flush=True,
    )
    return case.rule is None or abs(rule - case.published) <= 0.5


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path, help="the folder with benchmarks/ and recorded/ in it")
    parser.add_argument("--only", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--out", type=Path, help="keep the logs here, and resume from them")
    parser.add_argument("--timeout", type=float, default=10.0, help="seconds for one program")
    parser.add_argument("--differences", action="store_true", help="list each changed verdict")
    options = parser.parse_args()
    print(f"{'Replies':<20} Problems  Published  Workings  Their rule  Gained  Lost")
    with tempfile.TemporaryDirectory() as scratch:
        out, reproduced = options.out or Path(scratch), []
        for name in options.only:
            log = run(name, options.data, out, options.timeout)
            reproduced.append(score(name, log, options.data, options.differences))
    return 0 if all(reproduced) else 1


if __name__ == "__main__":
    sys.exit(main())
