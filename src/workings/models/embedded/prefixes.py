"""A bounded cache on disk of the model's state after it has read the start of a prompt."""

import asyncio
import contextlib
import hashlib
import importlib.metadata
import json
import os
import secrets
import shutil
import time
import zlib
from dataclasses import dataclass
from pathlib import Path

from workings.core.errors import ModelUnavailableError
from workings.core.files import cache_dir
from workings.models.embedded.folders import fingerprint
from workings.models.embedded.process import Process, may_use_flash_attention

MAX_BYTES = 2 * 2**30
_VERSION = 1
_DATA_SECONDS = 24 * 3600  # how long an unused state is kept if it describes a user's data


@dataclass(frozen=True, slots=True)
class Prefix:
    """The start of a prompt: examples and, with `has_data`, a description of the user's data."""

    tokens: list[int]
    has_data: bool


class Prefixes:
    """Saved states of one model.

    A file's name holds a hash of all that its state depends on, and a checksum of its content:
    llama.cpp would take a damaged state without a word, and then write nonsense.
    """

    def __init__(self, model: Path) -> None:
        self._identity = [_VERSION, importlib.metadata.version("xllamacpp"), fingerprint(model)]
        self._verified: set[str] = set()
        self.folder: Path | None = None
        with contextlib.suppress(OSError):  # without a folder it is only slower
            folder = cache_dir().absolute() / "prefixes"
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # a state gives its prompt away
            self.folder = folder
            _trim(folder)

    async def restore(self, process: Process, slot: int, prefix: Prefix) -> bool:
        """Bring a slot to the state after `prefix`, if that is saved."""
        key = self._key(process, prefix)
        for file in self.folder.glob(f"{key}-*.state") if self.folder else ():
            with contextlib.suppress(OSError, ModelUnavailableError):
                if await self._is_intact(file):
                    await process.call(f"/slots/{slot}?action=restore", {"filename": file.name})
                    os.utime(file)
                    return True
                file.unlink()
        return False

    async def _is_intact(self, file: Path) -> bool:
        if file.name in self._verified or file.stem.endswith(await _checksum(file)):
            self._verified.add(file.name)
        return file.name in self._verified

    def _key(self, process: Process, prefix: Prefix) -> str:
        facts = [self._identity, may_use_flash_attention(process.pool), prefix.tokens]
        digest = hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:32]
        return f"data-{digest}" if prefix.has_data else digest

    async def save(self, process: Process, slot: int, prefix: Prefix) -> None:
        """Keep the state of a slot that has just read `prefix`."""
        key = self._key(process, prefix)
        if self.folder is None:
            return
        partial = self.folder / f"data-{secrets.token_hex(8)}.partial"
        try:
            with contextlib.suppress(OSError, ModelUnavailableError):
                saved = await process.call(f"/slots/{slot}?action=save", {"filename": partial.name})
                if partial.stat().st_size == saved["n_written"]:
                    partial.replace(self.folder / f"{key}-{await _checksum(partial)}.state")
                _trim(self.folder)
        finally:
            with contextlib.suppress(OSError):
                partial.unlink()


async def _checksum(path: Path) -> str:
    def compute() -> int:
        total = 0
        with path.open("rb") as file:
            while chunk := file.read(2**20):
                total = zlib.crc32(chunk, total)
        return total

    return f"{await asyncio.to_thread(compute):08x}"


def _trim(folder: Path) -> None:
    """Delete old states of data, and then the least recently used, down to the limit.

    The limit is lower on a disk that is nearly full: half of its spare room.
    """
    for file in folder.glob("data-*"):
        if time.time() - file.stat().st_mtime > _DATA_SECONDS:
            file.unlink(missing_ok=True)
    files = sorted(
        (file.stat().st_mtime_ns, file.stat().st_size, file) for file in folder.iterdir()
    )
    total = sum(size for _, size, _ in files)
    limit = min(MAX_BYTES, (total + shutil.disk_usage(folder).free) // 2)
    for _, size, file in files:
        if total > limit:
            file.unlink(missing_ok=True)
            total -= size
