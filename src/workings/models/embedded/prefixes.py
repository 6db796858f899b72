"""A bounded cache on disk of the model's state after it has read the start of a prompt."""

import asyncio
import contextlib
import hashlib
import importlib.metadata
import json
import os
import secrets
import shutil
import zlib
from pathlib import Path

from workings.core.errors import ModelUnavailableError
from workings.core.files import cache_dir
from workings.models.embedded.folders import fingerprint
from workings.models.embedded.process import Process, may_use_flash_attention

MAX_BYTES = 2 * 2**30
_VERSION = 1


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

    async def load(self, process: Process, slot: int, tokens: list[int]) -> bool:
        """Bring a slot to the state after `tokens`. Returns whether that came from disk."""
        layout = may_use_flash_attention(process.pool)
        key = hashlib.sha256(json.dumps([self._identity, layout, tokens]).encode()).hexdigest()[:32]
        if await self._restore(process, slot, key):
            return True
        await process.call("/completion", {"prompt": tokens, "n_predict": 0, "id_slot": slot})
        await self._save(process, slot, key)
        return False

    async def _restore(self, process: Process, slot: int, key: str) -> bool:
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

    async def _save(self, process: Process, slot: int, key: str) -> None:
        if self.folder is None:
            return
        partial = self.folder / f"{secrets.token_hex(8)}.partial"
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
    """Delete the least recently used, down to the limit or to half of the disk's spare room."""
    files = sorted(
        (file.stat().st_mtime_ns, file.stat().st_size, file) for file in folder.iterdir()
    )
    total = sum(size for _, size, _ in files)
    limit = min(MAX_BYTES, (total + shutil.disk_usage(folder).free) // 2)
    for _, size, file in files:
        if total > limit:
            file.unlink(missing_ok=True)
            total -= size
