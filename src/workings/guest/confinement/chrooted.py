"""Confinement inside gVisor, which has no Landlock and, in older releases, no mount namespaces.

gVisor keeps programs from the host. This keeps them from each other, and within their limits.
"""

import contextlib
import os
import signal
from typing import Any

from . import linux, mounts, view
from .base import Confinement, Files, receive_file

_ROOTS = "/sandbox/roots"
_SERVER_SCRATCH_BYTES = 32 * 2**20
_RUN_FLAGS = linux.NEW_PIDS | int(signal.SIGCHLD)
_FIRST_RUN_USER, _NOBODY = 100_000, 65534
_KEEP_CAPABILITIES = 8
_ONLY_READ_ANYTHING = linux.keep_only(1 << 2)  # libraries may belong to a private home
_BIND, _DETACH, _NO_SETUID_OR_DEVICES = 0x1000, 2, 6
_SHARED_FOLDER = 0o1777  # anyone may add a file, and only its owner may remove it
_PAGE = 65536


class Chrooted(Confinement):
    """Each run has a user, a PID namespace and a root folder of its own. Roots are used again."""

    namespaces = True
    folder = mounts.SCRATCH

    def __init__(self, config: dict[str, Any]) -> None:
        super().__init__(config)
        self._switches_users = False  # gVisor lacks the secure bits that the usual way needs
        self._roots: dict[int, str] = {}
        self._free_roots: list[str] = []

    def before_server(self) -> None:
        linux.call("unshare", linux.NEW_PIDS)

    def after_server(self) -> None:
        pass

    def enter_server(self) -> None:
        os.mkdir(_ROOTS)
        os.mkdir(mounts.SCRATCH)
        _mount_scratch(mounts.SCRATCH, _SERVER_SCRATCH_BYTES)
        os.chdir(mounts.SCRATCH)
        os.environ["HOME"] = os.environ["TMPDIR"] = mounts.SCRATCH
        os.setgroups([])
        os.setresgid(_NOBODY, _NOBODY, _NOBODY)
        linux.call("prctl", _KEEP_CAPABILITIES, 1)
        self.guards += ["read-only root", "PID namespace", "a user and a root folder for each run"]

    def fork(self, run: int) -> int:
        self._roots[run] = self._free_roots.pop() if self._free_roots else self._build_root()
        return linux.call("clone", _RUN_FLAGS)

    def enter_run(self, run: int, files: Files, *, session: bool) -> None:
        os.setpgid(0, 0)
        sizes = {name: int(size) for name, size in files.items()}
        linux.call("chroot", self._roots[run].encode())
        _mount_scratch(mounts.SCRATCH, self._disk_bytes + sum(sizes.values()) + _PAGE * len(sizes))
        os.chdir(mounts.SCRATCH)
        for name, target in self._links.items():
            os.symlink(target, name)
        for name, size in sizes.items():
            receive_file(name, size)
            while name := os.path.dirname(name):
                os.chmod(name, _SHARED_FOLDER)
        user = _FIRST_RUN_USER + run % 2**30
        if self._processes:  # shells need /dev/fd
            linux.call("mount", b"proc", b"/proc", b"proc", _NO_SETUID_OR_DEVICES)
        linux.call("setresuid", user, user, user)
        linux.call("capset", *_ONLY_READ_ANYTHING)
        self._finish(session=session)

    def after_run(self, run: int) -> None:
        root = self._roots.pop(run)
        for folder in (mounts.SCRATCH, "/proc") if self._processes else (mounts.SCRATCH,):
            with contextlib.suppress(OSError):  # the run was ended before it had mounted it
                linux.call("umount2", (root + folder).encode(), _DETACH)
        self._free_roots.append(root)

    def _build_root(self) -> str:
        root = f"{_ROOTS}/{len(self._roots)}"
        for folder in (mounts.SCRATCH, "/proc"):
            os.makedirs(root + folder)
        for path in view.roots(self._readable):
            target = root + mounts.moved(path)
            os.makedirs(target if os.path.isdir(path) else os.path.dirname(target), exist_ok=True)
            if not os.path.isdir(path):
                os.close(os.open(target, os.O_CREAT | os.O_WRONLY, 0o444))
            linux.call("mount", os.fsencode(path), os.fsencode(target), 0, _BIND)
        stdin = "/proc/self/fd/0" if self._processes else f"{mounts.SCRATCH}/.stdin"
        for path, target in (mounts.LINKS | {"/dev/stdin": stdin}).items():
            os.symlink(target, root + path)
        moved = mounts.moved("/tmp/")
        names = os.listdir(root + moved) if os.path.isdir(root + moved) else []
        self._links = {name: moved + name for name in names}
        return root


def _mount_scratch(folder: str, size: int) -> None:
    options = b"mode=%o,size=%d" % (_SHARED_FOLDER, size)
    linux.call("mount", b"tmpfs", folder.encode(), b"tmpfs", _NO_SETUID_OR_DEVICES, options)
