"""One running fork server, as the host holds it."""

import array
import asyncio
import contextlib
import itertools
import json
import os
import socket
import subprocess
import tempfile
import weakref
from collections import deque
from typing import Any, Self

from workings.core.errors import SandboxUnavailableError
from workings.guest import wire
from workings.sandbox.forkserver.channel import Channel
from workings.sandbox.forkserver.launch import Launch

_START_SECONDS = 180
_STOP_SECONDS = 10
_NO_SIGNAL = getattr(socket, "MSG_NOSIGNAL", 0)
_controls: weakref.WeakSet[socket.socket] = weakref.WeakSet()


class ServerLostError(SandboxUnavailableError):
    """The fork server ended under a run, through no fault of the program's."""

    def __init__(self) -> None:
        super().__init__("The sandbox's server ended unexpectedly. Try again.")


class PreloadError(SandboxUnavailableError):
    """A module that the server needs can't be imported, however it is confined."""


class Server:
    """Hands out confined processes, and keeps a few forked ahead.

    Attributes:
        hello: What the server said of its guards and libraries.
    """

    def __init__(
        self, process: subprocess.Popen[bytes], control: socket.socket, output_bytes: int
    ) -> None:
        self.hello: dict[str, Any] = {}
        self.is_alive = True
        self.process, self._control, self._output_bytes = process, control, output_bytes
        self._loop = asyncio.get_running_loop()
        self._numbers = itertools.count()
        self._channels: set[Channel] = set()
        self._spares: deque[Channel] = deque()
        self._calculators: list[Channel] = []
        self._orders: deque[tuple[bytes, tuple[int, ...]]] = deque()
        self._replies: deque[asyncio.Future[int | None]] = deque()
        self._inbox = bytearray()
        _controls.add(control)
        control.setblocking(False)

    @classmethod
    async def start(cls, launch: Launch, config: dict[str, Any], output_bytes: int) -> Self:
        """Launch a server, and wait until it is ready."""
        with _scratch_file() as errors:
            try:
                server = cls(*launch.spawn(config, errors), output_bytes)
            except OSError as error:
                raise SandboxUnavailableError(f"{launch.command[0]}: {error.strerror}") from error
            try:
                kind, body = await server._greeting()
                if kind == wire.BAD_INPUT:
                    raise PreloadError(f"{body} Install it in the environment that programs use.")
                if kind != wire.HELLO:
                    errors.seek(0)
                    said = errors.read()[-600:].decode(errors="replace").strip()
                    raise SandboxUnavailableError(body or said) if body or said else ServerLostError
            except BaseException:
                await server.close()
                raise
        server.hello = json.loads(body)
        server._loop.add_reader(server._control, server._on_readable)
        return server

    async def _greeting(self) -> tuple[int, str]:
        data = b""
        with contextlib.suppress(OSError):
            async with asyncio.timeout(_START_SECONDS):
                while more := await self._loop.sock_recv(self._control, 65536):
                    data += more
                    if len(data) >= wire.FRAME.size:
                        kind, size = wire.FRAME.unpack_from(data)
                        if len(data) >= wire.FRAME.size + size:
                            return kind, data[wire.FRAME.size :].decode(errors="replace")
        return wire.BROKEN, ""

    def take(self, *, has_setup: bool) -> Channel:
        """A process for one run. One that needs setting up can't be a spare."""
        if not self.is_alive:
            raise ServerLostError
        if self._spares and not has_setup:
            return self._spares.popleft()
        return self._order_with_start(wire.NOTHING, 0, has_setup=has_setup)

    def take_calculator(self) -> Channel:
        """A process that has run nothing but plain arithmetic, and must never run anything else."""
        return self._calculators.pop() if self._calculators else self.take(has_setup=False)

    def keep_calculator(self, channel: Channel) -> None:
        """Keep such a process for the next program."""
        if self.is_alive:
            self._calculators.append(channel)

    def discard(self, channel: Channel, *, spares: int = 0) -> None:
        """Kill a run without waiting. The same order forks a spare, if there are too few."""
        if not self._forget(channel):
            return
        if len(self._spares) < spares:
            with contextlib.suppress(SandboxUnavailableError):
                self._spares.append(self._order_with_start(wire.DISCARD, channel.run))
                return
        self._send(wire.ORDER.pack(wire.DISCARD, channel.run, 0, False))

    def stock(self) -> None:
        """Have a spare ready."""
        if self.is_alive and not self._spares:
            self._spares.append(self._order_with_start(wire.NOTHING, 0))

    async def end(self, channel: Channel) -> int | None:
        """Kill a run and wait for that. Returns its wait status, or None if the server is lost."""
        if channel not in self._channels:
            return None
        self._channels.remove(channel)
        return await self._ask(wire.END, channel.run)

    async def interrupt(self, channel: Channel) -> bool:
        """Kill a session's current cell. False if the server is lost."""
        return (
            channel in self._channels and await self._ask(wire.INTERRUPT, channel.run) is not None
        )

    async def close(self) -> None:
        """End the server with all its runs, and wait for that."""
        self._lose()
        deadline = self._loop.time() + _STOP_SECONDS
        pause = 0.001
        while self.process.poll() is None:
            if self._loop.time() > deadline:
                self.process.kill()
            await asyncio.sleep(pause := min(2 * pause, 0.05))

    def _forget(self, channel: Channel) -> bool:
        channel.close()
        known = channel in self._channels
        self._channels.discard(channel)
        return known

    async def _ask(self, order: int, run: int) -> int | None:
        reply = self._loop.create_future()
        self._replies.append(reply)
        self._send(wire.ORDER.pack(order, run, 0, False))
        status: int | None = await reply
        return status

    def _order_with_start(self, order: int, run: int, *, has_setup: bool = False) -> Channel:
        try:
            channel = Channel(next(self._numbers) % 0xFFFFFFFF + 1, self._output_bytes)
        except OSError as error:
            raise SandboxUnavailableError(
                f"Can't start a program: {error.strerror}. Raise `ulimit -n`, or use fewer workers."
            ) from error
        self._channels.add(channel)
        self._send(wire.ORDER.pack(order, run, channel.run, has_setup), channel.theirs)
        return channel

    def _send(self, record: bytes, descriptors: tuple[int, ...] = ()) -> None:
        self._orders.append((record, descriptors))
        if len(self._orders) == 1 and not self._flush():
            self._loop.add_writer(self._control, self._on_writable)

    def _flush(self) -> bool:
        while self._orders:
            record, descriptors = self._orders[0]
            rights = (socket.SOL_SOCKET, socket.SCM_RIGHTS, array.array("i", descriptors))
            try:
                self._control.sendmsg([record], [rights] if descriptors else [], _NO_SIGNAL)
            except BlockingIOError:
                return False
            except OSError:
                self._lose()
                break
            self._orders.popleft()
            for descriptor in descriptors:
                os.close(descriptor)
        return True

    def _on_writable(self) -> None:
        if self._flush() and self.is_alive:
            self._loop.remove_writer(self._control)

    def _on_readable(self) -> None:
        try:
            data = self._control.recv(4096)
        except BlockingIOError:
            return
        except OSError:
            data = b""
        self._inbox += data
        while len(self._inbox) >= wire.REPLY.size and self._replies:
            _, status = wire.REPLY.unpack_from(self._inbox)
            del self._inbox[: wire.REPLY.size]
            if not (reply := self._replies.popleft()).done():
                reply.set_result(status)
        if not data or len(self._inbox) >= wire.REPLY.size:
            self._lose()

    def _lose(self) -> None:
        if self.is_alive:
            self.is_alive = False
            self._loop.remove_reader(self._control)
            self._loop.remove_writer(self._control)
            with contextlib.suppress(OSError):
                self._control.shutdown(socket.SHUT_RDWR)
            self._control.close()
        while self._orders:
            for descriptor in self._orders.popleft()[1]:
                os.close(descriptor)
        while self._replies:
            if not (reply := self._replies.popleft()).done():
                reply.set_result(None)
        while self._channels:
            self._channels.pop().close()
        self._spares.clear()
        self._calculators.clear()


def _scratch_file() -> Any:
    if hasattr(os, "memfd_create"):  # works where no folder is writable
        return open(os.memfd_create("errors"), "w+b")
    return tempfile.TemporaryFile()


def _let_go_after_fork() -> None:
    """A fork of the host must not keep its parent's servers alive."""
    for control in list(_controls):
        control.close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_let_go_after_fork)
