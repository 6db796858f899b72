"""OpenAI's containers. Here one is a set of files: those for its programs, and those they made."""

import contextlib
from collections.abc import Iterator
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field
from starlette.datastructures import UploadFile

from workings.server.http.bodies import Lenient
from workings.server.http.errors import RequestError
from workings.server.http.responses import json_reply
from workings.server.routes.openai.files import content_of, upload_id
from workings.server.routes.openai.unsupported import refuse
from workings.server.state.containers import MOST_INPUTS, Container, ContainerFile
from workings.server.state.service import Service, TheService

router = APIRouter()

FOLDER = "/mnt/data/"  # where OpenAI's clients expect files to be


class NetworkPolicy(Lenient):
    type: str


class ContainerContents(Lenient):
    file_ids: list[str] | None = Field(default=None, max_length=MOST_INPUTS)
    """Ids from `/v1/files`."""
    network_policy: NetworkPolicy | None = None
    """Only `disabled`."""

    def fill(self, container: Container) -> None:
        if self.network_policy and self.network_policy.type != "disabled":
            mend = "Programs have no network. Upload what they need."
            refuse(f"The network policy '{self.network_policy.type}'", mend, param="network_policy")
        if (self.model_extra or {}).get("skills"):
            refuse("'skills'", "Send their text as instructions.", param="skills")
        for id in self.file_ids or ():
            container.add(upload_id(id))


class NewContainer(ContainerContents):
    name: str = Field(max_length=1000)


@contextlib.contextmanager
def using_container(service: Service, id: str) -> Iterator[Container]:
    with service.containers.using(id.removeprefix("cntr_")) as container:
        yield container


@contextlib.contextmanager
def new_container(service: Service, name: str) -> Iterator[tuple[str, Container]]:
    """It is dropped if the request fails, since no client then has its id."""
    id = service.containers.add(Container(name, service.uploads))
    with service.containers.using(id) as container:
        try:
            yield f"cntr_{id}", container
        except BaseException:
            service.containers.discard(id)
            raise


@router.post("/v1/containers")
async def create_a_container(body: NewContainer, service: TheService) -> Response:
    """OpenAI's route. The server's own limits on memory and idle time hold."""
    with new_container(service, body.name) as (id, container):
        body.fill(container)
    return await describe_a_container(id, service)


@router.get("/v1/containers/{id}")
async def describe_a_container(id: str, service: TheService) -> Response:
    """OpenAI's route. This also puts off the container's expiry."""
    expiry = {"anchor": "last_active_at", "minutes": service.options.idle_timeout // 60}
    with using_container(service, id) as container:
        about = {"name": container.name, "created_at": container.created, "expires_after": expiry}
    return json_reply({"id": id, "object": "container", "status": "running", **about})


@router.delete("/v1/containers/{id}")
async def delete_a_container(id: str, service: TheService) -> Response:
    """OpenAI's route. Its files go too, but for those that `/v1/files` still has."""
    service.containers.remove(id.removeprefix("cntr_"))
    return json_reply({"id": id, "object": "container.deleted", "deleted": True})


@router.post("/v1/containers/{id}/files")
async def add_a_container_file(id: str, request: Request, service: TheService) -> Response:
    """OpenAI's route. Send a `file` in a form, or a `file_id` as JSON."""
    with using_container(service, id) as container:
        async with request.form() as form:
            if isinstance(given := form.get("file"), UploadFile):
                kept = await service.upload(given.file, given.filename or "")
                return json_reply(_file_json(id, container.add(kept, is_own=True)))
            file_id = form.get("file_id")
        if not form:
            with contextlib.suppress(ValueError, LookupError, TypeError, RuntimeError):
                file_id = (await request.json())["file_id"]
        if not isinstance(file_id, str):
            message = "Send a 'file' in a form, or a 'file_id' as JSON."
            raise RequestError("invalid_request", message, param="file")
        return json_reply(_file_json(id, container.add(upload_id(file_id))))


@router.get("/v1/containers/{id}/files")
async def list_container_files(
    id: str,
    service: TheService,
    after: str | None = None,
    limit: Annotated[int, Query(ge=1, le=100)] = 20,
    order: Literal["asc", "desc"] = "desc",
) -> Response:
    """OpenAI's route. A file that a program made has the `source` `assistant`."""
    with using_container(service, id) as container:
        # By number and not by place, since a client may delete each file as it is listed.
        sign = 1 if order == "asc" else -1
        files = sorted(container.files, key=lambda file: sign * file.number)
        if after:
            files = [f for f in files if sign * f.number > sign * container.number_in(after)]
    page = [_file_json(id, file) for file in files[:limit]]
    first, last = (page[0]["id"], page[-1]["id"]) if page else (None, None)
    ends = {"first_id": first, "last_id": last, "has_more": len(files) > limit}
    return json_reply({"object": "list", "data": page, **ends})


@router.get("/v1/containers/{id}/files/{file_id}")
async def describe_a_container_file(id: str, file_id: str, service: TheService) -> Response:
    """OpenAI's route."""
    with using_container(service, id) as container:
        return json_reply(_file_json(id, container.find(file_id)))


@router.get("/v1/containers/{id}/files/{file_id}/content")
async def download_a_container_file(id: str, file_id: str, service: TheService) -> Response:
    """OpenAI's route."""
    with using_container(service, id) as container, container.using([container.find(file_id)]):
        return await content_of(container.find(file_id).upload)


@router.delete("/v1/containers/{id}/files/{file_id}")
async def delete_a_container_file(id: str, file_id: str, service: TheService) -> Response:
    """OpenAI's route."""
    with using_container(service, id) as container:
        container.remove(file_id)
    return json_reply({"id": file_id, "object": "container.file.deleted", "deleted": True})


def _file_json(container_id: str, file: ContainerFile) -> dict[str, Any]:
    return {
        "id": file.id,
        "object": "container.file",
        "container_id": container_id,
        "path": f"{FOLDER}{file.name}",
        "bytes": file.upload.about["bytes"],
        "created_at": file.upload.created,
        "source": "assistant" if file.is_made else "user",
    }
