"""Carries a fork server's sockets and pipes over a container's standard input and output.

Descriptors can't be passed there. So one end of this relay stands in for the server on the host,
and the other stands in for the host in the container. What a program printed must reach the host
before its result does, so each run's bytes keep their order across its three streams.
"""

import contextlib
import os
import select
import socket
import struct
from collections import deque

from .. import wire

_HEADER = struct.Struct("<BII")  # a kind, a run, and the size of the body
_STDOUT, _STDERR, _SOCKET, _CONTROL, _TAKEN, _CLOSED = range(6)
_COUNT = struct.Struct("<I")
_READ_BYTES = 65536  # all that a pipe holds
_WINDOW_BYTES = 2**19  # bytes in flight for one run; more output blocks the program


class _Run:
    """A run's descriptors at one end, and what waits to be written to them."""

    def __init__(self, descriptors: list[int], *, sources: set[int]) -> None:
        self.descriptors, self.sources = descriptors, sources
        self.waiting: deque[tuple[int, bytes]] = deque()
        self.waiting_bytes = self.sent_bytes = 0
        self.is_stopped = False
        for descriptor in descriptors:
            os.set_blocking(descriptor, False)

    def close(self) -> None:
        for descriptor in self.descriptors:
            os.close(descriptor)


class _End:
    """Never blocks on a run, so that one which misbehaves holds up no other."""

    def __init__(self, control: socket.socket, incoming: int, outgoing: int) -> None:
        self._control, self._incoming, self._outgoing = control, incoming, outgoing
        self._runs: dict[int, _Run] = {}
        self._inbox, self._outbox = bytearray(), bytearray()
        os.set_blocking(outgoing, False)

    def serve(self) -> None:
        """Relay until either side has gone."""
        with contextlib.suppress(EOFError, ConnectionError):
            while True:
                self._step()

    def _step(self) -> None:
        ready = self._wait()
        if self._control.fileno() in ready:
            self._read_control()
        for number, run in list(self._runs.items()):
            for stream in sorted(run.sources):
                if stream in run.sources and run.descriptors[stream] in ready:
                    self._read_run(number, run, stream)
        if self._incoming in ready:
            self._read_link()
        for number, run in self._runs.items():
            self._deliver(number, run)
        if self._outbox:
            with contextlib.suppress(BlockingIOError):
                del self._outbox[: os.write(self._outgoing, self._outbox)]

    def _wait(self) -> set[int]:
        """The descriptors that can be read, once any can be read or written."""
        wanted = dict.fromkeys((self._control.fileno(), self._incoming), select.POLLIN)
        if self._outbox:
            wanted[self._outgoing] = select.POLLOUT
        for run in self._runs.values():
            if run.sent_bytes < _WINDOW_BYTES:
                wanted.update({run.descriptors[stream]: select.POLLIN for stream in run.sources})
            if run.waiting:
                descriptor = run.descriptors[run.waiting[0][0]]
                wanted[descriptor] = wanted.get(descriptor, 0) | select.POLLOUT
        poller = select.poll()
        for descriptor, events in wanted.items():
            poller.register(descriptor, events)
        return {
            descriptor
            for descriptor, events in poller.poll()
            if events & ~select.POLLOUT and wanted[descriptor] & select.POLLIN
        }

    def _send(self, kind: int, number: int = 0, body: bytes = b"") -> None:
        self._outbox += _HEADER.pack(kind, number, len(body)) + body

    def _forward(self, number: int, run: _Run, stream: int, data: bytes | None) -> None:
        if data == b"":
            run.sources.discard(stream)
        if data or (data == b"" and stream == _SOCKET):
            run.sent_bytes += len(data)
            self._send(stream, number, data)

    def _read_link(self) -> None:
        self._inbox += os.read(self._incoming, _READ_BYTES) or _gone()
        while len(self._inbox) >= _HEADER.size:
            kind, number, size = _HEADER.unpack_from(self._inbox)
            if size > _READ_BYTES or kind > _CLOSED:
                raise ValueError("the other end of the relay sent junk")
            if len(self._inbox) < (end := _HEADER.size + size):
                return
            body = bytes(self._inbox[_HEADER.size : end])
            del self._inbox[:end]
            if kind == _CONTROL:
                self._write_control(body)
            elif number in self._runs:
                self._take(kind, number, body)

    def _take(self, kind: int, number: int, body: bytes) -> None:
        run = self._runs[number]
        if kind == _CLOSED:
            self._runs.pop(number).close()
        elif kind == _TAKEN:
            run.sent_bytes -= _COUNT.unpack(body)[0]
        else:
            run.waiting.append((kind, body))
            run.waiting_bytes += len(body)
            if max(run.waiting_bytes, len(run.waiting)) > 8 * _WINDOW_BYTES:
                raise ValueError("the other end of the relay sent more than it may")

    def _deliver(self, number: int, run: _Run) -> None:
        before = run.waiting_bytes
        while run.waiting:
            stream, data = run.waiting[0]
            try:
                written = _write(run.descriptors[stream], data)
            except BlockingIOError:
                # The host reads no more output of a run that it has stopped, but awaits its socket.
                if stream == _SOCKET or not run.is_stopped:
                    break
                written = len(data)
            run.waiting_bytes -= written
            run.waiting.popleft()
            if written < len(data):
                run.waiting.appendleft((stream, data[written:]))
        if run.waiting_bytes < before:
            self._send(_TAKEN, number, _COUNT.pack(before - run.waiting_bytes))

    def _read_control(self) -> None:
        raise NotImplementedError

    def _write_control(self, body: bytes) -> None:
        raise NotImplementedError

    def _read_run(self, number: int, run: _Run, stream: int) -> None:
        raise NotImplementedError


class HostEnd(_End):
    """Takes the host's orders, and keeps the descriptors that come with them."""

    def _read_control(self) -> None:
        record, descriptors, _, _ = socket.recv_fds(self._control, wire.ORDER.size, 3)
        order, number, new_number, _ = wire.ORDER.unpack(record or _gone())
        if order != wire.NOTHING and number in self._runs:
            self._runs[number].is_stopped = True
        if new_number:
            self._runs[new_number] = _Run(descriptors, sources={_SOCKET})
        self._send(_CONTROL, 0, record)

    def _write_control(self, body: bytes) -> None:
        self._control.sendall(body)

    def _read_run(self, number: int, run: _Run, stream: int) -> None:
        data = _read(run.descriptors[stream])
        if data == b"":
            self._runs.pop(number).close()
            self._send(_CLOSED, number)
        elif data:
            run.is_stopped = False  # a session goes on
            self._forward(number, run, stream, data)


class ServerEnd(_End):
    """Passes orders to the server, with descriptors of its own making."""

    def _read_control(self) -> None:
        data = self._control.recv(_READ_BYTES)
        if not data:  # its standard error may say why
            os.set_blocking(self._outgoing, True)
            os.write(self._outgoing, self._outbox)
        self._send(_CONTROL, 0, data or _gone())

    def _write_control(self, body: bytes) -> None:
        number = wire.ORDER.unpack(body)[2]
        if not number:
            self._control.sendall(body)
            return
        pairs = [os.pipe(), os.pipe(), [end.detach() for end in socket.socketpair()]]
        self._runs[number] = _Run([pair[0] for pair in pairs], sources={_STDOUT, _STDERR, _SOCKET})
        socket.send_fds(self._control, [body], [pair[1] for pair in pairs])
        for _, theirs in pairs:
            os.close(theirs)

    def _read_run(self, number: int, run: _Run, stream: int) -> None:
        data = _read(run.descriptors[stream])
        if stream == _SOCKET:  # all that was printed before this is in the pipes by now
            for pipe in run.sources - {_SOCKET}:
                self._forward(number, run, pipe, _read(run.descriptors[pipe]))
        self._forward(number, run, stream, data)


def _read(descriptor: int) -> bytes | None:
    try:
        return os.read(descriptor, _READ_BYTES)
    except BlockingIOError:
        return None
    except OSError:
        return b""


def _write(descriptor: int, data: bytes) -> int:
    """An empty write stands for the end of a socket. What nobody is left to read is dropped."""
    try:
        if data:
            return os.write(descriptor, data)
        with socket.socket(fileno=os.dup(descriptor)) as ended:
            ended.shutdown(socket.SHUT_WR)
    except BlockingIOError:
        raise
    except OSError:
        pass
    return len(data)


def _gone() -> bytes:
    raise EOFError
