"""The functions that Dask calls on a worker.

Each replies in JSON, so that nothing that a program made is ever pickled. They do their work on
Workings' own loop, which leaves the worker's free for its heartbeats.
"""

import asyncio
import contextlib
import json
import pickle
from collections.abc import AsyncIterator, Coroutine
from typing import Any, Protocol

from workings import __version__
from workings.core.errors import UnavailableError, WorkingsError
from workings.core.loop import in_background

_IDLE_SECONDS = 600  # a client that was killed never says that it has gone
_SECONDS_BETWEEN_LOOKS = 0.25


class Service(Protocol):
    """What a client wants of every worker. It travels unopened, and is opened once on each."""

    async def open(self, threads: int) -> Any:
        """Get ready to do this many items at once, and describe the result as JSON data."""

    async def do(self, item: Any, parcel: bytes | None) -> Any:
        """Do one item, and return JSON data."""

    async def close(self) -> None:
        """Release what `open` took, even if that failed."""


async def greet(version: str, client: str, service: bytes, dask_worker: Any) -> str:
    """Open a client's service now. Dask supplies the last argument."""

    async def opened() -> Any:
        async with _resident(version, client, service, dask_worker.state.nthreads) as resident:
            return resident.description

    return await _reply(dask_worker.address, opened())


async def serve(
    version: str, client: str, service: bytes, key: str, item: bytes, parcel: bytes | None
) -> str:
    """Do one item, as the Dask task `key`."""
    from distributed import get_worker

    address, state = get_worker().address, get_worker().state

    async def done() -> Any:
        async with contextlib.AsyncExitStack() as stack:
            try:
                opening = _resident(version, client, service, state.nthreads)
                resident = await stack.enter_async_context(opening)
            except WorkingsError as error:  # this worker joined late, so let another try
                raise UnavailableError(str(error)) from error
            return await resident.service.do(pickle.loads(item), parcel)

    reply = asyncio.ensure_future(_reply(address, done()))
    try:
        # Dask never stops a task that has begun. It only notes that nobody wants it any more.
        while not (await asyncio.wait([reply], timeout=_SECONDS_BETWEEN_LOOKS))[0]:
            if key in state.tasks and state.tasks[key].state == "cancelled":
                return _failure(address, UnavailableError("The work was cancelled."))
        return reply.result()
    finally:
        reply.cancel()


async def dismiss(client: str) -> None:
    """Close a client's service."""

    async def closed() -> None:
        if resident := _residents.get(client):
            await resident.close()

    await in_background(closed())


async def _reply(address: str, work: Coroutine[Any, Any, Any]) -> str:
    try:
        return json.dumps({"worker": address, "value": await in_background(work)})
    except WorkingsError as error:
        return _failure(address, error)


def _failure(address: str, error: WorkingsError) -> str:
    kinds = [kind.__name__ for kind in type(error).__mro__]
    return json.dumps({"worker": address, "error": str(error), "kinds": kinds})


class _OpenService:
    """One client's service on this worker."""

    def __init__(self, client: str, service: Service, threads: int) -> None:
        self.service = service
        self.description: Any = None
        self._client, self._users = client, 0
        self._opening = asyncio.create_task(self._open(threads))
        self._expiry: asyncio.Task[None] | None = None

    @contextlib.asynccontextmanager
    async def in_use(self) -> AsyncIterator["_OpenService"]:
        self._users += 1
        if self._expiry:
            self._expiry.cancel()
        try:
            await asyncio.shield(self._opening)
            yield self
        finally:
            self._users -= 1
            if not self._users and _residents.get(self._client) is self:
                self._expiry = asyncio.create_task(self._expire())

    async def close(self) -> None:
        self._leave()
        self._opening.cancel()
        if self._expiry:
            self._expiry.cancel()
        await self.service.close()

    async def _open(self, threads: int) -> None:
        try:
            self.description = await self.service.open(threads)
        except Exception:
            self._leave()  # so that the next item tries afresh
            await self.service.close()
            raise

    async def _expire(self) -> None:
        await asyncio.sleep(_IDLE_SECONDS)
        self._expiry = None
        await self.close()

    def _leave(self) -> None:
        if _residents.get(self._client) is self:
            del _residents[self._client]


_residents: dict[str, _OpenService] = {}


def _resident(
    version: str, client: str, service: bytes, threads: int
) -> contextlib.AbstractAsyncContextManager[_OpenService]:
    if version != __version__:
        raise UnavailableError(
            f"It has Workings {__version__}, and the client has {version}. Install the same one."
        )
    if client not in _residents:
        _residents[client] = _OpenService(client, pickle.loads(service), threads)
    return _residents[client].in_use()
