"""The backends that the conformance suite runs against, and what each declares that it lacks.

To add one, add a parameter to `backend`, and its entry in `LACKS`.
"""

import contextlib
import dataclasses
import functools
import json
import os
import subprocess
import sys

import pytest

import workings
from workings.core.errors import SandboxUnavailableError
from workings.sandbox.backends.remote import RemoteBackend

LACKS = {
    "container": {"python"},
    "monty": {"languages", "libraries", "preload", "processes", "python", "tables", "trace"},
    "remote": {"preload", "python"},
}
# What a backend says when the machine lacks its runtime. Any other failure to start is a failure.
_ABSENT = ("not on the PATH", "needs Linux", "has no image", "Can't reach the engine", "' extra")
_slow = functools.partial(pytest.param, marks=pytest.mark.slow)


@dataclasses.dataclass
class Candidate:
    name: str
    choose: object  # makes the argument for `backend=`

    def open(self, **options):
        return workings.Sandbox(backend=self.choose(), **{"timeout": 120, "workers": 2} | options)

    @contextlib.contextmanager
    def using(self, feature):
        """The block must pass if the backend has this feature, and be refused if it lacks it."""
        if feature in LACKS.get(self.name, ()):
            with pytest.raises(workings.WorkingsError, match=f"(?i){self.name}.* can't "):
                yield
        else:
            yield

    def has(self, feature):
        return feature not in LACKS.get(self.name, ())


@pytest.fixture(scope="package")
def remote():
    """The address and token of a real `workings serve` on loopback."""
    pytest.importorskip("fastapi")
    token = os.urandom(16).hex()
    flags = ["--port", "0", "--timeout", "120", "--processes", "2", "--quiet"]
    with subprocess.Popen(
        [sys.executable, "-m", "workings.cli", "serve", *flags],
        stderr=subprocess.PIPE,
        env=os.environ | {"WORKINGS_TOKEN": token},
    ) as server:
        try:
            listening = next(line for line in server.stderr if b'"listening"' in line)
            yield json.loads(listening)["url"], token
        finally:
            server.terminate()
        assert b"traceback" not in (log := server.stderr.read()), log


@pytest.fixture(
    scope="package",
    params=["native", _slow("gvisor"), _slow("container"), "monty", _slow("remote")],
)
def backend(request):
    candidate = Candidate(request.param, lambda: request.param)
    if request.param == "remote":
        url, token = request.getfixturevalue("remote")
        candidate.choose = lambda: RemoteBackend(url, token=token)
    try:
        with candidate.open() as candidate.sandbox:
            assert candidate.sandbox.isolation.backend == candidate.name
            yield candidate
    except SandboxUnavailableError as error:
        if not any(sign in str(error) for sign in (*_ABSENT, "no Landlock")):
            raise
        pytest.skip(str(error))


@pytest.fixture
def box(backend):
    return backend.sandbox


@pytest.fixture(scope="package")
def tight(backend):
    limits = {"memory_mb": 64, "output_mb": 0.1, "disk_mb": 2}
    with backend.open(**limits, allowed_imports=["math", "sys"]) as sandbox:
        yield sandbox
