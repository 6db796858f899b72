"""How many wrong programs the free checks flag, and how many right ones.

    python benchmarks/checks.py DATA_FOLDER [--half development]

Problems are split by a hash of the question. The checks were written and weighed on the
development half; the default is the other one. `check_sets.py` describes the sets.
"""

import argparse
import statistics
import time
from pathlib import Path

import platformdirs
from check_sets import RECORDED, SCRIPTED, WRITTEN, Example, load

import workings
from workings.checks import as_number


def is_flagged(each: Example) -> bool:
    given = {"context": each.context, "inputs": each.inputs}
    return bool(workings.check(each.question, each.program, each.value, **given))


def is_whole(each: Example) -> bool:
    number = as_number(each.value)
    return number is not None and abs((number + 0.5) % 1 - 0.5) < 1e-6


def share(flags: list[bool]) -> str:
    return f"{sum(flags) / len(flags):.1%} ({sum(flags)}/{len(flags)})" if flags else ""


def arguments(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description.splitlines()[0])
    parser.add_argument("data", type=Path, help="has recorded/, benchmarks/ and questions/ in it")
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
    print("| Programs | Wrong, flagged | Wrong and whole, flagged | Right, flagged |")
    print("| --- | --- | --- | --- |")
    seconds = []
    for name in (*RECORDED, *SCRIPTED, *WRITTEN):
        wrong, whole, right = [], [], []
        for each in load(name, options.half, options.data, options.cache):
            start = time.process_time()
            flagged = is_flagged(each)
            seconds.append(time.process_time() - start)
            (right if each.is_right else wrong).append(flagged)
            if is_whole(each) and not each.is_right:
                whole.append(flagged)
        print(f"| `{name}` | {' | '.join(map(share, (wrong, whole, right)))} |")
    median, slow = (statistics.quantiles(seconds, n=100)[n] * 1000 for n in (49, 98))
    print(f"\nOne check: median {median:.1f} ms of CPU, 99th percentile {slow:.1f} ms.")


if __name__ == "__main__":
    main()
