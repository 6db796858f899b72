"""Confinement by namespaces, with Landlock and seccomp behind them."""

import contextlib
import os
import signal

from . import identity, landlock, linux, mounts, view
from .base import NO_CAPABILITIES, Confinement, Files, InputError, close_the_rest, receive_file
from .linux import call_all

_SERVER_NAMESPACES = linux.ALL_NAMESPACES & ~linux.NEW_CGROUP
_FORKING = [linux.prepare("clone", linux.NEW_PIDS | linux.NEW_MOUNTS | int(signal.SIGCHLD))]
_OWN_GROUP = linux.prepare("setpgid", 0, 0)  # a signal to one's own group crosses PID namespaces
_OWN_USERS = [linux.prepare("unshare", linux.NEW_USERS), linux.prepare("capset", *NO_CAPABILITIES)]
_REHEARSALS = 20
_SERVER_SCRATCH_BYTES = 32 * 2**20  # for the caches that libraries write as they load
_PAGE = 65536


class Namespaced(Confinement):
    """The server is the first process of its PID namespace, so all runs end when it does."""

    namespaces = True
    folder = mounts.SCRATCH

    def before_server(self) -> None:
        with identity.mapped_afterwards(everyone=self._switches_users):
            linux.call("unshare", _SERVER_NAMESPACES)
        mounts.follow_host()
        linux.call("sethostname", b"sandbox", 7)

    def after_server(self) -> None:
        pass

    def enter_server(self) -> None:
        # Runs step back into the host's view, before they are confined, to fetch input files.
        self._outside = os.open("/proc/self/ns/mnt", os.O_RDONLY)
        linux.call("unshare", linux.NEW_MOUNTS)
        self._inside = os.open("/proc/self/ns/mnt", os.O_RDONLY)
        self._links = mounts.enter_new_root(self._readable, has_proc=self._processes > 0)
        mounts.enter_scratch(mounts.scratch_options(_SERVER_SCRATCH_BYTES), self._links)
        os.environ["HOME"] = os.environ["TMPDIR"] = mounts.SCRATCH
        kinds = ("user", "mount", "PID", "network", "IPC")
        self.guards += [*(f"{kind} namespace" for kind in kinds), "read-only root"]
        self._rules = None
        if self._landlock:
            self._rules = self._library_rules(["/", view.SINK])  # the root holds nothing else
            self._rules.allow(mounts.SCRATCH_PARENT, landlock.WRITE)
            self.guards.append("Landlock")

    def seal_server(self, mapped_bytes: int) -> None:
        super().seal_server(mapped_bytes)
        options = mounts.scratch_options(self._disk_bytes)
        self._entering = [_OWN_GROUP, *mounts.entering_scratch(options, self._links)]
        landlocking = [self._rules.enforcing] if self._rules else []
        self._locking = [landlocking + self._last_calls(session=each) for each in (False, True)]
        for _ in range(_REHEARSALS):  # until Python has specialised it, which spares each run pages
            self._plain_calls(0, {}, False)

    def fork(self, run: int) -> int:
        # The C library's record of its thread's id stays true: both processes are number 1.
        return call_all(_FORKING)

    def enter_run(self, run: int, files: Files, *, session: bool) -> None:
        if calls := self._plain_calls(run, files, session):
            call_all(calls)
        else:
            call_all([_OWN_GROUP])
            self._furnish(files)
            if self._users:
                self._users.become(run, may_execute=self._processes > 0)
            else:
                call_all(_OWN_USERS)
            call_all(self._locking[session])
        close_the_rest()

    def _plain_calls(self, run: int, files: Files, session: bool) -> list[linux.Call] | None:
        """All that confines a run, if it has no files and starts no processes."""
        if files or self._processes:
            return None
        becoming = self._users.becoming(run) if self._users else _OWN_USERS
        return self._entering + becoming + self._locking[session]

    def _furnish(self, files: Files) -> None:
        paths = {name: path for name, path in files.items() if isinstance(path, str)}
        sizes = {name: size for name, size in files.items() if isinstance(size, int)}
        fetched = self._fetch(paths)
        room = self._disk_bytes + sum(size + _PAGE for size in sizes.values())
        mounts.enter_scratch(mounts.scratch_options(room), self._links)
        mask = os.umask(0)  # the run, as another user, may write beside its inputs
        for name, mount in fetched.items():
            mounts.attach(mount, name)
        for name, size in sizes.items():
            receive_file(name, size)
            mounts.freeze(name)
        os.umask(mask)

    def _fetch(self, paths: dict[str, str]) -> dict[str, int]:
        linux.call("setns", self._outside, linux.NEW_MOUNTS)
        fetched = {}
        for name, path in paths.items():
            try:
                fetched[name] = mounts.detach_copy(path)
            except OSError as error:
                raise InputError(f"Can't hand {path} to the program: {error.strerror}.") from error
        if self._processes:  # shells need /dev/fd; containers that mask /proc refuse this
            with contextlib.suppress(OSError):
                fetched["/proc"] = mounts.detached_proc()
        linux.call("setns", self._inside, linux.NEW_MOUNTS)
        linux.call("unshare", linux.NEW_MOUNTS)
        return fetched
