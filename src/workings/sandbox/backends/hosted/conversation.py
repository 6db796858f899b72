"""A run or a session on a hosted service: its turns so far, and the frames that came back."""

import asyncio
import base64
import dataclasses
import os
import struct
from collections import deque
from collections.abc import Awaitable, Callable
from typing import Any, cast

from workings.core.errors import SandboxUnavailableError, WorkingsError
from workings.core.runs import Isolation, Run
from workings.guest import wire
from workings.sandbox.backends.hosted.service import (
    CannotConfineError,
    Lane,
    ServiceLimitError,
    quoted,
)
from workings.sandbox.forkserver.channel import Channel, Stopped
from workings.sandbox.forkserver.exchange import Exchange, await_ready, send_setup
from workings.sandbox.protocols import Job

_STOPS = ("timeout", "output_limit", "junk", "ended")


class Conversation:
    """Stands in for a fork server's `Channel`. `guest/courier.py` is its other end.

    Attributes:
        key: What the service holds its process under.
        turns: Those of the cells that succeeded, and of the present one.
        taken: How many of them the service has taken.
        lane: Where it did.
        hello: What the fork server said of itself, if that was asked for.
    """

    def __init__(
        self, deliver: Callable[["Conversation"], Awaitable[dict[str, Any]]], *, is_session: bool
    ) -> None:
        self.key, self.mark = os.urandom(16).hex(), os.urandom(16) if is_session else None
        self.turns: list[dict[str, Any]] = []
        self.taken = 0
        self.lane: Lane | None = None
        self.has_setup = is_session
        self.hello: Any = None
        self._deliver = deliver

    async def run(self, job: Job, hello: dict[str, Any], isolation: Isolation) -> Run:
        """Run a cell. Unless it succeeds, it is left out of the turns, and so undone."""
        self._begin(job)
        kept, channel = len(self.turns), cast(Channel, self)
        exchange = Exchange(channel, job, isolation)
        try:
            self.has_setup |= bool(job.files or job.tables)
            if kept:
                self.send(wire.COMMIT)
            elif self.has_setup:
                await send_setup(channel, job, hello, copies=True)
            exchange.send()
            try:
                await await_ready(channel)
            except Stopped:
                if self._error is None:
                    raise CannotConfineError("A confined process could not start.") from None
            except SandboxUnavailableError as error:
                raise CannotConfineError(quoted(error)) from None
            run = self._result(exchange, finished=await exchange.follow())
            if run.status == "ok":
                kept = len(self.turns)
            return run
        finally:
            if kept < len(self.turns):
                del self.turns[kept:]
                self.abandon()

    def abandon(self) -> None:
        """Have the service drop the process. A later cell begins by running the others again."""
        if self.lane is not None:
            self.lane.ended.append(self.key)
        self.key, self.taken, self.lane = os.urandom(16).hex(), 0, None

    def _begin(self, job: Job) -> None:
        self._outbox, self._inbox = bytearray(), deque[tuple[int, bytes]]()
        self._printed = bytearray(), bytearray()
        self._timeout, self._room = job.limits.timeout, int(job.limits.output_mb * 2**20)
        self._seconds, self._wait_status, self._stop = 0.0, 0, ""
        self._is_cell, self._may_go_on, self._overflowed = True, True, False
        self._has_news = asyncio.Event()
        self._error: WorkingsError | None = None

    def _result(self, exchange: Exchange, *, finished: bool) -> Run:
        if self._error is not None and not isinstance(self._error, ServiceLimitError):
            raise self._error
        run = dataclasses.replace(exchange.result(self._wait_status), seconds=self._seconds)
        if self._error is not None:
            return dataclasses.replace(run, status=self._error.status, error=str(self._error))
        if self.mark and run.status == "ok" and not finished:
            error = "The cell ended its own process, and was undone."
            return dataclasses.replace(
                run, status="runtime_error", error=error, value=None, value_source=None
            )
        return run

    async def _take_turn(self) -> None:
        turn = {
            "send": base64.b64encode(self._outbox).decode(),
            "is_cell": self._is_cell,
            "seconds": max(self._timeout - self._seconds, 0),
            "room": self._room - sum(map(len, self._printed)),
        }
        self.turns.append(turn)
        self._outbox, self._is_cell, self._may_go_on = bytearray(), False, False
        self._has_news.clear()
        try:
            reply = await self._deliver(self)
            self._read(reply, turn)
        except WorkingsError as error:  # kept aside, or `Exchange` might blame the program for it
            self._error, self._stop = error, "timeout"
        except (ValueError, TypeError, LookupError, struct.error):
            self._stop = "junk"

    def _read(self, reply: dict[str, Any], turn: dict[str, Any]) -> None:
        """An unconfined program could have written any of this."""
        self.taken, self.hello = len(self.turns), reply.get("hello")
        turn["outcome"] = str(reply["outcome"])
        self._seconds += float(reply["seconds"])
        self._overflowed |= bool(reply["overflowed"])
        self._wait_status = int(reply["wait_status"])
        self._stop = reply["stop"] if reply["stop"] in _STOPS else ""
        for printed, name in zip(self._printed, ("stdout", "stderr"), strict=True):
            printed += base64.b64decode(reply[name])[: turn["room"]]
        frames, start = base64.b64decode(reply["frames"]), 0
        while start < len(frames):
            kind, size = wire.FRAME.unpack_from(frames, start)
            start += wire.FRAME.size + size
            self._inbox.append((kind, frames[start - size : start]))
            self._may_go_on = kind == wire.TOOL_CALL and not self._stop

    # What `Exchange` asks of a channel. The clock is kept at the other end.

    def send(self, kind: int, body: bytes = b"") -> None:
        self._outbox += wire.FRAME.pack(kind, len(body)) + body
        self._has_news.set()

    async def receive(self) -> tuple[int, bytes]:
        if not self._inbox and self._may_go_on:
            await self._has_news.wait()  # a tool's reply may be on its way
            await self._take_turn()
        if not self._inbox:
            raise Stopped(self._stop or "junk")
        return self._inbox.popleft()

    def take_output(self) -> tuple[bytes, bytes, bool]:
        return bytes(self._printed[0]), bytes(self._printed[1]), self._overflowed

    async def drain(self) -> None:
        await asyncio.sleep(0)

    def allow(self, seconds: float) -> None:
        pass

    def pause(self) -> float:
        return 0
