"""One analysis at work: its files change, and its questions are asked and edited."""

import contextlib
import dataclasses
import hashlib
import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Protocol

from workings.core.answers import Answer
from workings.core.errors import UsageError
from workings.core.steps import Program, Step
from workings.core.text import excerpt
from workings.records import Record, load, record_text
from workings.sandbox import check_code, is_safe_name
from workings.solver import (
    QuestionOptions,
    Setup,
    Solver,
    check_question,
    editable,
    run_edited,
    setup_of,
)
from workings.workspace.contents import Contents, Origin, StoredAnswer, StoredFile
from workings.workspace.errors import LimitError, NotFoundError, StorageError
from workings.workspace.files import FileReader, OpenFile, arguments_for
from workings.workspace.session import Session
from workings.workspace.store import Store, new_id, now
from workings.workspace.threads import to_the_end

if TYPE_CHECKING:
    from workings.tables import Table

MOST_FILES, MOST_QUESTIONS, MOST_VERSIONS = 50, 200, 2000
MATCH = "match"
_ASKED_BACK = "needs_clarification"


class Views(Protocol):
    """How a client is shown things. These are stored, so that opening an analysis reads no data."""

    def of_file(self, file: OpenFile) -> dict[str, Any]: ...

    def of_answer(self, answer: Answer) -> dict[str, Any]: ...


class Analysis:
    """Get one from `Workspace.working` to change it. Each change is stored before it returns."""

    def __init__(
        self, id: str, store: Store, solver: Solver, reader: FileReader, views: Views
    ) -> None:
        self.id, self.store, self.reader, self.setup = id, store, reader, setup_of(solver)
        self._solver, self._views = solver, views
        self._files: dict[str, OpenFile] = {}
        self._texts: dict[str, str] = {}
        self._session: Session | None = None

    @property
    def is_in_memory(self) -> bool:
        return bool(self._files or self._session)

    async def contents(self, *, views: bool = False, only: str | None = None) -> Contents:
        return await to_the_end(self.store.contents, self.id, views=views, only=only)

    async def record(self, answer: StoredAnswer) -> Record:
        return await to_the_end(load, self.store.record_path(self.id, answer.id))

    async def answer(self, id: str) -> Answer:
        """An answer as its record has it."""
        return (await self.record((await self.contents()).answer(id))).answer

    async def text(self, answer: StoredAnswer) -> str:
        """The start of its value as text. It is read once, as a version never changes."""
        if answer.id not in self._texts:
            self._texts[answer.id] = ((await self.record(answer)).answer.text or "")[:100]
        return self._texts[answer.id]

    async def opened(self, files: Sequence[StoredFile]) -> list[OpenFile]:
        """These files, read. Only the last that were asked for stay in memory."""
        opened = [
            self._files.get(each.id) or await to_the_end(self._reopen, each) for each in files
        ]
        self._files = {each.stored.id: each for each in opened}
        return opened

    async def add_file(
        self, source: BinaryIO, filename: str, reading: Mapping[str, Any], replaces: str | None
    ) -> StoredFile:
        """Add a file, or put it in the place of another: that with an id, or the best `MATCH`."""
        name = filename.replace("\\", "/").rpartition("/")[2]
        if not is_safe_name(name):
            raise UsageError(f"{excerpt(name, 80)!r} can't name a file. Use one like 'sales.csv'.")
        contents = await self.contents()
        old = contents.file(replaces) if replaces and replaces != MATCH else None
        content = await to_the_end(self.store.write_content, self.id, name, source)
        path = self.store.path_of(self.id, content, name)

        def read() -> OpenFile:
            others = [each for each in contents.current_files if each is not old]
            if replaces == MATCH:
                new = self.reader.read_edition(path, reading, others)
            else:
                new = self.reader.read_new(path, reading, others, old)
            if len(others) >= MOST_FILES and not new.stored.replaces:
                raise LimitError(f"An analysis can have {MOST_FILES} files. Remove one.")
            return new

        return await self._keep_file(path, read)

    async def read_file_anew(self, id: str, reading: Mapping[str, Any]) -> StoredFile:
        """Read a file with these options, in place of those that it had."""
        contents = await self.contents()
        old = contents.file(id)
        path, others = self._path(old), [each for each in contents.current_files if each is not old]
        return await self._keep_file(
            path, lambda: self.reader.read_anew(path, old, reading, others)
        )

    async def read_table_anew(self, name: str, options: Mapping[str, Any]) -> StoredFile:
        """Read one table with the options of an assumption or an alternative."""
        file, _ = await self.table(name)
        return await self._keep_file(
            file.path, lambda: self.reader.read_table_anew(file, name, options)
        )

    async def table(self, name: str, *, of: str | None = None) -> tuple[OpenFile, "Table"]:
        """One of the present tables, and its file, which must have the id `of` if that is given."""
        contents = await self.contents()
        ids = [contents.file(of).id] if of else contents.file_ids
        for file in await self.opened(contents.current_files):
            for table in file.tables:
                if table.name == name and file.stored.id in ids:
                    return file, table
        raise NotFoundError(f"This analysis has no table named {excerpt(name, 80)!r}.")

    async def remove_file(self, id: str) -> None:
        file = (await self.contents()).file(id)
        await to_the_end(self.store.remove_file, self.id, file.id)

    async def choose(self, id: str) -> None:
        """Make this version the current one of its turn."""
        await to_the_end(self.store.choose, self.id, (await self.contents()).answer(id))

    async def remove_turn(self, id: str) -> None:
        """Remove an answer, with its question and its other versions."""
        await to_the_end(self.store.remove_turn, self.id, (await self.contents()).answer(id).turn)

    async def ask(
        self, setup: Setup, question: str, options: QuestionOptions, in_place_of: str | None = None
    ) -> StoredAnswer:
        """Answer in a new turn, or in that of another answer. If that asked back, this replies."""
        check_question(question, options)
        contents = await self.contents()
        previous = contents.answer(in_place_of) if in_place_of else None
        check_room(contents, is_new_turn=previous is None)
        said = {
            "question": question.strip(),
            "reply": None,
            "context": options.get("context") or "",
        }
        if previous and (asked := (await self.record(previous)).answer).failure == _ASKED_BACK:
            said |= {"question": previous.question, "reply": question.strip()}
            question = f"{asked.question}\n{asked.error}\n{question.strip()}"
            check_question(question, options)
        turn = previous.turn if previous else contents.last_turn + 1
        session = await self._session_before(contents, turn)
        answer = await session.ask(setup, question, options)
        answer, turns = session.pruned(answer)
        stored = await self.keep(contents, answer, "asked", previous, turns, said)
        session.settle(stored)
        return stored

    async def edit(
        self, id: str, code: str, on_step: Callable[[Step], None] | None, origin: Origin = "edited"
    ) -> StoredAnswer:
        """Run other code in place of an answer's, on the present files."""
        contents = await self.contents()
        previous, code = contents.answer(id), check_code(code)
        check_room(contents)
        old = (await self.record(previous)).answer
        edited = editable(old, earlier=(), context=previous.context)
        if edited is None:
            raise UsageError("This answer has no program to edit. Ask again.")
        session = await self._session_before(contents, previous.turn)
        stages = [each.program for each in edited.stages]
        turns, cells = session.needed_by([*stages, Program(code=code, language=edited.language)])
        edited = edited.changed(code, earlier=cells)
        data: Any = arguments_for(await self.opened(contents.current_files))
        answer = await run_edited(self._solver, edited, data, on_step)
        return await self.keep(contents, answer, origin, previous, turns)

    async def keep(
        self,
        contents: Contents,
        answer: Answer,
        origin: Origin,
        previous: StoredAnswer | None,
        builds_on: Sequence[int],
        said: Mapping[str, Any] | None = None,
    ) -> StoredAnswer:
        """Store a version. It becomes the current one unless that would lose a value.

        `said` has the user's question, reply and context, unless those are the previous version's.
        """
        said = said or {name: getattr(previous, name) for name in ("question", "reply", "context")}
        has_value = answer.status == "answered"
        programs = [(each.program.language, each.program.code) for each in answer.derivation]
        digest = hashlib.sha256(json.dumps(programs).encode()).hexdigest()
        stored = StoredAnswer(
            id=new_id(),
            turn=previous.turn if previous else contents.last_turn + 1,
            **said,
            created=now(),
            origin=origin,
            previous=previous.id if previous else None,
            files=contents.file_ids,
            programs=digest if has_value and programs else "",
            builds_on=tuple((turn, contents.current[turn].programs) for turn in builds_on),
            has_value=has_value,
            is_stopped=origin == "rerun" and not has_value,
        )
        shown = contents.current.get(stored.turn)
        is_current = has_value or not (shown and shown.has_value)

        def write() -> None:
            record, view = record_text(answer), self._views.of_answer(answer)
            self.store.add_answer(self.id, stored, record=record, view=view, is_current=is_current)

        await to_the_end(write)
        return stored

    async def close_async(self) -> None:
        self._files = {}
        await self._end_session()

    async def _session_before(self, contents: Contents, turn: int) -> Session:
        """The session that the turns before this one leave, on the present files."""
        before = [
            each
            for each in contents.current.values()
            if each.turn < turn and not contents.is_refused(each.turn)
        ]
        if not (self._session and self._session.leads_to(contents.file_ids, before)):
            await self._end_session()
            data: Any = arguments_for(await self.opened(contents.current_files))
            runner = await to_the_end(self.setup.runner, data, conversing=True)
            self._session = Session(runner, contents.file_ids)
        for stored in before[len(self._session.seen) :]:
            await self._session.restore(stored, (await self.record(stored)).answer)
        return self._session

    async def _end_session(self) -> None:
        session, self._session = self._session, None
        if session:
            await session.close_async()

    async def _keep_file(self, path: Path, read: Callable[[], OpenFile]) -> StoredFile:
        def keep() -> OpenFile:
            with _without_folder(path):
                file = read()
                stored = dataclasses.replace(file.stored, view=self._views.of_file(file))
            self.store.add_file(self.id, stored)
            return dataclasses.replace(file, stored=stored)

        file = await to_the_end(keep)
        self._files.pop(file.stored.replaces or "", None)
        self._files[file.stored.id] = file
        return file.stored

    def _reopen(self, file: StoredFile) -> OpenFile:
        if not (path := self._path(file)).is_file():
            raise StorageError(f"{file.name} is gone from the workspace's folder. Replace it.")
        with _without_folder(path):
            return self.reader.reopen(path, file)

    def _path(self, file: StoredFile) -> Path:
        return self.store.path_of(self.id, file.content, file.name)


def check_room(contents: Contents, *, is_new_turn: bool = False) -> None:
    if is_new_turn and len(contents.current) >= MOST_QUESTIONS:
        raise LimitError(f"An analysis can have {MOST_QUESTIONS} questions. Begin another.")
    if len(contents.answers) >= MOST_VERSIONS:
        raise LimitError(
            f"An analysis can have {MOST_VERSIONS:,} answers, with edits and reruns. "
            "Delete some, or begin another."
        )


@contextlib.contextmanager
def _without_folder(path: Path) -> Iterator[None]:
    """A message about a file names the file, and not our folder."""
    try:
        yield
    except UsageError as error:
        error.args = (str(error).replace(f"{path.parent}{os.sep}", ""),)
        raise
