"""What is particular to each hosted service: its limits, its refusals and its true isolation."""

import asyncio
import logging
import os
import socket
import types

import pytest
import services
from helpers import ScriptedModel, fenced

import workings
from workings.sandbox import prove

pytestmark = pytest.mark.slow

# As on Lambda: a seccomp filter that leaves no way to confine a process.
NO_GUARDS = f"""
import errno, sys
sys.path.insert(0, {os.path.dirname(workings.__path__[0])!r})
from workings.guest.confinement import linux, seccomp
linux.call("prctl", linux.SET_NO_NEW_PRIVILEGES, 1)
denied = seccomp.Rule("unshare landlock_create_ruleset prctl", seccomp.fail(errno.EPERM))
seccomp.Filter([denied], otherwise=seccomp.ALLOW).load()
"""


@pytest.mark.parametrize(
    ("backend", "said"), [("piston", "WORKINGS_PISTON_URL"), ("lambda", "WORKINGS_LAMBDA_FUNCTION")]
)
def test_a_service_must_be_named(backend, said):
    with pytest.raises(workings.UsageError, match=said):
        workings.Sandbox(backend=backend).run("1")


def test_a_server_that_is_down_is_an_outage(monkeypatch):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        monkeypatch.setenv("WORKINGS_PISTON_URL", f"http://127.0.0.1:{unused.getsockname()[1]}")
        with pytest.raises(workings.SandboxUnavailableError, match="can't be reached"):
            workings.Sandbox(backend="piston").run("1")


@pytest.mark.parametrize("stdout", ["not ours\n", "eJwDAAAAAAE=\n"])
def test_junk_is_never_taken_for_a_result(monkeypatch, stdout):
    with services.serving(lambda *_: (200, {"run": {"code": 0, "stdout": stdout}})) as url:
        monkeypatch.setenv("WORKINGS_PISTON_URL", url)
        with pytest.raises(workings.SandboxUnavailableError, match="reply that can't be read"):
            workings.Sandbox(backend="piston").run("1")


def test_pistons_default_sizes_serve_small_programs_and_are_named_when_passed():
    with (
        services.pointed_at(services.piston(seconds=120)),
        workings.Sandbox(backend="piston", timeout=120) as sandbox,
    ):
        assert sandbox.run("SELECT 6 * 7", language="sql").value == 42
        run = sandbox.run("import os\nos.urandom(2000)")
        assert run.status == "output_limit" and "PISTON_OUTPUT_MAX_SIZE" in run.error
        with pytest.raises(workings.UsageError, match=r"piston backend can't send .* 100 kB"):
            sandbox.run("1", files={"data": os.urandom(100_000)})


def test_where_no_guard_is_allowed_the_level_says_so_and_meets_no_requirement():
    with services.pointed_at(services.piston(seconds=120, before=NO_GUARDS)):
        with workings.Sandbox(backend="piston") as sandbox, sandbox.session() as session:
            session.run("x = 6")
            run = session.run("x * 7")
        assert (run.value, run.isolation.level) == (42, "hosted")
        assert "not confined" in run.isolation.gaps[0]
        with pytest.raises(workings.SandboxUnavailableError, match="'interpreter' is required"):
            workings.Sandbox(backend="piston", require="interpreter").run("1")


def test_a_program_that_runs_otherwise_the_second_time_is_not_resumed():
    calls = []
    with (
        services.pointed_at(services.piston(seconds=120)),
        workings.Sandbox(backend="piston") as sandbox,
        pytest.raises(workings.SandboxUnavailableError, match="can't resume"),
    ):
        code = "import time\nnote(time.perf_counter_ns())"
        sandbox.run(code, tools={"note": lambda moment: calls.append(moment)})
    assert len(calls) == 1


def test_lambda_is_never_asked_twice_and_names_its_limits(monkeypatch):
    pytest.importorskip("awslambdaric")
    with services.pointed_at(services.aws_lambda(seen := [])):
        with workings.Sandbox(backend="lambda", timeout=120) as sandbox:
            run = sandbox.run("import os\nos.urandom(5_000_000)")
            assert run.status == "output_limit" and "6 MB" in run.error
            with pytest.raises(workings.UsageError, match="Lambda takes 6 MB"):
                sandbox.run("1", files={"data": os.urandom(5_000_000)})
        seen.clear()
        os.environ["WORKINGS_LAMBDA_FUNCTION"] = "busy"
        with pytest.raises(workings.SandboxUnavailableError, match="Rate Exceeded"):
            workings.Sandbox(backend="lambda").run("1")
        assert len(seen) == 1


def test_e2b_has_no_internet_outlives_its_sandboxes_and_leaves_none():
    pytest.importorskip("e2b_code_interpreter")
    with services.pointed_at(services.e2b(state := types.SimpleNamespace())):
        calls = []
        with (
            workings.Sandbox(backend="e2b", workers=1) as sandbox,
            sandbox.session(tools={"six": lambda: calls.append(1) or 6}) as session,
        ):
            session.run("x = six()")
            state.kill(*state.alive)  # as when it has been idle too long
            assert (session.run("x * 7").value, calls) == (42, [1])
        assert [made["allow_internet_access"] for made in state.created] == [False, False]
        assert not state.alive
        os.environ["E2B_API_KEY"] = "e2b_wrong"
        with pytest.raises(workings.SandboxUnavailableError, match="Invalid API key"):
            workings.Sandbox(backend="e2b").run("1")


def test_a_local_kernel_says_that_it_does_not_isolate(tmp_path, caplog):
    pytest.importorskip("ipykernel")
    log = tmp_path / "log"
    with (
        caplog.at_level(logging.WARNING, "workings"),
        workings.Sandbox(backend="jupyter") as sandbox,
        sandbox.session(tools={"two": lambda: 2}) as session,
    ):
        session.run(f"with open({str(log)!r}, 'a') as file:\n    file.write('once')")
        run = session.run("two() + two()")
    assert (run.value, run.isolation.level, log.read_text()) == (4, "none", "once")
    assert "doesn't isolate" in caplog.text


async def test_cancelling_kills_a_program_in_a_kernel_and_the_session_goes_on(tmp_path):
    pytest.importorskip("ipykernel")
    note = tmp_path / "process"
    spin = f"import os, time\nx = 0\nos.symlink(str(os.getpid()), {str(note)!r})\ntime.sleep(600)"
    async with (
        workings.Sandbox(backend="jupyter", timeout=600) as sandbox,
        sandbox.session() as session,
    ):
        await session.run_async("x = 42")
        cell = asyncio.create_task(session.run_async(spin))
        async with asyncio.timeout(120):
            while not note.is_symlink():
                await asyncio.sleep(0.05)
            cell.cancel()
            while os.path.exists(f"/proc/{os.readlink(note)}"):
                await asyncio.sleep(0.05)
        assert (await session.run_async("x")).value == 42


def test_a_program_that_piston_stops_has_timed_out():
    with (
        services.pointed_at(services.piston(seconds=lambda: patience)),
        workings.Sandbox(backend="piston", timeout=120) as sandbox,
    ):
        patience = 120
        assert sandbox.isolation.backend == "piston"
        patience = 0.01
        run = sandbox.run("import time\ntime.sleep(60)")
    assert run.status == "timeout" and "PISTON_RUN_TIMEOUT" in run.error


def test_an_unknown_kernel_is_explained(monkeypatch):
    pytest.importorskip("jupyter_client")
    monkeypatch.setenv("WORKINGS_JUPYTER_KERNEL", "absent")
    with pytest.raises(workings.SandboxUnavailableError, match="kernelspec list"):
        workings.Sandbox(backend="jupyter").run("1")


def test_doctor_tries_no_canary_where_nothing_would_stop_it():
    pytest.importorskip("ipykernel")
    isolation, proofs = prove("jupyter")
    assert (isolation.level, proofs) == ("none", [])


def test_a_question_is_answered_and_audited_on_a_jupyter_server(tmp_path):
    pytest.importorskip("jupyter_server")
    (tmp_path / "sales.csv").write_text("id,units\n1,3\n2,4\n2,4\n3,5\n")
    model = ScriptedModel(fenced("answer = sales['units'].sum()"))
    with services.pointed_at(services.jupyter_server()):
        with workings.Sandbox(backend="jupyter", timeout=120, workers=1) as sandbox:
            solver = workings.Solver(model, sandbox=sandbox, strategy="pal")
            answer = solver.ask("How many units?", tables={"sales": tmp_path / "sales.csv"})
            assert len(sandbox.run("import os\nos.urandom(4_000_000)").value) == 4_000_000
        assert answer.value == 16 and answer.lineage
        os.environ["WORKINGS_JUPYTER_TOKEN"] = "wrong"
        with pytest.raises(workings.SandboxUnavailableError, match="WORKINGS_JUPYTER_TOKEN"):
            workings.Sandbox(backend="jupyter").run("1")
