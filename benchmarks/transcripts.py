"""Replay recorded multi-step transcripts through `interleave`, and count those that end the same.

    python benchmarks/transcripts.py FOLDER_OF_RECORDED_REPLIES

The model's words are the recorded ones; every cell runs again in the sandbox.
"""

import asyncio
import json
import sys
from collections import Counter
from pathlib import Path

import workings
from workings.grading import agree_async
from workings.replies.stated import stated_answer

FILES = ("tora_code34b_gsm8k", "gpt4_math500_multistep", "nemotron_aime_function_calls")


async def replay(path: Path) -> Counter:
    rows = [json.loads(line) for line in path.read_text().splitlines()]
    rows = [row for row in rows if row["extra"].get("intact", True)]
    counts = Counter(transcripts=len(rows))
    turns = asyncio.Semaphore(2)

    async def one(solver, row):
        async with turns:
            answer = await solver.ask_async(row["question"])
        recorded = stated_answer(row["reply"]) or row["recorded_result"]
        if answer.status != "answered":
            counts["no answer"] += 1
        elif await agree_async(answer.value, recorded):
            counts["as recorded, computed" if answer.computed else "as recorded, stated"] += 1
        else:
            counts["another value"] += 1

    options = {"strategy": "interleave", "repairs": 0, "max_steps": 40, "checks": False}
    async with workings.Solver(f"recorded:{path}", **options) as solver:
        await asyncio.gather(*(one(solver, row) for row in rows))
    return counts


if __name__ == "__main__":
    for name in FILES:
        print(name, dict(asyncio.run(replay(Path(sys.argv[1], f"{name}.jsonl")))), flush=True)
