"""Running changed programs for the audit, in a session of its own that has the data loaded."""

import dataclasses
import re
from typing import Any

from workings.confidence.audit.probe import Codes, Subject
from workings.core.runs import Run
from workings.core.steps import Program
from workings.inputs import DataSession, Sources
from workings.runtime import RecordedTools, parts_of, with_one_value
from workings.sandbox import Sandbox

# Through exec, so that a policy on the program's own imports doesn't refuse it.
_RESET = (
    "exec('from workings.guest.audit.checkpoint import reset; reset(names, keep)', "
    "{{'names': globals(), 'keep': {keep!r}}})\n"
)
# Plainly a single SELECT. A batch of facts is too long to be worth parsing for that.
_ONE_QUERY = re.compile(r"(?is)(\s|--[^\n]*\n|\()*+(select|with|from)\b[^;]*+;?\s*")


class RerunFailedError(Exception):
    """A changed program gave no value."""


class Reruns:
    """Each rerun starts from the data as it was read. A user's tools answer from the first run."""

    def __init__(self, subject: Subject, sandbox: Sandbox, sources: Sources | None = None) -> None:
        self._subject, self._sandbox = subject, sandbox
        self._sources = sources or subject.sources
        self._recorded = RecordedTools(subject.cells)
        self._sessions: dict[str, DataSession] = {}

    async def value_of(self, codes: Codes, timeout: float, *, part: str | None = None) -> Any:
        """Run these in place of the subject's cells, and return the last one's value.

        Raises:
            RerunFailedError: One failed, or made a tool call that the first run did not.
        """
        self._recorded.rewind()
        run: Run | None = None
        try:
            for cell, code in zip(self._subject.cells, codes, strict=True):
                program = dataclasses.replace(cell.program, code=code)
                options = {"seed": cell.run.seed, "now": cell.run.now, "timeout": timeout}
                run = await self._run(program, run, options)
                if run.status != "ok" or self._recorded.unrecorded:
                    raise RerunFailedError(run.error)
        finally:
            if not self._leaves_no_state(codes):
                await self.aclose()
        assert run is not None
        is_null = self._subject.cells[-1].program.language == "sql" and not part
        if part not in parts_of(run) and not is_null:
            raise RerunFailedError("It gave no value.")
        return parts_of(run)[part] if part else run.value

    async def aclose(self) -> None:
        while self._sessions:
            await self._sessions.popitem()[1].close_async()

    async def _run(self, program: Program, before: Run | None, options: dict[str, Any]) -> Run:
        language, code = program.language, program.code
        tools = self._recorded.tools()
        if language not in self._sessions:
            self._sessions[language] = await self._sources.session(self._sandbox, language, tools)
        variables = {program.input_name: before and before.value} if program.input_name else {}
        has_frames = language == "python" and not self._sources.as_rows
        if has_frames and (before is None or not program.in_session):
            code = _RESET.format(keep=[*variables, *(tool.name for tool in tools)]) + code
        run = await self._sessions[language].run_async(code, variables=variables, **options)
        return with_one_value(program, run)

    def _leaves_no_state(self, codes: Codes) -> bool:
        """Whether the sessions can serve the next rerun too."""
        languages = (cell.program.language for cell in self._subject.cells)
        return all(
            language == "python" or (language == "sql" and _ONE_QUERY.fullmatch(code))
            for language, code in zip(languages, codes, strict=True)
        )
