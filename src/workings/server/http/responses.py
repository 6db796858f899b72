"""Replies: one JSON object, or server-sent events as the work goes on."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from typing import Any, TypeAlias

from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from workings.core.steps import Step
from workings.server.http.connections import CLIENT_LEFT
from workings.server.http.errors import as_request_error, shutting_down
from workings.server.http.monitoring import log_fault
from workings.server.http.serializers import step_json

KEEP_ALIVE_SECONDS = 5
_Payload: TypeAlias = dict[str, Any] | str | Callable[[], dict[str, Any]]


def json_reply(data: Any, status: int = 200) -> Response:
    """In ASCII, which can carry even the lone surrogates that a program may print."""
    return Response(json.dumps(data, allow_nan=False), status, media_type="application/json")


class Events:
    """What some work has to say, in order. A payload that is costly to make may be a function."""

    def __init__(self) -> None:
        self.queue: asyncio.Queue[tuple[str | None, _Payload] | None] = asyncio.Queue()

    def emit(self, name: str | None, payload: _Payload) -> None:
        self.queue.put_nowait((name, payload))

    def on_text(self, text: str) -> None:
        self.emit("text", {"text": text})

    def on_step(self, step: Step) -> None:
        self.emit("step", lambda: step_json(step))


async def reply(
    work: Callable[[Events | None], Awaitable[dict[str, Any]]],
    *,
    stream: bool,
    last: str,
    on_end: Callable[[bool], None] = lambda is_delivered: None,
) -> Response:
    """The work's result as JSON; or with `stream`, its events, and then the result as `last`.

    `on_end` is told once whether the result is going out, or the work failed or its client left.
    """
    if not stream:
        response = None
        try:
            return (response := json_reply(await work(None)))
        finally:
            on_end(response is not None)

    async def streamed(events: Events) -> None:
        events.emit(last, await work(events))

    return EventStream(streamed, last, on_end)


class EventStream(Response):
    """The head waits for the first event, so that a bad request still gets a plain refusal."""

    media_type = "text/event-stream"

    def __init__(
        self,
        work: Callable[[Events], Awaitable[None]],
        last: str = "",
        on_end: Callable[[bool], None] = lambda is_delivered: None,
    ) -> None:
        self._work, self._on_end = work, on_end
        self._last_frame = f"event: {last}\n".encode()
        self._has_begun = self._is_delivered = False
        self.status_code, self.background = 200, None
        self.init_headers({"x-accel-buffering": "no"})

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        events = Events()
        task = asyncio.ensure_future(self._work(events))
        task.add_done_callback(lambda _: events.queue.put_nowait(None))
        try:
            while frame := await _next_frame(events):
                if frame.startswith(self._last_frame):
                    self._is_delivered = True
                    self._on_end(True)
                await self._write(frame, send)
            task.result()
            ending = b""
        except asyncio.CancelledError as cancellation:
            if not self._has_begun or cancellation.args == (CLIENT_LEFT,):
                raise
            ending = _frame("error", shutting_down().to_json(scope["path"]))
        except Exception as error:
            if not self._has_begun:
                raise
            if (refusal := as_request_error(error)).type == "internal":
                log_fault(error)
            ending = _frame("error", refusal.to_json(scope["path"]))
        finally:
            try:
                if task.cancel():
                    await asyncio.gather(task, return_exceptions=True)
            finally:
                if not self._is_delivered:
                    self._on_end(False)
        await self._write(ending, send, more=False)

    async def _write(self, frame: bytes, send: Send, *, more: bool = True) -> None:
        if not self._has_begun:
            self._has_begun = True
            await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
        await send({"type": "http.response.body", "body": frame, "more_body": more})


async def _next_frame(events: Events) -> bytes | None:
    try:
        async with asyncio.timeout(KEEP_ALIVE_SECONDS):
            event = await events.queue.get()
    except TimeoutError:
        return b": working\n\n"
    if event is None:
        return None
    name, payload = event
    return _frame(name, await asyncio.to_thread(payload) if callable(payload) else payload)


def _frame(name: str | None, data: dict[str, Any] | str) -> bytes:
    line = data if isinstance(data, str) else json.dumps(data, allow_nan=False)
    return (f"event: {name}\ndata: {line}\n\n" if name else f"data: {line}\n\n").encode()
