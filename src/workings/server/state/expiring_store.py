"""What the server keeps for its clients: under ids that can't be guessed, bounded, and expiring."""

import asyncio
import contextlib
import math
import secrets
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Generic, Protocol, TypeVar

from workings.server.http.errors import RequestError
from workings.server.http.monitoring import log_fault
from workings.server.options import MB


class Closable(Protocol):
    async def close_async(self) -> None: ...


T = TypeVar("T", bound=Closable)


def new_id() -> str:
    return secrets.token_hex(16)


@dataclass(slots=True, eq=False)
class _Entry(Generic[T]):
    item: T
    size: int
    used: float = field(default_factory=time.monotonic)
    users: int = 0
    is_lasting: bool = False
    is_removed: bool = False


class ExpiringStore(Generic[T]):
    """Items of one kind. An item is never closed while a request is using it.

    Args:
        makes_room: Whether, when it is full, the thing unused for longest gives way to a new one.
    """

    def __init__(
        self,
        kind: str,
        *,
        idle_timeout: float,
        most: int,
        most_bytes: float = math.inf,
        makes_room: bool = True,
    ) -> None:
        self._kind, self._idle_timeout = kind, idle_timeout
        self._most, self._most_bytes, self._makes_room = most, most_bytes, makes_room
        self._entries: dict[str, _Entry[T]] = {}  # the longest unused first
        self._closing: set[asyncio.Task[None]] = set()
        self._count = self.bytes = 0  # with those that are removed, but still in use

    def __len__(self) -> int:
        return self._count

    def __contains__(self, id: str) -> bool:
        return id in self._entries

    def add(self, item: T, size: int = 0, *, id: str | None = None) -> str:
        """Keep `item`, and return its id. If it is refused, it is closed."""
        try:
            self._make_room(size)
        except RequestError:
            self._close(item)
            raise
        self._entries[id := id or new_id()] = _Entry(item, size)
        self._count, self.bytes = self._count + 1, self.bytes + size
        return id

    @contextlib.contextmanager
    def using(self, id: str) -> Iterator[T]:
        entry = self._find(id)
        entry.users += 1
        try:
            yield entry.item
        finally:
            entry.users -= 1
            entry.used = time.monotonic()
            if not entry.is_removed:
                self._entries[id] = self._entries.pop(id)
            elif not entry.users:
                self._drop(entry)

    @contextlib.contextmanager
    def lasting(self, id: str) -> Iterator[None]:
        """Keep an item from expiring. Unlike one in use, it may be removed to make room."""
        entry = self._find(id)
        entry.is_lasting = True
        try:
            yield
        finally:
            entry.is_lasting = False

    def remove(self, id: str) -> None:
        self._find(id)
        self._remove(id)

    def discard(self, id: str | None) -> None:
        """Remove an item, if it is still there."""
        if id in self._entries:
            self._remove(id)

    def is_clogged(self, size: int) -> bool:
        """Whether an item of this size would fit, but for those that are in use."""
        free = [entry.size for entry in self._entries.values() if not entry.users]
        is_full = self._count - len(free) >= self._most
        return size <= self._most_bytes and (
            is_full or self.bytes - sum(free) + size > self._most_bytes
        )

    async def give_way(self, among: Callable[[T], object]) -> bool:
        """Close the one of some items that has lain unused longest. False if there is none."""
        for id, entry in self._entries.items():
            if not entry.users and among(entry.item):
                self._remove(id)
                await asyncio.wait(self._closing)
                return True
        return False

    def sweep(self) -> None:
        """Close what has expired."""
        for id in [id for id, entry in self._entries.items() if self._has_expired(entry)]:
            self._remove(id)

    async def close_async(self) -> None:
        for id in list(self._entries):
            self._remove(id)
        await asyncio.gather(*self._closing, return_exceptions=True)

    def _find(self, id: str) -> _Entry[T]:
        entry = self._entries.get(id)
        if entry is None or self._has_expired(entry):
            raise RequestError(
                "not_found",
                f"There is no such {self._kind}. It may have expired, as they do after "
                f"{self._idle_timeout:g} s without use. Make a new one.",
            )
        return entry

    def _has_expired(self, entry: _Entry[T]) -> bool:
        is_held = entry.users or entry.is_lasting
        return not is_held and time.monotonic() - entry.used > self._idle_timeout

    def _make_room(self, size: int) -> None:
        if size > self._most_bytes:
            raise RequestError(
                "too_large",
                f"The {self._kind} takes {size / MB:,.1f} MB, more than the server keeps. "
                "Start it with a larger --max-stored-mb.",
            )
        while self._count >= self._most or self.bytes + size > self._most_bytes:
            oldest = next((id for id, entry in self._entries.items() if not entry.users), None)
            if oldest is None or not (self._makes_room or self._has_expired(self._entries[oldest])):
                raise RequestError(
                    "busy",
                    f"The server has no room for another {self._kind}. Delete one, or try later.",
                )
            self._remove(oldest)

    def _remove(self, id: str) -> None:
        entry = self._entries.pop(id)
        entry.is_removed = True
        if not entry.users:
            self._drop(entry)

    def _drop(self, entry: _Entry[T]) -> None:
        self._count, self.bytes = self._count - 1, self.bytes - entry.size
        self._close(entry.item)

    def _close(self, item: T) -> None:
        async def close() -> None:
            try:
                await item.close_async()
            except Exception as error:
                log_fault(error)

        self._closing.add(task := asyncio.create_task(close()))
        task.add_done_callback(self._closing.discard)
