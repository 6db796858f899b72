"""The server's sandbox, and those with the lower limits that requests ask for."""

import asyncio
import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from workings.core.runs import Limits
from workings.core.settings import Settings
from workings.sandbox import Sandbox, narrowed, sandbox_for, workers_of
from workings.server.http.errors import RequestError
from workings.server.options import ServerOptions
from workings.server.state.expiring_store import ExpiringStore

MOST_NARROWER = 8
_NO_TURN = contextlib.nullcontext()


@dataclass(frozen=True, slots=True, kw_only=True)
class RequestedLimits:
    """Limits that a request asks for. They hold for a whole sandbox, unlike its time limit."""

    memory_mb: int | None = None
    output_mb: float | None = None
    disk_mb: int | None = None
    processes: int | None = None
    allowed_imports: Sequence[str] | None = None


class Sandboxes:
    """A request can only lower a limit: one that it sets higher gets the server's."""

    def __init__(self, settings: Settings, options: ServerOptions) -> None:
        self.main = sandbox_for(settings, processes=options.processes, workers=options.workers)
        self.limits: Limits = self.main.limits
        self.workers = workers_of(self.main)
        self._narrower: ExpiringStore[Sandbox] = ExpiringStore(
            "set of limits", idle_timeout=options.idle_timeout, most=MOST_NARROWER
        )
        self._ids: dict[tuple[Any, ...], str] = {}
        self._turns = asyncio.Semaphore(self.workers)

    async def start(self) -> None:
        self.isolation = await asyncio.to_thread(lambda: self.main.isolation)

    def timeout(self, wanted: float | None) -> float:
        return min(wanted or self.limits.timeout, self.limits.timeout)

    @contextlib.contextmanager
    def using(self, wanted: RequestedLimits) -> Iterator[Sandbox]:
        lower = {
            name: asked
            for name in ("memory_mb", "output_mb", "disk_mb", "processes")
            if (asked := getattr(wanted, name)) is not None and asked < getattr(self.limits, name)
        }
        if wanted.allowed_imports is not None:
            lower["allowed_imports"] = tuple(sorted(wanted.allowed_imports))
        if not lower:
            yield self.main
            return
        with contextlib.ExitStack() as held:
            key = tuple(lower.items())
            try:
                sandbox = held.enter_context(self._narrower.using(self._ids.get(key, "")))
            except RequestError:
                sandbox = narrowed(self.main, **lower)
                self._ids[key] = self._narrower.add(sandbox)
                self._ids = {key: id for key, id in self._ids.items() if id in self._narrower}
                held.enter_context(self._narrower.using(self._ids[key]))
            yield sandbox

    def turn(self, sandbox: Sandbox) -> contextlib.AbstractAsyncContextManager[None]:
        """The narrower sandboxes share one set of workers, so that more limits get no more CPU."""
        return _NO_TURN if sandbox is self.main else self._turns

    def sweep(self) -> None:
        self._narrower.sweep()

    async def close_async(self) -> None:
        await self._narrower.close_async()
        await self.main.close_async()
