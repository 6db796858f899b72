"""What a reply is worth: run its program in the sandbox, and compare the result outside it."""

import asyncio
import contextlib
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from workings.checks import as_number, follow, is_typed_in, read_question
from workings.core.errors import UsageError
from workings.core.runs import Run
from workings.core.steps import Program
from workings.core.values import plain
from workings.grading import grade_async
from workings.inputs import Sources
from workings.replies import code_blocks, find_program, plain_lines, split_reasoning
from workings.runtime import Runner
from workings.sandbox import Sandbox
from workings.training.rewards.cases import Exchange, Test

Outcome: TypeAlias = Literal["right", "wrong", "typed_in", "failed", "no_code"]

MAX_REPLY_CHARACTERS = 1_000_000
_SEED = 0  # so that the same program always earns the same
_NUMBER = re.compile(r"-?\d[\d.,/]*")
_MAIN_GUARD = re.compile(r"""^if __name__ *== *(['"])__main__\1""", re.MULTILINE)
_COMMON_KNOWLEDGE = (0, 1, 2, 7, 10, 12, 60, 100, 1000)  # a program may bring these by itself


@dataclass(frozen=True, slots=True, kw_only=True)
class Goal:
    """What a program must achieve: pass the tests if there are any, or else give the gold answer.

    Attributes:
        question: What was asked, by which a typed-in answer is told from a computed one.
    """

    question: str = ""
    gold: Any = None
    choices: tuple[str, ...] = ()
    tests: tuple[Test, ...] = ()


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
        if not self.allows_typed_in and _is_typed_in(code, goal):
            return Judgement("typed_in")
        is_right = not _lists_guesses(run, goal.gold) and await grade_async(
            run.value, goal.gold, tolerance=self.tolerance, choices=goal.choices or None
        )
        return Judgement("right" if is_right else "wrong", run.added_imports)

    async def _by_tests(self, code: str, tests: tuple[Test, ...]) -> Judgement:
        # Most bad programs fail the first test, and one that hangs would hang in every test.
        outcomes = [await self._test(code, tests[0])]
        if outcomes == ["right"]:
            outcomes += await asyncio.gather(*(self._test(code, test) for test in tests[1:]))
        return Judgement(next((each for each in outcomes if each != "right"), "right"))

    async def _test(self, code: str, test: Test) -> Outcome:
        if isinstance(test, Exchange):
            run = await self.sandbox.run_async(code, stdin=test.stdin, seed=_SEED)
            if run.status != "ok":
                return "failed"
            return "right" if _lines(run.stdout) == _lines(test.expected) else "wrong"
        tested = _MAIN_GUARD.sub("if False", code)  # as if it were imported
        if not (found := await self._value(test.call, after=tested)):
            return "failed"
        expected = await self._value(test.formula) if test.formula else [test.expected]
        if not expected:
            raise UsageError(f"A test expects `{test.formula}`, which fails by itself. Mend it.")
        limits = test.closeness
        if limits is None:
            limits = {"rel_tol": 1e-9 if self.tolerance is None else self.tolerance}
        return "right" if _same(found, expected, limits) else "wrong"

    async def _value(self, expression: str, after: str = "") -> list[Any] | None:
        """An expression's value, in a list so that None is one."""
        code = f"{after}\nanswer = [{expression}]"
        run = await self.sandbox.run_async(code, value_from="answer", seed=_SEED)
        if run.has_value and isinstance(run.value, list) and len(run.value) == 1:
            return [plain(run.value[0])]
        return None


def _same(found: Any, expected: Any, limits: Mapping[str, float]) -> bool:
    """Python's equality of decoded values, but for the rounding of floats, and JSON's lists."""
    if isinstance(expected, list | tuple) and isinstance(found, list | tuple):
        pairs = zip(found, expected, strict=False)
        return len(found) == len(expected) and all(_same(*two, limits) for two in pairs)
    if isinstance(expected, dict) and isinstance(found, dict):
        same_keys = found.keys() == expected.keys()
        return same_keys and all(_same(found[key], expected[key], limits) for key in found)
    if {type(found), type(expected)} in ({float}, {float, int}) and (found % 1 or expected % 1):
        with contextlib.suppress(OverflowError):
            return math.isclose(found, expected, **limits)
    return (found == expected) is True


def _is_typed_in(code: str, goal: Goal) -> bool:
    """Knowing the answer shows up one more guise: starting from it, as in `24 * 6 / 6`."""
    if is_typed_in(code, question=goal.question):
        return True
    gold, flow = as_number(goal.gold), follow(code)
    if not (gold and flow and goal.question) or abs(gold) in _COMMON_KNOWLEDGE:
        return False
    return abs(gold) in flow.numbers and not read_question(goal.question).gives_in_any_unit(gold)


def _whole_program(reply: str) -> str | None:
    """A reply that was cut off in its program never runs, as in `ask`."""
    if len(reply) > MAX_REPLY_CHARACTERS:
        return None
    text = split_reasoning(reply)[1]
    blocks = code_blocks(plain_lines(text), "python")
    return None if blocks and not blocks[-1].closed else find_program(text)


def _lists_guesses(run: Run, gold: Any) -> bool:
    """Whether its last line, which the grader would take, is an earlier one with other numbers."""
    text = run.stdout if run.value_source == "stdout" else run.value
    wants_several = isinstance(gold, list | tuple | set) or "\n" in str(gold).strip()
    if wants_several or not isinstance(text, str):
        return False
    *earlier, last = _lines(text) or [""]
    shape = _NUMBER.sub("0", last)
    return any(line != last and _NUMBER.sub("0", line) == shape for line in earlier)


def _lines(text: str) -> list[str]:
    return [line.rstrip() for line in text.rstrip().splitlines()]
