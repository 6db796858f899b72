"""The backend, and its pool of machines that have booted ahead."""

import asyncio
import dataclasses
import json
import os
import platform
import socket
import subprocess
import sys
from collections import deque
from pathlib import Path
from typing import IO, Any

from workings.core.errors import SandboxUnavailableError, UsageError
from workings.core.runs import Isolation
from workings.sandbox.backends.container import RELAY, UNPACK
from workings.sandbox.backends.microvm.machine import Machine
from workings.sandbox.backends.microvm.monitors import IMAGE_FILES, Monitor, choose_monitor
from workings.sandbox.forkserver import ENVIRONMENT, ForkBackend, Launch
from workings.sandbox.forkserver.server import Server, ServerLostError
from workings.sandbox.protocols import Settings

_MOST_CORES = 4
_MOST_SPARES = 64
_SYSTEM_MB = 768  # for the kernel, the server and its libraries
_SHARED_KERNEL = "One Sandbox's programs share a machine's kernel. Give each tenant a Sandbox."


class MicroVMBackend(ForkBackend):
    """Boots the image in the folder `WORKINGS_MICROVM_IMAGE`, once for each fork server."""

    async def start(self, settings: Settings) -> Isolation:
        if sys.platform != "linux" or platform.machine() != "x86_64":
            raise SandboxUnavailableError("It needs Linux on x86-64.")
        if settings.python is not None:
            raise UsageError(
                "The microvm backend can't use python=, since programs use the image's packages. "
                "Add yours to the image."
            )
        limits, at_once = settings.limits, min(settings.workers, _MOST_CORES)
        name = choose_monitor()
        self._monitor = Monitor(
            name=name,
            image=_image(),
            cores=1 if name == "qemu-emulated" else min(at_once, os.cpu_count() or 1),
            memory_mb=_SYSTEM_MB + at_once * (limits.memory_mb + limits.disk_mb),
        )
        self._most_spares = _spares()
        self._machines: list[Machine] = []
        self._booted: deque[Machine] = deque()
        self._spares: deque[tuple[Machine, asyncio.Task[None]]] = deque()
        launch = _MachineLaunch(
            backend="microvm",
            level="microvm",
            command=RELAY,
            packages=(),
            enclosed=True,
            guards=(f"a kernel of its own, under {name}", "no network device", "no host files"),
            gaps=(self._monitor.gap, _SHARED_KERNEL),
            booted=self._booted,
        )
        return await self.start_with(launch, settings)

    async def close(self) -> None:
        await super().close()
        boots = [boot for _, boot in self._spares]
        for boot in boots:
            boot.cancel()
        await asyncio.gather(*boots, return_exceptions=True)
        await asyncio.gather(*(machine.close() for machine in self._machines))

    async def _start_server(self, tier: Any) -> Server:
        if not self._spares:
            self._boot_another()
        machine, boot = self._spares.popleft()
        try:
            await boot
            self._booted.append(machine)
            server = await super()._start_server(tier)
        except BaseException as error:
            machine.let_go()
            if isinstance(error, ServerLostError) and not hasattr(self, "isolation"):
                raise SandboxUnavailableError(
                    "The fork server didn't start in the virtual machine. Check that the image "
                    f"has Python 3.11 or later. It said: {machine.last_words()}"
                ) from None
            raise
        while len(self._spares) < self._most_spares:  # only now, so as not to slow this one
            self._boot_another()
        return server

    def _boot_another(self) -> None:
        try:
            machine = Machine(self._monitor)
        except OSError as error:
            raise SandboxUnavailableError(f"Can't start a virtual machine: {error}.") from error
        self._machines = [*(each for each in self._machines if each.is_alive), machine]
        self._spares.append((machine, asyncio.create_task(machine.boot())))


@dataclasses.dataclass(frozen=True, kw_only=True)
class _MachineLaunch(Launch):
    booted: deque[Machine]

    def spawn(
        self, config: dict[str, Any], errors: IO[bytes]
    ) -> tuple[subprocess.Popen[bytes], socket.socket]:
        """Hand a booted machine to a relay. A machine serves one server, and is never reused."""
        machine = self.booted.pop()
        arguments = ["container", json.dumps(ENVIRONMENT), json.dumps(config)]
        orders = json.dumps([UNPACK.format(folder="."), arguments])
        ours, theirs = socket.socketpair()
        with theirs:
            process = subprocess.Popen(
                [*self.command, "machine", str(machine.link.fileno()), orders],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=errors,
                pass_fds=[machine.link.fileno(), machine.lifeline.fileno()],
                cwd="/",
                start_new_session=True,
            )
        machine.let_go()
        return process, ours


def _image() -> Path:
    folder = os.environ.get("WORKINGS_MICROVM_IMAGE")
    if folder and all(os.path.isfile(os.path.join(folder, name)) for name in IMAGE_FILES):
        return Path(folder).absolute()
    raise SandboxUnavailableError(
        "The microvm backend has no image. Build one as docs/reference/backends.md says, and set "
        f"WORKINGS_MICROVM_IMAGE to the folder that holds {', '.join(IMAGE_FILES)}."
    )


def _spares() -> int:
    count = os.environ.get("WORKINGS_MICROVM_SPARES") or "1"
    if not (count.isdecimal() and int(count) <= _MOST_SPARES):
        raise UsageError(f"WORKINGS_MICROVM_SPARES must be a number from 0 to {_MOST_SPARES}.")
    return int(count)
