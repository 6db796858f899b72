"""One model, kept warm: which request gets which slot, and how much room."""

import asyncio
import contextlib
import dataclasses
import os
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from workings.core.errors import ContextOverflowError
from workings.models.embedded.folders import fingerprint
from workings.models.embedded.jobs import Job, OnUpdate, Update
from workings.models.embedded.machine import largest_pool
from workings.models.embedded.prefixes import Prefix, Prefixes
from workings.models.embedded.process import FIRST_POOL, SLOTS, Process

_DEFAULT_REPLY = 2048
_LEAST_REPLY = 16
_LEAST_PREFIX = 32  # tokens; fewer are read about as quickly as a saved state is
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
    """The slot that a job got, and what it may do there."""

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


def loaded_models() -> list[Path]:
    """The files of the models that this process has in memory."""
    return [engine.model for engine in _engines.values() if engine.loaded]


def stop_engines() -> None:
    """Give back the memory of every engine of this process, busy or not."""
    for engine in _engines.values():
        engine.stop()


class Engine:
    """Batches requests through one llama.cpp process. Use it on one event loop only."""

    def __init__(self, model: Path) -> None:
        self.context_tokens = 0
        self.model = model
        self._prefixes = Prefixes(model)
        self._process: Process | None = None
        self._slots: list[_Slot] = []
        self._seating = asyncio.Lock()  # requests are seated one at a time, in order
        self._freed = asyncio.Event()

    @property
    def loaded(self) -> bool:
        return bool(self._process and self._process.alive)

    async def start(self) -> None:
        """Load the model, unless it is loaded."""
        if not self.loaded:
            async with self._seating:
                await self._running()

    def stop(self) -> None:
        """Give the memory back. The next request starts the engine again."""
        if self._process:
            self._process.kill()

    def stop_if_idle(self) -> None:
        if not self._seating.locked() and not self._reserved():
            self.stop()

    async def generate(self, job: Job, on_update: OnUpdate) -> None:
        """Write a reply until it ends, or until `on_update` returns true."""
        async with self._seat(job, on_update) as seat:
            counts = Update(input_tokens=len(seat.prompt), cached_tokens=seat.cached_tokens)
            events = seat.process.stream("/v1/chat/completions", _body(job, seat))
            async with contextlib.aclosing(events):
                async for event in events:
                    counts = _updated(counts, event)
                    if counts.output_tokens:
                        seat.slot.prompt = seat.prompt
                    if on_update(counts):
                        break

    @contextlib.asynccontextmanager
    async def _seat(self, job: Job, on_update: OnUpdate) -> AsyncIterator[_Seat]:
        async with self._seating:
            seat = await self._find_seat(job, on_update)
            seat.slot.busy = True
        try:
            yield seat
        finally:
            seat.slot.busy = False
            self._freed.set()

    async def _find_seat(self, job: Job, on_update: OnUpdate) -> _Seat:
        process = await self._running()
        prompt = await _tokens(process, job.messages)
        spare = self.context_tokens - len(prompt) - 1
        if spare < _LEAST_REPLY:
            raise ContextOverflowError(
                f"The prompt takes {len(prompt):,} tokens, and this model has room for "
                f"{self.context_tokens:,} with its reply. Shorten it, or use a larger model."
            )
        prefixes = await _shared_prefixes(process, job, prompt)
        max_tokens = max(1, min(job.max_tokens or _DEFAULT_REPLY, spare))
        room = len(prompt) + max_tokens + 1
        process = await self._wait_for_room(room)
        idle = [slot for slot in self._slots if not slot.busy]
        slot = max(idle, key=lambda slot: (_common(slot.prompt, prompt), slot.room))
        await self._evict(process, [other for other in idle if other is not slot], room)
        slot.prompt, slot.room = prompt[: _common(slot.prompt, prompt)], room

        def on_read(count: int) -> None:
            on_update(Update(input_tokens=len(prompt), unread_tokens=len(prompt) - count))

        cached = await self._load_prefixes(process, slot, prefixes, on_read)
        return _Seat(process, slot, prompt, max_tokens, min(cached, len(prompt) - 1))

    async def _load_prefixes(
        self, process: Process, slot: _Slot, prefixes: list[Prefix], on_read: Callable[[int], None]
    ) -> int:
        """Bring a slot to the last prefix. Returns how many tokens did not have to be read."""
        cached = len(slot.prompt)
        if missing := [prefix for prefix in prefixes if len(prefix.tokens) > cached]:
            slot.prompt = []  # unknown, if this is cancelled
            for prefix in reversed(missing):
                if await self._prefixes.restore(process, slot.number, prefix):
                    cached = len(prefix.tokens)
                    break
            for prefix in missing:
                if len(prefix.tokens) > cached:
                    await process.read(slot.number, prefix.tokens, on_read)
                    await self._prefixes.save(process, slot.number, prefix)
            slot.prompt = missing[-1].tokens
        return cached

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
        process = Process(self.model, pool, self._prefixes.folder)
        try:
            await process.ready()
            trained_on = (await process.call("/v1/models"))["data"][0]["meta"]["n_ctx_train"]
        except BaseException:
            process.kill()
            raise
        self._process, self.context_tokens = process, min(trained_on, largest_pool())
        return process


def _body(job: Job, seat: _Seat) -> dict[str, Any]:
    return {
        "messages": job.messages,
        "max_tokens": seat.max_tokens,
        "temperature": job.temperature or 0,
        "seed": -1 if job.seed is None else job.seed % (2**32 - 1),
        "id_slot": seat.slot.number,
        "timings_per_token": True,  # so that a reply that we cut short is still counted
        "return_progress": True,
        **_NO_THINKING,
    }


def _updated(counts: Update, event: dict[str, Any]) -> Update:
    choice = event["choices"][0] if event["choices"] else {}
    delta, reading = choice.get("delta", {}), event.get("prompt_progress")
    written = event.get("timings", {}).get("predicted_n", counts.output_tokens)
    return dataclasses.replace(
        counts,
        text=delta.get("content") or "",
        reasoning=delta.get("reasoning_content") or "",
        cut_off=counts.cut_off or choice.get("finish_reason") == "length",
        unread_tokens=reading["total"] - reading["processed"] if reading else 0,
        output_tokens=0 if reading else written,
    )


async def _tokens(process: Process, messages: list[dict[str, Any]]) -> list[int]:
    text = (await process.call("/apply-template", {"messages": messages, **_NO_THINKING}))["prompt"]
    return list((await process.call("/tokenize", {"content": text, "add_special": True}))["tokens"])


async def _shared_prefixes(process: Process, job: Job, prompt: list[int]) -> list[Prefix]:
    """The start that any other question shares, and the longer one of those about the same data."""
    prefixes: list[Prefix] = []
    shortest = _LEAST_PREFIX
    for context in dict.fromkeys(("", job.context)):
        if context or 0 < job.shared_messages < len(job.messages):
            another = {"role": "user", "content": f"{context}\ue000"}  # no question starts so
            tokens = await _tokens(process, [*job.messages[: job.shared_messages], another])
            if (length := _common(prompt[:-1], tokens)) >= shortest:
                prefixes.append(Prefix(prompt[:length], has_data=bool(context)))
                shortest = length + _LEAST_PREFIX
    return prefixes


def _common(first: list[int], second: list[int]) -> int:
    differences = (at for at, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differences, min(len(first), len(second)))
