"""Peak memory of a whole evaluation, report included, at MATH's size and at ten times that.

    python benchmarks/speed/evaluation.py [SIZE ...]

The model is scripted, so all the memory and time are the evaluation's own.
"""

import asyncio
import json
import multiprocessing
import resource
import sys
import tempfile
import time
from pathlib import Path

from workings.core.chat import Completion
from workings.evals import Plan, evaluate, open_problems, summarise
from workings.evals.report import write_reports

PADDING = "The rest of this question is here to make it as long as one from MATH. " * 3


class Scripted:
    name = "scripted"

    async def complete(self, request, on_text=None):
        return Completion(f"The answer is {2 * int(request.question.split()[1])}.")


async def whole_evaluation(size: int, folder: Path) -> None:
    with (folder / "problems.jsonl").open("w") as file:
        for n in range(size):
            print(json.dumps({"question": f"Double {n} . {PADDING}", "answer": 2 * n}), file=file)
    with await open_problems(str(folder / "problems.jsonl")) as problems:
        plan = Plan(strategies=["direct"], solving={"model": Scripted()})
        log = await evaluate(problems, plan, folder / "run")
    summary = await summarise(log)
    write_reports(log, summary)
    assert summary.strategies["direct"].right == size


def measure(size: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(whole_evaluation(size, Path(scratch)))
        log_mb = Path(scratch, "run", "results.jsonl").stat().st_size / 2**20
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    each_ms = 1000 * time.process_time() / size
    print(f"{size:>8,}{peak_mb:>9.0f}{log_mb:>8.0f}{each_ms:>18.1f}", flush=True)


if __name__ == "__main__":
    print("Problems  Peak MB  Log MB  CPU ms a problem", flush=True)
    for size in map(int, sys.argv[1:] or (5_000, 50_000)):
        process = multiprocessing.get_context("spawn").Process(target=measure, args=(size,))
        process.start()
        process.join()
        if process.exitcode:
            sys.exit(process.exitcode)
