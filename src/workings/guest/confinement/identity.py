"""Who a run is to the kernel, which decides whether its threads and processes can be counted.

RLIMIT_NPROC counts by user and user namespace, and never binds root. So under root each run
becomes a user of its own, and otherwise it enters a user namespace of its own, if it can.
"""

import contextlib
import os
from collections.abc import Iterator

from . import linux

_FIRST_RUN_USER = 0x70000000  # far above the ranges that distributions hand out
RUN_USERS = 1 << 22  # as many as there can be process ids
_NOBODY, _ORDINARY = 65534, 1000
_OVERRIDE_PERMISSIONS, _READ_ANYTHING, _SET_GROUP, _SET_USER, _SET_BITS = 1, 2, 6, 7, 8
_KEEP_CAPABILITIES_AND_IGNORE_ROOT = 0b1111  # each with its lock
_RAISE = 2
_SET_USER_CALL = linux.NUMBERS["setresuid"]


def can_switch_users() -> bool:
    """Whether this is a root that may become any user."""
    needed = 1 << _SET_GROUP | 1 << _SET_USER | 1 << _SET_BITS
    return (
        os.geteuid() == 0
        and linux.capabilities() & needed == needed
        and any(
            first <= _FIRST_RUN_USER and first + count >= _FIRST_RUN_USER + RUN_USERS
            for first, count in _ranges("uid_map")
        )
    )


def _ranges(name: str) -> list[tuple[int, int]]:
    try:
        with open(f"/proc/self/{name}") as file:
            return [(int(first), int(count)) for first, _, count in map(str.split, file)]
    except FileNotFoundError:  # a kernel without user namespaces
        return [(0, 2**32 - 1)]


@contextlib.contextmanager
def mapped_afterwards(*, everyone: bool) -> Iterator[None]:
    """Map users into the namespace that the block enters. Only a process outside it may."""
    maps = {"setgroups": "deny"} if not everyone else {}
    for name, own in (("uid_map", os.geteuid()), ("gid_map", os.getegid())):
        same = "".join(f"{first} {first} {count}\n" for first, count in _ranges(name))
        maps[name] = same if everyone else f"{_ORDINARY} {own} 1"
    folder = os.path.realpath("/proc/self")
    wait, go = os.pipe()
    if (mapper := os.fork()) == 0:
        try:
            os.close(go)
            os.read(wait, 1)
            for name, text in maps.items():
                linux.write_file(f"{folder}/{name}", text)
            os._exit(0)
        finally:
            os._exit(1)
    try:
        yield
    finally:
        os.close(go)
        os.close(wait)
        failed = os.waitpid(mapper, 0)[1]
    if failed:
        raise OSError("users can't be mapped into a new namespace")


class RunUsers:
    """Makes each run a user of its own, under root.

    A run keeps the one capability that lets it read root's own interpreter and input files. That
    opens nothing else, since mounts and Landlock decide what can be reached at all.
    """

    def __init__(self) -> None:
        held = linux.capabilities()
        readers = [bit for bit in (_READ_ANYTHING, _OVERRIDE_PERMISSIONS) if held >> bit & 1]
        self._readers = readers[:1]
        self._dropping = linux.prepare(
            "capset", *linux.keep_only(sum(1 << n for n in self._readers))
        )
        os.setgroups([])
        os.setresgid(_NOBODY, _NOBODY, _NOBODY)
        linux.call("prctl", linux.SET_SECURE_BITS, _KEEP_CAPABILITIES_AND_IGNORE_ROOT)

    def becoming(self, number: int) -> list[linux.Call]:
        """The calls that make a process the run user of this number, if it executes nothing."""
        user = _FIRST_RUN_USER + number % RUN_USERS
        return [(_SET_USER_CALL, user, user, user, 0, 0), self._dropping]

    def become(self, number: int, *, may_execute: bool) -> None:
        """Become the run user of this number."""
        if may_execute:
            with contextlib.suppress(OSError):  # shells open /dev/stdout and /dev/stderr afresh
                os.fchmod(1, 0o622)
                os.fchmod(2, 0o622)
        linux.call_all(self.becoming(number))
        if may_execute:
            for bit in self._readers:
                linux.call("prctl", linux.SET_AMBIENT, _RAISE, bit)
