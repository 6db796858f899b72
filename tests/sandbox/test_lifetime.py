"""Nothing is left behind, and nothing is lost, whichever side ends."""

import asyncio
import contextlib
import gc
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import workings
from workings.sandbox.backends.native import NativeBackend

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the native backend needs Linux")
both = pytest.mark.parametrize("namespaces", [True, False])
LINGER = "import os, time\nif os.fork(): started()\ntime.sleep(600)"


def family(parent, without=()):
    """Its live descendants, each after its own parent, but for some and theirs."""
    parents = {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            state, its_parent = path.read_text().rpartition(")")[2].split()[:2]
            if state != "Z":
                parents[int(path.parent.name)] = int(its_parent)
    found = [parent]
    for each in found:
        found += [child for child in parents if parents[child] == each and child not in without]
    return found[1:]


def await_end(processes):
    def is_alive(process):
        with contextlib.suppress(OSError):
            return Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[0] != "Z"

    deadline = time.monotonic() + 60
    while any(map(is_alive, processes)):
        assert time.monotonic() < deadline, "a process was left behind"
        time.sleep(0.01)


@pytest.fixture
def ours():
    others = set(family(os.getpid()))
    return lambda: family(os.getpid(), without=others)


@both
def test_closing_leaves_no_process_descriptor_or_folder(namespaces, ours, tmp_path, monkeypatch):
    with workings.Sandbox() as first:  # starts the event loop, which stays
        first.run("1")
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    descriptors = set(os.listdir("/proc/self/fd"))
    with workings.Sandbox(backend=NativeBackend(namespaces=namespaces)) as sandbox:
        deep = "import os\nfor _ in range(300): os.mkdir('d' * 20); os.chdir('d' * 20)"
        sandbox.run_many(["1", "import math", f"{deep}\nos.mkdir('shut', 0)"])
        session = sandbox.session()
        session.run("x = 1")
    assert (ours(), list(tmp_path.iterdir())) == ([], [])
    assert set(os.listdir("/proc/self/fd")) <= descriptors
    with pytest.raises(workings.UsageError, match="closed"):
        sandbox.run("1")


def test_a_dropped_sandbox_closes_itself(ours):
    sandbox = workings.Sandbox()
    sandbox.run("1")
    processes = ours()
    del sandbox
    gc.collect()
    await_end(processes)


@both
@pytest.mark.parametrize("ending", ["timeout", "cancelled"])
async def test_a_stopped_program_goes_with_its_children(namespaces, ending, ours):
    program = asyncio.get_running_loop().create_future()

    async def started():
        program.set_result(ours()[-1])

    backend = NativeBackend(namespaces=namespaces)
    async with workings.Sandbox(backend=backend, processes=1, timeout=1) as sandbox:
        run = asyncio.create_task(sandbox.run_async(LINGER, tools=[started]))
        grandchild = await program
        if ending == "cancelled":
            run.cancel()
        else:
            assert (await run).status == "timeout"
            assert grandchild not in ours()
        await asyncio.to_thread(await_end, [grandchild])


@both
def test_a_killed_host_leaves_nothing(namespaces, tmp_path):
    script = f"""import workings
from workings.sandbox.backends.native import NativeBackend
sandbox = workings.Sandbox(backend=NativeBackend(namespaces={namespaces}), processes=1)
sandbox.run({LINGER!r}, tools={{"started": lambda: print(flush=True)}}, timeout=600)
"""
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen([sys.executable, "-c", script], stdout=-1, env=environment) as host:
        assert host.stdout.readline()
        processes = family(host.pid)
        host.kill()
    await_end(processes)
    assert list(tmp_path.iterdir()) == []


@both
@pytest.mark.parametrize("victim", [0, 1], ids=["warden", "server"])
def test_a_killed_server_is_replaced(namespaces, victim, ours):
    with workings.Sandbox(backend=NativeBackend(namespaces=namespaces)) as sandbox:
        sandbox.run("1")
        processes = ours()
        with ThreadPoolExecutor() as pool:
            run = pool.submit(sandbox.run, "import time\ntime.sleep(0.3)\n7")
            time.sleep(0.1)
            os.kill(processes[victim], signal.SIGKILL)
            assert run.result().value == 7
    await_end(processes)


@both
def test_a_lost_server_is_our_failure_where_a_run_cannot_be_repeated(namespaces, ours):
    with workings.Sandbox(backend=NativeBackend(namespaces=namespaces), processes=1) as sandbox:
        session = sandbox.session()
        session.run("x = 1")
        processes = []

        def started():
            processes.extend(ours())
            os.kill(processes[1], signal.SIGKILL)

        with pytest.raises(workings.SandboxUnavailableError):
            sandbox.run(LINGER, tools=[started])
        with pytest.raises(workings.SandboxUnavailableError):
            session.run("x")
        await_end(processes)
        assert sandbox.run("1").value == 1


def test_threads_and_batches_get_their_own_results(sandbox):
    codes = [f"print({n})" if n % 2 else f"import math\nprint({n})" for n in range(80)]
    with ThreadPoolExecutor(8) as pool:
        assert [run.value for run in pool.map(sandbox.run, codes)] == list(range(80))
    assert [run.value for run in sandbox.run_many(codes)] == list(range(80))
    assert [run.value for run in asyncio.run(sandbox.run_many_async(codes[:3]))] == [0, 1, 2]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_of_the_host_gets_a_server_of_its_own():
    with workings.Sandbox() as sandbox:
        sandbox.run("1")
        if (child := os.fork()) == 0:
            try:
                value = sandbox.run("6 * 7").value
                sandbox.close()
                os._exit(value)
            finally:
                os._exit(1)
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 42
        assert sandbox.run("import math\n2").value == 2
