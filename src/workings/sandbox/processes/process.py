"""One process: starting it, handing it data, and holding each of its cells to the limits."""

import asyncio
import contextlib
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from workings.core.errors import SandboxUnavailableError, UsageError
from workings.core.runs import Isolation, Limits, Run
from workings.core.time_zones import clock_of
from workings.core.values import decode, encode
from workings.guest import wire
from workings.guest.standalone import STDERR, STDOUT, UNLOAD
from workings.sandbox.forkserver import BOOT, ENVIRONMENT, pack_table, reports
from workings.sandbox.processes.folder import WorkingFolder
from workings.sandbox.protocols import Job
from workings.sandbox.toolcalls import ToolDesk, ToolLimitError

_SETUP_SECONDS = 300
_WATCH_SECONDS = 0.02
_MOST_THREADS = 64
# What an interpreter needs to find its own libraries.
_INHERITED = ("SYSTEMROOT", "PATH") if sys.platform == "win32" else ("LD_LIBRARY_PATH",)
_LOST = (asyncio.IncompleteReadError, ConnectionError)


@dataclass(frozen=True, slots=True, kw_only=True)
class Recipe:
    """How to start a process.

    Attributes:
        python: The command for an interpreter, given the working folder.
        interpreter: The guest's module that runs programs.
        runs_python: Whether programs can reach the process itself. Then it serves only one.
    """

    python: Callable[[Path], Sequence[str]]
    packages: tuple[str, ...]
    interpreter: str
    runs_python: bool
    limits: Limits
    preload: tuple[str, ...] = ()
    allowed_imports: tuple[str, ...] | None = None


class _StopError(Exception):
    """The process must be ended. Its argument is the run's report."""


class Process:
    """Call `start`, then `load`, then `run` for each cell, and always `end`."""

    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe
        self.is_alive = False
        self._folder = WorkingFolder()
        self._child: asyncio.subprocess.Process | None = None

    async def start(self) -> None:
        recipe = self.recipe
        config = {
            "main": "workings.guest.standalone.serving",
            "packages": recipe.packages,
            "interpreter": recipe.interpreter,
            "runs_python": recipe.runs_python,
            "preload": recipe.preload,
            "allowed_imports": recipe.allowed_imports,
            "memory_mb": recipe.limits.memory_mb,
            "disk_mb": recipe.limits.disk_mb,
        }
        folder = self._folder.path
        environment = ENVIRONMENT | {n: os.environ[n] for n in _INHERITED if n in os.environ}
        environment |= dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP", "TMP"), str(folder))
        try:
            self._child = child = await asyncio.create_subprocess_exec(
                *(*recipe.python(folder), "-S", str(BOOT), json.dumps(config)),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env=environment,
                cwd=folder,
                # On either system, out of reach of the terminal and its Ctrl-C.
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        except OSError as error:
            raise SandboxUnavailableError(f"The sandbox can't start Python: {error}.") from error
        assert child.stdin and child.stdout and child.stderr
        self._writer, self._reader = child.stdin, child.stdout
        complaints = asyncio.ensure_future(child.stderr.read())
        try:
            async with asyncio.timeout(_SETUP_SECONDS):
                _, number = await self._receive()
        except (*_LOST, TimeoutError, ValueError):
            await self.end()
            said = (await complaints).decode(errors="replace").strip().rpartition("\n")[2]
            raise SandboxUnavailableError(f"The sandbox's process failed: {said[:500]}") from None
        finally:
            complaints.cancel()
        # In a virtual environment on Windows, the child is only a launcher of the real one.
        self._real = psutil.Process(int(number))
        self._idle_bytes = self._real.memory_info().rss
        self.is_alive = True

    def is_running(self) -> bool:
        return self.is_alive and not self._reader.at_eof()

    @property
    def grown_mb(self) -> float:
        """The memory that it holds beyond what it started with."""
        return float(self._real.memory_info().rss - self._idle_bytes) / 2**20

    async def load(self, job: Job, *, session: bool) -> None:
        """Hand it a job's files and tables."""
        await asyncio.to_thread(self._folder.fill, job.files)
        room = None
        if self.recipe.runs_python:
            room = self._real.memory_info().vms + job.limits.memory_mb * 2**20
        setup = {"tables": list(job.tables), "files": list(job.files), "session": session}
        self._send(wire.SETUP, json.dumps(setup | {"room": room}).encode())
        for name, frame in job.tables.items():
            self._send(wire.TABLE, await asyncio.to_thread(pack_table, name, frame, "pickle"))
        await self._await_ready()

    async def unload(self) -> None:
        """Have it close its database, so that it can serve another job."""
        self._send(UNLOAD)
        await self._await_ready()

    async def run(self, job: Job, isolation: Isolation) -> Run:
        """Run a cell. If that has to be stopped, the process ends."""
        self._desk, self._artifacts = ToolDesk(job.tools), reports.Artifacts()
        self._printed = {STDOUT: bytearray(), STDERR: bytearray()}
        started = time.perf_counter()
        self._send(wire.CELL, await asyncio.to_thread(_cell, job))
        try:
            report = await self._watched(job)
        except _StopError as stop:
            (report,) = stop.args
            await self.end()
        stdout, stderr = (text.decode(errors="replace") for text in self._printed.values())
        if left_out := report.pop("left_out", 0) + self._artifacts.left_out:
            stderr += f"[{left_out} files or figures were left out]\n"
        reports.settle(report, stdout, stderr, job.language)
        return Run(
            **report,
            stdout=stdout,
            stderr=stderr,
            artifacts=tuple(self._artifacts.kept.values()),
            tool_calls=tuple(self._desk.calls),
            seed=job.seed,
            now=job.now,
            seconds=time.perf_counter() - started,
            limits=job.limits,
            isolation=isolation,
        )

    async def end(self) -> None:
        """Kill it, and remove its folder."""
        was_alive, self.is_alive = self.is_alive, False
        if child := self._child:
            for each in (self._real, child) if was_alive else (child,):
                with contextlib.suppress(ProcessLookupError, psutil.Error):
                    each.kill()
            child._transport.close()  # type: ignore[attr-defined]  # or unread output holds up `wait`
            await child.wait()
        await asyncio.to_thread(self._folder.remove)

    async def _watched(self, job: Job) -> dict[str, Any]:
        following = asyncio.ensure_future(self._follow(job))
        try:
            while not following.done():
                await asyncio.wait([following], timeout=_WATCH_SECONDS)
                self._check_limits(job.limits)
            return following.result()
        except TimeoutError:
            raise _StopError(reports.unfinished("timeout", 0, job.limits)) from None
        except ToolLimitError as error:
            raise _StopError(_failure("output_limit", str(error))) from None
        except _LOST:
            raise _StopError(_failure("runtime_error", "The program ended its process.")) from None
        except (ValueError, TypeError, LookupError, RecursionError):
            raise _StopError(reports.unfinished("junk", 0, job.limits)) from None
        finally:
            if not following.cancel():
                following.exception()  # a limit may have come first

    def _check_limits(self, limits: Limits) -> None:
        with contextlib.suppress(psutil.Error):  # its end is noticed when its output closes
            if self.grown_mb > limits.memory_mb:
                said = f"The program took over {limits.memory_mb:,} MB of memory."
                raise _StopError(_failure("memory", said))
            if self.recipe.runs_python and self._real.num_threads() > _MOST_THREADS:
                raise _StopError(_failure("denied", "The program started too many threads."))
        if self._folder.written() > limits.disk_mb * 2**20:
            raise _StopError(reports.unfinished("", wire.DISK_FULL, limits))

    async def _follow(self, job: Job) -> dict[str, Any]:
        loop, room = asyncio.get_running_loop(), int(job.limits.output_mb * 2**20)
        async with asyncio.timeout(job.limits.timeout) as clock:
            while True:
                kind, body = await self._receive()
                if kind == wire.RESULT:
                    return await asyncio.to_thread(reports.read_report, body)
                if kind == wire.ARTIFACT:
                    self._artifacts.add(body)
                elif kind == wire.TOOL_CALL and len(body) <= wire.MAX_TOOL_CALL_BYTES:
                    left = (clock.when() or 0) - loop.time()
                    clock.reschedule(None)
                    name, args, kwargs = decode(json.loads(body))
                    reply = await self._desk.call(str(name), (*args,), {**kwargs}, size=len(body))
                    self._send(wire.TOOL_REPLY, json.dumps(reply).encode())
                    clock.reschedule(loop.time() + left)
                else:
                    self._printed[kind] += body[:room]
                    if (room := room - len(body)) < 0:
                        raise _StopError(reports.unfinished("output_limit", 0, job.limits))

    async def _await_ready(self) -> None:
        try:
            async with asyncio.timeout(_SETUP_SECONDS):
                kind, body = await self._receive()
                while kind in (STDOUT, STDERR):
                    kind, body = await self._receive()
        except (*_LOST, TimeoutError, ValueError):
            raise SandboxUnavailableError(
                "The sandbox's process ended as it read the data. Check the files, and memory_mb."
            ) from None
        if kind != wire.READY:
            raise UsageError(body[:2000].decode(errors="replace"))

    def _send(self, kind: int, body: bytes = b"") -> None:
        self._writer.write(wire.FRAME.pack(kind, len(body)) + body)

    async def _receive(self) -> tuple[int, bytes]:
        kind, size = wire.FRAME.unpack(await self._reader.readexactly(wire.FRAME.size))
        if size > wire.MAX_FRAME_BYTES:
            raise ValueError("not a frame")
        return kind, await self._reader.readexactly(size)


def _failure(status: str, error: str) -> dict[str, Any]:
    return {"status": status, "error": error, "exit_code": 1}


def _cell(job: Job) -> bytes:
    nanoseconds, offset, zone = clock_of(job.now)
    fields = {
        "code": job.code,
        "stdin": encode(job.stdin.encode(errors="replace")),
        "variables": {name: encode(value) for name, value in job.variables.items()},
        "tools": [tool.name for tool in job.tools],
        "seed": job.seed,
        "now": nanoseconds,
        "utc_offset": offset,
        "time_zone": zone,
        "value_from": job.value_from,
        "trace": job.trace,
    }
    return json.dumps(fields).encode()
