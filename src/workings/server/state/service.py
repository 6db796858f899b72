"""All that a running server holds."""

import asyncio
import contextlib
import dataclasses
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from types import MappingProxyType
from typing import Annotated, Any, BinaryIO

from fastapi import Depends, Request

from workings.core.answers import Answer
from workings.core.errors import UsageError
from workings.core.files import PrivateFolder
from workings.core.settings import SANDBOX_SETTINGS, load_settings
from workings.records import record_text
from workings.server.http.analysis_views import StoredViews
from workings.server.http.errors import RequestError
from workings.server.http.monitoring import Monitor, log
from workings.server.http.serializers import answer_json
from workings.server.options import MB, ServerOptions
from workings.server.state.containers import Container, KeptResponse
from workings.server.state.conversations import OpenChat, OpenSession
from workings.server.state.expiring_store import ExpiringStore, new_id
from workings.server.state.sandboxes import Sandboxes
from workings.server.state.tool_relay import Pending
from workings.server.state.uploads import Upload, as_data, receive
from workings.solver import Editable, Solver, setup_of
from workings.workspace import Store, Workspace

MOST_KEPT = 10_000  # uploads, and as many records, responses and containers
_SWEEP_SECONDS = 10


@dataclass(frozen=True, slots=True, kw_only=True)
class Data:
    """Some uploads as the arguments of `Solver.ask`, and the upload behind each input's name."""

    arguments: dict[str, Any]
    ids: dict[str, str]


@dataclass(frozen=True, slots=True, kw_only=True)
class KeptRecord:
    """A record's file, the upload behind each input, and how each table was read."""

    path: Path
    ids: dict[str, str]
    readings: dict[str, Any]
    editable: Editable | None

    async def close_async(self) -> None:
        self.path.unlink(missing_ok=True)


class Service:
    """The solver, sandboxes and stores. Use it only on the background loop, which has the sockets.

    Args:
        solving: The arguments of `Solver`.
    """

    def __init__(self, options: ServerOptions, solving: dict[str, Any]) -> None:
        self.options = options
        self.is_stopping = False
        self.monitor = Monitor(logs_requests=not options.quiet)
        limits = {name: solving.get(name) for name in SANDBOX_SETTINGS}
        self.sandboxes = Sandboxes(load_settings(**limits), options)
        self.solver = Solver(**solving, sandbox=self.sandboxes.main)
        self.setup = setup_of(self.solver)

        idle, room = options.idle_timeout, options.max_stored_mb * MB
        self.uploads: ExpiringStore[Upload] = ExpiringStore(
            "upload", idle_timeout=idle, most=MOST_KEPT, most_bytes=room
        )
        self.records: ExpiringStore[KeptRecord] = ExpiringStore(
            "record", idle_timeout=idle, most=MOST_KEPT, most_bytes=room
        )
        self.responses: ExpiringStore[KeptResponse] = ExpiringStore(
            "response", idle_timeout=idle, most=MOST_KEPT, most_bytes=room
        )
        self.containers: ExpiringStore[Container] = ExpiringStore(
            "container", idle_timeout=idle, most=MOST_KEPT
        )
        self.chats: ExpiringStore[OpenChat] = ExpiringStore(
            "chat", idle_timeout=idle, most=options.max_sessions
        )
        self.sessions: ExpiringStore[OpenSession] = ExpiringStore(
            "session",
            idle_timeout=idle,
            most=options.max_sessions,
            most_bytes=room,
            makes_room=False,
        )
        self.calls: Pending = {}
        self.runs_with_tools = 0
        self._workspace: Workspace | None = None
        self._opening = asyncio.Lock()
        self.reading = asyncio.Semaphore(2)  # a file takes several times its size to read
        # Closed in this order, since chats, sessions and containers use uploads.
        self._stores: dict[str, ExpiringStore[Any]] = {
            "chats": self.chats,
            "sessions": self.sessions,
            "containers": self.containers,
            "responses": self.responses,
            "records": self.records,
            "uploads": self.uploads,
        }
        for name, store in self._stores.items():
            self.monitor.watch(name, f"The {name} that are kept.", store.__len__)
        self.monitor.watch(
            "stored_bytes",
            "Of uploads, records and responses.",
            lambda: self.uploads.bytes + self.records.bytes + self.responses.bytes,
        )

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Start the sandbox, and afterwards leave nothing behind."""
        folder = PrivateFolder("serve")
        self.folder = folder.path / "files"
        self.folder.mkdir()
        sweeping = asyncio.create_task(self._sweep())
        try:
            if self.options.workspace and self.options.workspace.exists():
                await self.workspace()  # so that one that can't be used is refused at the start
            await self.sandboxes.start()
            yield
        finally:
            sweeping.cancel()
            self.monitor.flush()
            try:
                for store in self._stores.values():
                    await store.close_async()
                if self._workspace:
                    await self._workspace.close_async()
                await self.sandboxes.close_async()
                await self.solver.close_async()
            finally:
                folder.close()

    async def workspace(self) -> Workspace:
        """It is made at its first use, so a server that only runs programs writes nothing."""
        options = self.options
        async with self._opening:
            self._workspace = self._workspace or Workspace(
                await asyncio.to_thread(Store, options.workspace or self.folder / "workspace"),
                self.solver,
                StoredViews(self.sandboxes.main, self.monitor.answer),
                max_file_mb=options.max_file_mb,
                idle_timeout=options.idle_timeout,
                is_temporary=options.workspace is None,
                definitions=options.definitions,
            )
        return self._workspace

    async def upload(
        self,
        content: BinaryIO,
        name: str,
        *,
        reading: Mapping[str, Any] | None = MappingProxyType({}),
        purpose: str = "user_data",
    ) -> str:
        """Keep a file, read with these options of `read_table` or not at all, and return its id."""
        if reading is not None:
            reading = {**reading, "max_file_mb": self.options.max_file_mb}

        async def keep() -> str:
            try:
                upload = await asyncio.to_thread(receive, content, name, self.folder, reading)
            finally:
                self.reading.release()
            # Most containers are made for one response, and no client ever deletes those.
            while self.uploads.is_clogged(upload.size):
                if not await self.containers.give_way(among=lambda each: each.files):
                    break
            return self.uploads.add(dataclasses.replace(upload, purpose=purpose), upload.size)

        await self.reading.acquire()
        keeping = asyncio.create_task(keep())
        try:
            return await asyncio.shield(keeping)
        except asyncio.CancelledError:
            # A thread can't be stopped, so the file is dropped when its reading ends.
            for kept in await asyncio.gather(keeping, return_exceptions=True):
                if isinstance(kept, str):
                    self.uploads.remove(kept)
            raise

    @contextlib.contextmanager
    def data(self, ids: Iterable[str]) -> Iterator[Data]:
        """Hold some uploads, for a question about them."""
        with contextlib.ExitStack() as held:
            uploads = {id: held.enter_context(self.uploads.using(id)) for id in ids}
            yield held.enter_context(self.data_of(uploads))

    @contextlib.contextmanager
    def data_of(self, uploads: Mapping[str, Upload]) -> Iterator[Data]:
        """Uploads that are already held. A message about one names the file, and not our folder."""
        arguments, names = as_data(uploads)
        try:
            yield Data(arguments=arguments, ids=names)
        except UsageError as error:
            message = str(error)
            for upload in uploads.values():
                message = message.replace(str(upload.path), upload.path.name)
            raise UsageError(message) from None

    async def report(
        self, answer: Answer, ids: dict[str, str], editable: Editable | None
    ) -> dict[str, Any]:
        """An answer as JSON, with the id of its record."""
        self.monitor.answer(answer)
        path = self.folder / f"{new_id()}.json"
        readings = {i.name: i.details["options"] for i in answer.inputs if i.kind == "table"}
        kept = KeptRecord(path=path, ids=ids, readings=readings, editable=editable)
        body = await asyncio.to_thread(answer_json, answer)
        body["editable"] = editable and {"code": editable.code, "language": editable.language}
        try:
            text = await asyncio.to_thread(record_text, answer)
            size = kept.path.write_bytes(text.encode()) + len(editable.context if editable else "")
            body["record"] = self.records.add(kept, size)
        except (UsageError, RequestError, OSError) as error:  # the answer is still sent
            await kept.close_async()
            log.warning("An answer has no record. %s", error)
            body["record"] = None
        return body

    async def _sweep(self) -> None:
        while True:
            await asyncio.sleep(min(_SWEEP_SECONDS, self.options.idle_timeout))
            for store in self._stores.values():
                store.sweep()
            self.sandboxes.sweep()
            if self._workspace:
                await self._workspace.sweep()


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


async def _workspace(request: Request) -> Workspace:
    return await (await _service(request)).workspace()


TheService = Annotated[Service, Depends(_service)]
TheWorkspace = Annotated[Workspace, Depends(_workspace)]
