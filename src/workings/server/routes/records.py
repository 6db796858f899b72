"""Records: download one, run it again, or run an edit of its program."""

import asyncio
import contextlib
import dataclasses
from typing import Any

from fastapi import APIRouter, Response
from pydantic import Field

from workings.core.errors import UsageError
from workings.core.text import did_you_mean, excerpt
from workings.records.replay import replay_async
from workings.sandbox import check_code
from workings.server.http.bodies import Body, ExactValue
from workings.server.http.responses import Events, json_reply, reply
from workings.server.http.schemas import STREAMS, AnswerReply, ReplayReply
from workings.server.state.service import TheService
from workings.solver import run_edited

router = APIRouter(tags=["Records"])

_AS_A_FILE = {"content-disposition": 'attachment; filename="record.json"'}


class Edit(Body):
    code: str
    """The program to run in place of the answer's `editable` one."""
    stream: bool = False
    """Send the events `step` and then `answer` or `error`."""


class Changes(Body):
    inputs: dict[str, str] = Field(default={})
    """Other data: the name of an input, with the id of an upload."""
    set: dict[str, ExactValue] = Field(default={})
    """New values for the program's named inputs."""
    force: bool = False
    """Go on though the new data is not what the program relied on."""


@router.get("/v1/records/{id}")
async def download_a_record(id: str, service: TheService) -> Response:
    """The file that `workings show`, `replay` and `export` open. It has every step."""
    with service.records.using(id) as kept:
        content = await asyncio.to_thread(kept.path.read_bytes)
    return Response(content, media_type="application/json", headers=_AS_A_FILE)


@router.post("/v1/records/{id}/edit", response_model=AnswerReply, responses=STREAMS)
async def run_an_edit(id: str, body: Edit, service: TheService) -> Response:
    """Answer the same question on the same data with your own program, and make a new record.

    The cells of a chat's earlier answers run first. The chat itself is not changed.
    """

    async def work(events: Events | None) -> dict[str, Any]:
        with service.records.using(id) as kept, service.data(kept.ids.values()) as data:
            if kept.editable is None:
                raise UsageError("This answer has no program to edit. Ask again.")
            edited = dataclasses.replace(kept.editable, code=check_code(body.code))
            arguments: Any = data.arguments
            on_step = events.on_step if events else None
            answer = await run_edited(service.solver, edited, arguments, on_step)
        return await service.report(answer, data.ids, edited)

    return await reply(work, stream=body.stream, last="answer")


@router.post("/v1/records/{id}/replay", response_model=ReplayReply)
async def replay(id: str, service: TheService, body: Changes = Changes()) -> Response:  # noqa: B008
    """Run a record's programs again without the model, and make a new record."""
    with contextlib.ExitStack() as held:
        kept = held.enter_context(service.records.using(id))
        for name in body.inputs.keys() - kept.ids.keys():
            hint = did_you_mean(name, kept.ids) if kept.ids else "It reads no data."
            raise UsageError(f"The record has no input named '{excerpt(name, 80)}'. {hint}")
        ids = kept.ids | body.inputs
        held.enter_context(service.data(ids.values()))
        uploads = {name: held.enter_context(service.uploads.using(ids[name])) for name in ids}
        inputs: dict[str, Any] = {name: upload.path for name, upload in uploads.items()}
        for name, earlier in kept.readings.items():
            async with service.reading:
                inputs[name] = await asyncio.to_thread(uploads[name].read_like, earlier)
        answer = await replay_async(
            kept.path, files=inputs, set=body.set, force=body.force, sandbox=service.sandboxes.main
        )
    compared = ("identical", "changes", "differences", "notes")
    report = await service.report(answer, ids, None)
    return json_reply(report | {name: getattr(answer, name) for name in compared})


@router.delete("/v1/records/{id}", status_code=204)
async def delete_a_record(id: str, service: TheService) -> None:
    """Drop it before it expires."""
    service.records.remove(id)
