"""A session in a fork server: commit each cell that succeeds, and roll the others back."""

import asyncio
import dataclasses
from collections.abc import Awaitable, Callable

from workings.core.errors import SandboxUnavailableError
from workings.core.runs import Isolation, Run
from workings.guest import wire
from workings.sandbox.forkserver.channel import Channel, Stopped
from workings.sandbox.forkserver.exchange import SETUP_SECONDS, Exchange
from workings.sandbox.forkserver.server import Server
from workings.sandbox.protocols import Job

_TAKEOVER_SECONDS = 10
_RESTARTED = "The session could not be rolled back, so its variables are gone."


class ForkSession:
    """Its process starts with the first cell, in the server that suits that cell."""

    def __init__(
        self,
        open_process: Callable[[Job], Awaitable[tuple[Server, Channel]]],
        once_built: Callable[[Job, Callable[[Job], Awaitable[Run]]], Awaitable[Run]],
        isolation: Isolation,
    ) -> None:
        self._open_process, self._once_built, self._isolation = open_process, once_built, isolation
        self._live: tuple[Server, Channel] | None = None
        self._is_ready = False
        self._closed = False
        self._undoing: asyncio.Task[int | None] | None = None

    async def run(self, job: Job) -> Run:
        return await self._once_built(job, self._run)

    async def _run(self, job: Job) -> Run:
        if self._undoing is not None:
            await asyncio.shield(self._undoing)
            self._undoing = None
        if self._live is None and not self._closed:
            self._live = await self._open_process(job)
            self._is_ready = True
        if self._closed or self._live is None:
            await self.close()
            raise _lost()
        server, channel = self._live
        await self._await_checkpoint(channel)
        exchange = Exchange(channel, job, self._isolation)
        try:
            self._is_ready = False
            exchange.send()
            finished = await exchange.follow()
        except asyncio.CancelledError:
            self._undoing = asyncio.create_task(self._undo(server, channel))
            raise
        run = exchange.result() if finished else None
        if run is not None and run.status == "ok":
            channel.send(wire.COMMIT)
            return run
        return await self._failed(run, exchange, server, channel)

    async def _failed(
        self, run: Run | None, exchange: Exchange, server: Server, channel: Channel
    ) -> Run:
        self._undoing = asyncio.create_task(self._undo(server, channel))
        wait_status = await asyncio.shield(self._undoing)
        if wait_status is None:
            raise _lost()
        run = run or exchange.result(wait_status)
        if run.status == "ok":  # it left through os._exit(0), and what it bound went with it
            error = "The cell ended its own process, and was undone."
            run = dataclasses.replace(
                run, status="runtime_error", error=error, value=None, value_source=None
            )
        if self._live is None:
            run = dataclasses.replace(run, error=f"{run.error}\n{_RESTARTED}")
        return run

    async def _await_checkpoint(self, channel: Channel) -> None:
        if not self._is_ready:
            channel.allow(SETUP_SECONDS / 10)
            try:
                self._is_ready = (await channel.receive())[0] == wire.READY
            except Stopped:
                pass
            finally:
                channel.pause()
        if not self._is_ready or channel.takeover is not None or channel.is_closed:
            await self.close()
            raise _lost()
        channel.discard_output()  # whatever was printed between cells

    async def _undo(self, server: Server, channel: Channel) -> int | None:
        """Returns how the cell's process ended, or None if the server is lost."""
        if await server.interrupt(channel) and await channel.await_takeover(_TAKEOVER_SECONDS):
            wait_status = channel.takeover
            channel.resume()
            return wait_status
        wait_status = await server.end(channel)
        channel.close()
        self._live, self._closed = None, self._closed or wait_status is None
        return wait_status

    async def close(self) -> None:
        self._closed = True
        live, self._live = self._live, None
        if live is not None:
            server, channel = live
            channel.close()
            await server.end(channel)


def _lost() -> SandboxUnavailableError:
    return SandboxUnavailableError(
        "This session's process has ended, and its variables are gone. Begin a new session."
    )
