"""Programs, alone and in a session."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, Response
from pydantic import AfterValidator, Field

from workings.core.errors import UsageError
from workings.core.loop import in_data_thread
from workings.core.runs import Run
from workings.core.steps import Program
from workings.core.time_zones import in_zone
from workings.core.values import is_frame
from workings.inputs import DataSession, Sources, open_sources
from workings.sandbox import Sandbox, Session, find_language
from workings.server.http.bodies import Body, ExactValue, UploadIds, bytes_in
from workings.server.http.errors import RequestError
from workings.server.http.responses import Events, json_reply, reply
from workings.server.http.schemas import STREAMS, Created, RunReply
from workings.server.http.serializers import run_json
from workings.server.state.conversations import OpenSession
from workings.server.state.sandboxes import RequestedLimits
from workings.server.state.service import Service, TheService
from workings.server.state.tool_relay import Relay
from workings.tools import ToolError

router = APIRouter(tags=["Programs"])

Name = Annotated[str, Field(max_length=200)]


def _a_frame(table: Any) -> Any:
    """The sandbox would take text for the path of a file."""
    if not is_frame(table):
        raise ValueError("it must be a table in the exact form. Send a file to /v1/uploads")
    return table


class Setup(Body):
    language: str = "python"
    """python, sql, javascript, bash, c, cpp, go or rust."""
    uploads: UploadIds = Field(default=[])
    files: dict[str, Annotated[str, AfterValidator(bytes_in)]] = Field(default={})
    """Names in the working folder, each with its content in Base64."""
    tables: dict[str, Annotated[ExactValue, AfterValidator(_a_frame)]] = Field(default={})
    """Names, each with a table in the exact form."""
    tools: list[Name] = Field(default=[], max_length=1000)
    """Functions that the client supplies. Each use is a `call` event, so runs need `stream`."""
    memory_mb: int | None = None
    """This and the next three can only lower the server's limits."""
    output_mb: float | None = None
    disk_mb: int | None = None
    processes: int | None = None
    allowed_imports: list[Name] | None = Field(default=None, max_length=1000)
    """The only modules that a Python program may import."""

    def wanted(self) -> RequestedLimits:
        return RequestedLimits(**{name: getattr(self, name) for name in RequestedLimits.__slots__})


class Cell(Body):
    code: str
    stream: bool = False
    """Send the events `call` and then `run` or `error`."""
    variables: dict[str, ExactValue] = Field(default={})
    """Values that the program starts with."""
    seed: int | None = None
    now: datetime | None = None
    """The time that the program sees at its start."""
    time_zone: str | None = Field(default=None, max_length=100)
    """The zone of `now`, such as `Europe/Berlin`, for local times on other dates."""
    value_from: str | None = None
    """Where its value is: a variable's name, `name()` or `stdout`."""
    trace: bool = False
    timeout: float | None = Field(default=None, gt=0)
    """Seconds. It can only lower the server's limit."""

    def options(self, service: Service) -> dict[str, Any]:
        names = ("variables", "seed", "value_from", "trace")
        timeout = service.sandboxes.timeout(self.timeout)
        now = self.now and in_zone(self.now, self.time_zone)
        return {"timeout": timeout, "now": now, **{name: getattr(self, name) for name in names}}


class RunRequest(Setup, Cell):
    stdin: str | None = None


class CallResult(Body):
    result: ExactValue = None
    error: str | None = None
    """What the program is told instead, such as `KeyError: 'gin'`."""


@router.post("/v1/run", response_model=RunReply, responses=STREAMS)
async def run(body: RunRequest, service: TheService) -> Response:
    """Run a program in a fresh state. One that fails is still a 200."""

    async def work(events: Events | None) -> dict[str, Any]:
        relay, options = Relay(body.tools, service.calls), body.options(service)
        with service.sandboxes.using(body.wanted()) as sandbox, service.data(body.uploads) as data:
            sources = await _sources(body, data.arguments, sandbox)
            async with _turn(service, sandbox, relay, events):
                options |= {"stdin": body.stdin, "tools": relay.tools}
                if sources:
                    program = Program(code=body.code, language=find_language(body.language).name)
                    done = await sources.run(sandbox, program, **options)
                else:
                    done = await sandbox.run_async(body.code, **_inputs(body), **options)
        return await _report(done, service)

    return await reply(work, stream=body.stream, last="run")


@router.post("/v1/sessions", status_code=201, response_model=Created)
async def begin_a_session(service: TheService, body: Setup = Setup()) -> Response:  # noqa: B008
    """Begin a session, whose variables last from cell to cell."""
    relay = Relay(body.tools, service.calls)
    with contextlib.ExitStack() as held:
        sandbox = held.enter_context(service.sandboxes.using(body.wanted()))
        data = held.enter_context(service.data(body.uploads))
        session: DataSession | Session
        if sources := await _sources(body, data.arguments, sandbox):
            session = await sources.session(sandbox, find_language(body.language).name, relay.tools)
        else:
            session = sandbox.session(**_inputs(body), tools=relay.tools, idle_timeout=None)
        kept = OpenSession(session=session, sandbox=sandbox, relay=relay, held=held.pop_all())
    size = sum(map(len, body.files.values()))
    size += sum(int(table.memory_usage(deep=True).sum()) for table in body.tables.values())
    return json_reply({"id": service.sessions.add(kept, size)}, 201)


@router.post("/v1/sessions/{id}/run", response_model=RunReply, responses=STREAMS)
async def run_a_cell(id: str, body: Cell, service: TheService) -> Response:
    """Run a cell, after any that is running. One that fails, or whose client leaves, is undone."""

    async def work(events: Events | None) -> dict[str, Any]:
        with service.sessions.using(id) as kept:
            async with kept.turn, _turn(service, kept.sandbox, kept.relay, events):
                done = await kept.session.run_async(body.code, **body.options(service))
        return await _report(done, service)

    return await reply(work, stream=body.stream, last="run")


@router.delete("/v1/sessions/{id}", status_code=204)
async def end_a_session(id: str, service: TheService) -> None:
    """Drop its variables and files."""
    service.sessions.remove(id)


@router.post("/v1/calls/{id}", status_code=204)
async def finish_a_call(id: str, body: CallResult, service: TheService) -> None:
    """Give a waiting program the result of the tool that a `call` event named."""
    waiting = service.calls.get(id)
    if waiting is None or waiting.done():
        raise RequestError("not_found", "No program waits for that call. Its run may have ended.")
    if body.error is None:
        waiting.set_result(body.result)
    else:
        waiting.set_exception(ToolError(body.error))


def _inputs(setup: Setup) -> dict[str, Any]:
    return {"language": setup.language, "files": setup.files, "tables": setup.tables}


async def _sources(setup: Setup, uploaded: dict[str, Any], sandbox: Sandbox) -> Sources | None:
    """The uploads as a question's program would see them, or None if there are none."""
    if not uploaded:
        return None
    given: dict[str, Any] = {}
    for kind, sent in (("files", setup.files), ("tables", setup.tables)):
        for name in sent.keys() & uploaded.get(kind, {}).keys():
            raise UsageError(f"An upload and one of the {kind} are both named {name}. Rename one.")
        given[kind] = {**uploaded.get(kind, {}), **sent}
    return await in_data_thread(open_sources, **given, db=uploaded.get("db"), sandbox=sandbox)


def _turn(
    service: Service, sandbox: Sandbox, relay: Relay, events: Events | None
) -> contextlib.AbstractAsyncContextManager[None]:
    if not relay.tools:
        return service.sandboxes.turn(sandbox)
    if events is None:
        raise UsageError('A program with tools calls them through events. Add "stream": true.')
    relay.events = events
    return _counted(service)


@contextlib.asynccontextmanager
async def _counted(service: Service) -> AsyncIterator[None]:
    """A program that waits for a tool gives up its worker but keeps its process."""
    if service.runs_with_tools >= service.options.max_sessions:
        raise RequestError("busy", "Too many programs with tools are running. Try again soon.")
    service.runs_with_tools += 1
    try:
        yield
    finally:
        service.runs_with_tools -= 1


async def _report(done: Run, service: Service) -> dict[str, Any]:
    service.monitor.run(done)
    is_small = isinstance(done.value, str | int | float | None)
    return run_json(done) if is_small else await asyncio.to_thread(run_json, done)
