"""The life of one run's process: be confined, take the inputs, run cells, report."""

import _socket
import errno
import json
import marshal
import os
import sys
from collections.abc import Callable
from os import _exit, dup2
from typing import Any, NoReturn, TextIO

from .. import repeatable, tool_calls, wire
from ..codec.decoding import decode
from ..codec.encoding import encode
from ..codec.placeholders import Symbolic
from ..confinement.base import Confinement
from ..languages import DECLINED, BaseInterpreter, Cell, Report, failures
from ..wire import CHANNEL, InputError
from . import artifacts, checkpoints, prefaulting

_REHEARSALS = 20
_to_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class Worker:
    """Made once in the server. Each fork of it serves one run, or one session."""

    def __init__(
        self, config: dict[str, Any], confinement: Confinement, kind: type[BaseInterpreter]
    ) -> None:
        self._confinement = confinement
        self._may_fork = config["processes"] > 0
        sys.set_int_max_str_digits(0)
        for name, descriptor in (("stdout", 1), ("stderr", 2)):
            vars(sys)[name] = vars(sys)[f"__{name}__"] = _stream_for_a_pipe(descriptor)
        self._interpreter = kind(config)
        self._has_tools = False
        self.likely_pages: prefaulting.Ranges = []

    def rehearse(self) -> None:
        """Go through a run's motions in the server, until Python has specialised them.

        Code that is not yet specialised writes to many more pages, which a fork must copy.
        """
        if not self._interpreter.rehearsals:
            return
        kept, (host, ours) = os.dup(wire.CHANNEL), _socket.socketpair()
        dup2(ours.fileno(), wire.CHANNEL, False)
        # What a library left in the server's folder is no program's output.
        outputs = artifacts.Outputs(self._confinement.folder, is_empty=False)
        for code in self._interpreter.rehearsals * _REHEARSALS:
            self._interpreter.forget()
            wire.send(wire.CELL, marshal.dumps(tuple(Cell(code))), host.fileno())
            self._open({}, [], False)
            self._outputs = outputs
            self._serve_once()
            host.recv(65536)
        self._interpreter.forget()
        dup2(kept, wire.CHANNEL, False)
        os.close(kept)
        host.close()
        ours.close()

    def main(self, run: int, descriptors: tuple[int, ...], has_setup: bool) -> NoReturn:
        """Serve a run, and never return into the server's code."""
        try:
            dup2(descriptors[0], 1)
            dup2(descriptors[1], 2)
            dup2(descriptors[2], CHANNEL, False)
            try:
                if has_setup:
                    mark = self._set_up(run)
                else:
                    mark = None
                    self._confinement.enter_run(run, {}, session=False)
                    self._open({}, [], False)
            except Exception as error:
                kind = wire.BAD_INPUT if isinstance(error, InputError) else wire.BROKEN
                wire.send(kind, (str(error) or repr(error)).encode(errors="replace"))
                raise
            if mark is None:
                self._serve_once()
                _exit(0)
            self._serve_session(mark)
        finally:
            _exit(1)

    def _set_up(self, run: int) -> bytes | None:
        """Take a run's inputs. Returns its mark, if it is a session."""
        setup = marshal.loads(wire.receive())
        mark: bytes | None = setup["mark"]
        self._confinement.enter_run(run, setup["files"], session=mark is not None)
        tables = {name: _receive_table(name, how) for name, how in setup["tables"].items()}
        self._open(tables, list(setup["files"]), mark is not None)
        return mark

    def _open(self, tables: dict[str, Any], files: list[str], session: bool) -> None:
        self._interpreter.open(tables, files, session=session)
        is_empty = not (tables or files or session)
        self._outputs = artifacts.Outputs(self._confinement.folder, is_empty=is_empty)

    def _serve_once(self) -> None:
        wire.send(wire.READY)
        if self.likely_pages:
            prefaulting.copy_while_waiting(self.likely_pages)
        while self._run_cell().shares_process:
            self._interpreter.forget()

    def _serve_session(self, mark: bytes) -> NoReturn:
        backups = checkpoints.Backups(mark)
        if not self._may_fork:
            os.fork = _refuse_to_fork
        while True:
            backups.renew()
            wire.send(wire.READY)
            self._run_cell()
            wire.receive()  # the host commits the cell, or else interrupts this process

    def _run_cell(self) -> Cell:
        cell = Cell(*marshal.loads(wire.receive()))
        process = os.getpid()
        report = self._evaluate(cell)
        if os.getpid() != process:  # a process that the program forked has reached the end
            os._exit(0)
        if not cell.shares_process:
            self._outputs.send(report)
        body = _serialise(report)
        with tool_calls.calling:
            wire.send(wire.DECLINED if report is DECLINED else wire.RESULT, body)
        return cell

    def _evaluate(self, cell: Cell) -> Report:
        try:
            repeatable.start(cell.seed, cell.now, cell.utc_offset, cell.time_zone)
            if cell.stdin:
                _feed(cell.stdin)
            # A session gets its tools once, or they would replace a variable of the same name.
            tools = {} if self._has_tools else {name: _tool(name) for name in cell.tools}
            self._has_tools = bool(cell.tools)
            if cell.variables or tools:
                variables = {name: decode(data, _revive) for name, data in cell.variables.items()}
                self._interpreter.bind(variables, tools)
            return self._interpreter.run(cell)
        except BaseException as error:
            return failures.describe(error)
        finally:
            _flush()
            if "open(" in cell.code or "io." in cell.code:  # it may write to a stream of its own
                artifacts.flush_open_files()


def _stream_for_a_pipe(descriptor: int) -> TextIO:
    """A stream learns once whether it can seek, so it must be made on what a run will give it."""
    kept, ends = os.dup(descriptor), os.pipe()
    os.dup2(ends[1], descriptor)
    # Buffered by the line, so that a killed program's output is not lost.
    stream = open(descriptor, "w", 1, "utf-8", "backslashreplace", closefd=False)  # noqa: SIM115
    os.dup2(kept, descriptor)
    for each in (kept, *ends):
        os.close(each)
    return stream


def _refuse_to_fork() -> NoReturn:
    """Seccomp must let a session fork. A cell that gets round this is still limited in number."""
    raise PermissionError(errno.EPERM, os.strerror(errno.EPERM))


def _serialise(report: Report) -> bytes:
    try:
        body = _to_json(report).encode()
        if len(body) <= wire.MAX_FRAME_BYTES:
            return body
    except MemoryError:
        pass
    return _to_json(failures.too_large()).encode()


def _flush() -> None:
    for stream in (sys.stdout, sys.stderr, sys.__stdout__):
        try:  # noqa: SIM105 (every run passes here, and `suppress` costs it pages)
            stream.flush()  # type: ignore[union-attr]
        except Exception:
            pass


def _feed(data: bytes) -> None:
    """Make standard input a real file, so that it works by descriptor and in a subprocess."""
    with open(".stdin", "wb") as file:
        file.write(data)
    with open(".stdin", "rb") as file:
        os.dup2(file.fileno(), 0)


def _receive_table(name: str, how: str) -> Any:
    import pickle

    try:
        data = wire.receive()
        return pickle.loads(data) if how == "pickle" else decode(json.loads(data))
    except MemoryError as error:
        raise InputError(f"The table {name} doesn't fit in memory. Raise memory_mb.") from error
    except ModuleNotFoundError as error:
        advice = "Install it in the environment that programs use."
        raise InputError(f"Tables need {error.name}. {advice}") from error
    except Exception as error:
        raise InputError(f"The sandbox can't load the table {name}: {error}.") from error


def _revive(symbolic: Symbolic) -> Any:
    import sympy

    try:
        return sympy.sympify(symbolic.text)
    except Exception:
        return symbolic


class ToolError(Exception):
    """A host tool failed."""


def _tool(name: str) -> Callable[..., Any]:
    def call(*args: Any, **kwargs: Any) -> Any:
        named = {key: encode(value) for key, value in kwargs.items()}
        request = _to_json([name, [encode(value) for value in args], named]).encode()
        if len(request) + wire.CALL_NUMBER.size > wire.MAX_TOOL_CALL_BYTES:
            raise ToolError(f"{name}'s arguments take over {wire.MAX_TOOL_CALL_BYTES >> 20} MB")
        result, error = tool_calls.call_host(request)
        if error is None:
            return decode(result, _revive)
        raise failures.raised_by_tool(error, ToolError)

    call.__name__ = call.__qualname__ = name
    return call
