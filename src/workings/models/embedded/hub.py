"""Getting a model from a Hugging Face hub into the cache, as a GGUF file."""

import re
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from workings.core.download import disk_errors, locked
from workings.core.errors import UsageError
from workings.core.files import cache_dir
from workings.models.embedded.folders import SMALL_FILES, read_config, weight_files

SMOLLM3 = "HuggingFaceTB/SmolLM3-3B"
# Smaller models lose too much at 4 bits, and are quick enough at 8.
_QUANTISATIONS = {SMOLLM3: "Q4_K_M"}
_CONVERTS_TO = ("Q4_0", "Q4_K_M", "Q8_0")
_PREFERRED = ("Q4_K_M", "Q8_0", "Q5_K_M", "Q4_0", "")
_SHARD = re.compile(r"-(\d{5})-of-\d{5}\.gguf$")
_PART = r"\w[\w.+-]{0,127}"
_INSIDE = re.compile(f"({_PART}/)*{_PART}")  # a name that stays inside our folder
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
        if not self.file and self._converted.is_file():
            return self._converted
        for folder in filter(None, (self.folder, self._snapshot())):
            names = [file.relative_to(folder).as_posix() for file in folder.rglob("*.gguf")]
            if name := self._choose(name for name in names if not name.startswith("source/")):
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
        with disk_errors(self.folder):
            async with locked(self.folder / "model", waiting_for=f"fetch {self.repo}"):
                file = self.cached() or await self._fetch(self.folder / "source")
                shutil.rmtree(self.folder / "source", ignore_errors=True)
        return file

    async def _fetch(self, source: Path) -> Path:
        from workings.models.embedded.hub_files import describe_file, download_files, list_files

        convertible = not self.file and self._converts_to in _CONVERTS_TO
        if convertible and (snapshot := self._snapshot()) and _is_whole(snapshot):
            return await self._convert(snapshot)
        if self.file and not _SHARD.search(self.file):
            files = {self.file: await describe_file(self.repo, self.file)}
        else:
            listed = await list_files(self.repo)
            files = {name: file for name, file in listed.items() if _INSIDE.fullmatch(name)}
        if name := self._choose(files):
            # The first shard comes last, since it being there means that all are.
            stem = _SHARD.sub("", name)
            parts = sorted((each for each in files if _SHARD.sub("", each) == stem), reverse=True)
            await download_files(self.repo, [files[part] for part in parts], source)
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            for part in parts:
                (source / part).replace(self.folder / part)
            return self.folder / name
        if self.file or (self.quantisation and not (convertible and "config.json" in files)):
            offered = ", ".join(name for name in files if name.endswith(".gguf")) or "none"
            raise UsageError(
                f"{self.repo} has no {self.file or self.quantisation} file. Its GGUF files: "
                f"{offered}. Safetensors can be converted to {', '.join(_CONVERTS_TO)}."
            )
        small = [files[name] for name in (*SMALL_FILES, "adapter_config.json") if name in files]
        await download_files(self.repo, small, source)
        read_config(source, self.repo)  # refuse another architecture before the long download
        weights = [file.name for file in weight_files(source)]
        if missing := [name for name in weights if name not in files]:
            raise UsageError(f"{self.repo} has no GGUF file and no {missing[0]}. Use another.")
        await download_files(self.repo, [files[name] for name in weights], source)
        return await self._convert(source)

    async def _convert(self, source: Path) -> Path:
        from workings.models.embedded.convert import convert

        await convert(source, self._converted, self.repo, self._converts_to)
        return self._converted

    @property
    def _converts_to(self) -> str:
        return (self.quantisation or _QUANTISATIONS.get(self.repo, "Q8_0")).upper()

    @property
    def _converted(self) -> Path:
        return self.folder / converted_name(self._converts_to)

    def _choose(self, names: Iterable[str]) -> str | None:
        if self.file:
            return self.file if self.file in names else None
        return choose_gguf(names, self.quantisation)

    def _snapshot(self) -> Path | None:
        """Where Hugging Face's own libraries keep this repository, if they have any of it."""
        from huggingface_hub.constants import HF_HUB_CACHE

        folder = Path(HF_HUB_CACHE, f"models--{self.folder.name}")
        try:
            return folder / "snapshots" / (folder / "refs" / "main").read_text().strip()
        except (OSError, ValueError):
            return None


def converted_name(quantisation: str) -> str:
    """What a converted file is called. Raise the version if it would come out otherwise."""
    return f"converted-v1-{quantisation}.gguf"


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
