"""The host's ends of one run's socket and output pipes. All that arrives on them is untrusted."""

import asyncio
import os
import socket
from collections import deque
from collections.abc import Callable

from workings.guest import wire

_READ_BYTES = 65536
_NO_SIGNAL = getattr(socket, "MSG_NOSIGNAL", 0)
_QUICK_SECONDS = 0.01  # output pipes are polled only after this, so quick runs skip that cost
_MAX_UNREAD_BYTES = wire.MAX_FRAME_BYTES + wire.MAX_ARTIFACT_BYTES + 2**20


class Stopped(Exception):
    """No more frames will come: the `reason` is "timeout", "output_limit", "junk" or "ended"."""

    def __init__(self, reason: str) -> None:
        self.reason = reason


class Channel:
    """Never blocks the loop, whatever the other end does or fails to do.

    Attributes:
        mark: In a session, what its backup sends on taking over.
        takeover: The wait status that came with the mark.
        uses: How many plain arithmetic programs its process has been offered.
    """

    def __init__(self, run: int, output_bytes: int) -> None:
        self.run = run
        self.mark: bytes | None = None
        self.takeover: int | None = None
        self.is_closed = False
        self.uses = 0
        self._loop = asyncio.get_running_loop()
        self._socket, stdout, stderr, self.theirs = _open_streams()
        self._printed = {stdout: bytearray(), stderr: bytearray()}
        self._output_bytes = self._room = output_bytes
        self._inbox = bytearray()
        self._outbox: deque[memoryview] = deque()
        self._watched: set[int] = set()
        self._reason: str | None = None
        self._waiter: asyncio.Future[None] | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._deadline = 0.0
        self._is_timed = False

    def send(self, kind: int, body: bytes = b"") -> None:
        """Queue a frame."""
        header = wire.FRAME.pack(kind, len(body))
        for part in (header + body,) if len(body) < _READ_BYTES else (header, body):
            self.send_raw(part)

    def send_raw(self, data: bytes) -> None:
        """Queue bytes."""
        self._outbox.append(memoryview(data))
        if len(self._outbox) == 1 and not self._write():
            self._loop.add_writer(self._socket, self._on_writable)

    async def drain(self) -> None:
        """Wait until all that was queued has been sent."""
        while self._outbox and self._reason is None:
            await self._wait()

    async def receive(self) -> tuple[int, bytes]:
        """The next frame's kind and body."""
        if not (self._waiter or self._inbox or self.is_closed):  # a spare has greeted already
            self._on_readable(self._socket.fileno())
        while True:
            if len(self._inbox) >= wire.FRAME.size:
                kind, size = wire.FRAME.unpack_from(self._inbox)
                end = wire.FRAME.size + size
                if size > wire.MAX_FRAME_BYTES or not wire.READY <= kind <= wire.RESULT:
                    raise Stopped("junk")
                if len(self._inbox) >= end:
                    body = bytes(self._inbox[wire.FRAME.size : end])
                    del self._inbox[:end]
                    return kind, body
            if self._reason is not None:
                raise Stopped(self._reason)
            await self._wait()

    def allow(self, seconds: float) -> None:
        """Stop waiting this long from now."""
        self._cancel_timer()
        self._deadline, self._is_timed = self._loop.time() + seconds, not self.is_closed
        if self._waiter is not None and not self._waiter.done():
            self._start_timer()

    def pause(self) -> float:
        """Stop the clock, and return the seconds that were left."""
        self._cancel_timer()
        self._is_timed = False
        return self._deadline - self._loop.time()

    def take_output(self) -> tuple[bytes, bytes, bool]:
        """Standard output and error since last time, and whether they passed the limit."""
        self._empty_pipes()
        stdout, stderr = map(bytes, self._printed.values())
        overflowed, self._room = self._room < 0, self._output_bytes
        for printed in self._printed.values():
            printed.clear()
        return stdout, stderr, overflowed

    def discard_output(self) -> None:
        """Empty the pipes."""
        self.take_output()

    async def await_takeover(self, seconds: float) -> bool:
        """Drop all that comes until a session's backup speaks, and say whether it did."""
        self.allow(seconds)
        self._reason = None
        while self.takeover is None and self._reason in (None, "output_limit", "junk"):
            del self._inbox[:-64]  # the tail may be the start of the mark, so it is kept
            self._reason = None
            await self._wait()
        self.pause()
        return self.takeover is not None

    def resume(self) -> None:
        """Answer the backup's mark, and carry on with it."""
        assert self.mark is not None
        self._inbox.clear()
        self._reason = self.takeover = None
        self.send_raw(self.mark)

    def stop(self, reason: str) -> None:
        """Make `receive` raise once it has no whole frame left."""
        self._reason = self._reason or reason
        self._wake()

    def close(self) -> None:
        """Release the descriptors. What was printed can still be taken."""
        if self.is_closed:
            return
        self._empty_pipes()
        self.is_closed = True
        self.pause()
        self.stop("ended")
        for descriptor in self._watched:
            self._loop.remove_reader(descriptor)
        if self._outbox:
            self._loop.remove_writer(self._socket)
            self._outbox.clear()
        self._socket.close()
        for pipe in self._printed:
            os.close(pipe)

    def _empty_pipes(self) -> None:
        for pipe in self._printed:
            while self._room >= 0 and not self.is_closed and self._read_pipe(pipe):
                pass

    async def _wait(self) -> None:
        if self.is_closed:
            self._reason = "ended"
            return
        self._watch(self._socket.fileno(), self._on_readable)
        self._start_timer()
        self._waiter = self._loop.create_future()
        await self._waiter

    def _wake(self) -> None:
        if self._waiter is not None and not self._waiter.done():
            self._waiter.set_result(None)

    def _watch(self, descriptor: int, callback: Callable[[int], object]) -> None:
        if descriptor not in self._watched:
            self._watched.add(descriptor)
            self._loop.add_reader(descriptor, callback, descriptor)

    def _unwatch(self, descriptor: int) -> None:
        if descriptor in self._watched:
            self._watched.remove(descriptor)
            self._loop.remove_reader(descriptor)

    def _start_timer(self) -> None:
        """Only a wait needs one, and a frame that has come already needs no wait."""
        if self._is_timed and self._timer is None:
            soon = min(self._deadline, self._loop.time() + _QUICK_SECONDS)
            self._timer = self._loop.call_at(soon, self._on_timer)

    def _cancel_timer(self) -> None:
        if self._timer is not None:
            self._timer.cancel()
            self._timer = None

    def _on_timer(self) -> None:
        for pipe in self._printed:
            self._watch(pipe, self._read_pipe)
        if self._deadline > self._loop.time():
            self._timer = self._loop.call_at(self._deadline, self._on_timer)
        else:
            self.stop("timeout")

    def _on_readable(self, descriptor: int) -> None:
        try:
            data = self._socket.recv(_READ_BYTES)
        except BlockingIOError:
            return
        except OSError:
            data = b""
        self._inbox += data
        if not data or len(self._inbox) > _MAX_UNREAD_BYTES:
            self._unwatch(descriptor)
            self.stop("junk" if data else "ended")
        elif self.mark is not None:
            self._look_for(self.mark)
        self._wake()

    def _look_for(self, mark: bytes) -> None:
        """A backup says nothing after its mark and status, so they can only come last."""
        size = len(mark) + wire.STATUS.size
        if self._inbox[-size : -wire.STATUS.size] == mark:
            (self.takeover,) = wire.STATUS.unpack(self._inbox[-wire.STATUS.size :])
            del self._inbox[-size:]
            self.stop("ended")

    def _read_pipe(self, pipe: int) -> bool:
        try:
            data = os.read(pipe, _READ_BYTES)
        except BlockingIOError:
            return False
        self._printed[pipe] += data[: max(self._room, 0)]
        self._room -= len(data)
        if not data or self._room < 0:
            self._unwatch(pipe)
        if self._room < 0 and self._is_timed:
            self.stop("output_limit")
        return bool(data)

    def _write(self) -> bool:
        """Send what the socket will take. True if nothing is left."""
        try:
            while self._outbox:
                sent = self._socket.send(self._outbox[0], _NO_SIGNAL)
                if sent == len(self._outbox[0]):
                    self._outbox.popleft()
                else:
                    self._outbox[0] = self._outbox[0][sent:]
        except BlockingIOError:
            return False
        except OSError:  # the reading side will find that it has ended
            self._outbox.clear()
        return True

    def _on_writable(self) -> None:
        if self._write():
            self._loop.remove_writer(self._socket)
            self._wake()


def _open_streams() -> tuple[socket.socket, int, int, tuple[int, int, int]]:
    """Our socket and two pipes, and the run's ends of them."""
    ours, theirs = socket.socketpair()
    pipes: list[int] = []
    try:
        for _ in range(2):
            pipes += os.pipe()
    except OSError:
        for descriptor in (ours.detach(), theirs.detach(), *pipes):
            os.close(descriptor)
        raise
    for descriptor in (ours.fileno(), pipes[0], pipes[2]):
        os.set_blocking(descriptor, False)
    return ours, pipes[0], pipes[2], (pipes[1], pipes[3], theirs.detach())
