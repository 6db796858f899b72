"""How many right programs and transcripts the execution reward penalises.

    python benchmarks/reward.py RECORDED_FOLDER [--limit 300] [--half development] [--show]

It takes replies that their source graded as right, and whose code has an operator, a comparison, a
loop or a call that does more than print. A transcript must have had a cell that gave an output.
It ends with status 1 if over 1% are penalised.
"""

import argparse
import ast
import gzip
import json
import random
import sys
from collections import Counter
from pathlib import Path

from check_sets import RECORDED, SYMPY, TOLERANCES, half_of

import workings
from workings.core.syntax import parse_python
from workings.training import execution_reward

SETS = (*RECORDED, "gpt4_math500_multistep", "nemotron_aime_function_calls")
OUTCOMES = ("right", "wrong", "typed_in", "failed", "no_code")
PENALISED = OUTCOMES[2:]
WORKING = ast.BinOp | ast.AugAssign | ast.Compare | ast.For | ast.While | ast.comprehension


def read_rows(folder: Path, name: str) -> list[dict]:
    path = folder / f"{name}.jsonl"
    packed = path.with_suffix(".jsonl.gz")
    lines = gzip.decompress(packed.read_bytes()) if packed.exists() else path.read_bytes()
    return [json.loads(line) for line in lines.splitlines()]


def context_of(row: dict) -> str:
    return "\n".join(filter(None, (row["extra"].get(key) for key in ("table", "context"))))


def computes(program: str) -> bool:
    nodes = list(ast.walk(parse_python(program) or ast.Pass()))
    own = {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    calls = {ast.unparse(node.func) for node in nodes if isinstance(node, ast.Call)}
    return any(isinstance(node, WORKING) for node in nodes) or bool(calls - own - {"print"})


def ran(row: dict) -> bool:
    """A transcript in which every cell failed was solved by hand."""
    is_output = (output and "Error" not in output for output in row["outputs"])
    return row["method"] != "tool-integrated" or any(is_output)


def completion_of(row: dict) -> str | list[dict]:
    """A transcript as it was; a program after the names that its own harness supplied."""
    if turns := row["extra"].get("turns"):
        return [
            {"role": "assistant", "tool_calls": [{"arguments": {"code": turn["text"]}}]}
            if turn["type"] == "call"
            else {
                "role": "assistant" if turn["type"] == "text" else "tool",
                "content": turn["text"],
            }
            for turn in turns
        ]
    if row["method"] == "tool-integrated":
        return row["reply"]
    preamble = "import numpy as np\n" * ("np" in row["preamble"])
    preamble += SYMPY * bool(set(row["preamble"]) - {"np", "math"})
    return f"```python\n{preamble}{row['programs'][-1]}\n```"


def chosen(folder: Path, name: str, half: str, limit: int) -> list[dict]:
    rows = [row for row in read_rows(folder, name) if half_of(row["question"]) == half]
    random.Random(0).shuffle(rows)
    right = (row for row in rows if row["recorded_correct"] and row["extra"].get("intact", True))
    return [row for row in right if any(map(computes, row["programs"])) and ran(row)][:limit]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path, help="where the recorded replies are")
    parser.add_argument("--only", nargs="+", choices=SETS, default=SETS)
    parser.add_argument("--half", choices=["held-out", "development"], default="held-out")
    parser.add_argument("--limit", type=int, default=300, help="a seeded sample of each set")
    parser.add_argument("--timeout", type=float, default=10.0, help="seconds for one program")
    parser.add_argument("--show", action="store_true", help="list those that don't earn 1")
    options, total = parser.parse_args(), Counter()
    print("| Replies | Right ones | Earn 1 | Earn 0 | Typed in | Failed | No code |")
    with workings.Sandbox(timeout=options.timeout, workers=1) as sandbox:
        for name in options.only:
            rows = chosen(options.folder, name, options.half, options.limit)
            numbers = execution_reward(
                [completion_of(row) for row in rows],
                answer=[row["gold"] for row in rows],
                question=[f"{context_of(row)}\n{row['question']}".strip() for row in rows],
                choices=[row["extra"].get("choices") for row in rows],
                weights={outcome: number for number, outcome in enumerate(OUTCOMES)},
                tolerance=TOLERANCES.get(name),
                sandbox=sandbox,
            )
            outcomes = [OUTCOMES[int(number)] for number in numbers]
            total.update(outcomes)
            counts = " | ".join(str(outcomes.count(each)) for each in OUTCOMES)
            print(f"| `{name}` | {len(rows)} | {counts} |", flush=True)
            for row, outcome in zip(rows, outcomes, strict=True):
                if options.show and outcome != "right":
                    print(f"    {outcome}: {row['id']}")
    penalised = sum(total[each] for each in PENALISED)
    print(f"\nPenalised: {penalised} of {total.total()}, {penalised / total.total():.2%}")
    return int(penalised > total.total() / 100)


if __name__ == "__main__":
    sys.exit(main())
