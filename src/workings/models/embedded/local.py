"""`local`: a model that runs on this machine."""

import asyncio
import importlib.util
import logging
from pathlib import Path

from workings.core.chat import Completion, Request, Usage
from workings.core.errors import ModelUnavailableError, UnavailableError
from workings.models.base import BuiltInModel, OnText
from workings.models.draft import Draft
from workings.models.embedded.engine import engine_for
from workings.models.embedded.folders import fingerprint, trained_prompt
from workings.models.embedded.jobs import AnyEngine, Job, Update
from workings.models.embedded.machine import thread_count
from workings.models.embedded.resident.client import ResidentEngine, keep_alive_minutes
from workings.models.embedded.sources import find_source
from workings.models.profile import Profile

# What the model is doing until its first word, for a status line. An empty message ends that.
progress = logging.getLogger("workings.progress")
_NOTICEABLE = 0.2  # seconds
_NO_ENGINE = (
    "llama.cpp is not installed: it has no build for Windows on ARM. Use --model ollama:NAME or a "
    "hosted model, or install Python for x86-64."
)

# Models that were measured to plan better in words than in code: see docs/measurements.md.
_WORD_PROBLEM_STRATEGIES = {"local:HuggingFaceTB/SmolLM2-1.7B-Instruct": "calculator"}
_GAINS_BY_A_SECOND_ATTEMPT = {"local:HuggingFaceTB/SmolLM3-3B"}


class LocalModel(BuiltInModel):
    """A GGUF file, a folder or a hub repository, run by llama.cpp.

    Its engine is resident or belongs to the process. Either way it stays warm after `aclose`.

    Attributes:
        context_tokens: The most that a prompt and its reply may take. Until the model is loaded
            it is a cautious guess.
    """

    def __init__(self, where: str | None) -> None:
        thread_count()  # a bad setting should stop us before a long download does
        self.context_tokens = 8192
        self._keep_alive = keep_alive_minutes()
        self._source = find_source(where)
        self._file: Path | None = None
        self._resident: ResidentEngine | None = None
        self._fetching = asyncio.Lock()

    @property
    def name(self) -> str:
        return self._source.name

    @property
    def identity(self) -> list[object]:
        """With its file, since a model may be trained or converted again under the same name."""
        return [self.name, self._file and fingerprint(self._file)]

    @property
    def profile(self) -> Profile:
        """Little room for a reply, since on a CPU a model that rambles costs minutes."""
        return Profile(
            reply_tokens=512,
            reply_growth=2,
            word_problem_strategy=_WORD_PROBLEM_STRATEGIES.get(self.name, "pal"),
            second_attempt=self.name in _GAINS_BY_A_SECOND_ATTEMPT,
            trained_prompt=trained_prompt(self.name),
        )

    async def _prepare(self) -> None:
        await self._engine()

    async def _complete(self, request: Request, on_text: OnText | None) -> Completion:
        engine = await self._engine()
        draft, last = Draft(request.stop, on_text), Update()

        def take(update: Update) -> bool:
            nonlocal last
            if on_text and update.unread_tokens:
                read = update.input_tokens - update.unread_tokens
                progress.debug("Reading the prompt: %d of %d tokens", read, update.input_tokens)
            elif on_text and last.unread_tokens:
                progress.debug("")
            last = update
            draft.add(update.text, update.reasoning)
            return draft.stopped or bool(request.is_complete and request.is_complete(draft.text))

        try:
            await engine.generate(Job.of(request), take)
        finally:
            if on_text and last.unread_tokens:
                progress.debug("")
        usage = Usage(
            requests=1,
            input_tokens=last.input_tokens,
            output_tokens=last.output_tokens,
            cached_tokens=last.cached_tokens,
            cost=0.0,
        )
        return draft.finish("length" if last.cut_off else "stop", usage)

    async def _engine(self) -> AnyEngine:
        async with self._fetching:
            if self._file is None or not self._file.is_file():
                if importlib.util.find_spec("xllamacpp") is None:
                    raise ModelUnavailableError(_NO_ENGINE)
                try:
                    self._file = await self._source.fetch()
                except UnavailableError as error:
                    raise ModelUnavailableError(str(error)) from error
                if self._keep_alive:
                    self._resident = ResidentEngine(self._file, self._keep_alive)
        engine = self._resident or engine_for(self._file)
        notice = asyncio.get_running_loop().call_later(
            _NOTICEABLE, progress.debug, "Loading %s", self.name
        )
        try:
            await engine.start()
        finally:
            notice.cancel()
            if asyncio.get_running_loop().time() >= notice.when():
                progress.debug("")
        self.context_tokens = engine.context_tokens
        return engine
