"""The answer to one question, with its evidence."""

import importlib
import os
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, TypeAlias, cast

# In Python 3.11, pydantic refuses `typing.TypedDict`, and `typing.TypeVar` takes no default.
from typing_extensions import TypedDict, TypeVar

from workings.core.chat import Usage
from workings.core.errors import NoValueError
from workings.core.lineage import LineageStep, Provenance
from workings.core.runs import Artifact
from workings.core.steps import Execution, Finding, Reply, TaggedStep
from workings.core.values import Value

AnswerStatus: TypeAlias = Literal["answered", "failed", "abstained"]
Confidence: TypeAlias = Literal["doubtful", "unchecked", "agreed", "checked"]
CONFIDENCE_LEVELS: tuple[Confidence, ...] = ("doubtful", "unchecked", "agreed", "checked")
T_co = TypeVar("T_co", covariant=True, default=Any)  # the type that `schema=` asked for


class InputDetails(TypedDict, total=False):
    """What reads an input the same way again, and what it held. Each kind has its own keys.

    Attributes:
        options: A table's `Table.options`; `profile` has its size and columns.
        units: The currency or unit of each of its columns that has one.
        view: For a table too large for memory, the SQL that reads it from `file`.
        bytes: A plain file's size.
        engine: A database's: sqlite, duckdb or postgresql. `tables` has its schema.
        unit: What a document's `length` counts: page, paragraph or line.
        shown: The first and last of those, for each part that the model was shown.
        member: A document's name in the archive that it came from.
    """

    __pydantic_config__ = {"extra": "allow"}  # type: ignore[misc]  # noqa: RUF012

    version: int
    options: dict[str, Any]
    file: str
    view: str
    profile: dict[str, Any]
    units: dict[str, str]
    bytes: int
    engine: str
    tables: list[dict[str, Any]]
    unit: str
    length: int
    member: str
    shown: list[list[int]]


@dataclass(frozen=True, slots=True, kw_only=True)
class Input:
    """A file, table, document or database that a question was about.

    Attributes:
        name: What the program calls it.
        kind: Which of those it is.
        source: The file's own name, without its folder; empty if it came from memory.
        sha256: The hash of its content.
        notes: How it was read, in words.
        details: As JSON data, the options that read it the same way again, and what it held.
    """

    name: str
    kind: Literal["table", "file", "database", "document"]
    source: str = ""
    sha256: str = ""
    notes: tuple[str, ...] = ()
    details: InputDetails = field(default_factory=InputDetails, repr=False)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Answer(Generic[T_co]):
    """The result of a question: its value, with the evidence for it.

    Attributes:
        question: The question as it was asked.
        status: `answered` if there is a value, and `failed` if no program gave one. `abstained` if
            the value was below `min_confidence`, or if the model declined or asked a question back.
        candidate: The best value found, even if it was withheld. Read `value` instead.
        text: The value as text, or None if there is no answer.
        computed: Whether a program produced the value. False if the model only stated it.
        error: Why there is no answer, in words.
        failure: The same as a stable name: `no_code`, `cut_off`, `refusal`, `no_value`, `invalid`,
            `budget`, `low_confidence`, `unanswerable`, `needs_clarification`, or the status of the
            last run.
        findings: Reasons to doubt the value.
        confidence: `doubtful`, `unchecked`, `agreed` or `checked`. See `docs/guides/confidence.md`.
        evidence: What the confidence rests on, in words.
        explanation: The value in a sentence, if one was asked for.
        model: The name of the model that was asked.
        strategy: The name of the strategy that was used.
        settings: The settings in force, as JSON data with no secret in it.
        inputs: The data that the question was about, and how it was read.
        steps: Everything that happened, in order.
        derivation: The executions that produced the value, in the order that repeats them.
        earlier: In a chat, the programs of earlier answers, which ran before those.
        part: Which part of the last execution's result is the value, if not all of it: `line:N` of
            what it printed, or `item:N` of its value, counted from 0.
        seconds: How long the answer took.
        provenance: What `lineage` and `source_rows` are read from. None if there was no audit.
    """

    question: str
    status: AnswerStatus
    candidate: Value = None
    text: str | None = None
    computed: bool = False
    error: str | None = None
    failure: str | None = None
    findings: tuple[Finding, ...] = ()
    confidence: Confidence = "unchecked"
    evidence: tuple[str, ...] = ()
    explanation: str | None = None
    model: str = ""
    strategy: str = ""
    settings: dict[str, Any] = field(default_factory=dict)
    inputs: tuple[Input, ...] = ()
    steps: tuple[TaggedStep, ...] = ()
    derivation: tuple[Execution, ...] = ()
    earlier: tuple[Execution, ...] = ()
    part: str | None = None
    seconds: float = 0.0
    provenance: Provenance | None = None

    @property
    def value(self) -> T_co:
        """The program's exact value, of the type that `schema` names if one was given.

        Raises:
            NoValueError: There is no answer. The message says why.
        """
        if self.status != "answered":
            raise NoValueError(f"There is no answer: {self.error}")
        return cast(T_co, self.candidate)

    @property
    def program(self) -> str | None:
        """The code that produced the value; for a failed answer, the last that was tried."""
        tried = [step for step in self.steps if isinstance(step, Execution)]
        executions = self.derivation or (tried[-1:] if self.status == "failed" else ())
        return "\n\n".join(each.program.code for each in executions) or None

    @property
    def artifacts(self) -> tuple[Artifact, ...]:
        """The files and figures that the program made."""
        return tuple(made for each in self.derivation for made in each.run.artifacts)

    @property
    def usage(self) -> Usage:
        """The tokens that all the model's replies took, and their cost."""
        return sum((s.completion.usage for s in self.steps if isinstance(s, Reply)), Usage())

    @property
    def lineage(self) -> tuple[LineageStep, ...]:
        """The steps from the inputs to the value. Empty if they are not known."""
        return self.provenance.steps if self.provenance else ()

    def source_rows(self) -> dict[str, Any]:
        """The input rows behind the value: a DataFrame for each table, indexed by line number.

        Raises:
            NoValueError: They can't be known. The message says why.
        """
        if self.provenance is None:
            raise NoValueError("The rows are traced only in an audited answer about data.")
        if self.provenance.unknown:
            raise NoValueError(
                f"The rows behind the value are not known. {self.provenance.unknown}"
            )
        if any(each.load is None for each in self.provenance.rows):
            raise NoValueError("A record keeps only the first rows. Replay it to get them all.")
        return {each.table: each.load() for each in self.provenance.rows if each.load}

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a record that `workings.replay` can run again without the model."""
        _records().save(self, path)

    def _repr_html_(self) -> str:
        return str(_records().notebook_html(self))

    def __str__(self) -> str:
        return self.text if self.text is not None else f"No answer: {self.error}"

    def __repr__(self) -> str:
        shown = str(self) if len(str(self)) <= 200 else f"{str(self)[:200]}…"
        return f"<Answer {self.status}, {self.confidence}: {shown}>"


def _records() -> Any:
    # The one call up the floors: `answer.save()` is too natural to give up for the layering.
    return importlib.import_module("workings.records")
