"""One virtual machine, from its start until its agent waits for a fork server to run."""

import asyncio
import contextlib
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

from workings.core.errors import SandboxUnavailableError
from workings.core.text import printable
from workings.sandbox.backends.microvm.monitors import LINK, Monitor

_BOOT_SECONDS = 180
# The shell outlives a host that is killed. When its input closes it kills the monitor, and when
# the monitor ends it removes the folder. The limit on files bounds what the console can write.
_RUN_WHILE_WANTED = """
folder=$1; shift; ulimit -S -f 4096; exec 3<&0
"$@" </dev/null 3<&- & monitor=$!
{ read -r _ <&3; kill -KILL $monitor; } & watcher=$!
wait $monitor; kill $watcher; rm -rf -- "$folder"
"""


class Machine:
    """It runs for as long as any process holds `lifeline` open.

    Attributes:
        link: Once it has booted, a stream to its agent.
    """

    link: socket.socket

    def __init__(self, monitor: Monitor) -> None:
        self._monitor = monitor
        with contextlib.ExitStack() as undo:
            self._folder = Path(tempfile.mkdtemp(prefix="workings-vm-"))
            undo.callback(shutil.rmtree, self._folder)
            command = monitor.command(self._folder)
            self._listener = undo.enter_context(socket.socket(socket.AF_UNIX))
            self._listener.bind(str(self._folder / LINK))
            self._listener.listen()
            self._listener.setblocking(False)
            self._console = undo.enter_context(tempfile.TemporaryFile())
            self.lifeline, theirs = socket.socketpair()
            with theirs:
                self._process = subprocess.Popen(
                    ["/bin/sh", "-c", _RUN_WHILE_WANTED, "sh", str(self._folder), *command],
                    stdin=theirs.fileno(),
                    stdout=self._console,
                    stderr=self._console,
                    env={"PATH": "/usr/bin:/bin"},
                    cwd="/",
                    start_new_session=True,
                )
            undo.pop_all()

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    async def boot(self) -> None:
        """Wait until the agent speaks."""
        tasks = [asyncio.create_task(step) for step in (self._meet_agent(), self._ended())]
        try:
            await asyncio.wait(tasks, timeout=_BOOT_SECONDS, return_when=asyncio.FIRST_COMPLETED)
            if not (tasks[0].done() and tasks[0].result()):
                raise SandboxUnavailableError(
                    f"The virtual machine didn't boot under {self._monitor.name}. "
                    f"WORKINGS_MICROVM_MONITOR chooses another. It said: {self.last_words()}"
                )
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
            self._listener.close()

    def last_words(self) -> str:
        """The end of its console."""
        size = os.fstat(self._console.fileno()).st_size
        said = os.pread(self._console.fileno(), 1500, max(size - 1500, 0))
        return printable(said.decode(errors="replace")).strip() or "nothing"

    def let_go(self) -> None:
        """Close this process's ends. Unless another holds them, that ends the machine."""
        for end in (self._listener, self.lifeline, getattr(self, "link", self.lifeline)):
            end.close()

    async def close(self) -> None:
        """End it, and wait for that. One that was handed to a relay ends with the relay."""
        with contextlib.suppress(OSError):  # a fork of the host may hold a copy
            self.lifeline.shutdown(socket.SHUT_RDWR)
        self.let_go()
        await self._ended()
        self._console.close()

    async def _meet_agent(self) -> bool:
        loop = asyncio.get_running_loop()
        await self._monitor.configure(self._folder)
        self.link, _ = await loop.sock_accept(self._listener)
        with contextlib.suppress(OSError):
            return bool(await loop.sock_recv(self.link, 1))
        return False

    async def _ended(self) -> bool:
        while self.is_alive:
            await asyncio.sleep(0.02)
        return False
