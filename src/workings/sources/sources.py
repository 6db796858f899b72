"""The data that a question is about."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from workings.core.answers import Input
from workings.core.runs import Run
from workings.core.steps import Finding, Program
from workings.core.tools import Tool
from workings.sandbox import Sandbox, Session


@dataclass(frozen=True, slots=True, kw_only=True)
class Sources:
    """Tables, files and databases, opened once for any number of programs.

    Attributes:
        inputs: What a record keeps of them.
        language: The language that suits them, if the user named none.
    """

    inputs: tuple[Input, ...] = ()
    language: str | None = None
    tables: Mapping[str, Any] = field(default_factory=dict)
    files: Mapping[str, Any] = field(default_factory=dict)

    @property
    def names(self) -> tuple[str, ...]:
        """The variables that a program finds ready."""
        return tuple(self.tables)

    def family(self, language: str) -> str | None:
        """The family of prompts that suits this data, if there is any data."""
        return None

    def describe(self, language: str, *, hide_values: bool) -> str:
        """What the model is told about the data."""
        return ""

    def doubts(self, question: str, program: Program, run: Run, *, before: str) -> list[Finding]:
        """Signs that a clean run misused the data. `before` is the code that ran ahead of it."""
        return []

    def scrubbed(self, text: str) -> str:
        """An error or a finding, with nothing in it that could have come from a cell."""
        return text

    async def run(
        self, sandbox: Sandbox, program: Program, tools: Sequence[Tool], **options: Any
    ) -> Run:
        """Run a program on the data."""
        return await sandbox.run_async(
            program.code,
            language=program.language,
            tables=self.tables,
            files=self.files,
            tools=tools,
            **options,
        )

    async def session(self, sandbox: Sandbox, language: str, tools: Sequence[Tool]) -> Session:
        """Start a session that has the data."""
        return sandbox.session(language=language, tables=self.tables, files=self.files, tools=tools)


def open_sources(
    *,
    tables: Mapping[str, Any] | None = None,
    files: Mapping[str, Any] | None = None,
    db: Any = None,
) -> Sources:
    """Read the tables, and find the files and databases."""
    return Sources(tables=tables or {}, files=files or {})
