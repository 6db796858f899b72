"""The workspace's analyses, and their files."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Form, Query, Request, Response
from pydantic import AfterValidator, Field

from workings.core.errors import UsageError
from workings.core.text import printable
from workings.server.http.analysis_schemas import (
    AnalysisList,
    AnalysisReply,
    AnalysisSummary,
    FileReply,
)
from workings.server.http.analysis_views import analysis_json, file_json, summary_json
from workings.server.http.bodies import Body
from workings.server.http.responses import json_reply
from workings.server.routes.uploading import ReadingOptions, UploadForm, check_one_file
from workings.server.state.service import TheService, TheWorkspace
from workings.workspace import Workspace

router = APIRouter(tags=["Analyses"], prefix="/v1/analyses")

MOST_LISTED = 1000


def _on_one_line(name: str) -> str:
    if not name.strip():
        raise ValueError("it is empty")
    return printable(" ".join(name.split()))


Name = Annotated[str, Field(max_length=200), AfterValidator(_on_one_line)]


class NewAnalysis(Body):
    name: Name | None = None
    """By default, its first question."""


class Renaming(Body):
    name: Name


class FileForm(UploadForm):
    replaces: str | None = None
    """The id of the file whose place it takes; or `match`, for the one that is most like it."""


class NewReading(ReadingOptions):
    table: str | None = None
    assumption: int | None = Field(default=None, ge=0)
    """In place of options: which of that `table`'s assumptions to take the other way, from 0."""


@router.get("", response_model=AnalysisList)
async def list_analyses(
    workspace: TheWorkspace,
    search: Annotated[str, Query(max_length=500)] = "",
    limit: Annotated[int, Query(ge=0, le=MOST_LISTED)] = MOST_LISTED,
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
) -> Response:
    """The last changed come first. `search` looks in names, questions and the names of files."""
    if workspace.is_temporary:
        return json_reply({"analyses": [], "total": 0})
    found, total = await asyncio.to_thread(
        workspace.store.search, search, limit=limit, offset=offset
    )
    return json_reply({"analyses": [summary_json(each) for each in found], "total": total})


@router.post("", status_code=201, response_model=AnalysisReply)
async def begin_an_analysis(workspace: TheWorkspace, body: NewAnalysis = NewAnalysis()) -> Response:  # noqa: B008
    """An analysis keeps files, questions, answers and edits until it is deleted."""
    return await _whole(workspace, await workspace.create(body.name), 201)


@router.get("/{id}", response_model=AnalysisReply)
async def open_an_analysis(id: str, workspace: TheWorkspace) -> Response:
    """Its present files, and every version of its answers."""
    return await _whole(workspace, id)


@router.post("/{id}", response_model=AnalysisSummary)
async def rename_an_analysis(id: str, body: Renaming, workspace: TheWorkspace) -> Response:
    """Give it another name."""
    async with workspace.reading(id) as analysis:
        await asyncio.to_thread(workspace.store.rename, id, body.name)
        return json_reply(summary_json((await analysis.contents()).summary))


@router.delete("/{id}", status_code=204)
async def delete_an_analysis(id: str, workspace: TheWorkspace) -> None:
    """Its files and records go too."""
    await workspace.delete(id)


@router.post("/{id}/files", status_code=201, response_model=FileReply)
async def add_a_file(
    id: str,
    form: Annotated[FileForm, Form(media_type="multipart/form-data")],
    request: Request,
    workspace: TheWorkspace,
    service: TheService,
) -> Response:
    """Add a file, as `/v1/uploads` takes it. One that replaces another is read as that was."""
    await check_one_file(request)
    async with workspace.working(id) as analysis, service.reading:
        name = form.file.filename or ""
        file = await analysis.add_file(form.file.file, name, form.reading(), form.replaces)
    return json_reply(file_json(file), 201)


@router.post("/{id}/files/{file}", response_model=FileReply)
async def read_a_file_anew(
    id: str, file: str, body: NewReading, workspace: TheWorkspace, service: TheService
) -> Response:
    """Read it with these options in place of those that it had. It gets a new id."""
    async with workspace.working(id) as analysis, service.reading:
        if body.table is None and body.assumption is None:
            return json_reply(file_json(await analysis.read_file_anew(file, body.reading())))
        if body.table is None or body.assumption is None or body.reading():
            raise UsageError("Give either options, or a table with one of its assumptions.")
        _, table = await analysis.table(body.table, of=file)
        if body.assumption >= len(table.assumptions):
            raise UsageError(f"The table {table.name} has no such assumption.")
        options = table.assumptions[body.assumption].options
        return json_reply(file_json(await analysis.read_table_anew(table.name, options)))


@router.delete("/{id}/files/{file}", status_code=204)
async def remove_a_file(id: str, file: str, workspace: TheWorkspace) -> None:
    """Later questions don't see it. It stays on disk while an earlier answer has it."""
    async with workspace.working(id) as analysis:
        await analysis.remove_file(file)


async def _whole(workspace: Workspace, id: str, status: int = 200) -> Response:
    async with workspace.reading(id) as analysis:
        contents = await analysis.contents(views=True)
    return await asyncio.to_thread(lambda: json_reply(analysis_json(contents), status))
