"""From what follows `local:` to a GGUF file on this machine."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from workings.core.download import disk_errors, locked
from workings.core.errors import UsageError
from workings.core.files import cache_dir
from workings.models.embedded import folders, hub
from workings.models.embedded.default import FALLBACK, Default


class Source(Protocol):
    """Where a model comes from."""

    @property
    def name(self) -> str:
        """The model's name, as far as it is known without the network."""

    async def fetch(self) -> Path:
        """Return its GGUF file, downloading and converting as needed."""


def find_source(where: str | None) -> Source:
    """Work out, without the network, what `local:WHERE` means.

    Raises:
        UsageError: It is neither a model on this machine nor shaped like a repository's name.
    """
    if where is None:
        return Default()
    path = Path(os.path.abspath(os.path.expanduser(where)))
    if os.path.isdir(path):
        if (path / "config.json").is_file() and folders.weight_files(path)[0].is_file():
            folders.read_config(path, where)
            return _Folder(f"local:{where}", path)
        if not (name := hub.choose_gguf(file.name for file in path.glob("*.gguf"))):
            folders.read_config(path, where)
            raise UsageError(f"{where} has no GGUF or safetensors weights. Check the folder.")
        path /= name
    if os.path.isfile(path):
        _check_gguf(path)
        return _File(f"local:{where}", path)
    if model := hub.HubModel.parse(where):
        return _Repository(f"local:{where}", model)
    raise UsageError(
        f"There is no file or folder '{where}'. After 'local:', name a GGUF file, a model's "
        f"folder, or a hub repository such as {FALLBACK.repo}."
    )


def _check_gguf(path: Path) -> None:
    try:
        with path.open("rb") as file:
            magic = file.read(4)
    except OSError as error:
        raise UsageError(f"Can't read {path}: {error.strerror}. Check its permissions.") from error
    if magic != b"GGUF":
        raise UsageError(f"{path} is not a GGUF file. For safetensors, name the model's folder.")


@dataclass(frozen=True, slots=True)
class _File:
    name: str
    path: Path

    async def fetch(self) -> Path:
        return self.path


@dataclass(frozen=True, slots=True)
class _Repository:
    name: str
    model: hub.HubModel

    async def fetch(self) -> Path:
        return await self.model.fetch()


@dataclass(frozen=True, slots=True)
class _Folder:
    name: str
    path: Path

    async def fetch(self) -> Path:
        place = hashlib.sha256(os.fsencode(self.path.resolve())).hexdigest()[:16]
        small = [self.path / name for name in folders.SMALL_FILES]
        state = folders.fingerprint(*small, *folders.weight_files(self.path))
        target = cache_dir() / "converted" / place / f"{state}-{hub.converted_name('Q8_0')}"
        if target.is_file():
            return target
        from workings.models.embedded.convert import convert

        with disk_errors(target.parent):
            async with locked(target.parent / "model", waiting_for=f"convert {self.path}"):
                if not target.is_file():
                    for outdated in target.parent.glob("*.gguf"):
                        outdated.unlink()
                    await convert(self.path, target, self.name.removeprefix("local:"), "Q8_0")
        return target
