"""What confining a run takes, with namespaces or without."""

import errno
import functools
import os
import resource
import struct
from abc import ABC, abstractmethod
from typing import Any

from .. import wire
from ..wire import InputError as InputError
from . import identity, landlock, linux, policy, view
from .seccomp import ALLOW, Filter, fail

THREADS = 32  # the kernel counts them together with processes
_SESSION_PROCESSES = 3  # its first process, and the last two backups (see checkpoints.py)
_OPEN_FILES = 256
NO_CAPABILITIES = linux.keep_only(0)
close_the_rest = functools.partial(os.closerange, wire.CHANNEL + 1, _OPEN_FILES)

# A file's name in the working folder, with its path on the host or the size that is on its way.
Files = dict[str, str | int]


class Confinement(ABC):
    """Its methods run in the order written: in the warden, the server, then each run."""

    namespaces: bool
    folder: str  # the working folder

    def __init__(self, config: dict[str, Any]) -> None:
        self.guards: list[str] = []
        self.gaps: list[str] = []
        self._config = config
        self._disk_bytes: int = config["disk_mb"] * 2**20
        self._processes: int = config["processes"]
        self._readable = view.readable(commands=self._processes > 0)
        self._readable += filter(os.path.exists, config.get("readable", ()))
        self._landlock = landlock.version()
        self._switches_users = identity.can_switch_users()
        self._filters: dict[bool, Filter] = {}

    @abstractmethod
    def before_server(self) -> None:
        """Prepare, in the warden, for the server to be forked."""

    @abstractmethod
    def after_server(self) -> None:
        """Clear up, in the warden, whatever the server left."""

    @abstractmethod
    def enter_server(self) -> None:
        """Confine the server as far as can be done before libraries are loaded."""

    def seal_server(self, mapped_bytes: int) -> None:
        """Load, once, the guards that every run inherits."""
        self._users = identity.RunUsers() if self._switches_users else None
        memory = mapped_bytes + self._config["memory_mb"] * 2**20
        reserved = self._config.get("reserved_mb", 0) * 2**20
        _limit(resource.RLIMIT_AS, memory + reserved)
        if reserved:  # this limit counts only what can be written to
            _limit(resource.RLIMIT_DATA, memory)
        _limit(resource.RLIMIT_NOFILE, _OPEN_FILES)
        _limit(resource.RLIMIT_CORE, 0)
        self._most_tasks = resource.getrlimit(resource.RLIMIT_NPROC)[1] % 2**63
        self._file_bytes = min(
            self._disk_bytes, resource.getrlimit(resource.RLIMIT_FSIZE)[1] % 2**63
        )
        linux.call("prctl", linux.SET_NO_NEW_PRIVILEGES, 1)
        self.guards += ["no new privileges", "resource limits"]
        if self._users:
            self.guards.append("a user for each run")
        elif self._config["root"]:
            self.gaps.append("Threads and processes may be uncounted: this root can't change user.")
        self._load_seccomp()

    def _load_seccomp(self) -> None:
        rules = policy.for_server(namespaces=self.namespaces)
        Filter(rules, otherwise=fail(errno.EPERM)).load()
        signals = self.namespaces or self._landlock >= landlock.SCOPES_SIGNALS
        for session in (False, True):
            rules = policy.for_run(
                namespaces=self.namespaces,
                processes=self._processes > 0,
                session=session,
                signals=signals,
            )
            self._filters[session] = Filter(rules, otherwise=ALLOW)
        self.guards.append("seccomp")

    @abstractmethod
    def fork(self, run: int) -> int:
        """Start a run's process, as `os.fork` does."""

    @abstractmethod
    def enter_run(self, run: int, files: Files, *, session: bool) -> None:
        """Give this process its own folder, with `files` in it, and take all else away."""

    def overfull(self, run: int) -> bool:
        """Whether a run has written more than it may, where the kernel doesn't stop that."""
        return False

    def after_run(self, run: int) -> None:  # noqa: B027
        """Clear up, in the server, once a run's processes are gone."""

    def _finish(self, *, session: bool, other_tasks: int = 0) -> None:
        linux.call_all(self._last_calls(session=session, other_tasks=other_tasks))
        close_the_rest()

    def _last_calls(self, *, session: bool, other_tasks: int = 0) -> list[linux.Call]:
        tasks = 1 + THREADS + self._processes + _SESSION_PROCESSES * session + other_tasks
        limits = {
            resource.RLIMIT_NPROC: min(tasks, self._most_tasks),
            resource.RLIMIT_FSIZE: self._file_bytes,
        }
        calls = [
            linux.prepare("prlimit64", 0, kind, struct.pack("QQ", most, most))
            for kind, most in limits.items()
        ]
        if session:
            calls.append(linux.prepare("prctl", linux.SET_CHILD_SUBREAPER, 1))
        if self._filters:
            calls.append(self._filters[session].loading)
        return calls

    def _library_rules(self, paths: list[str]) -> landlock.Ruleset:
        rules = landlock.Ruleset(self._landlock)
        for path in paths:
            rules.allow(path, landlock.WRITE if path == view.SINK else landlock.READ)
        return rules


def receive_file(path: str, size: int) -> None:
    """Write a file that the host sends in chunks."""
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o444), "wb") as file:
        while size:
            size -= file.write(wire.receive())


def _limit(kind: int, value: int) -> None:
    value = min(value, resource.getrlimit(kind)[1] % 2**63)  # "no limit" is -1
    resource.setrlimit(kind, (value, value))
