"""A model as an evaluation calls it: no faster than a rate, and afresh for each attempt."""

import asyncio
import dataclasses
import time
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from workings.core.chat import Completion, Model, Request

_turns_in_hand: ContextVar[list[None]] = ContextVar("turns_in_hand")


class Pacer:
    """Spaces requests evenly."""

    def __init__(self, requests_per_minute: float | None) -> None:
        self.requests_per_minute = requests_per_minute
        self._next = 0.0

    async def reserve(self) -> None:
        """Wait now for this task's next request, so that the wait is no part of its latency."""
        await self._take_turn()
        _turns_in_hand.set([None])

    async def wait(self) -> None:
        """Wait until a request may go."""
        if in_hand := _turns_in_hand.get([]):
            in_hand.pop()
        else:
            await self._take_turn()

    async def _take_turn(self) -> None:
        now = time.monotonic()
        turn = max(now, self._next)
        self._next = turn + (60 / self.requests_per_minute if self.requests_per_minute else 0.0)
        await asyncio.sleep(turn - now)


class PacedModel:
    """Stands in for a model. It counts samples from `first_sample`, so attempts share none."""

    def __init__(self, model: Model, pacer: Pacer, first_sample: int) -> None:
        self.__wrapped__, self._pacer, self._first_sample = model, pacer, first_sample

    @property
    def name(self) -> str:
        return self.__wrapped__.name

    async def complete(
        self, request: Request, on_text: Callable[[str], None] | None = None
    ) -> Completion:
        await self._pacer.wait()
        request = dataclasses.replace(request, sample=self._first_sample + request.sample)
        return await self.__wrapped__.complete(request, on_text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__wrapped__, name)
