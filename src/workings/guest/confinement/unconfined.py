"""Limits without guards, for a Jupyter kernel, and for services whose kernels allow no guard.

A program here has all the rights of the process that started the server.
"""

import contextlib
import os
import resource

from . import linux
from .base import NO_CAPABILITIES, Files, _limit, close_the_rest, receive_file
from .landlocked import Landlocked


class Unconfined(Landlocked):
    """Each run has a process group and a folder of its own, as under Landlock, and nothing more."""

    def before_server(self) -> None:
        self._folder = os.path.join(self._config["temporary"], f"workings-{os.urandom(8).hex()}")
        os.mkdir(self._folder, 0o700)
        _adopt_orphans()

    def enter_server(self) -> None:
        _adopt_orphans()
        self._work_in(f"{self._folder}/server")
        self.guards.append("a process for each run")
        self.gaps.append(
            "Programs are not confined: they can use the files and the network of the machine "
            "that runs them, start processes, and affect later programs."
        )

    def seal_server(self, mapped_bytes: int) -> None:
        _limit(resource.RLIMIT_AS, mapped_bytes + self._config["memory_mb"] * 2**20)
        _limit(resource.RLIMIT_CORE, 0)
        self.guards.append("resource limits")

    def enter_run(self, run: int, files: Files, *, session: bool) -> None:
        os.setpgid(0, 0)
        self._work_in(f"{self._folder}/{run}")
        for number, (name, size) in enumerate(files.items()):
            copy = f"{self._folder}/{run}-inputs/{number}"  # apart, so as not to count as output
            receive_file(copy, int(size))
            os.makedirs(os.path.dirname(name) or ".", exist_ok=True)
            os.symlink(copy, name)
        with contextlib.suppress(OSError):  # or root could write to its read-only inputs
            linux.call("capset", *NO_CAPABILITIES)
        _limit(resource.RLIMIT_FSIZE, self._disk_bytes)
        close_the_rest()
        if session:
            _adopt_orphans()


def _adopt_orphans() -> None:
    with contextlib.suppress(OSError):  # a service's own seccomp filter may forbid it
        linux.call("prctl", linux.SET_CHILD_SUBREAPER, 1)
