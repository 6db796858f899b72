"""Getting a model from a Hugging Face hub into the cache, as a GGUF file."""

import os
import re
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from urllib.parse import quote

from workings.core.download import (
    RefusedError,
    UnreachableError,
    check_status,
    disk_errors,
    download,
    host_of,
    locked,
    web_client,
)
from workings.core.errors import UsageError
from workings.core.files import cache_dir
from workings.models.embedded.folders import SMALL_FILES, read_config, weight_files

CONVERTED = "converted-v1-Q8_0.gguf"  # raise the version when a conversion would come out otherwise
_PREFERRED = ("Q4_K_M", "Q8_0", "Q5_K_M", "Q4_0", "")
_SHARD = re.compile(r"-(\d{5})-of-\d{5}\.gguf$")
_PART = r"\w[\w.+-]{0,127}"
_NAME = re.compile(rf"({_PART}/{_PART})(?:/((?:{_PART}/)*{_PART}\.gguf)|:(\w+))?", re.ASCII)


@dataclass(frozen=True, slots=True)
class HubModel:
    """A repository, and perhaps which of its GGUF files: by name, or by quantisation."""

    repo: str
    file: str | None = None
    quantisation: str | None = None

    @staticmethod
    def parse(name: str) -> "HubModel | None":
        """Read `OWNER/REPO`, `OWNER/REPO/FILE.gguf` or `OWNER/REPO:Q8_0`."""
        found = _NAME.fullmatch(name)
        return HubModel(*found.groups()) if found and not found[1].endswith(".gguf") else None

    @property
    def folder(self) -> Path:
        return cache_dir() / "models" / self.repo.replace("/", "--")

    def cached(self) -> Path | None:
        """Its GGUF file, if this machine has it, in our cache or in Hugging Face's."""
        if not self.file and not self.quantisation and (self.folder / CONVERTED).is_file():
            return self.folder / CONVERTED
        for folder in filter(None, (self.folder, self._snapshot())):
            names = [file.relative_to(folder).as_posix() for file in folder.rglob("*.gguf")]
            if name := self._choose(names):
                return folder / name
        return None

    async def fetch(self) -> Path:
        """Return its GGUF file, downloading and converting as needed.

        Raises:
            RefusedError: The hub does not have it, or will not give it.
            UnreachableError: The hub can't be reached.
        """
        if file := self.cached():
            return file
        if self.file and not _SHARD.search(self.file):
            return await self._download(self.file, await self._sha256(self.file), self.folder)
        snapshot = self._snapshot()
        if snapshot and not self.quantisation and _is_whole(snapshot):
            return await self._convert(snapshot, {})
        files = await self._list()
        if name := self._choose(files):
            stem = _SHARD.sub("", name)
            # The first shard comes last, since it being there means that all are.
            for part in sorted((f for f in files if _SHARD.sub("", f) == stem), reverse=True):
                await self._download(part, files[part], self.folder)
            return self.folder / name
        if self.file or self.quantisation:
            offered = ", ".join(name for name in files if name.endswith(".gguf")) or "none"
            wanted = self.file or self.quantisation
            raise UsageError(f"{self.repo} has no {wanted} file. Its GGUF files: {offered}.")
        return await self._convert(self.folder / "source", files)

    def _choose(self, names: Iterable[str]) -> str | None:
        if self.file:
            return self.file if self.file in names else None
        return choose_gguf(names, self.quantisation)

    def _snapshot(self) -> Path | None:
        """Where Hugging Face's own libraries keep this repository, if they have any of it."""
        caches = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))
        home = Path(os.environ.get("HF_HOME") or caches / "huggingface")
        folder = (
            Path(os.environ.get("HF_HUB_CACHE") or home / "hub") / f"models--{self.folder.name}"
        )
        try:
            return folder / "snapshots" / (folder / "refs" / "main").read_text().strip()
        except (OSError, ValueError):
            return None

    async def _convert(self, source: Path, files: dict[str, str | None]) -> Path:
        from workings.models.embedded.convert import convert

        target = self.folder / CONVERTED
        with disk_errors(self.folder):
            async with locked(target, waiting_for=f"fetch {self.repo}"):
                if not target.is_file():
                    if not source.is_dir() or files:
                        await self._download_source(source, files)
                    await convert(source, target, self.repo)
                    shutil.rmtree(self.folder / "source", ignore_errors=True)
        return target

    async def _download_source(self, source: Path, files: dict[str, str | None]) -> None:
        for name in files.keys() & {*SMALL_FILES, "adapter_config.json"}:
            await self._download(name, files[name], source)
        read_config(source, self.repo)  # refuse another architecture before the long download
        for file in weight_files(source):
            if file.name not in files:
                raise UsageError(f"{self.repo} has no GGUF file and no {file.name}. Use another.")
            await self._download(file.name, files[file.name], source)

    async def _download(self, name: str, sha256: str | None, folder: Path) -> Path:
        label = f"{self.repo}/{name}"
        return await download(
            self._url(name), folder / name, sha256=sha256, headers=_headers(), label=label
        )

    def _url(self, name: str) -> str:
        return f"{self._endpoint()}/{self.repo}/resolve/main/{quote(name)}"

    def _endpoint(self) -> str:
        if os.environ.get("HF_HUB_OFFLINE", "").lower() in ("1", "true", "yes", "on"):
            raise UnreachableError(
                f"{self.repo} is not downloaded yet, and HF_HUB_OFFLINE is set. "
                "Unset it for one run, or name a GGUF file with local:PATH."
            )
        return endpoint()

    async def _sha256(self, name: str) -> str | None:
        url = self._url(name)
        async with web_client(url, self.repo) as client:
            reply = await client.head(url, headers=_headers(), follow_redirects=False)
        if reply.status_code not in (405, 501):  # a plain file server may not know HEAD
            check_status(reply.status_code, url, self.repo)
        tag = reply.headers.get("X-Linked-ETag") or reply.headers.get("ETag", "")
        return found[1] if (found := re.fullmatch('"?([0-9a-f]{64})"?', tag)) else None

    async def _list(self) -> dict[str, str | None]:
        """The repository's files, with the SHA-256 of the large ones."""
        url = f"{self._endpoint()}/api/models/{self.repo}/tree/main?recursive=true"
        async with web_client(url, self.repo) as client:
            reply = await client.get(url, headers=_headers())
        if reply.status_code in (401, 403, 404):
            raise RefusedError(
                f"{self.repo} is not a folder here, and {host_of(url)} answered HTTP "
                f"{reply.status_code} for it. Check the name; a private model needs HF_TOKEN."
            )
        check_status(reply.status_code, url, self.repo)
        try:
            return {
                entry["path"]: (entry.get("lfs") or {}).get("oid")
                for entry in reply.json()
                if re.fullmatch(f"({_PART}/)*{_PART}", entry["path"])  # stays inside our folder
            }
        except (ValueError, LookupError, TypeError, AttributeError):
            raise UnreachableError(
                f"{host_of(url)} did not answer as a model hub does. Check HF_ENDPOINT."
            ) from None


def endpoint() -> str:
    """The hub's address."""
    return (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")


def choose_gguf(names: Iterable[str], quantisation: str | None = None) -> str | None:
    """Pick the file to load: the quantisation asked for, or else a good one."""
    models = [
        name
        for name in sorted(names, key=lambda name: (len(name), name))
        if name.endswith(".gguf") and not PurePosixPath(name).name.startswith("mmproj")
        if not (shard := _SHARD.search(name)) or int(shard[1]) == 1
    ]
    for wanted in (quantisation,) if quantisation else _PREFERRED:
        for name in models:
            if not wanted or re.search(rf"(?<![a-z0-9]){wanted}\b", name, re.IGNORECASE):
                return name
    return None


def _is_whole(folder: Path) -> bool:
    needed = [folder / name for name in ("config.json", "tokenizer.json", "tokenizer_config.json")]
    return all(file.is_file() for file in [*needed, *weight_files(folder)])


def _headers() -> dict[str, str]:
    token = os.environ.get("HF_TOKEN", "").strip()
    return {"Authorization": f"Bearer {token}"} if token and token.isascii() else {}
