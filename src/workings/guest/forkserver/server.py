"""The fork server: it loads libraries once, then forks and ends runs as the host orders.

Its parent, the warden, outlives it only to clear up. Both end when the host's socket closes.
"""

import _socket
import contextlib
import gc
import json
import os
import select
import signal
import struct
import sys
import time
from typing import Any, NoReturn

from .. import repeatable, wire
from ..confinement import linux
from ..confinement.base import Confinement
from ..confinement.landlocked import Landlocked
from ..confinement.namespaced import Namespaced
from . import checkpoints, prefaulting, preloading
from .worker import Worker

_DESCRIPTORS = struct.Struct("3i")  # a run's standard output, standard error and socket
_ANCILLARY_BYTES = _socket.CMSG_SPACE(_DESCRIPTORS.size)
_CHORE_SECONDS = 0.1
_REAPED_TOGETHER = 8  # after each fork, whatever the server does must copy its pages again


def main(config: dict[str, Any]) -> NoReturn:
    """Become the warden, and start the server under it."""
    control = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.umask(0o022)
    with contextlib.suppress(OSError):  # when memory runs out, programs go before the host
        linux.write_file("/proc/self/oom_score_adj", "1000")
    try:
        confinement = _choose_confinement(config)
        confinement.before_server()
        lifeline, held = os.pipe()
        if server := os.fork():
            os.close(held)
            _keep_watch(server, lifeline, control, confinement)
        worker = _prepare(config, confinement)
        hello = {"guards": confinement.guards, "gaps": confinement.gaps, **preloading.versions()}
        wire.send(wire.HELLO, json.dumps(hello).encode(), control)
    except Exception as error:
        kind = wire.BAD_INPUT if isinstance(error, ImportError) else wire.BROKEN
        wire.send(kind, (str(error) or repr(error)).encode(errors="replace"), control)
        os._exit(1)
    try:
        _Server(control, confinement, worker).serve()
    finally:
        os._exit(0)


def _choose_confinement(config: dict[str, Any]) -> Confinement:
    if config.get("unconfined"):
        from ..confinement.unconfined import Unconfined

        return Unconfined(config)
    if config.get("chroot"):
        from ..confinement.chrooted import Chrooted

        return Chrooted(config)
    return (Namespaced if config["namespaces"] else Landlocked)(config)


def _keep_watch(server: int, lifeline: int, control: int, confinement: Confinement) -> NoReturn:
    """Wait until the server or the host has gone. A server that is loading wouldn't notice."""
    endings = select.poll()
    endings.register(lifeline, select.POLLIN)
    endings.register(control, select.POLLRDHUP)
    endings.poll()
    os.close(control)
    os.kill(server, signal.SIGKILL)
    os.waitpid(server, 0)
    confinement.after_server()
    os._exit(0)


def _prepare(config: dict[str, Any], confinement: Confinement) -> Worker:
    memory = os.open("/proc/self/statm", os.O_RDONLY)
    proc = os.open("/proc", os.O_PATH)
    sys.executable = os.path.realpath(sys.executable)
    os.environ["PYTHONPATH"] = os.pathsep.join(config["packages"])
    # DuckDB sizes itself by these. Without them it reads /proc and /sys, and fails if it may not.
    os.environ.update(SLURM_CPUS_ON_NODE="1", SLURM_MEM_PER_NODE=str(config["memory_mb"] // 2))
    confinement.enter_server()
    repeatable.install()
    language = preloading.require(config["interpreter"])
    worker = Worker(config, confinement, language.Interpreter)
    preloading.load(config["preload"], required=config["required"])
    _freeze()
    worker.rehearse()
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    _freeze()
    if typical_work := preloading.typical_work(config["preload"]):
        worker.likely_pages = prefaulting.pages_written_by(typical_work, proc)
    os.close(proc)
    confinement.seal_server(int(os.pread(memory, 99, 0).split()[0]) * os.sysconf("SC_PAGESIZE"))
    return worker


def _freeze() -> None:
    gc.collect()
    gc.freeze()  # a collection in a run would copy every page that holds an object


class _Server:
    """A run is reaped only after the host has ended it, so its process id is never reused early."""

    def __init__(self, control: int, confinement: Confinement, worker: Worker) -> None:
        # Clear of the numbers that a run's own descriptors are moved to.
        self._control = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM, 0, os.dup(control))
        os.dup2(0, control)
        self._confinement, self._serve_run = confinement, worker.main
        self._running: dict[int, int] = {}
        self._dying: dict[int, int] = {}
        self._overfull: set[int] = set()
        self._next_audit = 0.0

    def serve(self) -> None:
        incoming = select.poll()
        incoming.register(self._control, select.POLLIN)
        audits = not self._confinement.namespaces
        while True:
            if audits:
                self._audit_disks()
            has_chores = self._dying or (audits and self._running)
            busy = incoming.poll(_CHORE_SECONDS * 1000 if has_chores else None)
            if busy and not self._obey():
                return
            if busy and not audits and len(self._dying) < _REAPED_TOGETHER:
                continue
            for run in list(self._dying):
                self._reap(run, os.WNOHANG)

    def _obey(self) -> bool:
        record, ancillary, _, _ = self._control.recvmsg(wire.ORDER.size, _ANCILLARY_BYTES)
        if not record:
            return False
        order, run, new_run, has_setup = wire.ORDER.unpack(record)
        if order == wire.INTERRUPT:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self._running[run], checkpoints.INTERRUPT)
            self._control.sendall(wire.REPLY.pack(run, 0))
        elif order != wire.NOTHING:
            self._dying[run] = self._running.pop(run)
            self._kill(self._dying[run])
            if order == wire.END:
                overfull = run in self._overfull
                status = self._reap(run, 0)
                self._control.sendall(wire.REPLY.pack(run, wire.DISK_FULL if overfull else status))
        if new_run:
            self._start(new_run, _DESCRIPTORS.unpack(ancillary[0][2]), has_setup)
        return True

    def _start(self, run: int, descriptors: tuple[int, ...], has_setup: bool) -> None:
        process = self._confinement.fork(run)
        if not process:
            self._serve_run(run, descriptors, has_setup)
        self._running[run] = process
        for descriptor in descriptors:
            os.close(descriptor)

    def _kill(self, process: int) -> None:
        os.kill(process, signal.SIGKILL)
        if not self._confinement.namespaces:
            with contextlib.suppress(ProcessLookupError):  # it had not yet made its group
                os.killpg(process, signal.SIGKILL)

    def _reap(self, run: int, flags: int) -> int:
        process, status = os.waitpid(self._dying[run], flags)
        if process:
            del self._dying[run]
            if not self._confinement.namespaces:
                with contextlib.suppress(ChildProcessError):
                    while True:
                        os.waitpid(-process, 0)
                self._overfull.discard(run)
            self._confinement.after_run(run)
        return status

    def _audit_disks(self) -> None:
        if time.monotonic() >= self._next_audit:
            for run, process in self._running.items():
                if run not in self._overfull and self._confinement.overfull(run):
                    self._overfull.add(run)
                    self._kill(process)
            self._next_audit = time.monotonic() + _CHORE_SECONDS
