"""A store, with the analyses whose files and sessions are in memory."""

import asyncio
import contextlib
import time
from collections import Counter
from collections.abc import AsyncIterator
from pathlib import Path

from workings.solver import Solver
from workings.workspace.analysis import Analysis, Views
from workings.workspace.definitions import DefinitionsFile
from workings.workspace.errors import ConflictError, NotFoundError, StorageError
from workings.workspace.files import FileReader
from workings.workspace.store import Store
from workings.workspace.threads import to_the_end

MOST_OPEN = 8  # each holds its tables, and a session that has them too


class Workspace:
    """Use it on one event loop. What it has in memory is only a cache of what is on disk.

    Args:
        idle_timeout: Seconds after which an unused analysis leaves memory.
        is_temporary: Whether it is then deleted too.
        definitions: The user's file of definitions, in place of the workspace's own.
    """

    def __init__(
        self,
        store: Store,
        solver: Solver,
        views: Views,
        *,
        max_file_mb: float,
        idle_timeout: float,
        is_temporary: bool = False,
        definitions: Path | None = None,
    ) -> None:
        self.store, self.is_temporary = store, is_temporary
        self.definitions = DefinitionsFile(store.database, definitions)
        self._solver, self._views, self._reader = solver, views, FileReader(max_file_mb)
        self._idle_timeout = idle_timeout
        self._open: dict[str, Analysis] = {}
        self._used: dict[str, float] = {}
        self._users = Counter[str]()

    async def create(self, name: str | None) -> str:
        id = await asyncio.to_thread(self.store.create, name)
        self._used[id] = time.monotonic()
        return id

    @contextlib.asynccontextmanager
    async def reading(self, id: str) -> AsyncIterator[Analysis]:
        """An analysis that is only looked at, which may happen while it is at work."""
        analysis = self._open.pop(id, None) or Analysis(
            id, self.store, self._solver, self._reader, self._views
        )
        self._open[id] = analysis
        self._users[id] += 1
        try:
            await self._close([id for id, a in self._open.items() if a.is_in_memory][:-MOST_OPEN])
            yield analysis
        finally:
            self._users -= Counter([id])
            if analysis.is_in_memory or id in self._used:
                self._used[id] = time.monotonic()
            if not (analysis.is_in_memory or self._users[id]):
                self._open.pop(id, None)

    @contextlib.asynccontextmanager
    async def working(self, id: str) -> AsyncIterator[Analysis]:
        """An analysis for one piece of work.

        Raises:
            ConflictError: Another tab or server has it.
        """
        with contextlib.ExitStack() as held:
            await to_the_end(lambda: held.enter_context(self.store.lock(id)))
            async with self.reading(id) as analysis:
                try:
                    yield analysis
                finally:
                    with contextlib.suppress(StorageError):
                        await to_the_end(self.store.tidy, id)

    async def delete(self, id: str) -> None:
        await to_the_end(self.store.delete, id)
        self._used.pop(id, None)
        await self._close([id])

    async def sweep(self) -> None:
        """Let go of what has lain unused."""
        limit = time.monotonic() - self._idle_timeout
        for id in list(self._used):
            if self._used.get(id, limit) < limit and not self._users[id]:
                del self._used[id]
                await self._close([id])
                if self.is_temporary:
                    with contextlib.suppress(ConflictError, NotFoundError, StorageError):
                        await self.delete(id)

    async def close_async(self) -> None:
        while self._open:
            await self._open.popitem()[1].close_async()

    async def _close(self, ids: list[str]) -> None:
        for id in ids:
            if not self._users[id] and (analysis := self._open.pop(id, None)):
                await analysis.close_async()
