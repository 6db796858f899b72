"""What an analysis holds, as plain records, and which of its answers are out of date."""

from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from workings.core.text import excerpt
from workings.workspace.errors import NotFoundError

Origin: TypeAlias = Literal["asked", "edited", "alternative", "rerun"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Summary:
    """An analysis in a list. Its `revision` rises with every change."""

    id: str
    name: str
    created: str
    updated: str
    revision: int
    questions: int
    file_names: list[str]


@dataclass(frozen=True, slots=True, kw_only=True)
class StoredTable:
    """A table of a file, under a name that outlasts the file.

    Attributes:
        given: The options of `read_table` that read it alone. Without them, it is the one at
            `index` among all the file's tables.
        options: Its `Table.options`, which hold a later Workings to the same reading.
    """

    name: str
    columns: tuple[str, ...]
    index: int = 0
    given: dict[str, Any] | None = None
    options: dict[str, Any]


@dataclass(frozen=True, slots=True, kw_only=True)
class StoredFile:
    """A file with one reading of it. It never changes: a new reading is a new `StoredFile`.

    Attributes:
        content: The folder that has its bytes, which its readings share.
        alias: What programs call the file itself. It is that of the file that it replaced.
        stem: What the names of its tables start from, inherited in the same way.
        reading: The options of `read_table` that the user chose, which a new edition inherits.
        attached_with: Those with which its tables were listed.
        view: How it was read, as a client is shown it.
    """

    id: str
    name: str
    content: str
    kind: str
    alias: str
    stem: str
    reading: dict[str, Any]
    attached_with: dict[str, Any]
    tables: tuple[StoredTable, ...]
    replaces: str | None = None
    view: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True, kw_only=True)
class StoredAnswer:
    """One version of the answer to a question. Its record is a file of its own.

    Attributes:
        turn: The question's place in the analysis, which its versions share.
        reply: What the user replied, if the model asked back.
        previous: The version that it was made from.
        files: The ids of the files that it had.
        programs: A hash of its programs, or nothing if it has no value.
        builds_on: The earlier turns whose cells it needs, each with its `programs` at the time.
        is_stopped: Whether it is a rerun that refused the data.
    """

    id: str
    turn: int
    question: str
    reply: str | None
    context: str
    created: str
    origin: Origin
    previous: str | None
    files: tuple[str, ...]
    programs: str
    builds_on: tuple[tuple[int, str], ...]
    has_value: bool
    is_stopped: bool


@dataclass(frozen=True, slots=True, kw_only=True)
class Contents:
    """An analysis at one moment.

    Attributes:
        files: By id, with those that only earlier answers still have.
        answers: Every version by id, in the order of turns and then of age.
        current: For each turn in order, the version that is shown and that follow-ups build on.
        views: The answers as a client is shown them, as JSON text, if those were asked for.
    """

    summary: Summary
    last_turn: int
    files: dict[str, StoredFile]
    current_files: tuple[StoredFile, ...]
    answers: dict[str, StoredAnswer]
    current: dict[int, StoredAnswer]
    views: dict[str, str]

    @property
    def file_ids(self) -> tuple[str, ...]:
        return tuple(each.id for each in self.current_files)

    def answer(self, id: str) -> StoredAnswer:
        if id not in self.answers:
            raise NotFoundError("This analysis has no such answer. It may have been deleted.")
        return self.answers[id]

    def file(self, id: str) -> StoredFile:
        """One of the files that are in use now."""
        if id not in self.file_ids:
            raise NotFoundError(
                "This analysis has no such file. It may have been replaced or removed. Reload."
            )
        return self.files[id]

    def files_of(self, answer: StoredAnswer) -> tuple[StoredFile, ...]:
        return tuple(self.files[id] for id in answer.files)

    def is_refused(self, turn: int) -> bool:
        """Whether a turn's program is known not to suit the present files."""
        current, ids = self.current[turn], self.file_ids
        return current.files != ids and any(
            each.is_stopped and each.previous == current.id and each.files == ids
            for each in self.answers.values()
        )

    def out_of_date(self, answer: StoredAnswer) -> str | None:
        """Why an answer might be another if it ran now. A file that was added is no reason."""
        if not answer.has_value:
            return None
        gone = [each for each in self.files_of(answer) if each.id not in self.file_ids]
        reasons = [self._fate_of(each) for each in gone]
        for turn, programs in answer.builds_on:
            earlier = self.current.get(turn)
            if earlier is None:
                reasons.append("An answer that it builds on was deleted.")
            elif earlier.programs != programs:
                reasons.append(
                    f"It builds on “{excerpt(earlier.question, 80)}”, which has changed."
                )
        return " ".join(dict.fromkeys(reasons)) or None

    def _fate_of(self, old: StoredFile) -> str:
        new = next((each for each in self.current_files if each.alias == old.alias), None)
        if new is None:
            return f"{old.name} was removed."
        if new.content == old.content:
            return f"{old.name} is now read another way."
        return f"{old.name} was replaced{f' by {new.name}' * (new.name != old.name)}."
