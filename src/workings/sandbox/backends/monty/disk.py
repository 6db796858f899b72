"""A program's files under Monty. They are in the host's memory, and no path leads to its disk."""

import errno
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import NoReturn

from pydantic_monty import CallbackFile, MemoryFile, OSAccess

FOLDER = "/tmp"  # the working folder, as it is under the other backends


class Disk(OSAccess):
    """Holds the read-only inputs, and up to `size` bytes that programs write."""

    def __init__(self, inputs: Mapping[str, Path | bytes], size: int) -> None:
        files = [_input_file(name, given) for name, given in inputs.items()]
        super().__init__(files, root_dir=FOLDER, max_sleep=None, max_total_file_bytes=size)
        self.path_mkdir(PurePosixPath(FOLDER), parents=True, exist_ok=True)
        self._seen: dict[PurePosixPath, str | bytes] = {}

    def changes(self) -> Iterator[tuple[str, bytes]]:
        """The files in the working folder that were written since last time."""
        before = self._seen
        self._seen = {
            file.path: file.content
            for file in self.files
            if isinstance(file, MemoryFile) and not file.deleted
        }
        for path, content in sorted(self._seen.items()):
            if path.is_relative_to(FOLDER) and before.get(path) is not content:
                data = content if isinstance(content, bytes) else content.encode(errors="replace")
                yield str(path.relative_to(FOLDER)), data


def _input_file(name: str, given: Path | bytes) -> CallbackFile:
    def read(_: PurePosixPath) -> bytes:
        return given if isinstance(given, bytes) else given.read_bytes()

    def write(_: PurePosixPath, content: str | bytes) -> NoReturn:
        raise PermissionError(errno.EACCES, "Permission denied", name)

    return CallbackFile(name, read, write)
