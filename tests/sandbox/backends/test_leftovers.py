"""Nothing outlives its host, however the host ends."""

import contextlib
import functools
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import pytest
from conformance import skip_if_absent

import workings

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="finds processes through /proc")
slow = functools.partial(pytest.param, marks=pytest.mark.slow)

HOST = """
import sys, threading, workings
threading.excepthook = lambda failure: print(failure.exc_value, flush=True)
def started() -> None:
    threading.Timer(0.5, print, ["running"], {"flush": True}).start()
with workings.Sandbox(backend=sys.argv[1], timeout=100) as sandbox:
    run = lambda: sandbox.run("started()\\nwhile True: pass", tools=[started])
    threading.Thread(target=run, daemon=True).start()
    sys.stdin.read()
"""


def living():
    """Each process's parent and command."""
    found = {}
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            state, parent = (folder / "stat").read_bytes().rpartition(b")")[2].split()[:2]
            if state != b"Z":
                found[int(folder.name)] = int(parent), (folder / "cmdline").read_bytes()
    return found


def family_of(host):
    """Its descendants, with those of any process that names one of their containers."""
    processes, family, size = living(), {host}, 0
    while size < (size := len(family)):
        commands = b" ".join(processes[member][1] for member in family)
        names = re.findall(rb"--name=(workings-\w+)", commands)
        family |= {
            process
            for process, (parent, command) in processes.items()
            if parent in family or any(name in command for name in names)
        }
    return family, names


@pytest.mark.parametrize("backend", ["native", slow("gvisor"), slow("container"), "monty"])
@pytest.mark.parametrize("ending", ["closed", "killed"])
def test_nothing_is_left(backend, ending, tmp_path):
    with workings.Sandbox(backend=backend) as sandbox:
        isolation = skip_if_absent(sandbox)
    with subprocess.Popen(
        [sys.executable, "-c", HOST, backend],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | {"TMPDIR": str(tmp_path)},
    ) as host:
        assert host.stdout.readline() == b"running\n"
        family, containers = family_of(host.pid)
        if ending == "killed":
            host.kill()
    assert len(family) > 1
    deadline = time.monotonic() + 60
    while (left := family & living().keys()) and time.monotonic() < deadline:
        time.sleep(0.2)
    assert not left
    assert not list(tmp_path.glob("workings*"))
    for name in set(containers):
        engine = isolation.guards[0].split()[0]
        assert name not in subprocess.check_output([engine, "ps", "--all"])
