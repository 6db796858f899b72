"""Landlock: a process's own, irrevocable list of the files that it may use."""

import os
import stat
import struct

from . import linux

_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_FOLDER = 1, 2, 4, 8
_MAKE_DEVICES, _TRUNCATE, _DEVICE_CONTROL = 1 << 6 | 1 << 11, 1 << 14, 1 << 15
_OF_FILES = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE | _DEVICE_CONTROL
_RIGHTS_BY_VERSION = {1: 13, 2: 14, 3: 15, 4: 15}
_TCP, _SIGNALS_AND_ABSTRACT_SOCKETS = 3, 3
_PATH_RULE = 1

READ = _EXECUTE | _READ_FILE | _READ_FOLDER
WRITE = 0xFFFF & ~_MAKE_DEVICES & ~_DEVICE_CONTROL
SCOPES_SIGNALS = 6  # the first version that keeps signals inside


def version() -> int:
    """The version of Landlock that this kernel offers, or 0."""
    try:
        return linux.call("landlock_create_ruleset", 0, 0, 1)
    except OSError:
        return 0


class Ruleset:
    """Denies all that this kernel's Landlock can, but for what is then allowed."""

    def __init__(self, version: int) -> None:
        self._handled = (1 << _RIGHTS_BY_VERSION.get(version, 16)) - 1
        network = _TCP if version >= 4 else 0
        scopes = _SIGNALS_AND_ABSTRACT_SOCKETS if version >= SCOPES_SIGNALS else 0
        handled = struct.pack("QQQ", self._handled, network, scopes)
        self._descriptor = linux.call("landlock_create_ruleset", handled, len(handled))
        self.enforcing = linux.prepare("landlock_restrict_self", self._descriptor)

    def allow(self, path: str, rights: int) -> None:
        """Grant rights to a file, or to all that is under a folder."""
        target = os.open(path, os.O_PATH)
        try:
            if not stat.S_ISDIR(os.fstat(target).st_mode):
                rights &= _OF_FILES
            rule = struct.pack("=Qi", rights & self._handled, target)
            linux.call("landlock_add_rule", self._descriptor, _PATH_RULE, rule)
        finally:
            os.close(target)

    def enforce(self) -> None:
        """Bind this process, and all that it starts, for good."""
        linux.call_all([self.enforcing])
