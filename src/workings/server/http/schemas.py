"""The shapes of replies, for the OpenAPI description. A test holds real replies to them."""

from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from workings.core.answers import AnswerStatus, Confidence
from workings.core.chat import Usage
from workings.core.lineage import LineageStep
from workings.core.runs import Artifact, Isolation, Limits, Run, TracedLine
from workings.grading import VerdictStatus
from workings.server.http.errors import ErrorType

STREAMS: dict[int | str, dict[str, Any]] = {200: {"content": {"text/event-stream": {}}}}


class Reply(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class Error(Reply):
    type: ErrorType
    message: str
    """The cause and the mend, for a person."""


class ErrorReply(Reply):
    error: Error


class OpenAIError(Reply):
    type: Literal["invalid_request_error", "rate_limit_error", "server_error"]
    message: str
    param: str | None
    code: ErrorType


class OpenAIErrorReply(Reply):
    error: OpenAIError


class Created(Reply):
    id: str


class Health(Reply):
    status: Literal["ok"]
    version: str
    needs_token: bool


class ServerReply(Reply):
    version: str
    model: str
    chats: bool
    """False if the server takes samples or verifies, which a chat can't."""
    languages: list[str]
    isolation: Isolation
    limits: Limits
    max_body_mb: float
    idle_timeout: float
    workspace: bool
    """False if analyses are only temporary."""
    max_question_characters: int
    column_types: list[str]


class TableReply(Reply):
    name: str
    """What a program calls it."""
    summary: str
    notes: list[str]
    warnings: list[str]
    """Those of the notes that could make an answer wrong."""
    rows: int
    columns: list[dict[str, Any]]
    """Each with `name`, `kind` and `missing`, and a range or the categories."""
    first_rows: list[list[str]]


class DocumentReply(Reply):
    name: str
    summary: str
    warnings: list[str]
    start: str
    """The start of its text."""


class UploadReply(Reply):
    id: str
    name: str
    bytes: int
    kind: Literal["table", "file", "database", "document", "archive"]
    tables: list[TableReply]
    documents: list[DocumentReply]
    warnings: list[str]


class ShownTable(Reply):
    name: str | None
    header: list[str]
    numeric: list[bool]
    rows: list[list[str]]
    """The first 200."""
    count: int


class Shown(Reply):
    text: str | None
    tables: list[ShownTable]
    source_rows: list[ShownTable] = []


class OtherOutcome(Reply):
    value: Any
    """As plain JSON; null for a long table."""
    text: str
    program: str | None
    table: str | None
    options: dict[str, Any] | None
    """How `table` was read to get it, if the program is the same."""


class SourceRows(Reply):
    table: str
    count: int
    lines: str
    """Their line numbers in the file, such as `2-5, 9`."""


class Doubt(Reply):
    kind: str
    message: str
    line: int | None
    advice: str | None
    alternative: OtherOutcome | None
    """What the answer would be if the choice were made the other way."""


class InputNotes(Reply):
    name: str
    notes: list[str]


class EditableProgram(Reply):
    code: str
    language: str


class AnswerReply(Reply):
    status: AnswerStatus
    value: Any
    """As plain JSON, in which what a JSON number can't hold is text."""
    exact: Any
    """In the form that keeps its type and every digit."""
    text: str | None
    shown: Shown | None
    """As bounded text and tables, ready for a page."""
    computed: bool
    """False if the model only stated the value."""
    program: str | None
    findings: list[Doubt]
    lineage: list[LineageStep]
    """The steps from the inputs to the value."""
    source_rows: list[SourceRows]
    source_rows_unknown: str | None
    """Why the rows behind the value are not known."""
    explanation: str | None
    confidence: Confidence
    evidence: list[str]
    error: str | None
    failure: str | None
    """Why there is no answer, as a stable name."""
    trace: list[TracedLine]
    artifacts: list[Artifact]
    file_notes: list[str]
    """Which of the program's files were changed or left out."""
    inputs: list[InputNotes]
    model: str
    strategy: str
    usage: Usage
    seconds: float
    editable: EditableProgram | None
    """The code that an edit replaces."""
    record: str | None
    """The record's id; null if it was too large to keep."""


class ReplayReply(AnswerReply):
    identical: bool
    changes: list[str]
    differences: list[str]
    notes: list[str]


@dataclass(frozen=True, slots=True, kw_only=True)
class RunReply(Run):
    """A run, as a record stores it. Its `value` is in the exact form."""

    version: int


class VerdictReply(Reply):
    equal: bool
    status: VerdictStatus
    reason: str
