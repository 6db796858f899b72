"""One model, kept warm: which request gets which slot, and how much room."""

import asyncio
import contextlib
import os
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from workings.core.chat import Completion, Finish, Message, Request, Usage
from workings.core.errors import ContextOverflowError
from workings.models.base import OnText
from workings.models.chat_format import chat_messages
from workings.models.draft import Draft
from workings.models.embedded.folders import fingerprint
from workings.models.embedded.machine import largest_pool
from workings.models.embedded.prefixes import Prefixes
from workings.models.embedded.process import FIRST_POOL, SLOTS, Process

_DEFAULT_REPLY = 2048
_LEAST_REPLY = 16
_LEAST_PREFIX = 32
_MOST_ENGINES = 3
_NO_THINKING = {"chat_template_kwargs": {"enable_thinking": False}}

_engines: dict[str, "Engine"] = {}
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_engines.clear)


@dataclass(slots=True)
class _Slot:
    number: int
    prompt: list[int] = field(default_factory=list)  # what it is known to have read
    room: int = 0  # the most tokens that it may hold
    busy: bool = False


@dataclass(frozen=True, slots=True)
class _Seat:
    """A request's place in the engine."""

    process: Process
    slot: _Slot
    prompt: list[int]
    max_tokens: int
    cached_tokens: int


def engine_for(model: Path) -> "Engine":
    """Return this process's engine for a file, stopping the stalest if there are many."""
    key = fingerprint(model)
    _engines[key] = _engines.pop(key) if key in _engines else Engine(model)
    for stale in list(_engines.values())[:-_MOST_ENGINES]:
        stale.stop_if_idle()
    return _engines[key]


class Engine:
    """Batches requests through one llama.cpp process. Use it on the background loop only."""

    def __init__(self, model: Path) -> None:
        self.context_tokens = 0
        self._model = model
        self._prefixes = Prefixes(model)
        self._process: Process | None = None
        self._slots: list[_Slot] = []
        self._door = asyncio.Lock()  # requests are seated one at a time, in order
        self._freed = asyncio.Event()

    async def start(self) -> None:
        """Load the model, unless it is loaded."""
        if not (self._process and self._process.alive):
            async with self._door:
                await self._running()

    def stop_if_idle(self) -> None:
        """Give the memory back. The next request starts the engine again."""
        if self._process and not self._door.locked() and not self._reserved():
            self._process.kill()

    async def complete(self, request: Request, on_text: OnText | None) -> Completion:
        """Generate a reply, stopping as soon as it is enough."""
        draft = Draft(request.stop, on_text)
        finish: Finish = "stop"
        written = 0
        async with self._seat(request) as seat:
            events = seat.process.stream("/v1/chat/completions", _body(request, seat))
            async with contextlib.aclosing(events):
                async for event in events:
                    written = event.get("timings", {}).get("predicted_n", written)
                    for choice in event["choices"]:
                        delta = choice["delta"]
                        draft.add(delta.get("content") or "", delta.get("reasoning_content") or "")
                        finish = "length" if choice["finish_reason"] == "length" else finish
                    if draft.stopped or (request.is_complete and request.is_complete(draft.text)):
                        break
            seat.slot.prompt = seat.prompt
        usage = Usage(
            requests=1,
            input_tokens=len(seat.prompt),
            output_tokens=written,
            cached_tokens=seat.cached_tokens,
        )
        return draft.finish(finish, usage)

    @contextlib.asynccontextmanager
    async def _seat(self, request: Request) -> AsyncIterator[_Seat]:
        async with self._door:
            seat = await self._find_seat(request)
            seat.slot.busy = True
        try:
            yield seat
        finally:
            seat.slot.busy = False
            self._freed.set()

    async def _find_seat(self, request: Request) -> _Seat:
        process = await self._running()
        prompt = await _tokens(process, request.messages)
        prefix = await _shared_start(process, request, prompt)
        spare = self.context_tokens - len(prompt) - 1
        if spare < _LEAST_REPLY:
            raise ContextOverflowError(
                f"The prompt takes {len(prompt):,} tokens, and this model has room for "
                f"{self.context_tokens:,} with its reply. Shorten it, or use a larger model."
            )
        max_tokens = max(1, min(request.max_tokens or _DEFAULT_REPLY, spare))
        room = len(prompt) + max_tokens + 1
        process = await self._wait_for_room(room)
        idle = [slot for slot in self._slots if not slot.busy]
        slot = max(idle, key=lambda slot: (_common(slot.prompt, prompt), slot.room))
        await self._evict(process, [other for other in idle if other is not slot], room)
        cached = _common(slot.prompt, prompt)
        slot.prompt, slot.room = prompt[:cached], room
        if cached < len(prefix):
            slot.prompt = []
            if await self._prefixes.load(process, slot.number, prefix):
                cached = len(prefix)
            slot.prompt = prefix
        return _Seat(process, slot, prompt, max_tokens, min(cached, len(prompt) - 1))

    async def _wait_for_room(self, room: int) -> Process:
        """Wait for a free slot, and for a pool with `room` tokens to spare."""
        pool = (await self._running()).pool
        if self._reserved() + room > pool:
            pool = largest_pool() if self._reserved() or room > 2 * pool else 2 * pool
            pool = min(pool, largest_pool())
        while self._reserved() and (
            pool > (await self._running()).pool
            or self._reserved() + room > pool
            or all(slot.busy for slot in self._slots)
        ):
            self._freed.clear()
            await self._freed.wait()
        return await self._running(pool)

    async def _evict(self, process: Process, idle: list[_Slot], room: int) -> None:
        """Empty idle slots until the pool can't overflow, which would fail every request in it."""
        while idle and self._reserved() + room + sum(slot.room for slot in idle) > process.pool:
            if (slot := idle.pop()).room and self._prefixes.folder:
                slot.prompt = []
                await process.call(f"/slots/{slot.number}?action=erase", {})
            slot.prompt, slot.room = [], 0

    def _reserved(self) -> int:
        return sum(slot.room for slot in self._slots if slot.busy)

    async def _running(self, pool: int = FIRST_POOL) -> Process:
        if self._process and self._process.alive and self._process.pool >= pool:
            return self._process
        if self._process:
            self._process.kill()
        self._process, self._slots = None, [_Slot(number) for number in range(SLOTS)]
        process = Process(self._model, pool, self._prefixes.folder)
        try:
            await process.ready()
            trained_on = (await process.call("/v1/models"))["data"][0]["meta"]["n_ctx_train"]
        except BaseException:
            process.kill()
            raise
        self._process, self.context_tokens = process, min(trained_on, largest_pool())
        return process


def _body(request: Request, seat: _Seat) -> dict[str, Any]:
    return {
        "messages": chat_messages(request.messages),
        "max_tokens": seat.max_tokens,
        "temperature": request.temperature or 0,
        "seed": -1 if request.seed is None else request.seed % (2**32 - 1),
        "id_slot": seat.slot.number,
        "timings_per_token": True,  # so that a reply that we cut short is still counted
        **_NO_THINKING,
    }


async def _tokens(process: Process, messages: tuple[Message, ...]) -> list[int]:
    chat = {"messages": chat_messages(messages), **_NO_THINKING}
    text = (await process.call("/apply-template", chat))["prompt"]
    return list((await process.call("/tokenize", {"content": text, "add_special": True}))["tokens"])


async def _shared_start(process: Process, request: Request, prompt: list[int]) -> list[int]:
    """The tokens that this prompt has in common with that of any other question."""
    if not 0 < request.shared_messages < len(request.messages):
        return []
    another = (*request.messages[: request.shared_messages], Message("user", "\ue000"))
    length = _common(prompt[:-1], await _tokens(process, another))
    return prompt[:length] if length >= _LEAST_PREFIX else []


def _common(first: list[int], second: list[int]) -> int:
    differences = (at for at, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differences, min(len(first), len(second)))
