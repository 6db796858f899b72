"""The sandbox that users hold."""

import asyncio
import contextlib
import dataclasses
import os
import threading
import weakref
from collections.abc import Iterable, Mapping
from datetime import date, datetime
from typing import Any, Unpack

from workings.core.closing import Closing
from workings.core.errors import UsageError, WorkingsError
from workings.core.loop import background_loop, in_background, run_sync
from workings.core.runs import Isolation, Limits, Run
from workings.core.settings import SANDBOX_SETTINGS
from workings.core.settings import Settings as UserSettings
from workings.sandbox import inputs
from workings.sandbox.backends import check_choice
from workings.sandbox.engine import Engine
from workings.sandbox.jobs import RunOptions, job_maker, job_maker_async
from workings.sandbox.languages import Language
from workings.sandbox.protocols import LEVELS, Backend, Settings
from workings.sandbox.session import Session
from workings.tools import Tools

_DEFAULTS = Limits()


class Sandbox(Closing):
    """Runs untrusted programs, each in a fresh state, with no network and none of the host's files.

    It starts on first use, and works from any thread or event loop, and after a fork.

    Args:
        timeout: Seconds that a program may take, apart from its time in host tools.
        memory_mb: Megabytes of memory that it may take, beyond the preloaded libraries.
        output_mb: Megabytes that it may print.
        disk_mb: Megabytes that it may write to files.
        processes: Child processes that it may have. With 0, it can start none.
        backend: "auto", a backend's name, or a `Backend`.
        require: The least isolation to accept: "interpreter", "seatbelt", "landlock",
            "namespaces", "gvisor" or "microvm".
        python: An interpreter or virtual environment whose packages programs use. By default, ours.
        allowed_imports: The only modules that a Python program may import. A policy, not a guard.
        workers: How many programs run at once. Others wait. By default, two for each core.
        preload: Modules to import once, instead of in each run.

    Raises:
        UsageError: An argument is wrong.
    """

    def __init__(
        self,
        *,
        timeout: float = _DEFAULTS.timeout,
        memory_mb: int = _DEFAULTS.memory_mb,
        output_mb: float = _DEFAULTS.output_mb,
        disk_mb: int = _DEFAULTS.disk_mb,
        processes: int = _DEFAULTS.processes,
        backend: str | Backend = "auto",
        require: str | None = None,
        python: str | os.PathLike[str] | None = None,
        allowed_imports: Iterable[str] | None = None,
        workers: int | None = None,
        preload: Iterable[str] = (),
    ) -> None:
        workers = 2 * _cores() if workers is None else workers
        inputs.check_number("timeout", timeout, least=0.001)
        inputs.check_number("memory_mb", memory_mb, least=16)
        inputs.check_number("output_mb", output_mb, least=0.0001, most=1024)
        inputs.check_number("disk_mb", disk_mb, least=1)
        inputs.check_number("processes", processes, least=0, most=4096)
        inputs.check_number("workers", workers, least=1, most=4096)
        check_choice(backend, require)
        limits = Limits(
            timeout=timeout,
            memory_mb=int(memory_mb),
            output_mb=output_mb,
            disk_mb=int(disk_mb),
            processes=int(processes),
        )
        self._settings = Settings(
            limits=limits,
            workers=int(workers),
            python=None if python is None else os.fspath(python),
            allowed_imports=None if allowed_imports is None else _modules(allowed_imports),
            preload=_modules(preload),
        )
        self._choice, self._require = backend, require
        self._engines: dict[int, Engine] = {}
        self._closed = False
        weakref.finalize(self, _abandon, self._engines)

    @property
    def limits(self) -> Limits:
        """What each run may use."""
        return self._settings.limits

    @property
    def isolation(self) -> Isolation:
        """The guards in force. Reading it starts the sandbox."""
        engine = self._engine()
        return (engine.started or run_sync(engine.start()))[1]

    def run(self, code: str, **options: Unpack[RunOptions]) -> Run:
        """Run a program. Its failure is in the result, and is never raised.

        Args:
            code: The program.
            **options: Its language and inputs, which `RunOptions` describes.

        Raises:
            UsageError: An argument is wrong.
            SandboxUnavailableError: The sandbox can't start or isolate, or has failed.
        """
        self._warm_for_tables(code, options)
        job = job_maker(self.limits, **options)(code)
        return run_sync(self._engine().run(job))

    async def run_async(self, code: str, **options: Unpack[RunOptions]) -> Run:
        """The same as `run`. Cancelling it kills the program."""
        self._warm_for_tables(code, options)
        job = (await job_maker_async(self.limits, options))(code)
        return await in_background(self._engine().run(job))

    def run_many(self, codes: Iterable[str], **options: Unpack[RunOptions]) -> list[Run]:
        """Run programs side by side, each with the same options, and return their runs in order."""
        jobs = map(job_maker(self.limits, **options), _programs(codes))
        return run_sync(self._engine().run_many(jobs))

    async def run_many_async(
        self, codes: Iterable[str], **options: Unpack[RunOptions]
    ) -> list[Run]:
        """The same as `run_many`."""
        jobs = map(await job_maker_async(self.limits, options), _programs(codes))
        return await in_background(self._engine().run_many(jobs))

    def session(
        self,
        *,
        language: str | Language = "python",
        files: inputs.Files | None = None,
        tables: Mapping[str, Any] | None = None,
        tools: Tools | None = None,
        seed: int | None = None,
        now: datetime | date | None = None,
        idle_timeout: float | None = 1800,
    ) -> Session:
        """Begin a session, whose variables last from cell to cell.

        Args:
            language, files, tables, tools: As for `run`. They hold for every cell.
            seed: The first cell's seed. Each cell that succeeds adds one to it.
            now: The time that every cell starts at. By default, the real time.
            idle_timeout: Seconds without a cell after which the session ends.
        """
        if idle_timeout is not None:
            inputs.check_number("idle_timeout", idle_timeout, least=0.001)
        self._warm_for_tables("", {"language": language, "tables": tables})
        make = job_maker(
            self.limits,
            language=language,
            files=files,
            tables=tables,
            tools=tools,
            seed=seed,
            now=now,
        )
        return Session(self, self._engine(), make(""), pinned=now, idle_timeout=idle_timeout)

    def _warm(
        self, code: str = "", *, language: str | Language = "python", tables: bool = False
    ) -> None:
        """Start, without waiting, what a program like `code` will need."""
        job = job_maker(self.limits, language=language)(code)
        if tables:
            job = dataclasses.replace(job, tables={"coming": None})
        engine = self._engine()

        async def warm() -> None:
            with contextlib.suppress(WorkingsError):  # the run itself will report it
                backend, _ = await engine.start()
                if hasattr(backend, "warm"):
                    await backend.warm(job)

        asyncio.run_coroutine_threadsafe(warm(), background_loop())

    def _warm_for_tables(self, code: str, options: RunOptions) -> None:
        """Load pandas in the sandbox on one core while a file is read on another."""
        tables = options.get("tables")
        if isinstance(tables, Mapping) and any(
            isinstance(table, str | os.PathLike) for table in tables.values()
        ):
            self._warm(code, language=options.get("language", "python"), tables=True)

    async def close_async(self) -> None:
        """End every program and session."""
        self._closed = True
        if engine := self._engines.get(os.getpid()):
            await in_background(engine.close())

    def _engine(self) -> Engine:
        if self._closed:
            raise UsageError("This sandbox is closed. Make a new one.")
        process = os.getpid()
        return self._engines.get(process) or self._engines.setdefault(
            process, Engine(self._choice, self._settings, self._require)
        )


def _abandon(engines: dict[int, Engine]) -> None:
    """Close a sandbox that was dropped, or that is still open at exit."""
    engine = engines.get(os.getpid())
    if engine is not None and not engine.closed:
        closing = asyncio.run_coroutine_threadsafe(engine.close(), background_loop())
        if not threading.main_thread().is_alive():  # wait only at exit, never in the collector
            with contextlib.suppress(Exception):
                closing.result(timeout=10)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _modules(names: Iterable[str]) -> tuple[str, ...]:
    found = (names,) if isinstance(names, str) else tuple(names)
    for name in found:
        if not (isinstance(name, str) and all(map(str.isidentifier, name.split(".")))):
            raise UsageError(
                f"{name!r} is not a module's name. Pass a list like ['math', 'sympy']."
            )
    return found


def _programs(codes: Iterable[str]) -> list[str]:
    if isinstance(codes, str):
        raise UsageError("run_many takes a list of programs. For one, use run.")
    return [inputs.check_code(code) for code in codes]


def sandbox_for(settings: UserSettings, **more: Any) -> Sandbox:
    """A new sandbox with the backend and limits of the user's settings."""
    return Sandbox(**{name: getattr(settings, name) for name in SANDBOX_SETTINGS} | more)


def warm(sandbox: Sandbox, *, language: str = "python", tables: bool = False) -> None:
    """Start what a program will need, without waiting for it."""
    sandbox._warm(language=language, tables=tables)


def workers_of(sandbox: Sandbox) -> int:
    """How many programs it runs at once."""
    return sandbox._settings.workers


def narrowed(sandbox: Sandbox, **limits: Any) -> Sandbox:
    """A new sandbox like this started one, and as well isolated, with some limits replaced."""
    level = sandbox.isolation.level
    return Sandbox(
        **dataclasses.asdict(sandbox.limits) | limits,
        backend=sandbox._choice,
        require=level if level in LEVELS else None,
        python=sandbox._settings.python,
        workers=sandbox._settings.workers,
    )


_shared = Sandbox()  # it costs nothing until it is used


def shared_sandbox() -> Sandbox:
    """The process's own default sandbox, for callers that were given none. Don't close it."""
    global _shared
    if _shared._closed:
        _shared = Sandbox()
    return _shared
