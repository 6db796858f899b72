"""Each guard is tried on a file, listener or process of our own, with namespaces and without.

Under root, the last test runs them all again as an ordinary user.
"""

import contextlib
import os
import shutil
import socket
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import pytest

import workings
from workings.sandbox.backends.native import NativeBackend
from workings.sandbox.canaries import prove

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the native backend needs Linux")
FORKS = """import os, time
started = 0
try:
    while started < 3000:
        if not os.fork():
            time.sleep(60)
        started += 1
except BlockingIOError:
    answer = started
"""


@pytest.fixture(scope="module", params=["namespaces", "landlock"])
def make(request):
    def make(**limits):
        backend = NativeBackend(namespaces=request.param == "namespaces")
        return workings.Sandbox(backend=backend, require=request.param, **limits)

    try:
        with make() as sandbox:
            assert sandbox.isolation.level == request.param
    except workings.SandboxUnavailableError as error:
        pytest.skip(str(error))
    make.level = request.param
    return make


@pytest.fixture(scope="module")
def guarded(make):
    with make(memory_mb=256, disk_mb=4, output_mb=0.1, timeout=30) as sandbox:
        yield sandbox


@pytest.fixture
def canary(tmp_path):
    path = tmp_path / "canary"
    path.write_text("canary")
    path.chmod(0o600)
    before = path.stat()
    yield path
    assert (path.read_text(), path.stat().st_ctime_ns) == ("canary", before.st_ctime_ns)
    assert os.listdir(tmp_path) == ["canary"]


def test_every_canary_of_the_doctors_is_safe(make):
    isolation, proofs = prove(NativeBackend(namespaces=make.level == "namespaces"))
    assert isolation.level == make.level
    assert [proof.attempt for proof in proofs if not proof.stopped] == []


@pytest.mark.parametrize(
    "attempt",
    [
        "open(path).read()",
        "os.listdir(os.path.dirname(path))",
        "open(path + '.new', 'w')",
        "os.truncate(path, 0)",
        "os.open(path, os.O_RDONLY | os.O_TRUNC)",
        "os.rename(path, 'mine')",
        "os.link(path, 'mine')",
        "os.symlink(path, 'mine'); open('mine').read()",
        "os.setxattr(path, 'user.mark', b'x')",
    ],
)
def test_host_files(guarded, canary, attempt):
    run = guarded.run(f"import os\n{attempt}", variables={"path": str(canary)})
    assert run.error_type in ("FileNotFoundError", "PermissionError", "OSError")


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("bash", "cat {}"),
        ("sql", "SELECT content FROM read_text('{}')"),
        ("javascript", "require('fs').readFileSync('{}')"),
    ],
)
def test_host_files_in_other_languages(guarded, canary, language, code):
    assert (
        guarded.run(code.format("given"), language=language, files={"given": canary}).value
        == "canary"
    )
    assert str(guarded.run(code.format(canary), language=language).value) != "canary"


def test_the_project_and_the_hosts_side_are_hidden(guarded):
    for path in (__file__, workings.__file__):
        assert guarded.run(f"open({path!r}).read()").status != "ok"


def test_input_files_are_read_only(guarded, canary):
    files = {"in/path": canary, "in/bytes": b"canary"}
    for name in files:
        assert guarded.run(f"open({name!r}).read()", files=files).value == "canary"
        assert guarded.run(f"open({name!r}, 'a')", files=files).status == "denied"
        guarded.run(f"import os\nos.chmod({name!r}, 0o777)", files=files)


def test_runs_cannot_see_each_others_files(guarded):
    with guarded.session() as session:
        path = session.run("import os\nopen('mine', 'w').close()\nos.path.abspath('mine')").value
        assert guarded.run(f"open({path!r})").status != "ok"


def test_datagram_and_abstract_sockets(guarded):
    name = f"\0workings-test-{os.getpid()}"
    for family, address in (("AF_INET", ("127.0.0.1", 0)), ("AF_UNIX", name)):
        with socket.socket(getattr(socket, family), socket.SOCK_DGRAM) as listener:
            listener.bind(address)
            for made in ("socket({}, SOCK_DGRAM)", "socketpair({}, SOCK_DGRAM)[0]"):
                code = f"from socket import *\n{made.format(family)}.sendto(b'x', address)"
                run = guarded.run(code, variables={"address": listener.getsockname()})
                assert run.status == "denied"
            with pytest.raises(BlockingIOError):
                listener.recv(1, socket.MSG_DONTWAIT)


def test_another_process(guarded):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander:
        for attempt in (
            "os.kill(pid, 15)",
            "resource.prlimit(pid, resource.RLIMIT_NOFILE, (1, 1))",
            "os.setpriority(os.PRIO_PROCESS, pid, 19)",
            "open(f'/proc/{pid}/cmdline').read()",
            "fcntl.fcntl(3, fcntl.F_SETOWN, pid)",
        ):
            code = f"import fcntl, os, resource\n{attempt}"
            assert guarded.run(code, variables={"pid": bystander.pid}).status != "ok"
    assert bystander.returncode == 0


def test_signalling_its_own_group_reaches_no_other_run(guarded):
    with guarded.session() as session:
        session.run("x = 1")
        guarded.run("import os\nos.kill(0, 9)")
        assert session.run("x").value == 1


def test_limits_cannot_be_raised_and_no_other_descriptor_is_open(guarded):
    assert guarded.run("import resource as r\nr.setrlimit(r.RLIMIT_AS, (-1, -1))").status != "ok"
    code = "import ctypes\n[n for n in range(999) if ctypes.CDLL(None).fcntl(n, 1) >= 0]"
    assert guarded.run(code).value == [0, 1, 2, 3]


def test_a_server_with_libraries_leaves_its_runs_nothing_more(guarded):
    """It reads /proc as it starts, to learn which pages its runs should copy ahead."""
    code = """import ctypes, sympy
seen, sympy.mark = hasattr(sympy, "mark"), 1
seen, [n for n in range(999) if ctypes.CDLL(None).fcntl(n, 1) >= 0]"""
    assert [guarded.run(code).value for _ in range(3)] == [(False, [0, 1, 2, 3])] * 3


def test_each_run_has_its_limits_and_its_own_user(guarded):
    code = """import os, resource as r
os.getuid(), r.getrlimit(r.RLIMIT_FSIZE), r.getrlimit(r.RLIMIT_NPROC)[1]"""
    runs = [guarded.run(code, files=files).value for files in ({}, {}, {"a": b""})]
    assert all(size == (4 * 2**20,) * 2 and 33 <= tasks < 2**20 for _, size, tasks in runs)
    if "a user for each run" in guarded.isolation.guards:
        assert len({user for user, _, _ in runs} - {0}) == 3


def test_runaway_forks_are_bounded(make):
    with make(processes=2, timeout=60) as sandbox:
        assert sandbox.run("import subprocess\nsubprocess.getoutput('echo hi')").value == "hi"
        started = sandbox.run(FORKS).value
        counted_alone = not any("counted" in gap for gap in sandbox.isolation.gaps)
        assert 2 <= started < (40 if counted_alone else 3000)
        assert sandbox.run("import os\nos.setpgid(0, 0)").status == "denied"


def test_memory_outside_the_address_space(guarded):
    has_memfd = hasattr(os, "memfd_create")  # conda's Python doesn't
    for attempt in ["os.memfd_create('x')"] * has_memfd + ["mmap.mmap(-1, 4096)"]:
        assert guarded.run(f"import mmap, os\n{attempt}").status == "denied"


@pytest.mark.parametrize(
    "code",
    [
        "open('big', 'wb').write(bytes(5 * 2**20))",
        "for n in range(9000): open(str(n), 'w').close()\nimport time; time.sleep(20)",
    ],
)
def test_disk(guarded, code):
    assert guarded.run(code).status == "output_limit"


def test_output_is_cut_at_the_limit(guarded):
    run = guarded.run("import os\nwhile True: os.write(2, b'x' * 999)")
    assert (run.status, len(run.stderr)) == ("output_limit", int(0.1 * 2**20))


def test_a_session_is_confined_too(guarded, canary):
    with guarded.session() as session:
        for _ in range(2):  # the second time, it is a backup that runs the cell
            assert session.run(f"open({str(canary)!r}).read()").status != "ok"
            assert session.run("import socket\nsocket.socket()").status == "denied"
            assert session.run("import os\nos.fork()").status == "denied"


def test_a_host_that_forbids_namespaces_falls_back_or_refuses():
    script = """import workings
print(workings.Sandbox().run("1").isolation.level)
try:
    workings.Sandbox(backend="native", require="namespaces").run("1")
except workings.SandboxUnavailableError as error:
    print(error)
"""
    forbid = 'echo 0 > /proc/sys/user/max_user_namespaces && echo forbidden && exec "$@"'
    # The setting belongs to the namespace that this command makes, and ends with it.
    command = ["unshare", "-Ur", "sh", "-c", forbid, "sh", sys.executable, "-c", script]
    done = shutil.which("unshare") and subprocess.run(command, capture_output=True, text=True)
    if not done or "forbidden" not in done.stdout:
        pytest.skip("needs a user namespace to forbid more of them in")
    assert "\nlandlock\n" in done.stdout, done.stderr
    assert "'namespaces' is required" in done.stdout


@pytest.mark.slow
def test_all_of_these_as_an_ordinary_user():
    if os.geteuid():
        pytest.skip("they have just run as one")
    here = Path(__file__).parent
    source, packages = Path(workings.__file__).parents[1], sysconfig.get_path("purelib")
    with tempfile.TemporaryDirectory() as home:
        os.chmod(home, 0o777)
        as_nobody = {
            "user": 65534,
            "group": 65534,
            "extra_groups": [],
            "cwd": home,
            "env": {"PYTHONPATH": f"{source}:{packages}", "HOME": home, "TMPDIR": home},
            "capture_output": True,
            "text": True,
        }
        as_nobody["env"]["PATH"] = os.defpath
        for python in (sys.executable, f"/usr/bin/python3.{sys.version_info.minor}"):
            probe = [python, "-c", f"import pytest, workings; open({__file__!r})"]
            with contextlib.suppress(OSError):
                if subprocess.run(probe, **as_nobody).returncode == 0:
                    break
        else:
            pytest.skip("an ordinary user can't read this Python or this project")
        tests = [__file__, here / "test_lifetime.py"]
        done = subprocess.run(
            [python, "-m", "pytest", "-q", "-p", "no:cacheprovider", *tests], **as_nobody
        )
    print(done.stdout[-600:])
    assert done.returncode == 0, done.stdout[-5000:]
