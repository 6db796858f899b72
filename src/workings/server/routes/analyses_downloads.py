"""Taking things away from an analysis: a record, a table, the rows behind a value, a report."""

import asyncio
import re
from typing import Annotated, Any, Literal
from urllib.parse import quote

from fastapi import APIRouter, Query, Response

from workings.core.errors import NoValueError, UsageError
from workings.core.text import excerpt
from workings.formats import MEDIA_TYPES, answer_file, table_file
from workings.records import analysis_html, analysis_workbook
from workings.server.http.errors import RequestError
from workings.server.http.responses import json_reply
from workings.server.http.serializers import shown
from workings.server.state.service import TheService, TheWorkspace
from workings.workspace import with_source_rows

router = APIRouter(tags=["Analyses"], prefix="/v1/analyses/{id}")

Format = Literal["csv", "xlsx", "tsv"]
FormatOrPage = Literal["csv", "xlsx", "tsv", "json"]
Offset = Annotated[int, Query(ge=0, le=10**9)]
_PAGE_ROWS = 200


@router.get("/answers/{answer}/record", response_class=Response)
async def download_an_answers_record(id: str, answer: str, workspace: TheWorkspace) -> Response:
    """The file that `workings show`, `replay` and `export` open."""
    async with workspace.reading(id) as analysis:
        stored = (await analysis.contents()).answer(answer)
        content = await asyncio.to_thread(workspace.store.record_bytes, id, stored.id)
    return _download(content, "record", "json")


@router.get("/answers/{answer}/table", response_class=Response)
async def download_an_answer(
    id: str,
    answer: str,
    workspace: TheWorkspace,
    format: Format = "csv",
    index: Annotated[int | None, Query(ge=0)] = None,
) -> Response:
    """Its whole value, or all of the table at `index` among those that are shown."""
    async with workspace.reading(id) as analysis:
        found = await analysis.answer(answer)
    content = await asyncio.to_thread(answer_file, found, format, index)
    return _download(content, found.question, format)


@router.get("/answers/{answer}/rows", response_class=Response)
async def download_source_rows(
    id: str,
    answer: str,
    table: str,
    workspace: TheWorkspace,
    service: TheService,
    format: FormatOrPage = "csv",
    offset: Offset = 0,
) -> Response:
    """All the rows of a table that are behind a value, from the files that the answer had.

    As `json`, they come 200 at a time, from `offset`.
    """
    async with workspace.reading(id) as analysis, service.reading:
        contents = await analysis.contents()
        found = await with_source_rows(analysis, contents, contents.answer(answer))
    try:
        rows = await asyncio.to_thread(found.source_rows)
    except NoValueError as error:
        raise UsageError(str(error)) from None
    if table not in rows:
        raise RequestError("not_found", f"No rows of {excerpt(table, 80)!r} are behind the value.")
    return await asyncio.to_thread(_table, rows[table], f"{table} source rows", format, offset)


@router.get("/files/{file}/table", response_class=Response)
async def download_a_files_table(
    id: str,
    file: str,
    name: str,
    workspace: TheWorkspace,
    service: TheService,
    format: FormatOrPage = "csv",
    offset: Offset = 0,
) -> Response:
    """One of a file's tables, as it was read."""
    async with workspace.reading(id) as analysis, service.reading:
        _, table = await analysis.table(name, of=file)
    return await asyncio.to_thread(_table, table.frame, name, format, offset, table.units)


@router.get("/report", response_class=Response)
async def download_an_analysis(
    id: str, workspace: TheWorkspace, service: TheService, format: Literal["html", "xlsx"] = "html"
) -> Response:
    """Its current answers as one page, or as a workbook with source rows and workings."""
    async with workspace.reading(id) as analysis, service.reading:
        contents = await analysis.contents()
        answers = [
            await with_source_rows(analysis, contents, each)
            if format == "xlsx"
            else (await analysis.record(each)).answer
            for each in contents.current.values()
        ]
    reasons = map(contents.out_of_date, contents.current.values())
    remarks = [f"Out of date. {why}" if why else "" for why in reasons]
    name, write = contents.summary.name, analysis_html if format == "html" else analysis_workbook
    return _download(await asyncio.to_thread(write, name, answers, remarks=remarks), name, format)


def _table(frame: Any, name: str, format: str, offset: int, units: Any = None) -> Response:
    if format != "json":
        return _download(table_file(frame, format, units), name, format)
    (page,) = shown(frame.iloc[offset : offset + _PAGE_ROWS])["tables"]
    return json_reply(page | {"count": len(frame)})


def _download(content: Any, name: str, ending: str) -> Response:
    stem = " ".join(re.findall(r"[\w-]+", name))[:60].strip() or "answer"
    disposition = f"attachment; filename*=UTF-8''{quote(stem)}.{ending}"
    data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    kind = MEDIA_TYPES.get(ending, "application/json")
    return Response(data, media_type=kind, headers={"content-disposition": disposition})
