"""Takes data and cells from standard input, and sends back what they print, make and come to."""

import _thread
import contextlib
import importlib
import io
import json
import os
import pickle
import queue
import sys
from collections.abc import Callable
from typing import Any

from .. import wire
from ..codec.decoding import decode
from ..codec.encoding import encode
from ..forkserver.artifacts import Outputs
from ..languages import BaseInterpreter, Cell, Report, failures
from . import STDERR, STDOUT, UNLOAD

_sending, _calling = _thread.allocate_lock(), _thread.allocate_lock()
_frames: queue.SimpleQueue[tuple[int, bytes]] = queue.SimpleQueue()


def main(config: dict[str, Any]) -> None:
    """Serve the host until it goes."""
    os.dup2(1, wire.CHANNEL)
    incoming = open(os.dup(0), "rb")  # noqa: SIM115
    nothing = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1):
        os.dup2(nothing, descriptor)
    sys.set_int_max_str_digits(0)
    server = _Server(config)
    os.dup2(nothing, 2)  # until now, the host reads there why this process could not start
    sys.stdout, sys.stderr = _stream(STDOUT), _stream(STDERR)
    _thread.start_new_thread(_listen, (incoming,))
    try:
        _send(wire.HELLO, str(os.getpid()).encode())
        while True:
            server.obey(*_frames.get())
    finally:
        os._exit(1)  # Python's own way out would wait for ever on the listening thread's file


class _Server:
    def __init__(self, config: dict[str, Any]) -> None:
        self._start_clock: Callable[..., None] | None = None
        if config["runs_python"]:
            from .. import repeatable

            repeatable.install()
            self._start_clock = repeatable.start
        module = importlib.import_module(config["interpreter"])
        self._interpreter: BaseInterpreter = module.Interpreter(config)
        for name in config["preload"]:
            importlib.import_module(name)
        self._tools: set[str] = set()

    def obey(self, kind: int, body: bytes) -> None:
        if kind == wire.CELL:
            report = self._evaluate(Cell(**json.loads(body)))
            self._outputs.send(report)
            _send(wire.RESULT, _serialised(report))
        elif kind == UNLOAD:
            self._interpreter.forget()
            _send(wire.READY)
        else:
            self._load(**json.loads(body))

    def _load(self, tables: list[str], files: list[str], session: bool, room: int | None) -> None:
        try:
            if room:
                _limit_address_space(room)
            frames = {name: pickle.loads(_frames.get()[1]) for name in tables}
            self._interpreter.open(frames, files, session=session)
        except Exception as error:
            said = "The data doesn't fit in memory. Raise memory_mb."
            _send(wire.BAD_INPUT, (str(error) or said).encode(errors="replace"))
        else:
            self._outputs = Outputs(os.getcwd(), is_empty=False)
            _send(wire.READY)

    def _evaluate(self, cell: Cell) -> Report:
        try:
            if self._start_clock:
                self._start_clock(cell.seed, cell.now, cell.utc_offset, cell.time_zone)
            sys.stdin = io.TextIOWrapper(io.BytesIO(decode(cell.stdin)), "utf-8")
            tools = {name: _tool(name) for name in cell.tools if name not in self._tools}
            self._tools.update(tools)
            variables = {name: decode(data) for name, data in cell.variables.items()}
            self._interpreter.bind(variables, tools)
            return self._interpreter.run(cell)
        except BaseException as error:
            return failures.describe(error)
        finally:
            for stream in (sys.stdout, sys.stderr):
                with contextlib.suppress(Exception):
                    stream.flush()


def _listen(incoming: io.BufferedReader) -> None:
    """Read in a thread, so that this process ends with the host even while a program runs."""
    try:
        while len(header := incoming.read(wire.FRAME.size)) == wire.FRAME.size:
            kind, size = wire.FRAME.unpack(header)
            _frames.put((kind, incoming.read(size)))
    finally:
        os._exit(1)


def _send(kind: int, body: bytes = b"") -> None:
    with _sending:
        wire.send(kind, body)


def _stream(kind: int) -> io.TextIOWrapper:
    class Frames(io.RawIOBase):
        def writable(self) -> bool:
            return True

        def write(self, data: Any) -> int:
            _send(kind, part := bytes(data[: 2**20]))
            return len(part)

    buffer = io.BufferedWriter(Frames())
    return io.TextIOWrapper(buffer, "utf-8", "backslashreplace", "\n", line_buffering=True)


def _serialised(report: Report) -> bytes:
    if len(body := json.dumps(report).encode()) <= wire.MAX_FRAME_BYTES:
        return body
    return json.dumps(failures.too_large()).encode()


def _limit_address_space(size: int) -> None:
    """Older releases of macOS refuse this. The host watches the memory in any case."""
    import resource

    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_AS, (size, size))


def _tool(name: str) -> Callable[..., Any]:
    def call(*args: Any, **kwargs: Any) -> Any:
        request = json.dumps(encode((name, args, kwargs))).encode()
        if len(request) > wire.MAX_TOOL_CALL_BYTES:
            raise ValueError(f"{name}'s arguments take over {wire.MAX_TOOL_CALL_BYTES >> 20} MB")
        with _calling:
            _send(wire.TOOL_CALL, request)
            result, error = json.loads(_frames.get()[1])
        if error is None:
            return decode(result)
        raise failures.raised_by_tool(error, RuntimeError)

    call.__name__ = call.__qualname__ = name
    return call
