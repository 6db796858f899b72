"""The programs on which the free checks are measured, each with its value and whether it is right.

Recorded sets are real models' programs. The others hold right programs only, in styles of which
we have no recording: those in `right_programs/` are model-written and model-labelled, and the rest
are made by script from a data set's own formulas.
"""

import ast
import gzip
import hashlib
import json
import random
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import workings
from workings.core.values import decode, encode

RECORDED = (
    "pot_gsm8k",
    "codex_gsm8k_pal",
    "tora_code34b_gsm8k",
    "pot_svamp",
    "pot_tabmwp",
    "gpt4_math500_pal",
    "r1_finance_pal",
)
# The finance set's own rule allows for its rounded answers.
TOLERANCES = {"r1_finance_pal": 0.002}

# Names that the recorded programs' own harnesses supplied.
SYMPY = """\
from sympy import Eq, Symbol, simplify, solve
def solve_it(equations, variables):
    found = solve(equations, variables, dict=True)
    names = variables if isinstance(variables, list) else [variables]
    return found[0] if found else dict.fromkeys(names)
"""
# The table that the programs in right_programs/data.txt are given.
ORDERS = """\
import numpy as np, pandas as pd
rng = np.random.default_rng(0)
orders = pd.DataFrame({
    "date": pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.integers(0, 730, 500), "D"),
    "region": rng.choice(["North", "South", "East", "West"], 500),
    "customer": rng.integers(1, 60, 500), "quantity": rng.integers(1, 9, 500),
    "amount": rng.lognormal(6, 1, 500).round(2), "profit": rng.normal(20, 50, 500).round(2),
    "hours": rng.integers(5, 120, 500), "discount": rng.choice([0, 0.1, 0.15, 0.2], 500),
})
"""


@dataclass(frozen=True)
class Example:
    question: str
    program: str
    value: Any
    context: str = ""
    inputs: tuple[str, ...] = ()
    is_right: bool = True


def half_of(question: str) -> str:
    letters = re.sub(r"[^a-z0-9]", "", question.lower())
    return "held-out" if hashlib.sha256(letters.encode()).digest()[0] % 2 else "development"


def load(name: str, half: str, data: Path, cache: Path) -> list[Example]:
    """One half of a set. Values are kept in `cache`, so that each program runs only once."""
    if name in RECORDED:
        return list(_recorded(name, half, data, cache))
    made = SCRIPTED[name](data) if name in SCRIPTED else _written(name, cache)
    return [each for each in made if half_of(each.question) == half]


def _cached(path: Path, compute: Callable[[workings.Sandbox], list[Any]], timeout: float) -> Any:
    if not path.exists():
        with workings.Sandbox(timeout=timeout) as sandbox:
            outcomes = compute(sandbox)
        if not any(outcomes):
            raise SystemExit(f"No program of {path.stem} ran. Try `workings doctor`.")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(outcomes))
    return json.loads(path.read_text())


def _recorded(name: str, half: str, data: Path, cache: Path) -> Iterator[Example]:
    """The programs that ran cleanly and gave a value."""
    path = data / "recorded" / f"{name}.jsonl"
    packed = path.with_suffix(".jsonl.gz")
    lines = gzip.decompress(packed.read_bytes()) if packed.exists() else path.read_bytes()
    rows = [json.loads(line) for line in lines.splitlines()]
    rows = [row for row in rows if row["programs"] and half_of(row["question"]) == half]
    outcomes = _cached(
        cache / f"{name}.{half}.json",
        lambda sandbox: [_run_and_grade(row, sandbox, TOLERANCES.get(name)) for row in rows],
        timeout=1,
    )
    for row, outcome in zip(rows, outcomes, strict=True):
        if outcome:
            shown = (row["extra"].get(key) or "" for key in ("table", "context", "choices"))
            context = "\n".join(map(str, shown)).strip()
            value, is_right = decode(outcome[0]), outcome[1]
            yield Example(row["question"], row["programs"][-1], value, context, is_right=is_right)


def _run_and_grade(row: dict[str, Any], sandbox: Any, tolerance: float | None) -> list[Any] | None:
    preamble = "import numpy as np\n" if "np" in row["preamble"] else ""
    preamble += SYMPY if set(row["preamble"]) - {"np"} else ""
    run = sandbox.run(preamble + row["programs"][-1])
    if not run.has_value or run.value is None:
        return None
    choices = row["extra"].get("choices") or None
    verdict = workings.grade(run.value, row["gold"], tolerance=tolerance, choices=choices)
    return [encode(run.value), bool(verdict)]


def _written(name: str, cache: Path) -> Iterator[Example]:
    """A file has a line `## question`, then its program, and so on."""
    text = (Path(__file__).parent / "right_programs" / f"{name}.txt").read_text()
    pairs = [block.split("\n", 1) for block in re.split(r"(?m)^## ", text)[1:]]
    if name == "zero_shot":
        pairs = [(question, _in_solver(question, body.splitlines())) for question, body in pairs]
    preamble, inputs = (ORDERS, ("orders",)) if name == "data" else ("", ())

    def value_of(program: str, sandbox: workings.Sandbox) -> Any:
        if not (run := sandbox.run(preamble + program)).has_value:
            raise SystemExit(f"This program of {name}.txt failed: {run.error}\n{program}")
        return encode(run.value)

    values = _cached(
        cache / f"{name}.{hashlib.sha256(text.encode()).hexdigest()[:12]}.json",
        lambda sandbox: [value_of(program, sandbox) for _, program in pairs],
        timeout=60,
    )
    for (question, program), value in zip(pairs, values, strict=True):
        yield Example(question, program, decode(value), inputs=inputs)


def _in_solver(question: str, lines: list[str]) -> str:
    body = "".join(f"    {line}\n" for line in ["# Name each quantity, then work it out.", *lines])
    return f"import math\n# {question}\ndef solver():\n{body}ans = solver()\n"


def _in_steps(formula: str, names: dict[float, str]) -> tuple[list[str], str, float]:
    """Arithmetic as one assignment a step: the lines, the last variable, and its value."""
    tree, lines, numbers = ast.parse(formula.strip(), mode="eval"), [], count(1)

    def write(node: ast.expr) -> str:
        if not isinstance(node, ast.BinOp):
            return names.get(getattr(node, "value", None)) or ast.unparse(node)
        step = ast.BinOp(ast.Name(write(node.left)), node.op, ast.Name(write(node.right)))
        lines.append(f"{(name := f'step_{next(numbers)}')} = {ast.unparse(step)}")
        return name

    return lines, write(tree.body), eval(compile(tree, "", "eval"), {"__builtins__": {}})


def _is_arithmetic(formula: str) -> bool:
    return bool(re.fullmatch(r"[-+*/()\d. ]+", formula)) and "**" not in formula


def _svamp(data: Path) -> Iterator[Example]:
    """Every number gets a variable. One program in four also takes a step that it doesn't need."""
    for row in json.loads((data / "benchmarks" / "svamp.json").read_text()):
        question, formula = f"{row['Body']} {row['Question']}", row["Equation"].replace(".0", "")
        stated = re.findall(r"(\d+) ?([A-Za-z]*)", question)
        names = {int(n): f"{word.lower() or 'amount'}_{i}" for i, (n, word) in enumerate(stated)}
        if not _is_arithmetic(formula):
            continue
        steps, result, value = _in_steps(formula, names)
        needed = set(map(int, re.findall(r"\d+", formula)))
        spare = [name for number, name in names.items() if number not in needed]
        if spare and random.Random(row["ID"]).random() < 0.25:
            steps.insert(0, f"together = {next(iter(names.values()))} + {spare[-1]}")
        lines = [*(f"{name} = {number}" for number, name in names.items()), *steps]
        if value == row["Answer"]:
            yield Example(question, _in_solver(question, [*lines, f"return {result}"]), value)


def _tatqa(data: Path) -> Iterator[Example]:
    """A report's table and text, in the context or ahead of the question, and a formula over it."""
    for report in json.loads((data / "benchmarks" / "tatqa_dev.json").read_text()):
        table = "\n".join(" | ".join(row) for row in report["table"]["table"])
        document = "\n".join([*(each["text"] for each in report["paragraphs"]), table])
        for row in report["questions"]:
            chance = random.Random(row["uid"])
            if not (made := _report_program(row, chance)):
                continue
            if chance.random() < 0.5:
                yield Example(row["question"], *made, context=document)
            else:
                yield Example(f"{document}\nQuestion: {row['question']}", *made)


def _report_program(row: dict[str, Any], chance: random.Random) -> tuple[str, float] | None:
    is_lookup = row["answer_type"] == "span"
    if not is_lookup and row["answer_type"] != "arithmetic":
        return None
    formula = row["answer"][0] if is_lookup else row["derivation"]
    formula = re.sub(r"[$,%]|million|thousand", "", formula).translate(str.maketrans("[]", "()"))
    if not _is_arithmetic(formula) or (is_lookup and not re.fullmatch(r"[\d. ]+", formula)):
        return None
    figures = dict.fromkeys(re.findall(r"\d+\.?\d*", formula))
    names = {float(figure): f"item_{n}" for n, figure in enumerate(figures) if float(figure) > 4}
    try:
        steps, result, value = _in_steps(formula, names)
    except (SyntaxError, TypeError, ZeroDivisionError):
        return None
    gold = value if is_lookup else float(row["answer"])
    scale = next((n for n in (1, 100) if abs(value * n - gold) < 0.011), None)
    if scale is None:
        return None
    if row["scale"] == "percent":  # programs give a percentage now as 0.25, now as 25
        scale = chance.choice([1, scale])
    elif row["scale"] and chance.random() < 0.3:
        scale = {"thousand": 1000, "million": 10**6, "billion": 10**9}[row["scale"]]
    if len(names) > 1 and chance.random() < 0.15:
        steps.insert(0, "total = " + " + ".join(names.values()))
    lines = [*(f"{name} = {number!r}" for number, name in names.items()), *steps]
    return "\n".join([*lines, f"ans = {result}" + f" * {scale}" * (scale != 1)]), value * scale


def _dabench(data: Path) -> Iterator[Example]:
    """The right value, from a stand-in program that uses none of the question's numbers."""
    program = "column = table.iloc[:, 0]\nmean = column.mean()\nanswer = column.std()"
    for line in (data / "questions" / "dabench.jsonl").read_text().splitlines():
        row = json.loads(line)
        values = {
            name: float(text) if re.fullmatch(r"-?\d+\.?\d*", text) else text
            for name, text in row["answers"]
        }
        value = next(iter(values.values())) if len(values) == 1 else values
        question = "\n".join(row[key] for key in ("question", "constraints", "format"))
        yield Example(question, program, value, inputs=("table",))


SCRIPTED = {"svamp_zero_shot": _svamp, "tatqa": _tatqa, "dabench": _dabench}
WRITTEN = ("zero_shot", "finance", "science", "data")
