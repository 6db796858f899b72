"""How often the answers that `--verify` passes are right, and how many it passes.

    python benchmarks/verify.py recorded RECORDED_FOLDER [--half development]
    python benchmarks/verify.py model EVALUATION_FOLDER --out FOLDER [--data FOLDER] [--limit 50]

`recorded` serves Codex's three solutions of each GSM8K problem by route. Problems are split as in
checks.py; the rules were chosen on the development half, and the default is the other one. It ends
with status 1 if the target is missed.

`model` measures a real model on the problems of a `workings eval` run. A greedy reply that the
run already holds is taken from there, with its token counts. New replies are kept in --out, so
the same command resumes, or prints the tables again.
"""

import argparse
import asyncio
import dataclasses
import hashlib
import sys
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from checks import half_of, read_rows
from remembering import CACHE, RememberingSandbox, add_line, read_lines

import workings
from workings.core.answers import CONFIDENCE_LEVELS
from workings.core.chat import Completion, Message, Request, Usage
from workings.core.steps import Reply
from workings.core.stored import from_json, to_json
from workings.evals import Log, open_problems
from workings.grading import grade_async
from workings.models import load_model
from workings.solver import setup_of

LEAST_ACCURACY, LEAST_COVERAGE = 0.95, 0.55
WAYS = {"One answer": {}, "`--verify`": {"verify": True}, "`--review`": {"verify": "review"}}


@dataclass(frozen=True)
class Scored:
    answer: workings.Answer
    is_right: bool

    @property
    def level(self) -> str | None:
        return self.answer.confidence if self.answer.status == "answered" else None


class Codex:
    """Gives each recorded solution once, to a prompt of its kind, and refuses whatever else."""

    name = "codex"

    def __init__(self, folder: Path) -> None:
        self._programs = [
            load_model(f"recorded:{folder / name}.jsonl")
            for name in ("codex_gsm8k_pal", "pot_gsm8k")
        ]
        self._words = [load_model(f"recorded:{folder / 'codex_gsm8k_cot'}.jsonl")]
        self._left: dict[bool, list[Any]] = {}

    async def complete(self, request: Request, on_text: Any = None) -> Completion:
        if request.sample == 0:
            self._left = {True: list(self._programs), False: list(self._words)}
        system = request.messages[0].content
        left = [] if "`previous`" in system else self._left["program" in system]
        if not left:
            return Completion("", "refusal", usage=Usage())
        return await left.pop(0).complete(dataclasses.replace(request, sample=0))


class RememberingModel:
    """A real model, which is asked only for replies that neither the run nor `out` holds."""

    def __init__(self, name: str, log: Log, out: Path) -> None:
        self._model, self.generated = load_model(name), Usage()
        self.name = self._model.name
        self._file = out / "replies.v1.jsonl"
        self._kept: dict[str, list[Completion]] = defaultdict(list)
        for key, data in read_lines(self._file):
            self._kept[key].append(from_json(Completion, data))
        was_greedy = not log.manifest.settings["temperature"]
        for result in log if was_greedy else ():
            steps = result.answer.steps if result.answer else ()
            for step in steps:
                # From its third turn on, a dialogue that repeats itself is given a temperature.
                if isinstance(step, Reply) and step.sample == 0 and not _repeats(step.prompt):
                    self._kept[_key(step.model, step.prompt)].append(step.completion)

    async def complete(self, request: Request, on_text: Any = None) -> Completion:
        drawn = (request.temperature, request.seed) if request.temperature else ()
        key = _key(self.name, request.messages, *drawn)
        for kept in self._kept[key]:
            # One that was cut off is no answer to a request with more room.
            if kept.finish != "length" or kept.usage.output_tokens >= (request.max_tokens or 0):
                return kept
        completion = await self._model.complete(request)
        self._kept[key].append(completion)
        self.generated += completion.usage
        add_line(self._file, [key, to_json(completion)])
        return completion

    async def aclose(self) -> None:
        await self._model.aclose()


def _repeats(prompt: Sequence[Message]) -> bool:
    said = [message.content for message in prompt if message.role == "assistant"]
    return len(said) > 1 and said[-1] == said[-2]


def _key(model: str, messages: Sequence[Message], *more: Any) -> str:
    turns = [(message.role, message.content) for message in messages]
    return hashlib.sha256(repr((model, turns, more)).encode()).hexdigest()


async def scored(solver: workings.Solver, question: str, gold: Any, family: str | None) -> Scored:
    answer = await setup_of(solver).ask(question, {}, family=family)  # as `workings eval` asks
    return Scored(
        answer, answer.status == "answered" and bool(await grade_async(answer.value, gold))
    )


async def on_recorded(options: argparse.Namespace) -> bool:
    in_both = {row["question"].strip() for row in read_rows(options.folder, "pot_gsm8k")}
    rows = [
        row
        for row in read_rows(options.folder, "codex_gsm8k_pal")
        if half_of(row["question"]) == options.half and row["question"].strip() in in_both
    ]
    model, results = Codex(options.folder), {}
    with RememberingSandbox(options.cache, "codex_gsm8k", timeout=1) as sandbox:
        for way in list(WAYS)[:2]:
            solver = workings.Solver(model, strategy="pal", repairs=0, sandbox=sandbox, **WAYS[way])
            results[way] = [
                await scored(solver, r["question"], r["gold"], "arithmetic") for r in rows
            ]
    show(results)
    passed = [
        each.is_right for each in results["`--verify`"] if each.level in ("agreed", "checked")
    ]
    accuracy, coverage = sum(passed) / len(passed), len(passed) / len(rows)
    is_met = accuracy >= LEAST_ACCURACY and coverage >= LEAST_COVERAGE
    print(
        f"\nPassed: {accuracy:.1%} right at {coverage:.1%} coverage: {('missed', 'met')[is_met]}."
    )
    return is_met


async def on_a_model(options: argparse.Namespace) -> bool:
    log = Log(options.run)
    with await open_problems(log.manifest.data.name, options.data) as every:
        problems = [every[index] for index in every.sample(options.limit, log.manifest.seed)]
    options.out.mkdir(parents=True, exist_ok=True)
    model = RememberingModel(options.model or log.manifest.model, log, options.out)
    slots, results = asyncio.Semaphore(options.concurrency), {}

    async def solve(solver: workings.Solver, problem: Any) -> Scored:
        async with slots:
            result = await scored(solver, problem.question, problem.gold, problem.family)
        print(f"#{problem.index}: {result.level}, {model.generated}", file=sys.stderr)
        return result

    for way, settings in WAYS.items():
        if settings and options.only and way != f"`--{options.only}`":
            continue
        given = {"strategy": options.strategy, "seed": log.manifest.seed, **settings}
        async with workings.Solver(model, **given) as solver:
            results[way] = await asyncio.gather(*(solve(solver, each) for each in problems))
    await model.aclose()
    show(results)
    return True


def share(part: int, whole: int) -> str:
    return f"{part / whole:.1%} ({part}/{whole})" if whole else "-"


def show(results: dict[str, list[Scored]]) -> None:
    single = results["One answer"]
    print("| Way | Right | Mended | Spoiled | Replies | Tokens read (uncached) | Tokens written |")
    print("| --- | --- | --- | --- | --- | --- | --- |")
    for way, scores in results.items():
        changes = [now.is_right - was.is_right for was, now in zip(single, scores, strict=True)]
        used, total = sum((each.answer.usage for each in scores), Usage()), len(scores)
        print(
            f"| {way} | {share(sum(each.is_right for each in scores), total)} "
            f"| {changes.count(1)} | {changes.count(-1)} | {used.requests / total:.2f} "
            f"| {used.input_tokens / total:.0f} "
            f"({(used.input_tokens - used.cached_tokens) / total:.0f}) "
            f"| {used.output_tokens / total:.0f} |"
        )
    print("\n| Way | Level | Right | Coverage from here up | Right from here up |")
    print("| --- | --- | --- | --- | --- |")
    for way, scores in results.items():
        kept: list[bool] = []
        for level in reversed(CONFIDENCE_LEVELS):
            if here := [each.is_right for each in scores if each.level == level]:
                kept += here
                print(
                    f"| {way} | {level} | {share(sum(here), len(here))} "
                    f"| {len(kept) / len(scores):.1%} | {sum(kept) / len(kept):.1%} |"
                )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    modes = parser.add_subparsers(required=True)
    recorded = modes.add_parser("recorded")
    recorded.add_argument("folder", type=Path, help="where the recorded replies are")
    recorded.add_argument("--half", choices=["held-out", "development"], default="held-out")
    recorded.add_argument("--cache", type=Path, default=CACHE, help="where runs are kept")
    recorded.set_defaults(measure=on_recorded)
    real = modes.add_parser("model")
    real.add_argument("run", type=Path, help="the --out folder of a `workings eval` run")
    real.add_argument("--out", type=Path, required=True, help="where new replies are kept")
    real.add_argument("--data", type=Path, help="as `workings eval` takes it")
    real.add_argument("--limit", type=int, default=50, help="how many of the run's problems")
    real.add_argument("--model", help="by default, the run's")
    real.add_argument("--only", choices=["verify", "review"], help="leave the other way out")
    real.add_argument("--strategy", default="pal")
    real.add_argument("--concurrency", type=int, default=8)
    real.set_defaults(measure=on_a_model)
    options = parser.parse_args()
    return 0 if asyncio.run(options.measure(options)) else 1


if __name__ == "__main__":
    sys.exit(main())
