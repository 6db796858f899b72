"""OpenAI's files. Each is an upload, whose id follows `file-`."""

import asyncio
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, Response, UploadFile

from workings.server.http.bodies import Lenient
from workings.server.http.responses import json_reply
from workings.server.state.service import TheService
from workings.server.state.uploads import Upload

router = APIRouter()


class FileForm(Lenient):
    file: UploadFile
    purpose: Literal["user_data", "assistants"] = "user_data"


def upload_id(file_id: str) -> str:
    return file_id.removeprefix("file-")


async def content_of(upload: Upload) -> Response:
    """Always as a download, since a program or another user may have written a web page."""
    content = await asyncio.to_thread(upload.path.read_bytes)
    headers = {"content-disposition": "attachment"}
    return Response(content, media_type="application/octet-stream", headers=headers)


@router.post("/v1/files")
async def create_a_file(
    form: Annotated[FileForm, Form(media_type="multipart/form-data")], service: TheService
) -> Response:
    """OpenAI's route. The file is read as an upload is, and `workings` says how."""
    id = await service.upload(form.file.file, form.file.filename or "", purpose=form.purpose)
    return await describe_a_file(id, service)


@router.get("/v1/files/{id}")
async def describe_a_file(id: str, service: TheService) -> Response:
    """OpenAI's route. This also puts off the file's expiry."""
    with service.uploads.using(upload_id(id)) as upload:
        return json_reply(_file_json(upload_id(id), upload))


@router.get("/v1/files/{id}/content")
async def download_a_file(id: str, service: TheService) -> Response:
    """OpenAI's route."""
    with service.uploads.using(upload_id(id)) as upload:
        return await content_of(upload)


@router.delete("/v1/files/{id}")
async def delete_a_file(id: str, service: TheService) -> Response:
    """OpenAI's route. A container that has the file keeps it until that ends."""
    service.uploads.remove(upload_id(id))
    return json_reply({"id": id, "object": "file", "deleted": True})


def _file_json(id: str, upload: Upload) -> dict[str, Any]:
    return {
        "id": f"file-{id}",
        "object": "file",
        "filename": upload.path.name,
        "bytes": upload.about["bytes"],
        "created_at": upload.created,
        "purpose": upload.purpose,
        "status": "processed",
        "workings": {"id": id, **upload.about},
    }
