"""Running a question's programs: the one way for a first answer and for a replay."""

import dataclasses
import re
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from workings.core.runs import Run
from workings.core.steps import Execution, Program
from workings.core.tools import Tool
from workings.core.values import plain
from workings.inputs import DataSession, Sources
from workings.replies import number_or_text, prints_in_a_loop
from workings.sandbox import Sandbox

_MOST_PARTS = 12


class Runner:
    """Gives programs the question's data and tools, and keeps the session that cells share.

    Attributes:
        cells: The cells that ran cleanly, in order. A failed one is rolled back.
        conversing: Whether every program is a cell, as in a chat.
    """

    def __init__(
        self, sandbox: Sandbox, sources: Sources, tools: Sequence[Tool], *, conversing: bool = False
    ) -> None:
        self.sandbox, self.sources, self.tools = sandbox, sources, tools
        self.conversing = conversing
        self.cells: list[Execution] = []
        self._sessions: dict[str, DataSession] = {}

    async def run(
        self,
        program: Program,
        *,
        previous: Any = None,
        seed: int | None = None,
        now: datetime | None = None,
        trace: bool = False,
        sample: int = 0,
    ) -> Execution:
        """Run a program. `previous` is the value that it gets under its `input_name`."""
        options: dict[str, Any] = {"seed": seed, "now": now}
        options["trace"] = trace and program.language == "python"
        options["variables"] = {program.input_name: previous} if program.input_name else None
        if program.in_session:
            run = await (await self._session(program.language)).run_async(program.code, **options)
        else:
            run = await self.sources.run(self.sandbox, program, self.tools, **options)
        execution = Execution(program=program, run=with_one_value(program, run), sample=sample)
        if program.in_session and run.status == "ok":
            self.cells.append(execution)
        return execution

    async def aclose(self) -> None:
        """End the sessions."""
        while self._sessions:
            await self._sessions.popitem()[1].close_async()

    async def _session(self, language: str) -> DataSession:
        if language not in self._sessions:
            self._sessions[language] = await self.sources.session(
                self.sandbox, language, self.tools
            )
        return self._sessions[language]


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
