"""A checking program, which puts a value back into the conditions that the question states."""

import ast
import dataclasses
import re
from dataclasses import dataclass
from typing import Any

from workings.confidence.near_misses import near_misses
from workings.confidence.routes import with_context
from workings.confidence.tally import Group, Tally, brief
from workings.core.loop import off_loop
from workings.core.runs import Run
from workings.core.steps import Program
from workings.core.syntax import parse_python
from workings.core.values import plain
from workings.formats import as_text
from workings.replies import FIGURE, find_program, has_whole_program
from workings.runtime import Dialogue, Outcome, Requirements, StoppedError, Work, value_for_model
from workings.strategies import builtin_prompt

_UNKNOWN = re.compile(r"(?<![a-z'’])[a-z]\s?[-+*/^=)]|[\d=(][-+*/ ]{0,3}[b-z]\b")
_CONDITION = re.compile(
    r"\b(such that|satisf\w+|solve for|roots of|whose|adds? up to|divisible by|leaves a remainder"
    r"|(a|what|which|two) numbers?\b(?! of)|consecutive (\w+ )?(numbers|integers)|heads and"
    r"|(sum|product|difference|perimeter|area) (of [^.?,]{1,40} )?is \d+|(times|twice) as old)\b"
    r"|\b(original(ly)?|at first|(begin|start) with|(price|cost) before)\b[^.?\d]{0,30}\?",
    re.IGNORECASE,
)
# Parts that are known only by how they compare, and by what they come to together.
_COMPARISON = re.compile(r"\b(twice|times as|(more|less|fewer|older|younger)( \w+)? than)\b", re.I)
_GIVEN_TOTAL = re.compile(
    r"\b(together|altogether|combined|in total|sum of|total of)\b[^.?,]{0,40}\d"
    r"|\d[^.?,]{0,30}\b(together|altogether|combined|in total|in all|between them)[.,]",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Checker:
    """A program that gets a value as `previous`, and says whether it meets the conditions."""

    work: Work
    code: str

    async def judge(self, tally: Tally, group: Group) -> None:
        """Record what it says of a group's value, unless that is worth nothing."""
        outcome = group.best.outcome
        if isinstance(outcome.value, str) and not outcome.computed:
            return  # such as LaTeX, which waits for a program to reach the same value
        verdict = self._verdict((await self.work.execute(self.code, previous=outcome)).run)
        flaw = "gave no verdict" if verdict is None else None
        if verdict and any(each.satisfies for each in tally.groups):
            flaw = "passes two different values"
            for each in tally.groups:
                each.satisfies = None if each.satisfies else each.satisfies
        elif verdict:
            flaw = await self._leniency(outcome.value)
        if flaw:
            _dismiss(tally, flaw)
        else:
            group.satisfies = verdict
            said = "passes" if verdict else "rejects"
            self.work.note("check", f"The checking program {said} {brief(outcome.value)}.")

    async def _leniency(self, value: Any) -> str | None:
        """Try it on wrong values. None if it turns them away."""
        program, verdicts = Program(code=self.code, input_name="previous"), []
        for near_miss in near_misses(value):
            verdicts.append(
                self._verdict((await self.work.runner.run(program, previous=near_miss)).run)
            )
            if verdicts[-1]:
                return f"also passes {brief(near_miss)}"
        return None if False in verdicts else "rejects no other value"

    def _verdict(self, run: Run) -> bool | None:
        if run.status != "ok":
            return False if (run.error or "").startswith("AssertionError") else None
        if not run.has_value:
            return True if re.search(r"^[ \t]*assert\b", self.code, re.MULTILINE) else None
        return {"True": True, "False": False}.get(as_text(run.value))


def states_conditions(question: str) -> bool:
    """Whether a question describes its answer by conditions, and not by how to work it out."""
    if _CONDITION.search(question) or ("=" in question and _UNKNOWN.search(question)):
        return True
    return bool(_COMPARISON.search(question) and _GIVEN_TOTAL.search(question))


async def write_checker(tally: Tally) -> Checker | None:
    """If the question states conditions, get a checking program, and run it on each value."""
    task, leader = tally.work.task, tally.leader
    if leader is None or task.sources.inputs or task.tools:
        return None
    if not await off_loop(states_conditions, task.question):
        return None
    outcome = leader.best.outcome
    if not (near_misses(outcome.value) and tally.can_go_on()):
        return None
    tally.work.note("verify", "Writing a program that puts the value back into the question.")
    work = tally.branch(model=tally.work.other_model, language="python")
    if not (code := await _ask(work, outcome)):
        tally.can_go_on()
        return None
    if _is_empty(code, task.question, outcome.value):
        _dismiss(tally, "does not test the value against the question")
        return None
    checker = Checker(work, code)
    for group in tally.groups:
        await checker.judge(tally, group)
    return checker


async def _ask(work: Work, outcome: Outcome) -> str | None:
    value = plain(outcome.value)
    # Shown a number, a model tends to work towards it. A collection's layout it has to know.
    is_collection = isinstance(value, list | tuple | set | frozenset | dict)
    kind = "text" if isinstance(value, str) else "a number or a SymPy expression"
    told = f"`previous` is {value_for_model(work, value) if is_collection else kind}."
    asked = with_context(work, told).narrowed(requirements=Requirements())
    prompt = builtin_prompt("check", "general")
    if work.settings.zero_shot:
        prompt = dataclasses.replace(prompt, examples=())
    try:
        reply = await Dialogue(asked, prompt).reply(is_complete=has_whole_program)
    except StoppedError:
        return None
    return find_program(reply.text)


def _is_empty(code: str, question: str, value: Any) -> bool:
    """Whether it ignores or overwrites the value, or ignores the question: `previous == 7`."""
    if (tree := parse_python(code)) is None:
        return False  # running it will show that
    names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
    uses = sorted((n.lineno, isinstance(n.ctx, ast.Store)) for n in names if n.id == "previous")
    given = set(FIGURE.findall(question.replace(",", ""))) - set(FIGURE.findall(as_text(value)))
    ignores_question = given and given.isdisjoint(FIGURE.findall(ast.unparse(tree)))
    return not uses or uses[0][1] or bool(ignores_question)


def _dismiss(tally: Tally, flaw: str) -> None:
    remark = f"The checking program {flaw}, so that counts for nothing."
    if remark not in tally.remarks:
        tally.remarks.append(remark)
        tally.work.note("check", remark)
