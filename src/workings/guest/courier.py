"""Drives fork servers on a hosted service, for a host that can only ask and be answered.

The host's side of a run is a list of turns. A turn sends a cell or a tool's reply, and ends with
the next tool call or result. A run is held here between turns. Where the service has forgotten it,
the host sends every turn again, and each must end as it did before.
"""

import contextlib
import hashlib
import importlib.metadata
import importlib.util
import itertools
import json
import os
import select
import socket
import subprocess
import sys
import tempfile
import time
from base64 import b64decode, b64encode
from typing import Any

from . import wire

SETUP_SECONDS = 120
_MOST_SERVERS, _MOST_HELD = 8, 16
_READ_BYTES = 65536
_MOST_REPLY_BYTES = wire.MAX_FRAME_BYTES + wire.MAX_ARTIFACT_BYTES + 2**20
_BOOT = os.path.join(os.path.dirname(__file__), "boot.py")

_servers: dict[str, "_Server"] = {}  # both of these have the least recently used first
_held: dict[str, "_Run"] = {}


class _Problem(Exception):
    """Its arguments are a word that the host knows, and the details."""


def answer(request: dict[str, Any]) -> dict[str, Any]:
    """Take the request's turns, and say how the last one went."""
    for key in _held.keys() & request["ended"]:
        _held.pop(key).end()
    run = _held.pop(request["key"], None)
    try:
        if run is None or not run.server.is_alive or run.turns != request["start"]:
            if request["start"]:
                raise _Problem("forgotten", "")
            if run is not None:
                run.end()
            run = _Run(_server_for(request["config"], request["environment"]), request)
        *earlier, last = request["turns"]
        for turn in earlier:
            if run.take(turn)["outcome"] != turn["outcome"]:
                raise _Problem("diverged", "")
        reply = run.take(last)
        if request["greet"]:
            reply["hello"] = run.server.hello | {"tables": _table_libraries()}
        if reply["outcome"] and (reply["outcome"] != "ok" or request["mark"]):
            _held[request["key"]], run = run, None
            if len(_held) > _MOST_HELD:
                _held.pop(next(iter(_held))).end()
        return reply
    except _Problem as problem:
        return {"problem": problem.args[0], "detail": problem.args[1]}
    finally:
        if run is not None:
            run.end()


def _server_for(config: dict[str, Any], environment: dict[str, str]) -> "_Server":
    key = json.dumps(config)
    server = _servers.pop(key, None)
    _servers[key] = server if server and server.is_alive else _Server(config, environment)
    if len(_servers) > _MOST_SERVERS:
        _servers.pop(next(iter(_servers))).close()
    return _servers[key]


def _table_libraries() -> list[Any]:
    """What decides whether the host's pickled tables can be read here, without loading pandas."""
    try:
        versions = [importlib.metadata.version(name) for name in ("pandas", "numpy")]
    except importlib.metadata.PackageNotFoundError:
        return []
    return [*versions, importlib.util.find_spec("pyarrow") is not None]


class _Server:
    def __init__(self, config: dict[str, Any], environment: dict[str, str]) -> None:
        packages = [os.path.abspath(entry) for entry in sys.path if os.path.isdir(entry)]
        if not config["unconfined"]:  # the others are projects and homes
            packages = [each for each in packages if each.endswith("-packages")]
        here = {"packages": packages, "temporary": tempfile.gettempdir(), "root": not os.geteuid()}
        loader = {name: os.environ[name] for name in ("LD_LIBRARY_PATH",) if name in os.environ}
        self.numbers = itertools.count(1)
        self.control, theirs = socket.socketpair()
        self.control.settimeout(SETUP_SECONDS)
        with theirs, tempfile.TemporaryFile() as errors:
            self._process = subprocess.Popen(
                [sys.executable, "-S", _BOOT, json.dumps(config | here)],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=errors,
                env=environment | loader,
                cwd="/",
                start_new_session=True,
            )
            theirs.close()
            kind, body = wire.BROKEN, b""
            with contextlib.suppress(OSError):
                kind, size = wire.FRAME.unpack(self.read(wire.FRAME.size))
                body = self.read(size)
            if kind != wire.HELLO:
                self.close()
                errors.seek(0)
                said = (body or errors.read())[-400:].decode(errors="replace").strip()
                raise _Problem("missing" if kind == wire.BAD_INPUT else "broken", said)
        self.hello: dict[str, Any] = json.loads(body)

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def read(self, size: int) -> bytes:
        data = b""
        while len(data) < size:
            if not (more := self.control.recv(size - len(data))):
                raise ConnectionResetError
            data += more
        return data

    def close(self) -> None:
        self.control.close()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(10)


class _Run:
    """One confined process, and our ends of its socket and pipes."""

    def __init__(self, server: _Server, request: dict[str, Any]) -> None:
        self.server, self.turns = server, 0
        self._number, self._mark = next(server.numbers), bytes.fromhex(request["mark"])
        self._wait_status: int | None = None
        self._takeover: int | None = None
        self._inbox, self._outbox = bytearray(), bytearray()
        pairs = [os.pipe(), os.pipe(), [end.detach() for end in socket.socketpair()]]
        *self._pipes, self._socket = (ours for ours, _ in pairs)
        order = wire.ORDER.pack(wire.NOTHING, 0, self._number, request["has_setup"])
        socket.send_fds(server.control, [order], [theirs for _, theirs in pairs])
        for ours, theirs in pairs:
            os.set_blocking(ours, False)
            os.close(theirs)

    def take(self, turn: dict[str, Any]) -> dict[str, Any]:
        """`outcome` is "ok" for a cell that succeeded, a tool call's hash, or else empty."""
        self.turns += 1
        self._printed = {pipe: bytearray() for pipe in self._pipes}
        self._room, self._frames = turn["room"], bytearray()
        self._started, self._outcome = time.monotonic(), ""
        self._outbox += b64decode(turn["send"])
        stop = self._follow(turn["seconds"], awaits_ready=turn["is_cell"])
        seconds = time.monotonic() - self._started
        for pipe in self._pipes:
            while self._room >= 0 and self._read_pipe(pipe):
                pass
        stdout, stderr = (b64encode(data).decode() for data in self._printed.values())
        return {
            "frames": b64encode(self._frames).decode(),
            "stdout": stdout,
            "stderr": stderr,
            "overflowed": self._room < 0,
            "seconds": seconds,
            "stop": stop,
            "wait_status": self.end() if stop else 0,
            "outcome": self._outcome,
        }

    def _follow(self, seconds: float, *, awaits_ready: bool) -> str:
        """Returns why no more frames will come, or nothing if the turn ended with one."""
        poller = select.poll()  # select() can't take the high descriptors of a busy kernel
        for descriptor in (*self._pipes, self._socket):
            poller.register(descriptor, select.POLLIN)
        while True:
            left = self._started + (SETUP_SECONDS if awaits_ready else seconds) - time.monotonic()
            if self._room < 0 or left <= 0:
                return "output_limit" if self._room < 0 else "timeout"
            poller.modify(self._socket, select.POLLIN | (select.POLLOUT if self._outbox else 0))
            for descriptor, events in poller.poll(1000 * min(left, 60)):
                if descriptor != self._socket:
                    if not self._read_pipe(descriptor):
                        poller.unregister(descriptor)
                elif events == select.POLLOUT:
                    with contextlib.suppress(OSError):  # reading will find that it has ended
                        del self._outbox[: os.write(descriptor, self._outbox)]
                elif not self._read_socket():
                    return "ended"
            while len(self._inbox) >= wire.FRAME.size:
                kind, size = wire.FRAME.unpack_from(self._inbox)
                if not wire.READY <= kind <= wire.RESULT:
                    return "junk"
                if len(self._frames) + size > _MOST_REPLY_BYTES:
                    return "junk"
                if len(self._inbox) < (end := wire.FRAME.size + size):
                    break
                body = bytes(self._inbox[wire.FRAME.size : end])
                self._frames += self._inbox[:end]
                del self._inbox[:end]
                if kind == wire.READY and awaits_ready:
                    self._started, awaits_ready = time.monotonic(), False
                elif kind != wire.ARTIFACT:
                    self._outcome = _outcome(kind, body)
                    return ""

    def _read_socket(self) -> bool:
        """False once the cell's process has ended. In a session, its backup says so."""
        try:
            data = os.read(self._socket, _READ_BYTES)
        except OSError:
            return False
        self._inbox += data
        size = wire.STATUS.size
        if self._mark and self._inbox[-len(self._mark) - size : -size] == self._mark:
            (self._takeover,) = wire.STATUS.unpack(self._inbox[-size:])
            return False
        return bool(data)

    def _read_pipe(self, pipe: int) -> bool:
        try:
            data = os.read(pipe, _READ_BYTES)
        except OSError:
            return False
        self._printed[pipe] += data[: max(self._room, 0)]
        self._room -= len(data)
        return bool(data)

    def end(self) -> int:
        """Kill the process, if that has not been done, and return its wait status."""
        if self._wait_status is None:
            self._wait_status = 9
            with contextlib.suppress(OSError):
                self.server.control.sendall(wire.ORDER.pack(wire.END, self._number, 0, False))
                self._wait_status = wire.REPLY.unpack(self.server.read(wire.REPLY.size))[1]
            for descriptor in (*self._pipes, self._socket):
                os.close(descriptor)
        return self._wait_status if self._takeover is None else self._takeover


def _outcome(kind: int, body: bytes) -> str:
    if kind == wire.TOOL_CALL:
        return hashlib.sha256(body).hexdigest()[:32]
    with contextlib.suppress(ValueError, AttributeError, RecursionError):
        if kind == wire.RESULT and json.loads(body).get("status", "ok") == "ok":
            return "ok"
    return ""
