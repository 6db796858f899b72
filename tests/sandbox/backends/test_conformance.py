"""The suite that Workings ships, on the backends that need nothing but this machine."""

import json
import os
import subprocess
import sys

import pytest
from conformance import BuiltInSuite

from workings.extend import RemoteBackend

pytestmark = pytest.mark.slow


class TestNative(BuiltInSuite):
    name = "native"


class TestGvisor(BuiltInSuite):
    name = "gvisor"


class TestContainer(BuiltInSuite):
    name = "container"
    lacks = ("python",)


class TestMonty(BuiltInSuite):
    name = "monty"
    lacks = (
        *("javascript", "bash", "libraries"),
        *("preload", "processes", "python", "tables", "trace"),
    )


class TestRemote(BuiltInSuite):
    name = "remote"
    lacks = ("preload", "python")

    def backend(self):
        return RemoteBackend(self.url, token=self.token)

    @pytest.fixture(scope="class")
    @classmethod
    def service(cls):
        """A real `workings serve` on loopback."""
        pytest.importorskip("fastapi")
        cls.token = os.urandom(16).hex()
        flags = ["--port", "0", "--timeout", "120", "--processes", "2", "--quiet"]
        with subprocess.Popen(
            [sys.executable, "-m", "workings.cli", "serve", *flags],
            stderr=subprocess.PIPE,
            env=os.environ | {"WORKINGS_TOKEN": cls.token},
        ) as server:
            try:
                listening = next(line for line in server.stderr if b'"listening"' in line)
                cls.url = json.loads(listening)["url"]
                yield
            finally:
                server.terminate()
            assert b"traceback" not in (log := server.stderr.read()), log
