"""Agreement with the labels, and speed, of `workings.grade` beside math-verify.

    python benchmarks/grading.py DATA_FOLDER [--half first|second] [--misses] [--recorded]

math-verify evaluates what it parses, so it runs in a sandbox here too, with one process for a whole
file. Its times are taken inside that process, and so leave out all cost of isolation.
"""

import argparse
import gzip
import json
import statistics
import time
import zlib
from collections import Counter
from pathlib import Path

import workings

PEER = r"""
import time
from math_verify import parse, verify

def judge(prediction, gold):
    start = time.perf_counter()
    equal = verify(parse(rf"\boxed{{{gold}}}"), parse(rf"\boxed{{{prediction}}}"))
    return bool(equal), time.perf_counter() - start

judge(r"\frac{\sqrt{2}}{2} + x^2", r"(1, 2\pi]")
answer = [judge(*pair) for pair in pairs]
"""


def read_rows(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def half_of(row):
    """Pairs for one question stay together."""
    return "second" if zlib.crc32(row["question"].encode()) % 2 else "first"


def ours(pairs):
    results = []
    for pair in pairs:
        start = time.perf_counter()
        results.append((bool(workings.grade(*pair)), time.perf_counter() - start))
    return results


def peer(pairs):
    with workings.Sandbox() as sandbox:
        run = sandbox.run(PEER, variables={"pairs": pairs}, timeout=600)
    if not run.has_value:
        raise SystemExit(f"math-verify failed: {run.error}")
    return run.value


def report(name, rows, results):
    outcomes = [(row["equivalent"], equal) for row, (equal, _) in zip(rows, results, strict=True)]
    counts = Counter(outcomes)
    second = [a == b for row, (a, b) in zip(rows, outcomes, strict=True) if half_of(row) != "first"]
    times = [seconds * 1000 for _, seconds in results]
    print(
        f"  {name:12} agreement {statistics.mean(a == b for a, b in outcomes):6.1%}"
        + (f" (second half {statistics.mean(second):6.1%})" if second else "")
        + f"  right refused {counts[True, False]:3}  wrong accepted {counts[False, True]:2}"
        f"  median {statistics.median(times):5.2f} ms  mean {statistics.mean(times):5.1f} ms"
    )


def labelled(folder, half, misses):
    start = time.perf_counter()
    workings.grade("7*pi", r"7\pi")
    print(f"First formula, with the sandbox's start: {time.perf_counter() - start:.1f} s")
    for path in sorted(folder.glob("*.jsonl")):
        rows = [row for row in read_rows(path) if half in (None, half_of(row))]
        pairs = [(row["prediction"], row["gold"]) for row in rows]
        print(f"{path.name}: {len(rows)} pairs, {sum(not r['equivalent'] for r in rows)} wrong")
        report("workings", rows, results := ours(pairs))
        if not misses:
            report("math-verify", rows, peer(pairs))
            continue
        for row, pair, (equal, _) in zip(rows, pairs, results, strict=True):
            if equal != row["equivalent"]:
                print(f"    {'accepted' if equal else 'refused'}: {pair}")


def recorded(folder, misses):
    """Grade each source's own result afresh, and count where its verdict differs."""
    for path in sorted(folder.glob("*.jsonl*")):
        counts = Counter()
        for row in read_rows(path):
            result = (
                row["reply"] if row["method"] == "cot" and row["reply"] else row["recorded_result"]
            )
            choices = row["extra"].get("options")
            verdict = workings.grade(result, row["gold"], choices=choices)
            counts[bool(row["recorded_correct"]), bool(verdict)] += 1
            if misses and bool(row["recorded_correct"]) != bool(verdict):
                print(f"    {row['id']}: {verdict.reason}")
        print(
            f"{path.name:38} {counts.total():5} results"
            f"  only we accept {counts[False, True]:3}  only the source {counts[True, False]:3}"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder that holds grading/ and recorded/")
    parser.add_argument("--half", choices=["first", "second"])
    parser.add_argument("--misses", action="store_true", help="list disagreements; skip the peer")
    parser.add_argument("--recorded", action="store_true", help="regrade recorded results instead")
    arguments = parser.parse_args()
    if arguments.recorded:
        recorded(arguments.data / "recorded", arguments.misses)
    else:
        labelled(arguments.data / "grading", arguments.half, arguments.misses)
