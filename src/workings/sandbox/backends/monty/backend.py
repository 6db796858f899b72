"""Starts Monty's workers, passes SQL to a locked engine, and refuses what neither can do."""

import asyncio
import contextlib
import os
import subprocess
import sys
from collections.abc import AsyncIterator
from typing import Any

from workings.core.errors import SandboxUnavailableError, UsageError, import_extra
from workings.core.runs import Isolation, Run
from workings.sandbox.backends import sql
from workings.sandbox.languages import PYTHON
from workings.sandbox.protocols import BackendSession, Job, Settings

ISOLATION = Isolation(
    backend="monty",
    level="interpreter",
    guards=("Monty's interpreter", "files in memory", *sql.ISOLATION.guards),
    gaps=(
        "Only Monty or the SQL engine confines a program, and not the operating system: "
        "a flaw in either would give the user's own rights.",
        "It runs SQL, and a subset of Python: no NumPy, pandas, SymPy, fractions or charts.",
        "It has no other languages, traces or subprocesses.",
        "The clock stands still during a run, and only input() reads standard input.",
    ),
)
_OTHERS = "Use the native, gvisor or container backend."
_MOST_WORKERS = 4096  # `Sandbox` does the queueing
# A busy worker doesn't notice that the host was killed. This process does, and ends it.
_WATCHDOG = """
import contextlib, os, signal, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)
busy = set()
for line in sys.stdin:
    busy ^= {int(line)}
for worker in busy:
    with contextlib.suppress(OSError):
        os.kill(worker, signal.SIGTERM)
"""
_first_process: int | None = None


class MontyBackend:
    """Works wherever pydantic-monty does, macOS and Windows included."""

    async def start(self, settings: Settings) -> Isolation:
        global _first_process
        _refuse_settings(settings)
        _first_process = _first_process or os.getpid()
        if _first_process != os.getpid():  # its threads are gone, and trying hangs the parent too
            raise SandboxUnavailableError(
                "Monty doesn't survive a fork of the host. Start processes by 'spawn'."
            )
        try:
            monty = import_extra("pydantic_monty", extra="monty", purpose="The monty backend")
            self._pool = await monty.AsyncMonty(max_processes=_MOST_WORKERS).__aenter__()
            self._watchdog = subprocess.Popen(
                [sys.executable, "-I", "-S", "-c", _WATCHDOG],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                bufsize=0,
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        except (UsageError, OSError, RuntimeError) as error:
            raise SandboxUnavailableError(str(error)) from error
        self.allowed_imports = settings.allowed_imports
        self._running: set[asyncio.Task[Run]] = set()
        self._closed = False
        self._sql = sql.SqlBackend(ISOLATION)
        return await self._sql.start(settings)

    async def warm(self, job: Job) -> None:
        await self._sql.warm(job)

    async def run(self, job: Job) -> Run:
        if job.language == sql.SQL:
            return await self._sql.run(job)
        return await _Session(self, lasts=False).run(job)

    async def session(self) -> BackendSession:
        return _Session(self, lasts=True)

    async def close(self) -> None:
        self._closed = True
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)
        await self._sql.close()
        await self._pool.__aexit__(None, None, None)
        assert self._watchdog.stdin is not None
        self._watchdog.stdin.close()
        self._watchdog.terminate()  # a fork of the host may hold its pipe open
        self._watchdog.wait()

    @contextlib.asynccontextmanager
    async def worker(self, **options: Any) -> AsyncIterator[Any]:
        """A Monty session in a worker of its own."""
        async with self._pool.checkout(**options) as session:
            process = session.worker_pid
            self._tell_watchdog(process)
            try:
                yield session
            finally:
                self._tell_watchdog(process)

    def _tell_watchdog(self, process: int) -> None:
        assert self._watchdog.stdin is not None
        with contextlib.suppress(OSError):
            self._watchdog.stdin.write(b"%d\n" % process)


class _Session:
    """Holds no worker between cells, only a copy of the state after the last one that was ok."""

    def __init__(self, backend: MontyBackend, *, lasts: bool) -> None:
        from workings.sandbox.backends.monty.cell import State

        self._backend, self._state = backend, State(lasts=lasts)
        self._task: asyncio.Task[Run] | None = None
        self._sql: BackendSession | None = None

    async def run(self, job: Job) -> Run:
        from workings.sandbox.backends.monty.cell import Cell

        backend = self._backend
        if job.language == sql.SQL:
            self._sql = self._sql or await backend._sql.session()
            return await self._sql.run(job)
        _refuse_job(job)
        if not backend._closed:
            cell = Cell(job, self._state, backend.allowed_imports)
            self._task = asyncio.create_task(cell.run(backend.worker, ISOLATION))
            backend._running.add(self._task)
            self._task.add_done_callback(backend._running.discard)
            try:
                return await self._task
            except asyncio.CancelledError:
                if (caller := asyncio.current_task()) and caller.cancelling():
                    raise
        raise SandboxUnavailableError("The sandbox was closed while a program was running.")

    async def close(self) -> None:
        if self._task is not None:
            self._task.cancel()
        if self._sql is not None:
            await self._sql.close()


def _refuse_settings(settings: Settings) -> None:
    if settings.preload:
        raise SandboxUnavailableError(f"Monty can't load {settings.preload[0]}. {_OTHERS}")
    if settings.python is not None:
        raise UsageError(f"The monty backend can't use another Python's packages. {_OTHERS}")
    if settings.limits.processes:
        raise UsageError(f"The monty backend can't start processes. {_OTHERS}")


def _refuse_job(job: Job) -> None:
    if job.tables and job.language == PYTHON:
        raise UsageError(
            "The monty backend can't give tables to Python, since it has no pandas. "
            "Use SQL for them, or the native, gvisor or container backend."
        )
    for lacks, is_asked in (
        (f"run {job.language.name}", job.language != PYTHON),
        ("trace a program", job.trace),
    ):
        if is_asked:
            raise UsageError(f"The monty backend can't {lacks}. {_OTHERS}")
