"""What stopping a vote early saves, and what it costs, on recorded samples.

    python benchmarks/voting.py RECORDED_FOLDER [--only NAME]

Each question goes through `Solver(samples=N)` twice: as shipped, and with no lead counted safe,
which gives the winner of the full vote. It ends with status 1 if a target is missed.
"""

import argparse
import math
import sys
from collections import Counter
from pathlib import Path
from unittest import mock

from checks import half_of, read_rows
from remembering import CACHE, RememberingSandbox

import workings
from workings.confidence import voting
from workings.core.answers import CONFIDENCE_LEVELS
from workings.grading import pairs

# The strategy that the replies were written for, and how many there are to a question.
SETS = {"pot_aqua_30_samples": ("pal", 30), "qwen_math_8_samples": ("cot", 8)}


def is_right(answer: workings.Answer, row: dict, choices: list[str]) -> bool:
    if answer.status != "answered":
        return False
    return bool(workings.grade(answer.value, row["gold"], choices=choices or None))


def measure(folder: Path, name: str, cache: Path) -> Counter:
    strategy, samples = SETS[name]
    counts: Counter = Counter()
    with (
        RememberingSandbox(cache, name, timeout=1) as sandbox,
        RememberingSandbox(cache, f"{name}.grading", preload=[pairs._ENTRY]) as grading,
        mock.patch.object(pairs, "_sandbox", lambda: grading),
    ):
        options = {"strategy": strategy, "repairs": 0, "sandbox": sandbox}
        model = f"recorded:{folder / name}.jsonl"
        single, voter = (workings.Solver(model, samples=n, **options) for n in (1, samples))
        for row in read_rows(folder, name):
            question = row["question"]
            choices = [each.partition(")")[2].strip() for each in row["extra"].get("options", ())]
            one, early = (each.ask(question, choices=choices) for each in (single, voter))
            with mock.patch.object(voting, "SAFE_LEAD", math.inf):
                full = voter.ask(question, choices=choices)
            right = [is_right(each, row, choices) for each in (one, full, early)]
            for part in ("all", half_of(question)):
                counts[part, "questions"] += 1
                counts[part, "drawn"] += early.usage.requests
                for way, score in zip(("one", "full", "early"), right, strict=True):
                    counts[part, way] += score
            if early.status == "answered":
                counts[early.confidence, right[2]] += 1
    return counts


def report(name: str, counts: Counter) -> bool:
    samples, met = SETS[name][1], {}
    for part in ("all", "held-out"):
        total = counts[part, "questions"]
        one, full, early, drawn = (
            counts[part, k] / total for k in ("one", "full", "early", "drawn")
        )
        met[part] = early >= full - 0.01 - 1e-9 and drawn <= samples / 2
        print(
            f"| `{name}`, {part} | {total} | {one:.1%} | {full:.1%} | {early:.1%} "
            f"| {drawn:.1f} of {samples} | {'met' if met[part] else 'missed'} |"
        )
    return met["all"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path, help="where the recorded replies are")
    parser.add_argument("--only", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--cache", type=Path, default=CACHE, help="where runs are kept")
    options = parser.parse_args()
    results = {name: measure(options.folder, name, options.cache) for name in options.only}
    print("| Samples | Questions | One sample | Full vote | Stopping early | Drawn | Target |")
    print("| --- | --- | --- | --- | --- | --- | --- |")
    met = [report(name, counts) for name, counts in results.items()]
    for name, counts in results.items():
        levels = ((each, counts[each, True], counts[each, False]) for each in CONFIDENCE_LEVELS)
        shares = (f"{level} {yes}/{yes + no}" for level, yes, no in levels if yes + no)
        print(f"\nRight at each level, {name}: {', '.join(shares)}")
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
