"""The workspace's terms and approved answers."""

import asyncio
import dataclasses
from typing import Any

from fastapi import APIRouter, Response

from workings.core.errors import UsageError
from workings.inputs import (
    Definitions,
    parse_definitions,
    with_approved,
    with_term,
    without_approved,
)
from workings.server.http.analysis_schemas import DefinitionsReply
from workings.server.http.bodies import Body
from workings.server.http.responses import json_reply
from workings.server.state.service import TheWorkspace
from workings.workspace import revision_of

router = APIRouter(tags=["Analyses"])


class DefinitionsChange(Body):
    text: str | None = None
    """The whole file, in TOML."""
    revision: str | None = None
    """That of the text that you changed. If another has changed it since, yours is refused."""
    term: str | None = None
    """In place of text: one term to add, replace or remove."""
    meaning: str | None = None
    """What it means. Null removes it."""
    withdraw: str | None = None
    """In place of either: the question of an approved answer to remove."""

    def applied_to(self, text: str) -> str:
        match self.text, self.term, self.withdraw:
            case str(new), None, None:
                return new
            case None, str(term), None:
                return with_term(text, term, self.meaning)
            case None, None, str(question):
                return without_approved(text, question)
        raise UsageError("Give one of 'text', 'term' and 'withdraw'.")


@router.get("/v1/definitions", response_model=DefinitionsReply)
async def get_the_definitions(workspace: TheWorkspace) -> Response:
    """The model is shown those that bear on a question in an analysis."""
    return await asyncio.to_thread(lambda: _reply(workspace.definitions.text()))


@router.post("/v1/definitions", response_model=DefinitionsReply)
async def change_the_definitions(body: DefinitionsChange, workspace: TheWorkspace) -> Response:
    """Replace their text, or change one term."""
    change = workspace.definitions.change
    return await asyncio.to_thread(lambda: _reply(change(body.applied_to, revision=body.revision)))


@router.post("/v1/analyses/{id}/answers/{answer}/approve", response_model=DefinitionsReply)
async def approve_an_answer(id: str, answer: str, workspace: TheWorkspace) -> Response:
    """Add its question and program to the definitions."""
    async with workspace.reading(id) as analysis:
        found = await analysis.answer(answer)
    change = workspace.definitions.change
    return await asyncio.to_thread(lambda: _reply(change(lambda text: with_approved(text, found))))


def _reply(text: str) -> Response:
    try:
        found = parse_definitions(text)
    except UsageError:  # a file that was spoilt by hand can still be opened, and mended
        found = Definitions()
    listed: dict[str, Any] = {
        "terms": [dataclasses.asdict(each) for each in found.terms],
        "approved": [dataclasses.asdict(each) for each in found.answers],
    }
    return json_reply({"revision": revision_of(text), "text": text, **listed})
