"""From answers to training examples: those that run to the right value, once each."""

import ast
import hashlib
import json
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from workings.core.answers import Answer
from workings.core.errors import UsageError
from workings.core.steps import Reply
from workings.core.syntax import parse_python
from workings.evals import Log, Problem, work_through
from workings.records import load
from workings.replies import find_program
from workings.training.examples.overlap import TestQuestions
from workings.training.examples.problems import check_origin, goal_for, wording
from workings.training.examples.prompts import Chat, as_chat, asking
from workings.training.rewards.judging import Judge, Judgement

# Why an answer is left out, and what a reader sees that called.
REASONS = {
    "no_gold": "no known right answer",
    "no_code": "no Python program that gave a value",
    "needs_data": "needs its data or tools",
    "overlap": "overlaps a test set",
    "duplicate": "duplicate",
    "failed": "fails when run again",
    "wrong": "wrong answer",
    "typed_in": "typed-in answer",
}
_AT_ONCE = 32


@dataclass(frozen=True, slots=True)
class Found:
    """An answer, and the problem that says what is right, if one does."""

    problem: Problem | None
    answer: Answer | None


@dataclass(slots=True)
class Collection:
    """Examples, and an account of the answers that gave none.

    Attributes:
        rows: TRL's conversational prompt-completion rows.
        repairs: How many of the rows mend an earlier program.
    """

    rows: list[dict[str, Chat]] = field(default_factory=list)
    answers: int = 0
    repairs: int = 0
    left_out: Counter[str] = field(default_factory=Counter)

    def as_text(self) -> str:
        """The rows as JSON Lines."""
        return "".join(f"{json.dumps(row)}\n" for row in self.rows)


@dataclass(frozen=True, slots=True)
class _Candidate:
    problem: Problem
    code: str
    mending: Chat  # the failed replies and what the model was told of them


def found_in(source: str | os.PathLike[str], problems: Iterable[Problem]) -> Iterator[Found]:
    """The answers in an evaluation's folder, a record, or a folder of records.

    Args:
        problems: The right answers for records, which hold none.
    """
    path = Path(source)
    if not os.path.exists(path):
        raise UsageError(f"There is no {path}. Name an evaluation's --out folder, or records.")
    if (path / "run.json").is_file() or path.name in ("run.json", "results.jsonl"):
        log = Log(path)
        check_origin(log.manifest.data)
        # In the problems' order, so that the same answers always give the same file.
        for _, offset in sorted((result.key, offset) for offset, result in log.with_offsets()):
            result = log.at(offset)
            yield Found(result.problem, result.answer)
        return
    files = sorted(path.glob("*.json")) if path.is_dir() else [path]
    if not files:
        raise UsageError(f"{path} holds neither an evaluation nor records. Check the folder.")
    asked = defaultdict(list)
    for problem in problems:
        asked[" ".join(problem.question.split())].append(problem)
    for file in files:
        answer = load(file).answer
        seen = "\n".join(message.content for reply in _replies(answer) for message in reply.prompt)
        alike = asked[" ".join(answer.question.split())]
        fitting = (each for each in alike if each.context in seen)
        yield Found(max(fitting, key=lambda each: len(each.context), default=None), answer)


async def collect(answers: Iterable[Found], tests: TestQuestions, judge: Judge) -> Collection:
    """Run each answer's program again, by itself, and make examples of those that are right.

    Raises:
        SandboxUnavailableError: The sandbox is down.
    """
    made = Collection()
    candidates = list(_candidates(answers, tests, made))
    judged: dict[int, Judgement] = {}

    async def run(number: int) -> None:
        candidate = candidates[number]
        judged[number] = await judge.program(candidate.code, goal_for(candidate.problem))

    await work_through(range(len(candidates)), run, lambda _: None, _AT_ONCE)
    seen: set[bytes] = set()
    for number, candidate in enumerate(candidates):
        judgement, before = judged[number], len(made.rows)
        if judgement.outcome != "right":
            made.left_out[judgement.outcome] += 1
            continue
        code = "\n".join((*judgement.added_imports, candidate.code.strip()))
        reply = [{"role": "assistant", "content": f"```python\n{code}\n```"}]
        for mending in ([], candidate.mending):
            prompt = asking(candidate.problem) + mending
            if (mark := _mark(prompt, code)) not in seen:
                seen.add(mark)
                made.rows.append({"prompt": prompt, "completion": reply})
                made.repairs += bool(mending)
        made.left_out.update(["duplicate"] * (len(made.rows) == before))
    return made


def _candidates(
    answers: Iterable[Found], tests: TestQuestions, made: Collection
) -> Iterator[_Candidate]:
    for found in answers:
        made.answers += 1
        problem, answer = found.problem, found.answer
        is_python = answer and {each.program.language for each in answer.derivation} == {"python"}
        if problem is None:
            made.left_out["no_gold"] += 1
        elif not (answer and is_python and answer.program):
            made.left_out["no_code"] += 1
        elif answer.inputs or any(each.run.tool_calls for each in answer.derivation):
            made.left_out["needs_data"] += 1
        elif wording(problem) in tests:
            made.left_out["overlap"] += 1
        else:
            yield _Candidate(problem, answer.program, _mending(answer))


def _mending(answer: Answer) -> Chat:
    """The turns between the question and the reply that held the program."""
    for reply in _replies(answer):
        if find_program(reply.completion.text) == answer.program:
            asked = [
                place
                for place, message in enumerate(reply.prompt)
                if message.role == "user" and answer.question in message.content
            ]
            return as_chat(reply.prompt[asked[-1] + 1 :]) if asked else []
    return []


def _replies(answer: Answer) -> list[Reply]:
    return [step for step in answer.steps if isinstance(step, Reply)]


def _mark(prompt: Chat, code: str) -> bytes:
    """The same for programs that differ only in comments, layout and the names of variables."""
    if tree := parse_python(code):
        names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
        bound = dict.fromkeys(node.id for node in names if isinstance(node.ctx, ast.Store))
        numbered = {name: str(number) for number, name in enumerate(bound)}
        for node in names:
            node.id = numbered.get(node.id, node.id)
        code = str([(type(node).__name__, _leaves(node)) for node in ast.walk(tree)])
    words = [turn["content"].casefold().split() for turn in prompt]
    return hashlib.sha256(json.dumps([words, code]).encode()).digest()


def _leaves(node: ast.AST) -> list[object]:
    """What `ast.dump` would show of a node itself. That recurses, and a long sum is deep."""
    fields = (value for _, value in ast.iter_fields(node) if not isinstance(value, ast.AST))
    return [len(value) if isinstance(value, list) else value for value in fields]
