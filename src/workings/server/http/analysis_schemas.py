"""The shapes of the workspace's replies, for the OpenAPI description."""

from typing import Any, Literal

from pydantic import create_model

from workings.server.http.schemas import AnswerReply, Reply, TableReply, UploadReply


class AnalysisSummary(Reply):
    id: str
    name: str
    created: str
    updated: str
    revision: int
    """It rises with every change."""
    questions: int
    file_names: list[str]


class AnalysisList(Reply):
    analyses: list[AnalysisSummary]
    total: int


class AssumptionReply(Reply):
    kind: str
    message: str
    otherwise: str
    """The other reading, in words."""
    settled: bool


class FileTable(TableReply):
    assumptions: list[AssumptionReply]


class DatabaseReply(Reply):
    name: str
    engine: str
    tables: list[dict[str, Any]]
    """Each with `name`, `rows` (null if they are many) and `columns`."""


class FileReply(UploadReply):
    tables: list[FileTable]  # type: ignore[assignment]
    database: DatabaseReply | None
    reading: dict[str, Any]
    """The options that it is read with."""
    replaces: str | None


_fields: dict[str, Any] = {
    name: (field.annotation, field)
    for name, field in AnswerReply.model_fields.items()
    if name != "record"
}
_AnswerFields: Any = create_model("AnswerFields", __base__=Reply, **_fields)


class StoredAnswerReply(_AnswerFields):  # type: ignore[misc]
    id: str
    question: str
    reply: str | None
    """What the user replied, if the model had asked back."""
    created: str
    turn: int
    """The versions of one question's answer share it."""
    current: bool
    """Whether it is the version of its turn that follow-ups build on."""
    origin: Literal["asked", "edited", "alternative", "rerun"]
    previous: str | None
    """The version that it was made from."""
    file_names: list[str]
    out_of_date: str | None
    """Why it might be another answer if it ran now."""
    definitions: str | None
    """Which definitions the model was shown."""
    changes: list[str]
    differences: list[str]
    notes: list[str]


class AnalysisReply(AnalysisSummary):
    files: list[FileReply]
    answers: list[StoredAnswerReply]
    """Every version, by turn and then by age."""


class Reruns(Reply):
    answers: list[StoredAnswerReply]


class Steps(Reply):
    steps: list[dict[str, Any]]
    """Each as a `step` event has it."""


class DefinitionsReply(Reply):
    revision: str
    text: str
    """The file, in TOML."""
    terms: list[dict[str, Any]]
    """Each with `name` and `meaning`."""
    approved: list[dict[str, Any]]
    """Each with `question`, `program` and `language`."""
