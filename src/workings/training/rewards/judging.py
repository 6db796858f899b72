"""What a reply is worth: run its program in the sandbox, and compare the result outside it."""

import asyncio
import contextlib
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from workings.core.errors import UsageError
from workings.core.loop import off_loop
from workings.core.runs import Run
from workings.core.steps import Program
from workings.core.values import plain
from workings.evals import Tests, grade_function, program_in
from workings.grading import agree_async, grade_async
from workings.inputs import Sources
from workings.replies import number_or_text
from workings.runtime import Runner, parts_of
from workings.sandbox import Sandbox
from workings.training.rewards.cases import Call, Exchange, Test
from workings.training.rewards.replaying import SEED, replay
from workings.training.rewards.transcripts import Transcript
from workings.training.rewards.typed_in import computing_cells, types_in

Outcome: TypeAlias = Literal["right", "wrong", "typed_in", "failed", "no_code"]

_MOST_WORDS = 6
_NUMBER = re.compile(r"-?\d[\d.,/]*")
_MAIN_GUARD = re.compile(r"""^if __name__ *== *(['"])__main__\1""", re.MULTILINE)
# The signatures that contest problems give use these with no import.
_USUAL_NAMES = "from typing import *\nfrom collections import *\n"


@dataclass(frozen=True, slots=True, kw_only=True)
class Goal:
    """What a program must achieve: pass the tests if there are any, or else give the gold answer.

    Attributes:
        question: What was asked, by which a typed-in answer is told from a computed one.
        script: Tests as an evaluation has them, in place of `tests`.
    """

    question: str = ""
    gold: Any = None
    choices: tuple[str, ...] = ()
    tests: tuple[Test, ...] = ()
    script: Tests | None = None


@dataclass(frozen=True, slots=True)
class Judgement:
    """How a program fared.

    Attributes:
        added_imports: What it forgot to import.
        code: What computed the value, if one was computed.
    """

    outcome: Outcome
    added_imports: tuple[str, ...] = ()
    code: str = ""
    value: Any = None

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

    async def transcript(self, said: Transcript, goal: Goal) -> Judgement:
        """Judge all that a model wrote."""
        if not said.cells:
            return Judgement("no_code")
        if goal.tests or goal.script:
            return await self.program(await self._code_to_test(said, goal), goal)
        if said.program and said.claim is None:
            return await self.program(said.program, goal)
        return await self._by_cells(said, goal)

    async def program(self, code: str, goal: Goal) -> Judgement:
        """Judge a program."""
        if goal.script:
            return Judgement(await self._by_script(code, goal.script))
        if goal.tests:
            return await self._by_tests(code, goal.tests)
        runner = Runner(self.sandbox, Sources(), ())
        run = (await runner.run(Program(code=code), seed=SEED)).run
        if not run.has_value:
            return Judgement("failed")
        if not self.allows_typed_in and types_in(code, goal.question, goal.gold):
            return Judgement("typed_in")
        is_right = not _lists_guesses(run, goal.gold) and await self._is_gold(run.value, goal)
        return Judgement("right" if is_right else "wrong", run.added_imports, code, run.value)

    async def _by_cells(self, said: Transcript, goal: Goal) -> Judgement:
        """The closing words must be right, and a cell must have computed what they say."""
        outcome, cells = await replay(said, goal.choices, self.sandbox)
        if outcome.failure or not any(cell.run.has_value for cell in cells):
            return Judgement("failed")
        if not self.allows_typed_in:
            cells = await off_loop(computing_cells, cells, goal.question, goal.gold)
            if not cells:
                return Judgement("typed_in")
        source = outcome.derivation[-1] if outcome.derivation else None
        if said.claim is None:
            value = outcome.value
            is_guess = source and not outcome.part and _lists_guesses(source.run, goal.gold)
        else:
            value, is_guess = number_or_text(said.claim), False
        is_right = not is_guess and await self._is_gold(value, goal)
        if is_right and not self.allows_typed_in:
            is_right = await self._shows(value, [cell.run for cell in cells], goal)
        code = outcome.code if source in cells else ""
        return Judgement("right" if is_right else "wrong", code=code, value=outcome.value)

    async def _shows(self, value: Any, runs: list[Run], goal: Goal) -> bool:
        """Whether a run gave this value: as a whole, as a part, or in its last printed line."""
        choices = goal.choices or None
        for run in reversed(runs):
            last_words = "".join(_lines(run.stdout)[-1:]).split()[-_MOST_WORDS:]
            for part in (*parts_of(run).values(), *last_words):
                if await agree_async(part, value, tolerance=self.tolerance, choices=choices):
                    return True
        return False

    async def _is_gold(self, value: Any, goal: Goal) -> bool:
        choices = goal.choices or None
        return bool(await grade_async(value, goal.gold, tolerance=self.tolerance, choices=choices))

    async def _code_to_test(self, said: Transcript, goal: Goal) -> str:
        """Of several cells, those that run; but a program that reads its input stands alone."""
        if said.program or any(isinstance(test, Exchange) for test in goal.tests):
            return said.program or said.cells[-1]
        _, cells = await replay(said, (), self.sandbox)
        return "\n".join(cell.program.code for cell in cells) or said.cells[-1]

    async def _by_script(self, code: str, script: Tests) -> Outcome:
        whole = program_in(f"`````python\n{code}\n`````", script) or code
        verdict = await grade_function(whole, script, self.sandbox)
        return "right" if verdict else "wrong" if "AssertionError" in verdict.reason else "failed"

    async def _by_tests(self, code: str, tests: tuple[Test, ...]) -> Judgement:
        # Most bad programs fail the first test, and one that hangs would hang in every test.
        outcomes = [await self._test(code, tests[0])]
        if outcomes == ["right"]:
            outcomes += await asyncio.gather(*(self._test(code, test) for test in tests[1:]))
        return Judgement(next((each for each in outcomes if each != "right"), "right"))

    async def _test(self, code: str, test: Test) -> Outcome:
        if isinstance(test, Exchange):
            run = await self.sandbox.run_async(code, stdin=test.stdin, seed=SEED)
            if run.status != "ok":
                return "failed"
            return "right" if _lines(run.stdout) == _lines(test.expected) else "wrong"
        tested = _MAIN_GUARD.sub("if False", code)  # as if it were imported
        if isinstance(test, Call):
            usual = "" if "__future__" in code else _USUAL_NAMES
            found = await self._value(test.expression, after=usual + tested)
            is_right = found and any(_same(found[0], each, self._limits) for each in test.accepted)
            return "right" if is_right else "wrong" if found else "failed"
        if not (found := await self._value(test.call, after=tested)):
            return "failed"
        expected = await self._value(test.formula) if test.formula else [test.expected]
        if not expected:
            raise UsageError(f"A test expects `{test.formula}`, which fails by itself. Mend it.")
        limits = self._limits if test.closeness is None else test.closeness
        return "right" if _same(found, expected, limits) else "wrong"

    @property
    def _limits(self) -> dict[str, float]:
        return {"rel_tol": 1e-9 if self.tolerance is None else self.tolerance}

    async def _value(self, expression: str, after: str = "") -> list[Any] | None:
        """An expression's value, in a list so that None is one."""
        code = f"{after}\nanswer = [{expression}]"
        run = await self.sandbox.run_async(code, value_from="answer", seed=SEED)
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
