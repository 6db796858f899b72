"""The conversation with one confined process: its inputs, a cell, tool calls and the result."""

import asyncio
import functools
import importlib.util
import io
import json
import marshal
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from workings.core.errors import SandboxUnavailableError, UsageError
from workings.core.runs import Isolation, Run
from workings.core.time_zones import clock_of
from workings.core.values import decode, encode
from workings.guest import wire
from workings.sandbox.forkserver import reports
from workings.sandbox.forkserver.channel import Channel, Stopped
from workings.sandbox.protocols import Job
from workings.sandbox.toolcalls import CallsAtOnce, ToolDesk, ToolLimitError

T = TypeVar("T")

SETUP_SECONDS = 300
_CHUNK_BYTES = 2**20
_INLINE_BYTES = 100_000  # more than this is parsed off the loop
_MARSHAL_VERSION = 4


async def send_setup(channel: Channel, job: Job, hello: dict[str, Any], *, copies: bool) -> None:
    """Send a job's files and tables. With `copies`, the sandbox can't reach the host's files."""
    channel.allow(SETUP_SECONDS)
    sources = {name: _source(given, copies) for name, given in job.files.items()}
    how = "pickle" if job.tables and hello["tables"] == _table_libraries() else "json"
    setup = {"files": sources, "tables": dict.fromkeys(job.tables, how), "mark": channel.mark}
    channel.send(wire.SETUP, marshal.dumps(setup, _MARSHAL_VERSION))
    for name, size in sources.items():
        if isinstance(size, int):
            await _send_file(channel, job.files[name], size)
    for name, frame in job.tables.items():
        channel.send(wire.TABLE, await asyncio.to_thread(pack_table, name, frame, how))
        await channel.drain()


def _source(given: Path | bytes, copies: bool) -> str | int:
    if isinstance(given, bytes):
        return len(given)
    return given.stat().st_size if copies else str(given)


async def _send_file(channel: Channel, given: Path | bytes, size: int) -> None:
    with io.BytesIO(given) if isinstance(given, bytes) else given.open("rb") as file:
        while size:
            chunk = file.read(min(size, _CHUNK_BYTES))
            if not chunk:
                raise UsageError(f"{given!s} shrank while it was being read. Try again.")
            size -= len(chunk)
            channel.send(wire.CHUNK, chunk)
            await channel.drain()


def _table_libraries() -> list[Any]:
    versions = [sys.modules[name].__version__ for name in ("pandas", "numpy")]
    return [*versions, importlib.util.find_spec("pyarrow") is not None]


def pack_table(name: str, frame: Any, how: str) -> bytes:
    """A DataFrame as the body of a frame, by `pickle` or as `json`."""
    from workings.tables import pickled

    try:
        return pickled(frame) if how == "pickle" else json.dumps(encode(frame)).encode()
    except Exception as error:
        raise UsageError(f"The table {name} holds something that is not data: {error}.") from error


async def await_ready(channel: Channel) -> None:
    """Wait until the process is confined. No program has run yet, so it can be believed."""
    channel.allow(SETUP_SECONDS)
    kind, body = await channel.receive()
    channel.pause()
    if kind == wire.BAD_INPUT:
        raise UsageError(body.decode(errors="replace"))
    if kind != wire.READY:
        reason = body[:500].decode(errors="replace")
        raise SandboxUnavailableError(f"The sandbox can't confine a program: {reason}.")


class Exchange:
    """One cell, from sending it to its `Run`."""

    def __init__(self, channel: Channel, job: Job, isolation: Isolation) -> None:
        self._channel, self._job, self._isolation = channel, job, isolation
        self.desk = ToolDesk(job.tools)
        reply = functools.partial(channel.send, wire.TOOL_REPLY)
        self._calls = CallsAtOnce(self.desk, channel, reply)
        self._artifacts = reports.Artifacts()
        self._report: dict[str, Any] | None = None
        self._failure: dict[str, Any] | None = None
        self.stop = ""
        self._seconds = 0.0

    def send(self, *, shares_process: bool = False) -> None:
        """Send the cell, which the process takes up once it is ready."""
        job = self._job
        nanoseconds, offset, zone = clock_of(job.now)
        cell = (
            str.__str__(job.code),
            job.stdin.encode(errors="replace"),
            {name: encode(value) for name, value in job.variables.items()},
            tuple(tool.name for tool in job.tools),
            job.seed,
            nanoseconds,
            offset,
            job.value_from,
            job.trace,
            shares_process,
            zone,
        )
        self._shares_process = shares_process
        self._channel.send(wire.CELL, marshal.dumps(cell, _MARSHAL_VERSION))

    async def follow(self) -> bool:
        """Serve the cell until it ends. False if it gave no result, and may still be running."""
        started = time.perf_counter()
        self._channel.allow(self._job.limits.timeout)
        try:
            async with self._calls:
                while self._report is None:
                    await self._handle(*await self._channel.receive())
        except Stopped as stopped:
            self.stop = stopped.reason
        except ToolLimitError as error:
            self._failure = {"status": "output_limit", "error": str(error), "exit_code": 1}
        except (ValueError, TypeError, LookupError, RecursionError):
            self.stop = "junk"
        self._channel.pause()
        self._seconds = time.perf_counter() - started
        return self._report is not None

    async def _handle(self, kind: int, body: bytes) -> None:
        if kind == wire.RESULT:
            self._report = await _parse(reports.read_report, body)
        elif kind == wire.DECLINED and self._shares_process:
            raise Stopped("declined")
        elif kind == wire.ARTIFACT:
            self._artifacts.add(body)
        elif kind == wire.TOOL_CALL and self._job.tools and len(body) <= wire.MAX_TOOL_CALL_BYTES:
            name, args, kwargs = await _parse(_read_call, body[wire.CALL_NUMBER.size :])
            (number,) = wire.CALL_NUMBER.unpack_from(body)
            await self._calls.start(number, name, args, kwargs, size=len(body))
        else:
            raise Stopped("junk")

    def result(self, wait_status: int = 0) -> Run:
        """The run. `wait_status` tells how a process that gave no result ended."""
        job = self._job
        stdout, stderr, overflowed = self._channel.take_output()
        if overflowed:
            report = reports.unfinished("output_limit", wait_status, job.limits)
        else:
            report = (
                self._report
                or self._failure
                or reports.unfinished(self.stop, wait_status, job.limits)
            )
        output, errors = stdout.decode(errors="replace"), stderr.decode(errors="replace")
        left_out = report.pop("left_out", 0) + self._artifacts.left_out
        note = f"[{left_out} files or figures were left out]\n" if left_out else ""
        reports.settle(report, output, errors, job.language)
        return Run(
            **report,
            stdout=output,
            stderr=errors + note,
            artifacts=tuple(self._artifacts.kept.values()),
            tool_calls=tuple(self.desk.calls),
            seed=job.seed,
            now=job.now,
            seconds=self._seconds,
            limits=job.limits,
            isolation=self._isolation,
        )


async def _parse(read: Callable[[bytes], T], body: bytes) -> T:
    return read(body) if len(body) < _INLINE_BYTES else await asyncio.to_thread(read, body)


def _read_call(body: bytes) -> tuple[str, tuple[Any, ...], dict[str, Any]]:
    match json.loads(body):
        case [str(name), list(args), dict(kwargs)]:
            return name, tuple(map(decode, args)), {key: decode(kwargs[key]) for key in kwargs}
    raise ValueError("not a tool call")
