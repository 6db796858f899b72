"""Running a question's programs: the one way for a first answer and for a replay."""

import dataclasses
import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, Self

from workings.core.loop import off_loop
from workings.core.runs import Run
from workings.core.steps import Execution, Program
from workings.core.tools import Tool
from workings.core.values import plain
from workings.inputs import Sources
from workings.replies import number_or_text, prints_in_a_loop
from workings.runtime.sessions import Cell, RestorableSession
from workings.runtime.telemetry import run_span
from workings.sandbox import Sandbox

_MOST_PARTS = 12


@dataclasses.dataclass(frozen=True, slots=True)
class Rerun:
    """All that repeats an execution, without its result."""

    program: Program
    seed: int
    now: datetime | None
    sample: int = 0

    @classmethod
    def of(cls, execution: Execution) -> Self:
        return cls(execution.program, execution.run.seed, execution.run.now, execution.sample)


class Runner:
    """Gives programs the question's data and tools, and keeps the session that cells share.

    Rolling back only changes `cells`, so it is instant and safe during a cancellation. The
    session catches up when the next cell runs.

    Attributes:
        cells: The cells whose variables the next cell sees, in order.
        earlier: The first of those: the cells of a conversation's delivered answers.
        conversing: Whether every program is a cell, as in a chat.
        is_branch: Whether it serves one of several tries at a question, and ends with that.
        timeout: Seconds for a program, if this question has another limit than the sandbox.
    """

    def __init__(
        self, sandbox: Sandbox, sources: Sources, tools: Sequence[Tool], *, conversing: bool = False
    ) -> None:
        self.sandbox, self.sources, self.tools = sandbox, sources, tools
        self.conversing, self.is_branch = conversing, False
        self.timeout: float | None = None
        self.cells: tuple[Execution, ...] = ()
        self.earlier: tuple[Execution, ...] = ()
        self._sessions: dict[str, RestorableSession] = {}
        self._branches: list[Runner] = []
        self._ran: dict[int, tuple[Cell, tuple[Execution, ...]]] = {}  # by an execution's id

    async def run(
        self,
        program: Program,
        *,
        previous: Any = None,
        seed: int | None = None,
        now: datetime | None = None,
        trace: bool = False,
        sample: int = 0,
        tools_from: Execution | None = None,
    ) -> Execution:
        """Run a program.

        Args:
            previous: The value that it gets under its `input_name`.
            tools_from: An earlier run of the same cell, whose tool results it gets again.
        """
        variables = {program.input_name: previous} if program.input_name else None
        options: dict[str, Any] = {"seed": seed, "now": now, "variables": variables}
        options["trace"] = trace and program.language == "python"
        options |= {"timeout": self.timeout} if self.timeout else {}
        if not program.in_session:
            with run_span(program) as finish:
                finish(run := await self.sources.run(self.sandbox, program, self.tools, **options))
            run = await off_loop(with_one_value, program, run)
            return Execution(program=program, run=run, sample=sample)
        language = program.language
        session = self._sessions.setdefault(
            language, RestorableSession(self.sandbox, self.sources, self.tools, language)
        )
        after = [self._ran[id(each)][0] for each in self.cells if each.program.language == language]
        with run_span(program) as finish:
            finish(run := await session.run(program, after, options, tools_from=tools_from))
        run = await off_loop(with_one_value, program, run)
        execution = Execution(program=program, run=run, sample=sample)
        if run.status == "ok":
            cell = Cell(execution, variables)
            session.keep([*after, cell])
            self.cells += (execution,)
            self._ran[id(execution)] = cell, self.cells
        return execution

    async def run_again(self, reruns: Iterable[Rerun]) -> list[Execution]:
        """Run these in turn, each given the value of the one before, until one fails."""
        done: list[Execution] = []
        for each in reruns:
            previous = done[-1].run.value if done else None
            done.append(
                await self.run(
                    each.program,
                    previous=previous,
                    seed=each.seed,
                    now=each.now,
                    sample=each.sample,
                )
            )
            if done[-1].run.status != "ok":
                break
        return done

    def branch(self, sources: Sources, tools: Sequence[Tool]) -> "Runner":
        """A runner for an independent try. In a conversation, it starts from the earlier answers.

        This runner can then `return_to` a cell of that try, and so go on from the one that won.
        """
        branch = Runner(self.sandbox, sources, tools, conversing=self.conversing)
        branch.is_branch, branch.timeout = True, self.timeout
        if self.conversing:
            branch.cells = branch.earlier = self.earlier
            branch._ran = self._ran
            self._branches.append(branch)
        return branch

    def return_to(self, execution: Execution) -> None:
        """Put the session as it was just after this ran, if it was a cell that ran cleanly."""
        if id(execution) in self._ran:
            self.cells = self._ran[id(execution)][1]

    def commit(self, cells: tuple[Execution, ...]) -> None:
        """End a question. The conversation is now these cells, and all others are rolled back."""
        self.earlier = self.cells = cells
        self._ran = {id(each): self._ran[id(each)] for each in cells}
        for session in self._sessions.values():
            session.has_drifted = False

    @property
    def has_drifted(self) -> bool:
        """Whether, during this question, a cell gave another value when it was run again."""
        return any(session.has_drifted for session in self._sessions.values())

    async def close_branches(self) -> None:
        """End the sessions of a question's other tries."""
        while self._branches:
            await self._branches.pop().aclose()

    async def aclose(self) -> None:
        """End the sessions."""
        await self.close_branches()
        while self._sessions:
            await self._sessions.popitem()[1].aclose()


def parts_of(run: Run) -> dict[str | None, Any]:
    """Each thing that a run produced that could be the answer, by its `Answer.part` name."""
    parts: dict[str | None, Any] = {None: run.value} if run.has_value else {}
    lines = list(enumerate(run.stdout.strip().split("\n")))[-_MOST_PARTS:]
    for number, line in reversed(lines if run.stdout.strip() else []):
        parts[f"line:{number}"] = number_or_text(re.split(r": | = ", line)[-1])
    value = plain(run.value)
    items = list(value.values()) if isinstance(value, dict) else value
    if isinstance(items, list | tuple) and len(items) <= _MOST_PARTS:
        parts |= {f"item:{number}": item for number, item in enumerate(items)}
    return parts


def with_one_value(program: Program, run: Run) -> Run:
    """Take a bare last line as the value, and the lines printed before it as working.

    The value of a program that only draws a chart, or writes a file, is the name of what it made.
    """
    if run.status == "ok" and not run.has_value and run.artifacts:
        names = ", ".join(artifact.name for artifact in run.artifacts)
        return dataclasses.replace(run, value=names, value_source="artifacts")
    if run.value_source != "stdout" or not isinstance(run.value, str) or "\n" not in run.value:
        return run
    last = run.value.rpartition("\n")[2].strip()
    if not re.fullmatch(r"[^\w\s{}\[\],]*\w\S*", last) or prints_in_a_loop(program.code):
        return run
    return dataclasses.replace(run, value=number_or_text(last))
