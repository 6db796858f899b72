"""A file's bytes, and the limits on what is read into memory."""

import contextlib
import ctypes
import hashlib
import io
import os
import sys
from collections.abc import Sized
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from workings.core.errors import UsageError
from workings.tables.options import flag

MAX_COLUMNS = 5_000
CELLS_PER_MB = 200_000  # for formats whose size says little of what they unpack to
MB = 2**20


class TooLargeError(UsageError):
    """A file is over the size that is read into memory."""


class NoDataError(UsageError):
    """A file or sheet has no cells."""

    def __init__(self) -> None:
        super().__init__("it holds no data. Export or save it again.")


@dataclass(frozen=True, slots=True)
class Source:
    """A file that can be read more than once. `data` holds what came from a pipe."""

    path: Path
    data: bytes | None = None

    def open(self) -> BinaryIO:
        return self.path.open("rb") if self.data is None else io.BytesIO(self.data)

    def start(self, size: int) -> bytes:
        with self.open() as file:
            return file.read(size)

    def sha256(self) -> str:
        digest = hashlib.sha256()
        with self.open() as file:
            while block := file.read(MB):
                digest.update(block)
        return digest.hexdigest()


def open_source(path: str | os.PathLike[str], max_file_mb: float) -> Source:
    """Check that a file is there, and neither empty nor too large."""
    source = Source(Path(path).expanduser())
    if source.path.is_file():
        size = source.path.stat().st_size
    else:
        with source.open() as file:
            source = Source(source.path, file.read(int(max_file_mb * MB) + 1))
        size = len(source.data or b"")
    if not size:
        raise UsageError("it is empty. Export or save it again.")
    if size > max_file_mb * MB:
        raise too_large(f"it is over {max_file_mb:,g} MB")
    return source


def too_large(how: str) -> TooLargeError:
    return TooLargeError(
        f"{how}, the most that is read into memory. Raise the limit with {flag('max_file_mb')}."
    )


def check_shape(rows: int, columns: int, max_file_mb: float) -> None:
    """Refuse a table that has too many columns or cells, before it is built."""
    if columns > MAX_COLUMNS:
        raise UsageError(
            f"it has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Save the columns that you need, or turn the columns into rows."
        )
    if rows * columns > (most := max_file_mb * CELLS_PER_MB):
        raise too_large(f"its {rows:,} rows by {columns:,} columns are over {most:,.0f} cells")


def release_memory(frame: Sized) -> None:
    """After work on a long frame, have glibc give back the freed memory that it would keep."""
    if len(frame) > 100_000 and sys.platform == "linux":
        with contextlib.suppress(AttributeError):  # musl has no such call
            ctypes.CDLL(None).malloc_trim(0)
