"""The two processes that put a fork server in a container, or in a virtual machine.

Like `boot.py`, it runs as a script, `python contained.py END ARGUMENT...`, and makes this folder
importable without the rest of Workings.
"""

import contextlib
import importlib
import io
import json
import os
import resource
import site
import socket
import subprocess
import sys
import types
import zipfile
from typing import Any

_FOLDER = os.path.dirname(os.path.realpath(__file__))
_STOP_SECONDS = 5


def _on_host(relay: Any, engine: str, name: str, *arguments: str) -> None:
    """Run the container. This process outlives a host that is killed, and so can remove it."""
    control = socket.socket(fileno=0)
    client = subprocess.Popen([engine, *arguments], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert client.stdin is not None and client.stdout is not None
    try:
        with contextlib.suppress(BrokenPipeError):  # the engine says why on standard error
            archive = _archive()
            client.stdin.write(len(archive).to_bytes(4) + archive)
            client.stdin.flush()
            relay.HostEnd(control, client.stdout.fileno(), client.stdin.fileno()).serve()
    finally:
        with contextlib.suppress(subprocess.TimeoutExpired):
            client.communicate(timeout=_STOP_SECONDS)  # closing its input ends the container
        if client.returncode != 0:
            subprocess.run([engine, "rm", "--force", name], capture_output=True, check=False)
            client.kill()


def _beside_machine(relay: Any, descriptor: str, orders: str) -> None:
    """Have a machine's agent run `orders`, which unpack the archive. It ends with this process."""
    with socket.socket(fileno=int(descriptor)) as link, contextlib.suppress(ConnectionError):
        link.setblocking(True)
        for part in (orders.encode(), _archive()):
            link.sendall(len(part).to_bytes(4) + part)
        relay.HostEnd(socket.socket(fileno=0), link.fileno(), os.dup(link.fileno())).serve()


def _archive() -> bytes:
    """This folder. The container runs our copy, so an image from another version still works."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", strict_timestamps=False) as archive:
        for folder, _, names in os.walk(_FOLDER):
            if os.path.basename(folder) != "__pycache__":
                for path in (os.path.join(folder, name) for name in names):
                    archive.write(path, os.path.relpath(path, _FOLDER))
    return packed.getvalue()


def _in_container(relay: Any, environment: str, config: str) -> None:
    """Start the server. When this process ends, the container does, with all that is in it."""
    packages = [folder for folder in site.getsitepackages() if os.path.isdir(folder)]
    config = json.dumps(json.loads(config) | {"packages": packages})
    ours, theirs = socket.socketpair()
    with theirs:
        command = [sys.executable, "-S", f"{_FOLDER}/boot.py", config]
        subprocess.Popen(
            command,
            stdin=theirs.fileno(),
            stdout=subprocess.DEVNULL,
            env=json.loads(environment),
            cwd="/",
        )
    relay.ServerEnd(ours, 0, 1).serve()


def _main() -> None:
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    with contextlib.suppress(ValueError, OSError):  # each run takes three descriptors here too
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(most % 2**63, 10240), most))
    for name, path in (("workings", []), ("workings.guest", [_FOLDER])):
        package = sys.modules[name] = types.ModuleType(name)
        package.__path__ = path
    relay = importlib.import_module("workings.guest.forkserver.relay")
    end, *arguments = sys.argv[1:]
    ends: dict[str, Any] = {"host": _on_host, "machine": _beside_machine}
    ends.get(end, _in_container)(relay, *arguments)


if __name__ == "__main__":
    _main()
