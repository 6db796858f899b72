"""The backend and its sessions."""

import asyncio
import contextlib
import dataclasses
import json
import logging
import os
from collections.abc import Iterator
from typing import Any

from workings.core.errors import UsageError, WorkingsError
from workings.core.runs import Isolation, Limits, Run
from workings.core.stored import STEPS_VERSION, from_json
from workings.core.values import decode
from workings.sandbox.backends.remote import messages
from workings.sandbox.backends.remote.client import Client
from workings.sandbox.protocols import BackendSession, Job, Settings, strength
from workings.sandbox.toolcalls import ToolDesk, ToolLimitError

log = logging.getLogger("workings")

_GOODBYE_SECONDS = 5  # a session that isn't deleted expires


class RemoteBackend:
    """Runs programs on a Workings server, which gets their files and tables. Tools run here.

    Args:
        url: The server's address. By default, `WORKINGS_REMOTE_URL`.
        token: Its token, if it has one. For the default address, `WORKINGS_REMOTE_TOKEN`.
    """

    def __init__(self, url: str | None = None, *, token: str | None = None) -> None:
        # One server's token must not go to another.
        self._url = url or os.environ.get("WORKINGS_REMOTE_URL")
        self._token = token or (None if url else os.environ.get("WORKINGS_REMOTE_TOKEN"))

    async def start(self, settings: Settings) -> Isolation:
        if settings.python or settings.preload:
            option = "python=" if settings.python else "preload="
            raise UsageError(
                f"The remote backend can't use {option}, since programs use the server's packages."
            )
        if not self._url:
            raise UsageError(
                "The remote backend needs a server. Set WORKINGS_REMOTE_URL to the address of "
                "`workings serve`."
            )
        self.settings, self.client = settings, Client(self._url, (self._token or "").strip())
        self.sessions: set[RemoteSession] = set()
        try:
            about = await self.client.call("GET", "v1/server")
            with self.reading():
                self._isolation = self._as_ours(from_json(Isolation, about["isolation"]))
                most: Limits = from_json(Limits, about["limits"])
        except BaseException:
            await self.client.close()
            raise
        limits = ((each.name, getattr(most, each.name)) for each in dataclasses.fields(Limits))
        if lower := [f"{n}={x:g}" for n, x in limits if x < getattr(settings.limits, n)]:
            log.warning("The server's lower limits will hold: %s.", ", ".join(lower))
        return self._isolation

    async def run(self, job: Job) -> Run:
        body = await messages.encoded(job, lambda: messages.whole(job, self.settings))
        return await self.follow("v1/run", body, job)

    async def session(self) -> BackendSession:
        return RemoteSession(self)

    async def close(self) -> None:
        await asyncio.gather(*(session.close() for session in list(self.sessions)))
        await self.client.close()

    async def follow(self, path: str, body: bytes, job: Job) -> Run:
        """Start a run, serve its calls of tools, and return it."""
        desk, run = ToolDesk(job.tools), None
        try:
            async with self.client.events(path, body) as events:
                async for name, data in events:
                    if name == "call":
                        await self._serve(data, desk)
                    elif name == "run":
                        run = await self._run_in(data)
        except ToolLimitError as error:
            run = Run(
                status="output_limit",
                error=str(error),
                exit_code=1,
                limits=job.limits,
                isolation=self._isolation,
            )
        if run is None:
            raise self.client.bad_reply()
        return dataclasses.replace(run, tool_calls=tuple(desk.calls), seed=job.seed, now=job.now)

    async def _serve(self, call: Any, desk: ToolDesk) -> None:
        with self.reading():
            id, name = messages.id_in(call), str(call["name"])
            args = tuple(map(decode, call["args"]))
            kwargs = {key: decode(each) for key, each in call["kwargs"].items()}
        result, error = await desk.call(name, args, kwargs, size=len(json.dumps(call)))
        reply = json.dumps({"result": result, "error": error}).encode()
        await self.client.call("POST", f"v1/calls/{id}", reply)

    async def _run_in(self, data: Any) -> Run:
        with self.reading():
            if data["version"] != STEPS_VERSION:
                raise ValueError("another version")
            is_small = not isinstance(data["value"], list | dict)
            run = (
                messages.run_in(data)
                if is_small
                else await asyncio.to_thread(messages.run_in, data)
            )
        if strength(run.isolation.level) < strength(self._isolation.level):
            raise self.client.fault(
                f"isolates less than the level '{self._isolation.level}' that it began with. "
                "Mend it, or make a new sandbox."
            )
        return dataclasses.replace(run, isolation=self._as_ours(run.isolation))

    def _as_ours(self, theirs: Isolation) -> Isolation:
        where = f"the {theirs.backend} sandbox of {self.client.url}"
        return dataclasses.replace(theirs, backend="remote", guards=(where, *theirs.guards))

    @contextlib.contextmanager
    def reading(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
            raise self.client.bad_reply() from None


class RemoteSession:
    """It begins on the server with its first cell, which brings the files and tables."""

    def __init__(self, backend: RemoteBackend) -> None:
        self._backend = backend
        self._path: str | None = None
        self._is_closed = False

    async def run(self, job: Job) -> Run:
        backend = self._backend
        if self._path is None:
            body = await messages.encoded(job, lambda: messages.setup(job, backend.settings))
            created = await backend.client.call("POST", "v1/sessions", body)
            with backend.reading():
                self._path = f"v1/sessions/{messages.id_in(created)}"
            backend.sessions.add(self)
        path = f"{self._path}/run"
        if self._is_closed:  # while it was being made
            await self.close()
        return await backend.follow(path, json.dumps(messages.cell(job)).encode(), job)

    async def close(self) -> None:
        self._is_closed = True
        if self in self._backend.sessions:
            self._backend.sessions.discard(self)
            with contextlib.suppress(WorkingsError, TimeoutError):
                async with asyncio.timeout(_GOODBYE_SECONDS):
                    await self._backend.client.call("DELETE", str(self._path))
