"""Small facts about a file, whether it is a path or bytes."""

import hashlib
import os
from collections.abc import Container
from pathlib import Path
from typing import TypeAlias

from workings.core.files import file_sha256

Content: TypeAlias = Path | bytes

VERSION = 1  # of `Input.details`


def sha256_of(content: Content) -> str:
    if isinstance(content, bytes):
        return hashlib.sha256(content).hexdigest()
    return file_sha256(content)


def size_of(content: Content) -> int:
    return len(content) if isinstance(content, bytes) else content.stat().st_size


def start_of(content: Content, size: int) -> bytes:
    if isinstance(content, bytes):
        return content[:size]
    with content.open("rb") as file:
        return file.read(size)


def source_of(given: object) -> str:
    """A file's own name, which is all that a record keeps of its path."""
    path = getattr(given, "original", given)
    return os.path.basename(path) if isinstance(path, str | os.PathLike) else ""


def free_name(wanted: str, taken: Container[str]) -> str:
    """The name, with a number after its stem if another file has it."""
    path = Path(wanted)
    name, number = str(path), 1
    while name in taken:
        number += 1
        name = str(path.with_stem(f"{path.stem}_{number}"))
    return name
