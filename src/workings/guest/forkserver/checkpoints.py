"""Rolls a session back by keeping a sleeping fork of it from before each cell.

When the process that runs cells dies, its backup wakes and carries on in its place. The run's
first process stays behind as their keeper, since a PID namespace ends with its first process.
"""

import contextlib
import os
import random
import select
import signal
import struct
from typing import NoReturn

from .. import wire

# Sent to the whole session. It kills the cell and what that started; the others block it.
INTERRUPT = 50
_DEATH = struct.Struct("ii")  # a process id and its wait status
_fork = os.fork


class Backups:
    """Returns, once made, only in the process that is to run cells."""

    def __init__(self, mark: bytes) -> None:
        self._mark = mark
        self._lifeline: int | None = None
        self._backups: list[int] = []
        signal.pthread_sigmask(signal.SIG_BLOCK, [INTERRUPT])
        self._deaths, announce = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        if _fork():
            _keep(announce)
        os.close(announce)

    def renew(self) -> None:
        """Replace the backup. After a rollback, this returns a second time, in the backup."""
        signal.pthread_sigmask(signal.SIG_BLOCK, [INTERRUPT])
        self._dismiss()
        while self._stand_by():
            pass
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [INTERRUPT])

    def _dismiss(self) -> None:
        with contextlib.suppress(OSError):
            if self._lifeline is not None:
                os.write(self._lifeline, b".")
                os.close(self._lifeline)
        self._lifeline = None
        while len(self._backups) > 1:  # the latest is left to exit in its own time
            with contextlib.suppress(ChildProcessError):
                os.waitpid(self._backups.pop(0), 0)

    def _stand_by(self) -> bool:
        """Fork a backup. True in that backup, once it has taken over."""
        runner, generator = os.getpid(), random.getstate()
        try:
            watch, lifeline = os.pipe()
            backup = _fork()
        except OSError:  # the program has used up its allowance, so the next cell has no backup
            return False
        if backup:
            os.close(watch)
            self._lifeline = lifeline
            self._backups.append(backup)
            return False
        os.close(lifeline)
        if os.read(watch, 1):
            os._exit(0)
        os.close(watch)
        random.setstate(generator)  # Python reseeds it after a fork
        self._backups.clear()
        self._take_over(runner)
        return True

    def _take_over(self, runner: int) -> None:
        """Swap marks with the host, so that both drop whatever half-sent frames are left."""
        os.write(wire.CHANNEL, self._mark + wire.STATUS.pack(self._status_of(runner)))
        seen = b""
        while not seen.endswith(self._mark):
            more = os.read(wire.CHANNEL, 65536)
            if not more:
                os._exit(0)
            seen = seen[-len(self._mark) :] + more
        signal.signal(INTERRUPT, signal.SIG_IGN)  # drops the one that is pending
        signal.signal(INTERRUPT, signal.SIG_DFL)

    def _status_of(self, runner: int) -> int:
        while select.select([self._deaths], [], [], 2)[0]:
            process, status = _DEATH.unpack(os.read(self._deaths, _DEATH.size))
            if process == runner:
                return int(status)
        return 0


def _keep(announce: int) -> NoReturn:
    while True:
        try:
            death = os.wait()
        except ChildProcessError:
            os._exit(1)
        with contextlib.suppress(OSError):
            os.write(announce, _DEATH.pack(*death))
