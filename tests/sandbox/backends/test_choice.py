"""Which backend "auto" picks, and what is said when one is missing."""

import os
import subprocess
import sys

import pytest

import workings
from workings.core.errors import SandboxUnavailableError
from workings.sandbox.backends.native import NativeBackend

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")

# The standard library is loaded first, since it has its own ways of doing without these.
ELSEWHERE = """
import asyncio, ctypes, importlib, os, pathlib, select, signal, socket, subprocess, sys, sysconfig
import urllib.request, platformdirs, psutil, pydantic_monty, workings
from workings.core.loop import background_loop
background_loop(), sysconfig.get_paths()
for name in ("fcntl", "grp", "pwd", "resource", "termios"):
    sys.modules[name] = None
for module, names in {
    os: "fork register_at_fork geteuid getuid killpg memfd_create pipe2 sched_getaffinity uname",
    socket: "AF_UNIX MSG_NOSIGNAL SCM_RIGHTS CMSG_SPACE send_fds recv_fds",
    signal: "SIGKILL SIGCHLD SIGHUP pthread_sigmask",
    select: "poll epoll",
}.items():
    for name in names.split():
        vars(module).pop(name, None)
os.process_cpu_count = os.cpu_count  # as Python 3.13 has it there
sys.platform = sys.argv[1]
root = pathlib.Path(workings.__file__).parent
for path in sorted(root.glob("sandbox/**/*.py")) + sorted(root.glob("grading/*.py")):
    parts = path.relative_to(root.parent).with_suffix("").parts
    importlib.import_module(".".join(parts).removesuffix(".__init__"))
workings.Solver
with workings.Sandbox() as sandbox:
    print(sandbox.run("6 * 7").value, sandbox.isolation.level, bool(workings.grade("0.5", "1/2")))
for attempt in (
    lambda: workings.Sandbox(require="landlock").run("1"),
    lambda: workings.grade("(x+1)^2", "x^2+2x+1"),
):
    try:
        attempt()
    except workings.UnavailableError:
        print("unavailable")
"""


@pytest.fixture
def bare_path(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    return tmp_path


@pytest.fixture
def without_native(monkeypatch):
    async def refuse(self, settings):
        raise SandboxUnavailableError("this kernel forbids it")

    monkeypatch.setattr(NativeBackend, "start", refuse)


@pytest.mark.parametrize("platform", ["darwin", "win32"])
def test_off_linux_monty_is_chosen_and_says_what_it_lacks(platform, bare_path):
    pytest.importorskip("pydantic_monty")
    done = subprocess.run(
        [sys.executable, "-c", ELSEWHERE, platform], capture_output=True, text=True, timeout=300
    )
    assert done.stdout == "42 interpreter True\nunavailable\nunavailable\n", done.stderr
    assert "monty sandbox" in done.stderr and "no NumPy, pandas" in done.stderr


@linux_only
def test_on_linux_auto_never_falls_to_monty(bare_path, without_native):
    with pytest.raises(SandboxUnavailableError, match=r"(?s)forbids it.*runsc.*podman.*Name it"):
        workings.Sandbox().run("1")


@linux_only
@pytest.mark.slow
def test_auto_meets_what_is_required():
    if not any(os.path.exists(f"{folder}/runsc") for folder in os.get_exec_path()):
        pytest.skip("needs gVisor's runsc")
    with workings.Sandbox(require="gvisor") as sandbox:
        assert sandbox.run("1").isolation.backend == "gvisor"


def test_require_holds_for_a_named_backend():
    pytest.importorskip("pydantic_monty")
    with pytest.raises(SandboxUnavailableError, match="'landlock' is required"):
        workings.Sandbox(backend="monty", require="landlock").run("1")


@linux_only
@pytest.mark.parametrize(
    ("script", "said"),
    [
        ('[ "$1" = version ]', "docker build -t mine -f Containerfile ."),
        ("exit 1", "Can't reach the engine of docker"),
        ('[ "$1" != run ] || { echo no such runtime >&2; exit 125; }', "no such runtime"),
    ],
)
def test_an_engines_trouble_is_explained(bare_path, monkeypatch, script, said):
    (bare_path / "docker").write_text(f"#!/bin/sh\n{script}\n")
    (bare_path / "docker").chmod(0o755)
    monkeypatch.setenv("WORKINGS_IMAGE", "mine")
    with pytest.raises(SandboxUnavailableError, match=said):
        workings.Sandbox(backend="container").run("1")
