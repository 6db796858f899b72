"""The fork server inside gVisor, whose own kernel answers programs in place of the host's."""

import array
import asyncio
import dataclasses
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import IO, Any

from workings.core.errors import SandboxUnavailableError
from workings.core.runs import Isolation
from workings.sandbox.backends.native import find_environment
from workings.sandbox.forkserver import BOOT, ENVIRONMENT, ForkBackend, Launch
from workings.sandbox.forkserver.server import PreloadError
from workings.sandbox.protocols import Settings

_GAPS = ("The size of a program's files is capped, but not their number.",)
# These hold inside gVisor's kernel only. The server confines each run with them.
_CAPABILITIES = [
    f"CAP_{name}"
    for name in ("SYS_ADMIN", "SYS_CHROOT", "SETUID", "SETGID", "KILL", "DAC_READ_SEARCH")
]
# The shell outlives a host that is killed, and runsc ends when the host's socket closes.
_RUN_THEN_REMOVE = 'folder=$1; shift; "$@"; rm -rf -- "$folder"'
_DESCRIBE_VIEW = """
import json, runpy, sys
sys.path[:] = [*sys.path[1:], *sys.argv[2:]]
print(json.dumps(runpy.run_path(sys.argv[1])["readable"]()))
"""


class GvisorBackend(ForkBackend):
    """Needs `runsc` on the PATH, and either root or user namespaces."""

    async def start(self, settings: Settings) -> Isolation:
        if sys.platform != "linux":
            raise SandboxUnavailableError("gVisor needs Linux.")
        runsc = shutil.which("runsc")
        if runsc is None:
            raise SandboxUnavailableError(
                "gVisor's runsc is not on the PATH. On Debian or Ubuntu, run: apt install runsc"
            )
        python, packages = await asyncio.to_thread(find_environment, settings.python)
        launch = _GvisorLaunch(
            backend="gvisor",
            level="gvisor",
            command=(os.path.realpath(python), "-S", os.path.realpath(BOOT)),
            packages=packages,
            enclosed=True,
            guards=("gVisor's kernel", "no network"),
            gaps=_GAPS,
            runsc=runsc,
            visible=await asyncio.to_thread(_visible_paths, python, packages),
        )
        try:
            return await self.start_with(launch, settings)
        except PreloadError:
            raise
        except SandboxUnavailableError as error:
            raise SandboxUnavailableError(
                f"gVisor can't start here ({error}). It needs root or user namespaces."
            ) from error


class _Control(socket.socket):
    """Lets a run open /dev/stdout afresh, as shells do. gVisor can't alter a pipe of the host's."""

    def sendmsg(self, buffers: Any, ancillary: Any = (), *more: Any) -> int:
        for _, _, packed in ancillary:
            for pipe in array.array("i", packed)[:2]:
                os.fchmod(pipe, 0o622)
        return super().sendmsg(buffers, ancillary, *more)


@dataclasses.dataclass(frozen=True, kw_only=True)
class _GvisorLaunch(Launch):
    runsc: str
    visible: tuple[str, ...]

    def spawn(
        self, config: dict[str, Any], errors: IO[bytes]
    ) -> tuple[subprocess.Popen[bytes], socket.socket]:
        folder = Path(tempfile.mkdtemp(prefix="workings-gvisor-"))
        plain, theirs = socket.socketpair()
        ours = _Control(fileno=plain.detach())
        try:
            (folder / "root").mkdir()
            (folder / "root").chmod(0o755)
            (folder / "config.json").write_text(json.dumps(self._specification(config)))
            process = subprocess.Popen(
                [
                    "/bin/sh",
                    "-c",
                    _RUN_THEN_REMOVE,
                    "sh",
                    str(folder),
                    *self._runsc_command(folder),
                ],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=errors,
                env={"PATH": ENVIRONMENT["PATH"]},
                cwd="/",
                start_new_session=True,
            )
        except OSError:
            ours.close()
            shutil.rmtree(folder)
            raise
        finally:
            theirs.close()
        return process, ours

    def _runsc_command(self, folder: Path) -> list[str]:
        return [
            self.runsc,
            f"--root={folder}/state",
            f"--rootless={os.geteuid() != 0}",
            "--network=none",
            "--ignore-cgroups",
            "--file-access-mounts=exclusive",  # libraries are read once, and then cached
            "run",
            f"--bundle={folder}",
            folder.name.replace("_", "-"),
        ]

    def _specification(self, config: dict[str, Any]) -> dict[str, Any]:
        """The container, in the Open Container Initiative's terms."""
        libraries = [
            {"destination": path, "source": os.path.realpath(path), "type": "bind"}
            | {"options": ["rbind", "ro"]}
            for path in self.visible
        ]
        scratch = {"destination": "/sandbox", "type": "tmpfs", "options": ["mode=755"]}
        loader = {name: os.environ[name] for name in ("LD_LIBRARY_PATH",) if name in os.environ}
        kinds = ("pid", "network", "ipc", "uts", "mount")
        return {
            "ociVersion": "1.0.0",
            "hostname": "sandbox",
            "root": {"path": "root", "readonly": True},
            "mounts": [*libraries, scratch],
            "process": {
                "args": [*self.command, json.dumps(config | {"chroot": True})],
                "env": [f"{name}={value}" for name, value in (ENVIRONMENT | loader).items()],
                "cwd": "/",
                "user": {"uid": 0, "gid": 0},
                "capabilities": dict.fromkeys(
                    ("bounding", "effective", "permitted"), _CAPABILITIES
                ),
            },
            "linux": {"namespaces": [{"type": kind} for kind in kinds]},
        }


def _visible_paths(python: str, packages: tuple[str, ...]) -> tuple[str, ...]:
    """What the native backend would show to that interpreter. gVisor has devices of its own."""
    view = BOOT.parent / "confinement" / "view.py"
    command = [os.path.realpath(python), "-E", "-S", "-c", _DESCRIBE_VIEW, str(view), *packages]
    try:
        said = subprocess.run(command, capture_output=True, check=True, timeout=60, cwd="/").stdout
    except (OSError, subprocess.SubprocessError) as error:
        raise SandboxUnavailableError(f"Can't ask {python} where its files are.") from error
    kept: list[str] = []
    for path in sorted(set(json.loads(said))):
        if not path.startswith(("/dev/", *(f"{folder}/" for folder in kept))):
            kept.append(path)
    return tuple(kept)
