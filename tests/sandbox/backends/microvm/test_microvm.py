"""The microvm backend: QEMU for real, under emulation, and a stand-in for Firecracker."""

import contextlib
import glob
import json
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from conformance import BuiltInSuite
from services import DEPLOY

import workings
from workings.sandbox.backends.microvm.monitors import choose_monitor

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="needs Linux"),
]


@contextlib.contextmanager
def stand_in(folder, *, spares):
    """Gives a function that lists the machines that have been booted."""
    for name in ("vmlinux", "initrd", "root.squashfs", "boots"):
        (folder / name).write_text("\n")
    script = Path(__file__).with_name("firecracker.py")
    (folder / "firecracker").write_text(f'#!/bin/sh\nexec "{sys.executable}" -I "{script}" "$@"')
    (folder / "firecracker").chmod(0o755)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", str(folder), prepend=os.pathsep)
        patch.setenv("WORKINGS_MICROVM_MONITOR", "firecracker")
        patch.setenv("WORKINGS_MICROVM_IMAGE", str(folder))
        patch.setenv("WORKINGS_MICROVM_SPARES", str(spares))
        yield lambda: list(map(json.loads, (folder / "boots").read_text().splitlines()[1:]))


def soon(condition):
    deadline = time.monotonic() + 60
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


def needs_namespaces(sandbox):
    if sandbox.isolation.level != "namespaces":
        pytest.skip("the stand-in has no kernel of its own, so it needs this one's namespaces")


class TestFirecracker(BuiltInSuite):
    name = "microvm"
    lacks = ("python",)

    @pytest.fixture(scope="class")
    @classmethod
    def service(cls, tmp_path_factory, sandbox):
        needs_namespaces(sandbox)
        with stand_in(tmp_path_factory.mktemp("image"), spares=0):
            yield


def test_a_spare_boots_ahead_and_serves_the_next_server(tmp_path, sandbox):
    needs_namespaces(sandbox)
    with stand_in(tmp_path, spares=1) as boots:
        with workings.Sandbox(backend="microvm", require="microvm") as box:
            assert box.run("6 * 7").value == 42
            assert soon(lambda: len(boots()) == 2)
            spare = boots()[1]["process"]
            assert box.run("echo 42", language="bash").value == 42
            assert Path(f"/proc/{spare}/task/{spare}/children").read_text()
            assert soon(lambda: len(boots()) == 3)
        assert all(boot["/drives/root"]["is_read_only"] for boot in boots())
        assert not any(os.path.exists(f"/proc/{boot['process']}") for boot in boots())
        assert not any(Path(boot["/vsock"]["uds_path"]).parent.exists() for boot in boots())


def test_no_machine_outlives_a_host_that_is_killed(tmp_path, sandbox):
    needs_namespaces(sandbox)
    host = "import workings\nbox = workings.Sandbox(backend='microvm')\nbox.run('1')\ninput()"
    with stand_in(tmp_path, spares=1) as boots:
        with subprocess.Popen([sys.executable, "-c", host], stdin=subprocess.PIPE) as process:
            assert soon(lambda: len(boots()) == 2)
            process.kill()
        assert soon(lambda: not any(os.path.exists(f"/proc/{b['process']}") for b in boots()))


def test_trouble_is_explained(tmp_path):
    def refused(said):
        with pytest.raises(workings.WorkingsError, match=said):
            workings.Sandbox(backend="microvm").run("1")

    with stand_in(tmp_path, spares=0):
        (tmp_path / "vmlinux").write_text("")
        refused("refused its boot-source.*Invalid Elf")
        (tmp_path / "firecracker").write_text("#!/bin/sh\necho no KVM here")
        refused("didn't boot under firecracker.*no KVM here")
        (tmp_path / "vmlinux").unlink()
        refused("has no image")


@pytest.mark.parametrize(
    ("has_kvm", "has_firecracker", "chosen"),
    [(True, True, "firecracker"), (True, False, "qemu"), (False, True, "qemu-emulated")],
)
def test_which_monitor_is_chosen(monkeypatch, has_kvm, has_firecracker, chosen):
    monkeypatch.setattr(os, "access", lambda path, mode: has_kvm)
    monkeypatch.setattr(shutil, "which", lambda name: has_firecracker)
    assert choose_monitor() == chosen


def small_system(root):
    """Debian's own shell and Python, with the libraries that they load."""
    library = os.path.realpath("/usr/bin/python3").replace("/bin/", "/lib/")
    left_out = shutil.ignore_patterns("test", "config-*", "site*")
    shutil.copytree(library, f"{root}{library}", ignore=left_out, symlinks=True)
    programs = ["/bin/sh", "/usr/bin/python3"]
    needed = subprocess.check_output(["ldd", *programs, *glob.glob(f"{library}/lib-dynload/*.so")])
    for path in {*programs, *re.findall(r"\s(/\S+) \(", needed.decode())}:
        os.makedirs(os.path.dirname(f"{root}{path}"), exist_ok=True)
        shutil.copy(path, f"{root}{path}")


def test_qemu_boots_a_kernel_of_its_own(tmp_path, monkeypatch):
    programs = ("qemu-system-x86_64", "busybox", "cpio", "lz4", "mksquashfs", "/usr/bin/python3")
    if not (all(map(shutil.which, programs)) and glob.glob("/boot/vmlinuz-*-cloud-amd64")):
        pytest.skip("needs QEMU, and the Debian packages that deploy/microvm/pack.sh names")
    small_system(tmp_path / "root")
    subprocess.run(["sh", DEPLOY / "microvm/pack.sh", tmp_path / "root", tmp_path], check=True)
    monkeypatch.setenv("WORKINGS_MICROVM_MONITOR", "qemu-emulated")
    monkeypatch.setenv("WORKINGS_MICROVM_IMAGE", str(tmp_path))
    monkeypatch.setenv("WORKINGS_MICROVM_SPARES", "0")
    with workings.Sandbox(backend="microvm", timeout=120, memory_mb=128, workers=1) as box:
        run = box.run(
            "import os\nos.uname().release, os.path.exists(host)", variables={"host": __file__}
        )
        assert run.value[0].endswith("-cloud-amd64") and not run.value[1], run
        assert run.isolation.level == "microvm" and "seccomp" in run.isolation.guards
        assert box.run("while True: pass", timeout=0.5).status == "timeout"
        data = os.urandom(700_000)
        with box.session(files={"in": data}, tools={"six": lambda: 6}) as session:
            made = session.run("x = six()\nopen('out', 'wb').write(open('in', 'rb').read())")
            assert made.artifacts[0].data == data
            assert session.run("x = 0\n'x' * 300_000_000").status == "memory"
            assert session.run("x * 7").value == 42
