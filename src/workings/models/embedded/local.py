"""`local`: a model that runs on this machine."""

import asyncio
from pathlib import Path

from workings.core.chat import Completion, Request
from workings.core.errors import ModelUnavailableError, UnavailableError
from workings.models.base import BuiltInModel, OnText
from workings.models.embedded.engine import Engine, engine_for
from workings.models.embedded.folders import trained_prompt
from workings.models.embedded.machine import thread_count
from workings.models.embedded.sources import find_source
from workings.models.profile import Profile

# Models that were measured to plan better in words than in code: see docs/benchmarks.md.
_WORD_PROBLEM_STRATEGIES = {"local:HuggingFaceTB/SmolLM2-1.7B-Instruct": "calculator"}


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

    @property
    def profile(self) -> Profile:
        """Little room for a reply, since on a CPU a model that rambles costs minutes."""
        return Profile(
            reply_tokens=512,
            reply_growth=2,
            word_problem_strategy=_WORD_PROBLEM_STRATEGIES.get(self.name, "pal"),
            trained_prompt=trained_prompt(self.name),
        )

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
