"""Clients' files: saved in the server's own folder, and read once."""

import asyncio
import os
import shutil
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from workings.core.errors import UsageError
from workings.core.text import excerpt
from workings.inputs import Attachment, Document, as_arguments, attach, named_apart
from workings.sandbox import is_safe_name
from workings.server.http.serializers import table_preview

if TYPE_CHECKING:
    from workings.tables import Table

_PREVIEW_CHARACTERS = 600


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Upload:
    """A file, and what was read from it.

    Attributes:
        reading: The options of `read_table` that came with it.
        size: Of both, on disk and in memory.
        purpose: What a client of OpenAI's protocol said that it is for.
    """

    path: Path
    reading: Mapping[str, Any]
    attachment: Attachment
    size: int
    about: dict[str, Any]
    purpose: str = "user_data"
    created: int = field(default_factory=lambda: int(time.time()))

    def read_like(self, earlier: Mapping[str, Any]) -> "Table":
        """Read it as an earlier table was read, but for the options that came with it."""
        from workings.tables import read_table

        return read_table(self.path, **self.reading, like=earlier)

    async def close_async(self) -> None:
        await asyncio.to_thread(shutil.rmtree, self.path.parent, ignore_errors=True)


def receive(
    content: BinaryIO, filename: str, folder: Path, reading: Mapping[str, Any] | None
) -> Upload:
    """Save a file under its bare name, and read its tables or its text, unless `reading` is None.

    Raises:
        UsageError: Its name can't be used, or its tables or text can't be read.
    """
    name = filename.replace("\\", "/").rpartition("/")[2]
    if not is_safe_name(name):
        raise UsageError(f"{excerpt(name, 80)!r} can't name a file. Use one like 'sales.csv'.")
    path = Path(tempfile.mkdtemp(dir=folder), name)
    try:
        with path.open("xb") as file:
            shutil.copyfileobj(content, file)
        return _read(path, reading)
    except BaseException:
        shutil.rmtree(path.parent, ignore_errors=True)
        raise


def _read(path: Path, reading: Mapping[str, Any] | None) -> Upload:
    attachment = Attachment(path=path, name=None, kind="file", is_file=True)
    try:
        if reading is not None:
            attachment = attach(path, reading=reading, is_alone=True)
    except UsageError as error:
        raise UsageError(_without_our_folder(error, path)) from None
    tables = [each.given for each in named_apart([attachment]) if each.argument == "tables"]
    documents = attachment.documents
    about = describe_file(path, attachment.kind, tables, documents, attachment.warnings)
    size = path.stat().st_size + sum(len(p.text) for each in documents for p in each.passages)
    size += sum(int(table.frame.memory_usage(deep=True).sum()) for table in tables)
    return Upload(path=path, reading=reading or {}, attachment=attachment, size=size, about=about)


def describe_file(
    path: Path,
    kind: str,
    tables: Sequence["Table"],
    documents: Sequence[Document],
    warnings: Sequence[str],
) -> dict[str, Any]:
    """How a file was read, as JSON."""
    return {
        "name": path.name,
        "bytes": path.stat().st_size,
        "kind": kind,
        "tables": [table_preview(table) for table in tables],
        "documents": [_document_preview(document) for document in documents],
        "warnings": [_without_our_folder(warning, path) for warning in warnings],
    }


def _without_our_folder(message: object, path: Path) -> str:
    return str(message).replace(f"{path.parent}{os.sep}", "")


def _document_preview(document: Document) -> dict[str, Any]:
    return {
        "name": document.member or document.path.name,
        "summary": document.summary,
        "warnings": document.warnings,
        "start": "\n".join(passage.text for passage in document.passages[:5])[:_PREVIEW_CHARACTERS],
    }


def as_data(uploads: Mapping[str, Upload]) -> tuple[dict[str, Any], dict[str, str]]:
    """The arguments of `Solver.ask` for these uploads, and the id behind each input's name."""
    ids = {upload.attachment: id for id, upload in uploads.items()}
    named = named_apart(list(ids))
    return as_arguments(named), {each.name: ids[each.origin] for each in named}
