"""The Seatbelt backend. Off macOS, a stand-in takes the place of `sandbox-exec`."""

import sys
from pathlib import Path

import pytest
from conformance import BuiltInSuite

import workings
from workings.core.errors import SandboxUnavailableError
from workings.sandbox.backends.seatbelt import SeatbeltBackend

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


def launched_by(folder, script):
    (path := folder / "sandbox-exec").write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return type("StandIn", (SeatbeltBackend,), {"launcher": str(path)})


@pytest.mark.slow
class TestSeatbelt(BuiltInSuite):
    name = "seatbelt"
    lacks = ("bash", "processes", "python")
    kind = SeatbeltBackend

    def backend(self):
        return self.kind()

    @pytest.fixture(scope="class")
    @classmethod
    def service(cls, tmp_path_factory):
        if sys.platform == "linux":
            from workings.guest.confinement import landlock

            if not landlock.version():
                pytest.skip("the stand-in for sandbox-exec needs Landlock")
            source, script = Path(workings.__file__).parents[1], Path(__file__).parent
            command = f'exec "{sys.executable}" -S "{script}/sandbox_exec.py" "$@"'
            # DuckDB sizes itself by these, where it may not read Linux's /proc.
            variables = f'PYTHONPATH="{source}" SLURM_CPUS_ON_NODE=1 SLURM_MEM_PER_NODE=1024'
            cls.kind = launched_by(tmp_path_factory.mktemp("mac"), f"{variables} {command}")


@linux_only
def test_off_macos_it_is_refused():
    with pytest.raises(SandboxUnavailableError, match="needs macOS"):
        workings.Sandbox(backend="seatbelt").run("1")


@linux_only
@pytest.mark.parametrize(
    ("script", "said"),
    [
        ("echo 'sandbox-exec: unbound variable' >&2; exit 65", "unbound variable"),
        pytest.param(
            f'while [ "$1" != -S ]; do shift; done; exec "{sys.executable}" "$@"',
            "could read a host file, change a host file, connect to loopback",
            marks=pytest.mark.slow,
        ),
    ],
    ids=["broken", "confines nothing"],
)
def test_a_launcher_that_fails_its_trial_is_refused(tmp_path, script, said):
    with pytest.raises(SandboxUnavailableError, match=f"refused.*{said}"):
        workings.Sandbox(backend=launched_by(tmp_path, script)()).run("1")
