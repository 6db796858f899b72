"""The fork server, run straight on this Linux machine."""

import asyncio
import json
import logging
import os
import platform
import shutil
import site
import subprocess
import sys

from workings.core.errors import SandboxUnavailableError, UsageError
from workings.core.runs import Isolation
from workings.sandbox.forkserver import BOOT, ForkBackend, Launch
from workings.sandbox.forkserver.server import PreloadError
from workings.sandbox.protocols import Settings

_SHARED_KERNEL = "The host's kernel is shared, so a flaw in it could let a program out."
_DESCRIBE = (
    "import json, sys; print(json.dumps([sys.version_info >= (3, 11), sys.executable, sys.path]))"
)


class NativeBackend(ForkBackend):
    """Uses namespaces where the host allows them, and else Landlock and seccomp alone.

    Args:
        namespaces: Whether to try namespaces.
        shares_processes: Whether programs that are proved to be plain arithmetic may follow one
            another in one confined process. If not, every program has a new process.
    """

    def __init__(self, *, namespaces: bool = True, shares_processes: bool = True) -> None:
        super().__init__(shares_processes=shares_processes)
        self._namespaces = namespaces

    async def start(self, settings: Settings) -> Isolation:
        if sys.platform != "linux" or platform.machine() not in ("x86_64", "aarch64"):
            raise SandboxUnavailableError("It needs Linux on x86-64 or ARM64.")
        python, packages = await asyncio.to_thread(find_environment, settings.python)

        def launch(*, namespaces: bool) -> Launch:
            return Launch(
                backend="native",
                level="namespaces" if namespaces else "landlock",
                command=(python, "-S", str(BOOT)),
                packages=packages,
                namespaces=namespaces,
                gaps=(_SHARED_KERNEL,),
            )

        refusal = "they were switched off"
        if self._namespaces:
            try:
                return await self.start_with(launch(namespaces=True), settings)
            except PreloadError:
                raise
            except SandboxUnavailableError as error:
                refusal = str(error)
        try:
            isolation = await self.start_with(launch(namespaces=False), settings)
        except PreloadError:
            raise
        except SandboxUnavailableError as error:
            raise SandboxUnavailableError(
                f"It needs user namespaces ({refusal}) or Landlock ({error}). "
                "Allow one of them, or use the gvisor or container backend."
            ) from error
        if self._namespaces:
            logging.getLogger("workings").info(
                "This host forbids namespaces (%s), so the sandbox uses Landlock and seccomp.",
                refusal,
            )
        return isolation


def find_environment(python: str | None) -> tuple[str, tuple[str, ...]]:
    """An interpreter, and the folders of its installed packages.

    Other entries of its path are left out: they are projects, working folders and homes.
    """
    executable, path = (sys.executable, sys.path) if python is None else _ask(python)
    own = site.getsitepackages() if python is None else []
    folders = [
        os.path.abspath(entry)
        for entry in (*path, *own)
        if os.path.basename(entry) in ("site-packages", "dist-packages") and os.path.isdir(entry)
    ]
    return executable, tuple(dict.fromkeys(folders))


def _ask(python: str) -> tuple[str, list[str]]:
    program = os.path.join(python, "bin", "python") if os.path.isdir(python) else python
    try:
        command = [os.path.abspath(shutil.which(program) or program), "-E", "-c", _DESCRIBE]
        said = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, check=True, timeout=60, cwd="/"
        ).stdout
        is_recent, executable, path = json.loads(said.splitlines()[-1])
    except (OSError, subprocess.SubprocessError, ValueError, IndexError) as error:
        raise UsageError(
            f"Can't run {python} as Python. Name an interpreter, or a virtual environment's folder."
        ) from error
    if not is_recent:
        raise UsageError(f"{python} is too old for the sandbox. Use Python 3.11 or later.")
    return executable, path
