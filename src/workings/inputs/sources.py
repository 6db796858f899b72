"""The data that a question is about."""

import dataclasses
import functools
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from workings.checks import GivenData, find_misuse
from workings.core.answers import Input
from workings.core.errors import UsageError
from workings.core.runs import Run
from workings.core.steps import Finding, Program
from workings.core.tools import Tool
from workings.inputs import description, hiding
from workings.inputs.column_values import values_of
from workings.inputs.databases.database import Database, file_engine
from workings.inputs.databases.postgres import Line
from workings.inputs.databases.schema import Relation
from workings.inputs.definitions.file import Definitions
from workings.inputs.documents.figures import takes_figures_from
from workings.inputs.documents.reading import Document
from workings.inputs.documents.search import Excerpt, select
from workings.inputs.hints import hint_for, hint_for_sql, hint_without_pandas
from workings.inputs.json_keys import withheld_names
from workings.inputs.prelude import builder
from workings.inputs.rows import Queries, RowsSession
from workings.inputs.sessions import DataSession, SandboxSession, ServerSession
from workings.inputs.tables import InputTable, open_table, reread
from workings.sandbox import Language, Sandbox

# In bytes of text, of which a token holds about three.
_ROOM_FOR_DOCUMENTS = 60_000  # for a model that doesn't say how much it can read
_LEAST_FOR_DOCUMENTS = 1500


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Sources:
    """Tables, files, documents and a database, opened once for any number of programs.

    Attributes:
        inputs: What a record keeps of them.
        further_databases: Those of the files that are databases, if there are several in all.
        excerpts: What the model is shown of the documents. `for_question` chooses that.
        evidence: The same, in words for the user.
        as_rows: Whether Python has no pandas, and reaches all the data through `query`.
    """

    inputs: tuple[Input, ...] = ()
    tables: tuple[InputTable, ...] = ()
    files: Mapping[str, Path | bytes] = field(default_factory=dict, repr=False)
    documents: Mapping[str, Document] = field(default_factory=dict, repr=False)
    database: Database | None = None
    further_databases: tuple[Database, ...] = ()
    definitions: Definitions | None = field(default=None, repr=False)
    excerpts: tuple[Excerpt, ...] = field(default=(), repr=False)
    evidence: tuple[str, ...] = ()
    as_rows: bool = False
    own_languages: Mapping[str, Language] = field(default_factory=dict, repr=False)
    _descriptions: dict[tuple[str, bool], str] = field(default_factory=dict, repr=False)

    @property
    def language(self) -> str | None:
        """The language that suits the data, if the user named none."""
        in_two_places = self._engine == "postgresql" and self._frames
        is_queried = self._engine or (self.as_rows and self.tables)
        return "sql" if is_queried and not (self.files or in_two_places) else None

    @property
    def names(self) -> tuple[str, ...]:
        """The variables through which a program finds the data."""
        has_query = self._engine or self.further_databases or (self.as_rows and self.tables)
        return (*self._frames, *(["query"] if has_query else []))

    def family(self, language: str) -> str | None:
        """The family of prompts that suits this data, if one does."""
        engines = {each.engine for each in (self.database, *self.further_databases) if each}
        if self.as_rows and len(engines) + ("postgresql" in engines and bool(self.tables)) > 1:
            raise UsageError(
                "This sandbox has no pandas, so it can't join data that different engines hold. "
                "Ask about each alone, or use the native, gvisor or container backend."
            )
        if language == "sql" and len(engines) > 1:
            raise UsageError("One query can't read databases of two engines. Use Python for these.")
        if language == "sql" and self.names:
            return "tables_sql"
        if language == "python" and self.as_rows and self.names:
            return "rows"
        if language == "python" and self.inputs:
            has_text = any(each.numbers for each in self.excerpts) and not self.files
            without_tables = "documents" if has_text else "files"
            return (
                "query"
                if self._engine or self.further_databases
                else "tables"
                if self.tables
                else without_tables
            )
        return None

    @property
    def quoted(self) -> str:
        """The documents' text that the model is shown, from which a program may take numbers."""
        return "\n".join(line for each in self.excerpts for line in each.lines())

    @property
    def working_files(self) -> dict[str, Path | bytes]:
        """All that a program finds in its working folder."""
        files: dict[str, Path | bytes] = {}
        for part in (self.database, *self.tables):  # SQL looks in the first database first
            files.update(part.files if part else {})
        files |= {**self.files, **{n: d.path for n, d in self.documents.items() if not d.member}}
        return files

    def for_question(self, question: str, *, context_tokens: int, hide_values: bool) -> "Sources":
        """The same data, with the passages chosen that the model is to be shown.

        Args:
            context_tokens: How much the model can read, or 0 if that is not known.
        """
        if not self.documents:
            return self
        if hide_values:
            excerpts = tuple(
                Excerpt(name=n, document=d, numbers=()) for n, d in self.documents.items()
            )
            said = [
                f"{e.name} was withheld from the model, as values are hidden." for e in excerpts
            ]
        else:
            # Half of the context is left for the instructions, the reply and repairs.
            room = context_tokens * 3 // 2 - len(self._described("python", hide_values=False))
            room = max(room, _LEAST_FOR_DOCUMENTS) if context_tokens else _ROOM_FOR_DOCUMENTS
            excerpts = select(self.documents, question, room)
            said = [each.evidence for each in excerpts]
        inputs = {(each.kind, each.name): each for each in self.inputs}
        for excerpt, sentence in zip(excerpts, said, strict=True):
            old = inputs["document", excerpt.name]
            inputs["document", excerpt.name] = dataclasses.replace(
                old,
                notes=(sentence, *excerpt.document.warnings),
                details=old.details | {"shown": [list(span) for span in excerpt.spans]},
            )
        said += [f"{e.name}: {warning}" for e in excerpts for warning in e.document.warnings]
        return dataclasses.replace(
            self, inputs=tuple(inputs.values()), excerpts=excerpts, evidence=tuple(said)
        )

    def describe(self, language: str, *, hide_values: bool) -> str:
        """What the model is told about the data."""
        documents = map(description.describe_document, self.excerpts)
        return "\n".join(filter(None, (*documents, self._described(language, hide_values))))

    def _described(self, language: str, hide_values: bool) -> str:
        if (language, hide_values) not in self._descriptions:
            self._descriptions[language, hide_values] = description.describe(
                self.tables,
                self.files,
                self.database,
                language,
                values=not hide_values,
                further=self.further_databases,
                as_rows=self.as_rows,
            )
        return self._descriptions[language, hide_values]

    def misuses(self, question: str, program: Program, run: Run, *, before: str) -> list[Finding]:
        """Signs that a clean run misused the data. `before` is the code that ran ahead of it."""
        if all(each.kind == "document" for each in self.inputs):
            return []
        data = GivenData(
            tables=[*(each.input.name for each in self.tables), *(r.name for r in self._relations)],
            variables=self.names,
            files=(*self.files, *self.documents),
            database_files=tuple(self.database.files if self.database else ()),
            values_of=functools.partial(values_of, self.tables, self._relations),
        )
        findings = find_misuse(data, program, run, before)
        if self.excerpts and takes_figures_from(self.quoted, f"{before}\n{program.code}", question):
            return [each for each in findings if each.kind != "unread_data"]
        return findings

    def reread(self, name: str, options: Mapping[str, Any]) -> "Sources":
        """The same data, with one table read again with other options of `read_table`.

        Raises:
            UsageError: Its file is gone or has changed, or can't be read that way.
        """
        (old,) = (each for each in self.tables if each.input.name == name)
        return self._replacing(old, reread(old, options))

    def with_frame(self, name: str, frame: Any) -> "Sources":
        """The same data, with other rows or columns in one table."""
        (old,) = (each for each in self.tables if each.input.name == name)
        changed: dict[str, Any] = {"frame": frame, "lines": None}
        return self._replacing(
            old, open_table(name, dataclasses.replace(old.table, **changed), None, {})
        )

    def _replacing(self, old: InputTable, new: InputTable) -> "Sources":
        if self.as_rows:
            builder.mark_as_rows(new.input)
        return dataclasses.replace(
            self,
            inputs=tuple(new.input if each is old.input else each for each in self.inputs),
            tables=tuple(new if each is old else each for each in self.tables),
            _descriptions={},
        )

    def masked(self, text: str) -> str:
        """Text of our own, such as advice, without the names that are keys of a JSON file."""
        for name in sorted(self._withheld_names, key=len, reverse=True):
            text = re.sub(rf"(?<!\w){re.escape(name)}(?!\w)", "…", text)
        return text

    def scrubbed(self, text: str, *, code: str = "") -> str:
        """An error or a finding, with nothing in it that could have come from a cell.

        Args:
            code: What the model wrote, whose words can be said back to it.
        """
        return hiding.scrubbed(text, self.public_names, code)

    @property
    def public_names(self) -> set[str]:
        """The names of inputs and columns, which a model is told even if values are hidden."""
        names = {each.name for each in self.inputs}
        names.update(column.name for each in self.tables for column in each.profile.columns)
        for relation in self._relations:
            names.update((relation.name, *(column.name for column in relation.columns)))
        return names - self._withheld_names

    async def run(
        self, sandbox: Sandbox, program: Program, tools: Sequence[Tool], **options: Any
    ) -> Run:
        """Run a program on the data."""
        language = program.language
        if self._is_for_server(language) or (
            builder.needs_prelude(program.code, language) and self._prelude(language)
        ):
            session = await self.session(sandbox, language, tools)
            try:
                return await session.run_async(program.code, **options)
            finally:
                await session.close_async()
        tools, finish = self._tools(sandbox, language, tools)
        options |= self._handed(language)
        return finish(await sandbox.run_async(program.code, tools=tools, **options))

    async def session(
        self,
        sandbox: Sandbox,
        language: str,
        tools: Sequence[Tool],
        *,
        wrap: Callable[[Tool], Tool] | None = None,
    ) -> DataSession:
        """Start a session that has the data. `wrap` replaces each tool, the database's too."""
        tools, finish = self._tools(sandbox, language, tools)
        tools = [wrap(tool) for tool in tools] if wrap else tools
        if self._is_for_server(language):
            return ServerSession(sandbox, tools, finish)
        queries = None
        if self.as_rows and language == "python":
            queries = Queries(lambda: self.session(sandbox, "sql", ()), sandbox.limits.timeout)
            tools = [*tools, queries.tool]
        session = sandbox.session(tools=tools, **self._handed(language))
        ready = SandboxSession(session, self._prelude(language), finish)
        return RowsSession(ready, queries) if queries else ready

    @property
    def _engine(self) -> str | None:
        return builder.engine_of(self.inputs)

    @property
    def _frames(self) -> dict[str, Any]:
        return {each.input.name: each.frame for each in self.tables if each.frame is not None}

    @property
    def _relations(self) -> tuple[Relation, ...]:
        databases = filter(None, (self.database, *self.further_databases))
        return tuple(relation for each in databases for relation in each.relations)

    @property
    def _withheld_names(self) -> set[str]:
        names: set[str] = set()
        for table in self.tables:
            withheld = withheld_names(table, self.tables)
            names.update(withheld.columns, [table.input.name] * (withheld.prefix is not None))
        return names

    def _is_for_server(self, language: str) -> bool:
        return language == "sql" and self._engine == "postgresql"

    def _is_for_sqlite(self, language: str) -> bool:
        """The sandbox runs SQL in SQLite if it is handed such a file, under whatever name."""
        return language == "sql" and "sqlite" in map(file_engine, self.files.values())

    def _prelude(self, language: str) -> str:
        return "" if self._is_for_sqlite(language) else builder.prelude(self.inputs, language)

    def _handed(self, language: str) -> dict[str, Any]:
        """The sandbox's arguments that put the data in it."""
        frames, files = self._frames, self.working_files
        if language == "sql" and not self._is_for_sqlite(language):
            frames = builder.frames_for_sql(self.inputs, frames)
        elif language == "python" and self.as_rows:
            frames = {}
        elif language not in ("python", "sql", "javascript"):
            files |= {f"{n}.csv": frame.to_csv(index=False).encode() for n, frame in frames.items()}
            frames = {}
        chosen = self.own_languages.get(language, language)
        return {"language": chosen, "tables": frames, "files": files}

    def _tools(
        self, sandbox: Sandbox, language: str, tools: Sequence[Tool]
    ) -> tuple[Sequence[Tool], Callable[[Run], Run]]:
        """The tools that programs get, and what must be done after each run."""
        for name in {tool.name for tool in tools}.intersection(self.names):
            raise UsageError(f"Programs find the data as {name}, so a tool can't have that name.")
        if language == "sql":
            tools = [tool for tool in tools if tool.name == builder.POSTGRES_TOOL]
        line = None
        if self.database and self.database.server and language in ("python", "sql"):
            line = Line(self.database.server, sandbox.limits.timeout)
            tools = [*(tool for tool in tools if tool.name != line.tool.name), line.tool]
        return tools, functools.partial(self._finish, line, language)

    def _finish(self, line: Line | None, language: str, run: Run) -> Run:
        if line:
            line.end_run()
        if not (run.error and language in ("python", "sql")):
            return run
        if language == "sql":
            hint = hint_for_sql(run, self._relations)
        elif self.as_rows:
            hint = hint_without_pandas(run, self.names)
        else:
            hint = hint_for(run, self.tables, self._engine)
        return dataclasses.replace(run, error=f"{run.error}\n{hint}") if hint else run
