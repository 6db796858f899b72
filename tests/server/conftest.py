"""A real server on a free loopback port, in this process, with a scripted model."""

import asyncio
import concurrent.futures
import contextlib
import dataclasses
import functools
import json
import time
from unittest import mock

import httpx2
import pytest
from helpers import ScriptedModel

from workings.core.loop import background_loop
from workings.core.settings import SANDBOX_SETTINGS
from workings.sandbox import sandbox_for
from workings.server.options import ServerOptions

pytest.importorskip("fastapi")

_OPTIONS = {field.name for field in dataclasses.fields(ServerOptions)}


@functools.cache
def _lasting_sandbox(settings, **more):
    """A real sandbox that passes from server to server, so that it loads pandas only once."""
    sandbox = sandbox_for(settings, **more)
    sandbox.close_async = mock.AsyncMock()
    return sandbox


class Running:
    """A server, with its `url`, its `model`, and `http`, a client that has its token.

    It makes and closes a sandbox of its own only if it is given a setting of the sandbox's.
    """

    def __init__(self, *replies, model=None, **given):
        from workings.server.listening import Server

        self.model = model or ScriptedModel(*replies)
        options = {"port": 0, "quiet": True, "grace": 0}
        options |= {name: given.pop(name) for name in _OPTIONS & given.keys()}
        solving = {"model": self.model, "timeout": 60} | given
        make = _lasting_sandbox if given.keys().isdisjoint(SANDBOX_SETTINGS) else sandbox_for
        with mock.patch("workings.server.state.sandboxes.sandbox_for", make):
            self.server = Server(ServerOptions(**options), solving)
        ready = concurrent.futures.Future()
        self._serving = asyncio.run_coroutine_threadsafe(
            self.server.serve(ready.set_result), background_loop()
        )
        concurrent.futures.wait([ready, self._serving], return_when="FIRST_COMPLETED")
        self.url = ready.result() if ready.done() else self._serving.result()
        self.token = options.get("token")
        headers = {"authorization": f"Bearer {self.token}"} if self.token else {}
        self.http = httpx2.Client(base_url=self.url, headers=headers, timeout=300, trust_env=False)

    def post(self, path, expect=(200, 201), **body):
        headers = {"content-type": "application/json"}
        reply = self.http.post(path, content=json.dumps(body), headers=headers)
        assert reply.status_code in (expect if isinstance(expect, tuple) else [expect]), reply.text
        return reply.json()

    def upload(self, name, content, /, expect=201, **fields):
        reply = self.http.post("/v1/uploads", files={"file": (name, content)}, data=fields)
        assert reply.status_code == expect, reply.text
        return reply.json()

    @contextlib.contextmanager
    def events(self, path, **body):
        """Gives each event's name and data as it arrives."""

        def read(lines):
            for line in lines:
                if line.startswith("event: "):
                    yield line.removeprefix("event: "), json.loads(next(lines)[len("data: ") :])

        with self.http.stream("POST", path, json=body | {"stream": True}) as reply:
            assert reply.status_code == 200, reply.read()
            yield read(reply.iter_lines())

    def metric(self, name):
        lines = self.http.get("/metrics").text.splitlines()
        return sum(float(line.rpartition(" ")[2]) for line in lines if line.startswith(f"{name} "))

    def await_metric(self, name, value):
        deadline = time.monotonic() + 45
        while (found := self.metric(name)) != value:
            assert time.monotonic() < deadline, f"{name} stayed at {found}"
            time.sleep(0.02)

    def stop(self):
        self.http.close()
        self.server.stop()
        self._serving.result(120)


@pytest.fixture
def serve():
    """`serve(*replies, model=, token=, **options)` starts a server, which ends with the test."""
    with contextlib.ExitStack() as stack:

        def start(*replies, **options):
            stack.callback((running := Running(*replies, **options)).stop)
            return running

        yield start


@pytest.fixture(scope="package")
def server():
    """One server for the tests that need no model, and no options of their own."""
    running = Running("No program.", memory_mb=1024)
    yield running
    running.stop()
