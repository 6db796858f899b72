"""Analyses, with their files and answers, as JSON."""

import dataclasses
import json
import os
from collections.abc import Callable, Mapping
from typing import Any

from workings.core.answers import Answer
from workings.core.steps import Note
from workings.inputs import open_sources
from workings.records.replay import Replay
from workings.sandbox import Sandbox
from workings.server.http.serializers import answer_json
from workings.server.state.uploads import describe_file
from workings.solver import editable
from workings.workspace import Contents, OpenFile, StoredAnswer, StoredFile, Summary


@dataclasses.dataclass(frozen=True, slots=True)
class StoredViews:
    """The parts that are made once, when a file or an answer is stored."""

    sandbox: Sandbox
    on_answer: Callable[[Answer], None]

    def of_file(self, file: OpenFile) -> dict[str, Any]:
        kind = file.stored.kind
        about = describe_file(file.path, kind, file.tables, file.documents, file.warnings)
        for table, preview in zip(file.tables, about["tables"], strict=True):
            preview["assumptions"] = [
                {name: getattr(each, name) for name in ("kind", "message", "otherwise", "settled")}
                for each in table.assumptions
            ]
        return about | {"database": self._database(file) if kind == "database" else None}

    def of_answer(self, answer: Answer) -> dict[str, Any]:
        self.on_answer(answer)
        program = editable(answer, earlier=(), context="")
        notes = (step for step in answer.steps if isinstance(step, Note))
        return answer_json(answer) | {
            "editable": program and {"code": program.code, "language": program.language},
            "definitions": next((n.message for n in notes if n.kind == "definitions"), None),
            **{
                name: list(getattr(answer, name)) if isinstance(answer, Replay) else []
                for name in ("changes", "differences", "notes")
            },
        }

    def _database(self, file: OpenFile) -> dict[str, Any]:
        (found,) = open_sources(db=os.fspath(file.path), sandbox=self.sandbox).inputs
        tables = [
            {
                "name": table["name"],
                "rows": table["rows"],
                "columns": [{"name": c["name"], "type": c["type"]} for c in table["columns"]],
            }
            for table in found.details["tables"]
        ]
        return {"name": file.stored.alias, "engine": found.details["engine"], "tables": tables}


def summary_json(summary: Summary) -> dict[str, Any]:
    return {name: getattr(summary, name) for name in Summary.__annotations__}


def analysis_json(contents: Contents) -> dict[str, Any]:
    return summary_json(contents.summary) | {
        "files": [file_json(each) for each in contents.current_files],
        "answers": [stored_answer_json(contents, each) for each in contents.answers.values()],
    }


def file_json(file: StoredFile) -> dict[str, Any]:
    return {
        "id": file.id,
        **file.view,
        "reading": _as_typed(file.reading),
        "replaces": file.replaces,
    }


def stored_answer_json(contents: Contents, answer: StoredAnswer) -> dict[str, Any]:
    view: dict[str, Any] = json.loads(contents.views[answer.id])
    own = ("id", "question", "reply", "created", "turn", "origin", "previous")
    return view | {
        **{name: getattr(answer, name) for name in own},
        "current": contents.current[answer.turn].id == answer.id,
        "file_names": [each.name for each in contents.files_of(answer)],
        "out_of_date": contents.out_of_date(answer),
    }


def _as_typed(reading: Mapping[str, Any]) -> dict[str, Any]:
    """The options of `read_table`, spelled as a request gives them."""
    typed = dict(reading)
    if "header" in typed:
        lines = typed["header"] if isinstance(typed["header"], list) else [typed["header"]]
        typed["header"] = "-".join(map(str, dict.fromkeys(lines)))
    for name in typed.keys() & {"keep_rows", "skip_rows"}:
        typed[name] = ",".join(map(str, typed[name]))
    if "types" in typed:
        typed["types"] = [f"{column}={kind}" for column, kind in typed["types"].items()]
    if "decimal" in typed:
        typed["decimal"] = {".": "point", ",": "comma"}.get(typed["decimal"], typed["decimal"])
    return typed
