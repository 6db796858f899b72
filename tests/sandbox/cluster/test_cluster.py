"""Dask listens and connects freely, so its tests, in `inside/`, get a network of their own."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import workings
from workings.integrations.dask import DaskSandbox

INSIDE = sorted((Path(__file__).parent / "inside").glob("check_*.py"))
LOOPBACK_THEN = ("sh", "-c", 'ip link set lo up && exec "$@"', "sh")


@pytest.fixture(scope="module")
def in_own_network():
    """How a command starts that is to have loopback and nothing else."""
    pytest.importorskip("distributed")
    for user in ((), ("--map-current-user", "--keep-caps")) if shutil.which("unshare") else ():
        start = ["unshare", "--net", *user, *LOOPBACK_THEN]
        if subprocess.run([*start, "true"], capture_output=True, check=False).returncode == 0:
            return start
    pytest.skip("needs unshare, ip and the right to make a network namespace")


@pytest.mark.slow
@pytest.mark.parametrize("checks", INSIDE, ids=lambda path: path.stem)
def test_on_a_real_cluster(checks, in_own_network, tmp_path):
    options = ("-q", "--tb=short", "-p", "no:cacheprovider", f"--basetemp={tmp_path / 'in'}")
    done = subprocess.run(
        [*in_own_network, sys.executable, "-m", "pytest", *options, checks],
        env=os.environ | {"OUTER_NETWORK": os.readlink("/proc/self/ns/net")},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0 and " passed" in done.stdout, done.stdout + done.stderr


@pytest.mark.parametrize(
    "address", [None, "", "host", "host:0", "host:99999", "http://host:80", "tcp://me:key@host:1"]
)
def test_a_wrong_address_is_refused_and_not_repeated(address):
    with pytest.raises(workings.UsageError, match="address of a Dask scheduler") as refusal:
        DaskSandbox(address)
    assert "key" not in str(refusal.value)
