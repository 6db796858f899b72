"""A backend made of fork servers: one for each language and set of libraries, started on need."""

import asyncio
import contextlib
import os
import tempfile
from collections.abc import Awaitable, Callable
from typing import Any

from workings.core.errors import SandboxUnavailableError
from workings.core.runs import Isolation, Limits, Run
from workings.sandbox.compilers import Builder, Stage
from workings.sandbox.forkserver.channel import Channel, Stopped
from workings.sandbox.forkserver.exchange import Exchange, await_ready, send_setup
from workings.sandbox.forkserver.launch import Launch
from workings.sandbox.forkserver.server import Server, ServerLostError
from workings.sandbox.forkserver.session import ForkSession
from workings.sandbox.forkserver.tiers import libraries_for
from workings.sandbox.languages import COMPILED, PYTHON, Language
from workings.sandbox.protocols import BackendSession, Job, Settings

_ATTEMPTS = 4
_MOST_SPARES = 16
_ARITHMETIC_CHARACTERS = 20_000
# A reused process is replaced before its heap grows enough to count against a program's limit.
_MOST_USES, _REUSE_SECONDS = 1000, 0.02
_Tier = tuple[Language, tuple[str, ...]]


class ForkBackend:
    """A subclass supplies `start`, which calls `start_with` with its own `Launch`."""

    isolation: Isolation

    def __init__(self, *, shares_processes: bool = True) -> None:
        self._shares_processes = shares_processes
        self._servers: dict[_Tier, asyncio.Task[Server]] = {}
        self._retiring: set[asyncio.Task[None]] = set()
        self._closed = False

    async def start_with(self, launch: Launch, settings: Settings) -> Isolation:
        """Start the first server, and prove that it can confine a process."""
        self._launch, self._settings = launch, settings
        self._servers, self._retiring, self._closed = {}, set(), False
        self._builder = Builder(self._run, launch.backend if launch.enclosed else None)
        try:
            server = await self._server((PYTHON, ()))
            channel = server.take(has_setup=False)
            await await_ready(channel)
            server.discard(channel, spares=1)
        except BaseException as error:
            await self.close()
            if isinstance(error, Stopped):
                raise SandboxUnavailableError("a confined process could not start") from None
            raise
        self.isolation = Isolation(
            backend=launch.backend,
            level=launch.level,
            guards=(*launch.guards, *server.hello["guards"]),
            gaps=(*launch.gaps, *server.hello["gaps"]),
        )
        return self.isolation

    async def warm(self, job: Job) -> None:
        """Start the server that this job would need."""
        if job.language not in COMPILED:
            (await self._server_for(job)).stock()

    async def build(self, job: Job, timeout: float) -> Run:
        """Compile a job's program, so that running it need not. Returns the compiler's run."""
        return await self._builder.build(job, timeout)

    async def run(self, job: Job) -> Run:
        return await self._once_built(job, self._run)

    async def _once_built(self, job: Job, run: Callable[[Job], Awaitable[Run]]) -> Run:
        return await (self._builder.run(job, run) if job.language in COMPILED else run(job))

    async def _run(self, job: Job) -> Run:
        """Run a job, again if its server is lost before it has called a tool."""
        for _ in range(_ATTEMPTS):
            server = await self._server_for(job)
            if self._may_be_arithmetic(job) and (run := await self._calculate(server, job)):
                return run
            if not server.is_alive:
                continue
            has_setup = bool(job.files or job.tables)
            channel = server.take(has_setup=has_setup)
            exchange = Exchange(channel, job, self.isolation)
            try:
                if has_setup:
                    await send_setup(channel, job, server.hello, copies=self._launch.enclosed)
                exchange.send()
                await await_ready(channel)
                return await _conclude(server, channel, exchange, await exchange.follow())
            except (ServerLostError, Stopped):
                await server.end(channel)
                if exchange.desk.calls:
                    break
            finally:
                spares = 0 if has_setup else min(self._settings.workers + 1, _MOST_SPARES)
                server.discard(channel, spares=spares)
        raise ServerLostError

    def _may_be_arithmetic(self, job: Job) -> bool:
        """A quick look. The proof is made in the sandbox, by `guest/languages/arithmetic.py`."""
        has_inputs = job.files or job.tables or job.tools or job.variables or job.stdin
        return (
            self._shares_processes
            and job.language == PYTHON
            and not (has_inputs or job.trace or self._settings.preload)
            and len(job.code) < _ARITHMETIC_CHARACTERS
            and "import " not in job.code
        )

    async def _calculate(self, server: Server, job: Job) -> Run | None:
        """Offer the job to a process that runs only plain arithmetic. None if it isn't run."""
        channel = server.take_calculator()
        exchange = Exchange(channel, job, self.isolation)
        is_reusable = False
        try:
            exchange.send(shares_process=True)
            if not channel.uses:
                await await_ready(channel)
            channel.uses += 1
            finished = await exchange.follow()
            if exchange.stop == "declined":
                channel.discard_output()
                is_reusable = True
                return None
            run = await _conclude(server, channel, exchange, finished)
            is_reusable = run.status == "ok" and run.seconds < _REUSE_SECONDS
            return run
        except (ServerLostError, Stopped):
            return None
        finally:
            if is_reusable and channel.uses < _MOST_USES:
                server.keep_calculator(channel)
            else:
                server.discard(channel, spares=1)

    async def session(self) -> BackendSession:
        return ForkSession(self._open_process, self._once_built, self.isolation)

    async def _open_process(self, job: Job) -> tuple[Server, Channel]:
        """A session's process, with the job's files and tables, ready for a cell."""
        for _ in range(_ATTEMPTS):
            server = await self._server_for(job)
            channel = server.take(has_setup=True)
            channel.mark = os.urandom(16)
            try:
                await send_setup(channel, job, server.hello, copies=self._launch.enclosed)
                await await_ready(channel)
                return server, channel
            except Stopped:
                await server.end(channel)
                channel.close()
            except BaseException:
                server.discard(channel)
                raise
        raise ServerLostError

    async def close(self) -> None:
        self._closed = True
        starts, self._servers = list(self._servers.values()), {}
        for start in starts:
            start.cancel()
        found = await asyncio.gather(*starts, return_exceptions=True)
        servers = [server for server in found if isinstance(server, Server)]
        await asyncio.gather(*(server.close() for server in servers), *self._retiring)

    async def _server_for(self, job: Job) -> Server:
        libraries = libraries_for(job, has_preload=bool(self._settings.preload))
        return await self._server((job.language, libraries))

    async def _server(self, tier: _Tier) -> Server:
        failures = 0
        while not self._closed:
            start = self._servers.get(tier)
            if start is None:
                start = self._servers[tier] = asyncio.create_task(self._start_server(tier))
            if not start.done():
                await asyncio.wait([start])  # a caller that gives up doesn't stop it
                if self._closed:
                    break
            if start.exception() is None and start.result().is_alive:
                return start.result()
            if self._servers.get(tier) is start:
                del self._servers[tier]
                if start.exception() is None:
                    retiring = asyncio.create_task(start.result().close())
                    self._retiring.add(retiring)
                    retiring.add_done_callback(self._retiring.discard)
            failures += 1
            # Retry a server that was killed as it started, but not one that reported an error.
            if failures >= _ATTEMPTS or not isinstance(start.exception(), ServerLostError | None):
                raise start.exception() or ServerLostError
        raise SandboxUnavailableError("The sandbox was closed while a program was running.")

    async def _start_server(self, tier: _Tier) -> Server:
        output_bytes = int(_limits_of(tier[0], self._settings).output_mb * 2**20)
        config = server_config(self._launch, self._settings, *tier)
        return await Server.start(self._launch, config, output_bytes)


def server_config(
    launch: Launch, settings: Settings, language: Language, libraries: tuple[str, ...]
) -> dict[str, Any]:
    """What `guest/boot.py` is given."""
    limits = _limits_of(language, settings)
    stage = language if isinstance(language, Stage) else None
    temporary = "/tmp"
    if not (launch.enclosed or launch.namespaces):
        with contextlib.suppress(OSError):
            temporary = tempfile.gettempdir()
    return {
        "namespaces": launch.namespaces,
        "packages": launch.packages,
        "temporary": temporary,
        "root": not launch.enclosed and os.geteuid() == 0,
        "interpreter": language.interpreter,
        "command": language.command,
        "suffix": language.suffix,
        "preload": libraries,
        "required": settings.preload if language == PYTHON else (),
        "allowed_imports": settings.allowed_imports,
        "memory_mb": limits.memory_mb,
        "disk_mb": limits.disk_mb,
        "processes": max(limits.processes, language.processes),
        "is_built": stage is not None,
        "readable": stage.readable if stage else (),
        "reserved_mb": stage.reserved_mb if stage else 0,
    }


def _limits_of(language: Language, settings: Settings) -> Limits:
    own = language.limits if isinstance(language, Stage) else None
    return own or settings.limits


async def _conclude(server: Server, channel: Channel, exchange: Exchange, finished: bool) -> Run:
    wait_status = 0 if finished else await server.end(channel)
    if wait_status is None:
        raise ServerLostError
    return exchange.result(wait_status)
