"""`local`: a model that runs on this machine."""

import asyncio
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from workings.core.chat import Completion, Request
from workings.core.errors import ModelUnavailableError, UnavailableError
from workings.core.files import cache_dir
from workings.models.base import BuiltInModel, OnText
from workings.models.embedded.engine import Engine, engine_for
from workings.models.embedded.process import OPENMP_MEND, thread_count
from workings.models.embedded.sources import Default, find_source


class LocalModel(BuiltInModel):
    """A GGUF file, a folder or a hub repository, run by llama.cpp.

    Its engine belongs to the process, and stays warm after `aclose`.

    Attributes:
        context_tokens: The most that a prompt and its reply may take. Until the model is loaded
            it is a cautious guess.
    """

    def __init__(self, where: str | None) -> None:
        thread_count()  # a bad setting should stop us before a long download does
        self.context_tokens = 8192
        self._source = find_source(where)
        self._file: Path | None = None
        self._fetching = asyncio.Lock()

    @property
    def name(self) -> str:
        return self._source.name

    async def _prepare(self) -> None:
        await self._engine()

    async def _complete(self, request: Request, on_text: OnText | None) -> Completion:
        return await (await self._engine()).complete(request, on_text)

    async def _engine(self) -> Engine:
        async with self._fetching:
            if self._file is None or not self._file.is_file():
                try:
                    self._file = await self._source.fetch()
                except UnavailableError as error:
                    raise ModelUnavailableError(str(error)) from error
        engine = engine_for(self._file)
        await engine.start()
        self.context_tokens = engine.context_tokens
        return engine


@dataclass(frozen=True, slots=True, kw_only=True)
class EmbeddedStatus:
    """What `workings doctor` says of the embedded model.

    Attributes:
        problem: Why llama.cpp can't run here and how to mend that, or None if it can.
        cpu_features: The instruction sets that this build of llama.cpp uses.
        default: What `local` stands for; just `local` if the hub has not been asked yet.
        default_file: Its file, or None if the first question will download it.
        downloaded: The size in bytes of each model's file in the cache.
    """

    problem: str | None
    cpu_features: tuple[str, ...]
    threads: int
    default: str
    default_file: Path | None
    downloaded: dict[Path, int]


def embedded_status() -> EmbeddedStatus:
    """Look at the engine and the cache, without the network and without loading a model."""
    probe = subprocess.run(
        [sys.executable, "-P", "-c", "import xllamacpp; print(xllamacpp.get_system_info())"],
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    problem = None
    if probe.returncode:
        cause = probe.stderr.strip().rpartition("\n")[2] or "it crashes on this processor"
        mend = "Build it here: pip install --force-reinstall --no-binary xllamacpp xllamacpp"
        problem = f"llama.cpp does not load: {cause}. {OPENMP_MEND if 'gomp' in cause else mend}"
    features = probe.stdout.rpartition(":")[2].split("|")
    default = Default()
    return EmbeddedStatus(
        problem=problem,
        cpu_features=tuple(each.split()[0] for each in features if "= 1" in each),
        threads=thread_count(),
        default=default.name,
        default_file=default.model.cached() if default.model else None,
        downloaded={file: file.stat().st_size for file in sorted(cache_dir().rglob("*.gguf"))},
    )
