"""What a reply is worth: run its program in the sandbox, and compare the result outside it."""

import asyncio
import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from workings.checks import is_typed_in
from workings.core.errors import UsageError
from workings.core.runs import Run
from workings.core.steps import Program
from workings.core.values import plain
from workings.grading import grade_async
from workings.replies.programs import code_blocks, find_program, plain_lines
from workings.replies.reasoning import split_reasoning
from workings.sandbox import Sandbox
from workings.sources import Sources
from workings.strategies.requirements import Case, requirements_from
from workings.strategies.runner import Runner

Outcome: TypeAlias = Literal["right", "wrong", "typed_in", "failed", "no_code"]

MAX_REPLY_CHARACTERS = 1_000_000
MAX_TESTS = 1_000
_SEED = 0  # so that the same program always earns the same
_BARE_NUMBER = re.compile(r"^\W*\d[\d.,/]*\W*$", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Exchange:
    """A test of what a program prints for its standard input."""

    stdin: str
    expected: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Goal:
    """What a program must achieve: pass the tests if there are any, or else give the gold answer.

    Attributes:
        question: What was asked, by which a typed-in answer is told from a computed one.
    """

    question: str = ""
    gold: Any = None
    choices: tuple[str, ...] = ()
    tests: tuple[Case | Exchange, ...] = ()


@dataclass(frozen=True, slots=True)
class Judgement:
    """How a program fared.

    Attributes:
        added_imports: What it forgot to import.
    """

    outcome: Outcome
    added_imports: tuple[str, ...] = ()

    @property
    def ran(self) -> bool:
        """Whether there was a program, and it ended cleanly with a value."""
        return self.outcome not in ("failed", "no_code")


@dataclass(frozen=True, slots=True)
class Judge:
    """Judges replies and programs. An outage of the sandbox is raised."""

    sandbox: Sandbox
    tolerance: float | None = None
    allows_typed_in: bool = False

    async def reply(self, text: str, goal: Goal) -> Judgement:
        """Judge the program in a model's reply."""
        code = _whole_program(text)
        return await self.program(code, goal) if code else Judgement("no_code")

    async def program(self, code: str, goal: Goal) -> Judgement:
        """Judge a program."""
        if goal.tests:
            return await self._by_tests(code, goal.tests)
        runner = Runner(self.sandbox, Sources(), ())
        run = (await runner.run(Program(code=code), seed=_SEED)).run
        if not run.has_value:
            return Judgement("failed")
        if not self.allows_typed_in and is_typed_in(code, question=goal.question):
            return Judgement("typed_in")
        is_right = not _prints_guesses(run, goal.gold) and await grade_async(
            run.value, goal.gold, tolerance=self.tolerance, choices=goal.choices or None
        )
        return Judgement("right" if is_right else "wrong", run.added_imports)

    async def _by_tests(self, code: str, tests: tuple[Case | Exchange, ...]) -> Judgement:
        # Most bad programs fail the first test, and one that hangs would hang in every test.
        outcomes = [await self._test(code, tests[0])]
        if outcomes == ["right"]:
            outcomes += await asyncio.gather(*(self._test(code, test) for test in tests[1:]))
        return Judgement(next((each for each in outcomes if each != "right"), "right"))

    async def _test(self, code: str, test: Case | Exchange) -> Outcome:
        if isinstance(test, Exchange):
            run = await self.sandbox.run_async(code, stdin=test.stdin, seed=_SEED)
            if run.status != "ok":
                return "failed"
            return "right" if _lines(run.stdout) == _lines(test.expected) else "wrong"
        tested = f"{code}\nanswer = [{test.call}]"  # in a list, so that None is a value
        run = await self.sandbox.run_async(tested, value_from="answer", seed=_SEED)
        if not (run.has_value and isinstance(run.value, list) and len(run.value) == 1):
            return "failed"
        return "right" if await self._same(plain(run.value[0]), test.expected) else "wrong"

    async def _same(self, found: Any, expected: Any) -> bool:
        """Python's equality of the decoded values, but for the rounding of floats."""
        if isinstance(expected, list | tuple) and isinstance(found, list | tuple):
            pairs = list(zip(found, expected, strict=False))
            return len(found) == len(expected) and all([await self._same(*two) for two in pairs])
        if isinstance(found, float) and type(expected) in (int, float):
            return bool(await grade_async(found, expected, tolerance=self.tolerance or 1e-9))
        return (found == expected) is True


def read_tests(tests: Any) -> tuple[Case | Exchange, ...]:
    """Read a row's tests, as `docs/training.md` describes them.

    Raises:
        UsageError: One can't be read, or there are too many.
    """
    if isinstance(tests, str) and tests.lstrip().startswith("["):
        try:
            tests = json.loads(tests)
        except (ValueError, RecursionError):
            tests = [tests]
    if tests is None:
        return ()
    if isinstance(tests, str):
        tests = [line for line in tests.splitlines() if line.strip()]
    if isinstance(tests, Mapping) or not isinstance(tests, Iterable):
        tests = [tests]
    if len(listed := list(tests)) > MAX_TESTS:
        raise UsageError(f"A problem has {len(listed):,} tests. Keep {MAX_TESTS:,} at most.")
    return tuple(map(_test, listed))


def _test(test: Any) -> Case | Exchange:
    match test:
        case {"input": str(stdin), "output": str(expected)}:
            return Exchange(stdin, expected)
    return requirements_from(None, None, [test]).cases[0]


def _whole_program(reply: str) -> str | None:
    """A reply that was cut off in its program never runs, as in `ask`."""
    if len(reply) > MAX_REPLY_CHARACTERS:
        return None
    text = split_reasoning(reply)[1]
    blocks = code_blocks(plain_lines(text), "python")
    return None if blocks and not blocks[-1].closed else find_program(text)


def _prints_guesses(run: Run, gold: Any) -> bool:
    """Whether it prints one bare number after another, of which the grader would take the last."""
    wants_several = isinstance(gold, list | tuple | set) or "\n" in str(gold).strip()
    if run.value_source != "stdout" or wants_several:
        return False
    return len(set(_BARE_NUMBER.findall(run.stdout))) > 1


def _lines(text: str) -> list[str]:
    return [line.rstrip() for line in text.rstrip().splitlines()]
