"""Uploads."""

from typing import Annotated, Any

from fastapi import APIRouter, Form, Request, Response, UploadFile
from pydantic import Field, field_validator

from workings.core.errors import UsageError
from workings.inputs import line_numbers
from workings.server.http.bodies import Body
from workings.server.http.responses import json_reply
from workings.server.http.schemas import UploadReply
from workings.server.state.service import TheService

router = APIRouter(tags=["Uploads"])


class ReadingOptions(Body):
    name: str | None = None
    """What programs call the table. By default, from the file's name."""
    encoding: str | None = None
    separator: str | None = None
    """A character, or comma, semicolon, tab, pipe or space."""
    decimal: str | None = None
    """The decimal mark: point or comma."""
    date_order: str | None = None
    """dmy, mdy or ymd."""
    header: str | None = Field(default=None, pattern=r"^[0-9]{1,9}(-[0-9]{1,9})?$")
    """The line of the columns' names, such as 3 or 3-4; 0 if there are none."""
    last_row: int | None = None
    sheet: str | None = None
    block: int | None = None
    """Which table of a sheet, from 1."""
    keep_rows: str | None = None
    """Lines that are data, such as 5,9-11."""
    skip_rows: str | None = None
    """Lines that are not."""
    missing: list[str] = Field(default=[], max_length=100)
    """More spellings of no value."""
    types: list[str] = Field(default=[])
    """Each as COLUMN=TYPE, where the type is text, integer, decimal or date."""
    keep_totals: bool | None = None

    def reading(self) -> dict[str, Any]:
        """The options of `read_table`."""
        if not all("=" in pair for pair in self.types):
            raise UsageError("Give each of the types as COLUMN=TYPE, such as zip=text.")
        options = self.model_dump(include=set(ReadingOptions.model_fields)) | {
            "header": self.header and [int(line) for line in self.header.split("-")],
            "keep_rows": self.keep_rows and line_numbers(self.keep_rows),
            "skip_rows": self.skip_rows and line_numbers(self.skip_rows),
            "types": dict(pair.rsplit("=", 1) for pair in self.types),
        }
        return {
            name: value for name, value in options.items() if value or (name, value) == ("block", 0)
        }


class UploadForm(ReadingOptions):
    file: UploadFile

    @field_validator("file", mode="before")
    @classmethod
    def _not_text(cls, file: Any) -> Any:
        if isinstance(file, str):
            raise ValueError("it must be a file with a name, as curl sends with -F file=@PATH")
        return file


async def check_one_file(request: Request) -> None:
    if len((await request.form()).getlist("file")) > 1:
        raise UsageError("An upload is one file. Send each in a request of its own.")


@router.post("/v1/uploads", status_code=201, response_model=UploadReply)
async def upload_a_file(
    form: Annotated[UploadForm, Form(media_type="multipart/form-data")],
    request: Request,
    service: TheService,
) -> Response:
    """Keep a file for questions and programs, and say how it was read.

    CSV, Excel, Parquet and JSON files are tables, alone or in a zip, and the other fields override
    guesses about them. PDF, Word, Markdown and text files are documents, which the model reads.
    """
    await check_one_file(request)
    id = await service.upload(form.file.file, form.file.filename or "", reading=form.reading())
    with service.uploads.using(id) as upload:
        return json_reply({"id": id, **upload.about}, 201)


@router.get("/v1/uploads/{id}", response_model=UploadReply)
async def describe_an_upload(id: str, service: TheService) -> Response:
    """How it was read. This also puts off its expiry."""
    with service.uploads.using(id) as upload:
        return json_reply({"id": id, **upload.about})


@router.delete("/v1/uploads/{id}", status_code=204)
async def delete_an_upload(id: str, service: TheService) -> None:
    """A chat or session that has it keeps it until that ends."""
    service.uploads.remove(id)
