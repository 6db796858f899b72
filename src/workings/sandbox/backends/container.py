"""The fork server inside a Podman or Docker container, which also works from macOS."""

import asyncio
import dataclasses
import json
import os
import shutil
import socket
import subprocess
import sys
from typing import IO, Any

from workings.core.errors import SandboxUnavailableError, UsageError
from workings.core.runs import Isolation
from workings.sandbox.forkserver import BOOT, ENVIRONMENT, ForkBackend, Launch
from workings.sandbox.forkserver.server import PreloadError
from workings.sandbox.protocols import Settings

DEFAULT_IMAGE = "localhost/workings"
_ENGINES = ("podman", "docker")
_ASK_SECONDS = 30
_MOST_FILES_OR_TASKS = 32768
_GUEST = "/workings"
_OPTIONS = (
    "--rm",
    "--interactive",
    "--pull=never",
    "--network=none",
    "--read-only",
    "--cap-drop=all",
    "--security-opt=no-new-privileges",
    "--user=65534:65534",
    "--log-driver=none",  # or the engine would keep every program and its data on disk
    "--no-healthcheck",
    "--stop-timeout=0",
    "--workdir=/",
    "--tmpfs=/tmp:mode=1777,exec",
    f"--tmpfs={_GUEST}:mode=1777",
    "--entrypoint=python3",
)
RELAY = (sys.executable, "-I", "-S", str(BOOT.with_name("contained.py")))
# The first process inside unpacks the guest's code from its input, and then runs that.
UNPACK = """
import io, runpy, zipfile
read = io.FileIO(0, closefd=False).read
def take(size):
    data = b""
    while len(data) < size:
        data += read(size - len(data)) or exit(1)
    return data
zipfile.ZipFile(io.BytesIO(take(int.from_bytes(take(4), "big")))).extractall("{folder}/guest")
runpy.run_path("{folder}/guest/contained.py", run_name="__main__")
"""
_SHARED_KERNEL = "The container shares a kernel with its host, so a flaw could let a program out."


class ContainerBackend(ForkBackend):
    """Runs the image that `WORKINGS_IMAGE` names, and never pulls one.

    Landlock keeps runs apart inside it, since engines don't let a container make namespaces.
    """

    async def start(self, settings: Settings) -> Isolation:
        if sys.platform == "win32":
            raise SandboxUnavailableError("It needs Linux or macOS. On Windows, work in WSL 2.")
        image = os.environ.get("WORKINGS_IMAGE") or DEFAULT_IMAGE
        engine = await asyncio.to_thread(_engine_with, image)
        if settings.python is not None:
            raise UsageError(
                "The container backend can't use python=, since programs use the image's packages. "
                "Add yours to an image, and name it in WORKINGS_IMAGE."
            )
        launch = _ContainerLaunch(
            backend="container",
            level="namespaces",
            command=(engine,),
            packages=(),
            namespaces=False,
            enclosed=True,
            guards=(f"{os.path.basename(engine)} container", "no network", "no capabilities"),
            gaps=(_SHARED_KERNEL,),
            image=image,
        )
        try:
            isolation = await self.start_with(launch, settings)
        except PreloadError:
            raise
        except SandboxUnavailableError as error:
            raise SandboxUnavailableError(
                f"No program can be confined in {image} ({error}). Check that the engine can "
                "start a container, and that the image has Python 3.11 or later."
            ) from error
        gaps = tuple(
            gap for gap in isolation.gaps if "host file" not in gap
        )  # the container has none
        self.isolation = dataclasses.replace(isolation, gaps=gaps)
        return self.isolation


@dataclasses.dataclass(frozen=True, kw_only=True)
class _ContainerLaunch(Launch):
    image: str

    def spawn(
        self, config: dict[str, Any], errors: IO[bytes]
    ) -> tuple[subprocess.Popen[bytes], socket.socket]:
        name = f"workings-{os.urandom(8).hex()}"
        unpack = UNPACK.format(folder=_GUEST)
        inside = ("-I", "-c", unpack, "container", json.dumps(ENVIRONMENT), json.dumps(config))
        run = ("run", f"--name={name}", *_OPTIONS, *_ulimits(), "--", self.image, *inside)
        ours, theirs = socket.socketpair()
        with theirs:
            process = subprocess.Popen(
                [*RELAY, "host", *self.command, name, *run],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=errors,
                cwd="/",
                start_new_session=True,
            )
        return process, ours


def _ulimits() -> list[str]:
    """Podman asks by default for more than a root that is itself confined may have."""
    import resource

    options = []
    for name, kind in (("nofile", resource.RLIMIT_NOFILE), ("nproc", resource.RLIMIT_NPROC)):
        most = min(resource.getrlimit(kind)[1] % 2**63, _MOST_FILES_OR_TASKS)
        options.append(f"--ulimit={name}={most}:{most}")
    return options


def _engine_with(image: str) -> str:
    """The path of the first engine that holds the image."""
    found = {name: path for name in _ENGINES if (path := shutil.which(name))}
    if not found:
        raise SandboxUnavailableError("Neither podman nor docker is on the PATH. Install one.")
    for name, path in found.items():
        if _succeeds(path, "image", "inspect", "--", image):
            return path
        if _succeeds(path, "version"):
            raise SandboxUnavailableError(
                f"{name} has no image {image}. In the Workings folder, run: "
                f"{name} build -t {image} -f Containerfile ."
            )
    raise SandboxUnavailableError(
        f"Can't reach the engine of {' or '.join(found)}. Start it, and check that you may use it."
    )


def _succeeds(*command: str) -> bool:
    try:
        subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, check=True, timeout=_ASK_SECONDS
        )
    except (OSError, subprocess.SubprocessError):
        return False
    return True
