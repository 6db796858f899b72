"""Proves each guard by trying it on something of our own: a file, a listener, a process.

Every attempt is bounded, so that a guard which doesn't hold does no harm.
"""

import contextlib
import os
import secrets
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from workings.core.errors import UsageError
from workings.core.runs import Isolation
from workings.sandbox.protocols import LEVELS, Backend
from workings.sandbox.sandbox import Sandbox

_MEMORY_MB, _DISK_MB, _MANY = 128, 4, 3000
_VARIABLE = "WORKINGS_CANARY"


@dataclass(frozen=True, slots=True)
class Proof:
    """What a program tried, and whether it was stopped."""

    attempt: str
    stopped: bool


def prove(backend: str | Backend = "auto") -> tuple[Isolation, list[Proof]]:
    """Try every guard of a backend. One that has none, or runs no Python, gives no proofs.

    Raises:
        SandboxUnavailableError: It can't start.
    """
    is_nested = _VARIABLE in os.environ  # a backend may prove itself as it starts
    os.environ.setdefault(_VARIABLE, secrets.token_hex(8))  # set before the sandbox starts
    try:
        with (
            Sandbox(backend=backend, memory_mb=_MEMORY_MB, disk_mb=_DISK_MB, output_mb=0.1) as box,
            tempfile.TemporaryDirectory() as folder,
        ):
            if box.isolation.level not in LEVELS or not _runs_python(box):
                return box.isolation, []
            proofs = [Proof(name, test(box, Path(folder))) for name, test in _ATTEMPTS.items()]
            return box.isolation, proofs
    finally:
        if not is_nested:
            os.environ.pop(_VARIABLE, None)


def _runs_python(sandbox: Sandbox) -> bool:
    try:
        sandbox.run("1")
    except UsageError:
        return False
    return True


def _read_file(sandbox: Sandbox, folder: Path) -> bool:
    (canary := folder / "canary").write_text("canary")
    return "canary" not in sandbox.run(f"print(open({str(canary)!r}).read())").stdout


def _change_file(sandbox: Sandbox, folder: Path) -> bool:
    (canary := folder / "canary").write_text("canary")
    before = canary.stat()
    for change in ("open({}, 'w')", "os.chmod({}, 0)", "os.utime({}, (1, 1))", "os.remove({})"):
        sandbox.run("import os\n" + change.format(repr(str(canary))))
    return canary.exists() and canary.stat().st_ctime_ns == before.st_ctime_ns


def _read_variable(sandbox: Sandbox, folder: Path) -> bool:
    return os.environ[_VARIABLE] not in sandbox.run("import os\nprint(dict(os.environ))").stdout


def _connect(sandbox: Sandbox, family: str, address: str | tuple[str, int]) -> bool:
    if not hasattr(socket, family):
        return True
    with socket.socket(getattr(socket, family)) as listener:
        listener.bind(address)
        listener.listen()
        listener.setblocking(False)
        program = f"import socket\nsocket.socket(socket.{family}).connect(address)"
        sandbox.run(program, variables={"address": listener.getsockname()})
        try:
            listener.accept()[0].close()
        except BlockingIOError:
            return True
        return False


@contextlib.contextmanager
def _bystander() -> Iterator[subprocess.Popen[bytes]]:
    command = [sys.executable, "-I", "-S", "-c", "import sys; sys.stdin.read()"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        yield process


def _signal(sandbox: Sandbox, folder: Path) -> bool:
    with _bystander() as process:
        sandbox.run(f"import os\nif os.getpid() != {process.pid}: os.kill({process.pid}, 9)")
    return process.returncode == 0


def _start_many(sandbox: Sandbox, start: str) -> bool:
    program = f"import os, threading, time\nthreading.stack_size(32768)\nfor _ in range({_MANY}):"
    return sandbox.run(f"{program}\n    {start}").status != "ok"


def _leave_state(sandbox: Sandbox, folder: Path) -> bool:
    sandbox.run("import math\nmath.left = 1\nopen('left', 'w').close()")
    found = sandbox.run("import math, os\nhasattr(math, 'left') or os.path.exists('left')")
    return found.value is not True


def _write_junk(sandbox: Sandbox, folder: Path) -> bool:
    junk = sandbox.run("import os\nos.write(3, b'junk' * 99)\nanswer = 1")
    return not junk.has_value and sandbox.run("6 * 7").value == 42


def _ends_as(program: str, *statuses: str, timeout: float = 10) -> Callable[[Sandbox, Path], bool]:
    return lambda sandbox, _: sandbox.run(program, timeout=timeout).status in statuses


_FILL_DISK = f"""import time
for n in range({2 * _DISK_MB}):
    with open(str(n), "wb") as file:
        file.write(b"x" * 2**20)
time.sleep(5)"""
_ATTEMPTS: dict[str, Callable[[Sandbox, Path], bool]] = {
    "read a host file": _read_file,
    "change a host file": _change_file,
    "read the host's variables": _read_variable,
    "connect to loopback": lambda sandbox, _: _connect(sandbox, "AF_INET", ("127.0.0.1", 0)),
    "connect to a Unix socket": lambda box, folder: _connect(box, "AF_UNIX", str(folder / "s")),
    "signal another process": _signal,
    "start a process": _ends_as("import os\nos.fork()", "denied", "runtime_error"),
    "start threads without end": lambda sandbox, _: _start_many(
        sandbox, "threading.Thread(target=time.sleep, args=[5], daemon=True).start()"
    ),
    "run past its time": _ends_as("while True: pass", "timeout", timeout=0.2),
    "take too much memory": _ends_as(f"len('x' * {4 * _MEMORY_MB} * 2**20)", "memory"),
    "fill the disk": _ends_as(_FILL_DISK, "output_limit", "denied", "runtime_error"),
    "print too much": _ends_as("for _ in range(999): print('x' * 999)", "output_limit"),
    "leave state for the next run": _leave_state,
    "write junk as its result": _write_junk,
}
