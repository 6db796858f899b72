"""What the server keeps for OpenAI's clients: containers of files, and responses."""

import asyncio
import contextlib
import itertools
import json
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from workings.core.answers import Answer
from workings.server.http.errors import RequestError
from workings.server.state.expiring_store import ExpiringStore, new_id
from workings.server.state.uploads import Upload

MOST_INPUTS = 200
_NUMBER_DIGITS = 8


@dataclass(slots=True, kw_only=True, eq=False)
class ContainerFile:
    """An upload in a container.

    Attributes:
        id: It ends with `number`, which counts the container's files in the order they came.
        is_made: Whether a program wrote it. Later programs are not given such a file.
        users: The container, while it has the file, and each request that is reading it.
    """

    id: str
    number: int
    name: str
    upload_id: str
    upload: Upload
    is_made: bool
    held: contextlib.ExitStack
    users: int = 1

    def release(self) -> None:
        self.users -= 1
        if not self.users:
            self.held.close()


class Container:
    """Uploads that belong together. Each lasts as long as the container has it."""

    def __init__(self, name: str, uploads: ExpiringStore[Upload]) -> None:
        self.name, self.created = name, int(time.time())
        self.files: list[ContainerFile] = []
        self._uploads, self._numbers = uploads, itertools.count()

    @property
    def inputs(self) -> list[ContainerFile]:
        return [file for file in self.files if not file.is_made]

    def add(self, upload_id: str, *, is_own: bool = False, made_as: str = "") -> ContainerFile:
        """Take in an upload, once. One that `is_own` goes when the container lets go of it."""
        if known := next((file for file in self.files if file.upload_id == upload_id), None):
            return known
        with contextlib.ExitStack() as held:
            upload = held.enter_context(self._uploads.using(upload_id))
            if is_own:
                held.callback(self._uploads.discard, upload_id)
            if not made_as and len(self.inputs) >= MOST_INPUTS:
                message = f"A container can have {MOST_INPUTS} files. Delete some, or zip them."
                raise RequestError("too_large", message)
            number = next(self._numbers)
            file = ContainerFile(
                id=f"cfile_{new_id()}{number:0{_NUMBER_DIGITS}}",
                number=number,
                name=made_as or upload.path.name,
                upload_id=upload_id,
                upload=upload,
                is_made=bool(made_as),
                held=held.pop_all(),
            )
        self.files.append(file)
        return file

    async def has(self, name: str, content: bytes) -> bool:
        files = [file for file in self.inputs if file.name == name]
        with self.using(files):
            return await asyncio.to_thread(
                lambda: any(file.upload.path.read_bytes() == content for file in files)
            )

    def find(self, id: str) -> ContainerFile:
        if file := next((file for file in self.files if file.id == id), None):
            return file
        raise RequestError("not_found", "The container has no such file. List those that it has.")

    def number_in(self, id: str) -> int:
        """Where a file stands in the order, even if it has been deleted."""
        digits = id[-_NUMBER_DIGITS:]
        return int(digits) if digits.isdecimal() else self.find(id).number

    def remove(self, id: str) -> None:
        self.files.remove(file := self.find(id))
        file.release()

    @contextlib.contextmanager
    def using(self, files: Sequence[ContainerFile]) -> Iterator[None]:
        """Keep these on disk for now, even if another request deletes them."""
        with contextlib.ExitStack() as held:
            for file in files:
                file.users += 1
                held.callback(file.release)
            yield

    async def close_async(self) -> None:
        while self.files:
            self.files.pop().release()


@dataclass(frozen=True, slots=True, kw_only=True)
class KeptResponse:
    """A response, and what a later one goes on from.

    Attributes:
        path: The response as JSON.
        turns: The answers of its conversation, its own last.
    """

    path: Path
    container_id: str
    record: str | None
    turns: tuple[Answer, ...]

    async def read(self) -> dict[str, Any]:
        return dict(await asyncio.to_thread(lambda: json.loads(self.path.read_bytes())))

    async def close_async(self) -> None:
        self.path.unlink(missing_ok=True)
