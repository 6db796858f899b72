"""What every request passes through: access, bounds, cancellation, errors and the log."""

import asyncio
import json
import time
from collections.abc import Mapping

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from workings.server.http.access import Access
from workings.server.http.connections import CLIENT_LEFT, connection_of
from workings.server.http.errors import RequestError, as_request_error, shutting_down
from workings.server.http.monitoring import log_fault
from workings.server.options import MB
from workings.server.routes import sandbox_fusion
from workings.server.state.service import Service

_BODIES_HELD = 4  # memory for request bodies, as a multiple of the largest one allowed
_LONG_QUEUE, _BATCH_SECONDS = 4, 0.002  # past so many requests a worker, replies wait this long
_LEFT = 499  # logged, as nginx does, for a client that left before its reply
_METHODS = ("GET", "HEAD", "POST", "DELETE")
_HEADERS = [(b"x-content-type-options", b"nosniff"), (b"cache-control", b"no-store")]


class Middleware:
    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app, self._service = app, service
        self._access = Access(service.options)
        self._most_bytes = service.options.max_body_mb * MB
        self._in_hand = self._bytes_in_hand = 0
        self._batch: asyncio.Event | None = None
        service.monitor.watch(
            "requests_in_hand", "Requests that are waiting or at work.", lambda: self._in_hand
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, task = time.perf_counter(), asyncio.current_task()
        assert task is not None
        working = connection_of(scope).working
        status = 0

        async def sending(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message.get("headers", ()), *_HEADERS]
            elif not message.get("more_body"):
                working.discard(task)  # a disconnect after the whole reply is no cancellation
            await send(message)

        working.add(task)
        try:
            await self._serve(scope, receive, sending)
        except asyncio.CancelledError as cancellation:
            if cancellation.args == (CLIENT_LEFT,) or not self._service.is_stopping:
                status = _LEFT
            elif not status:
                await _refuse(shutting_down(), scope, sending)
        except Exception as error:
            refusal = as_request_error(error)
            if refusal.type == "internal":
                log_fault(error)
            if not status:
                await _refuse(refusal, scope, sending)
        finally:
            working.discard(task)
            client = (scope.get("client") or ("",))[0]
            seconds = time.perf_counter() - started
            self._service.monitor.request(_route_of(scope), status, seconds, client)

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        method, path, headers = scope["method"], scope["path"], dict(scope["headers"])
        self._access.check(method, path, headers)
        # A tool's result finishes work that is already in hand, and so is never turned away.
        is_counted = method == "POST" and not path.startswith("/v1/calls/")
        if is_counted and self._in_hand >= self._service.options.max_requests:
            raise RequestError(
                "busy", f"The server has {self._in_hand:,} requests in hand. Try again soon."
            )
        self._in_hand += is_counted
        pieces: list[bytes] = []
        held = 0
        try:
            self._check_size(int(headers.get(b"content-length", 0)))
            more = method == "POST"
            while more:
                message = await receive()
                if message["type"] != "http.request":
                    raise asyncio.CancelledError(CLIENT_LEFT)
                piece, more = message["body"], message["more_body"]
                pieces.append(piece)
                held += len(piece)
                self._bytes_in_hand += len(piece)
                self._check_size(held)
            body, pieces = b"".join(pieces), []
            if not await self._served_directly(scope, headers, body, send):
                await self._app(scope, _replaying(body), send)
        finally:
            self._in_hand -= is_counted
            self._bytes_in_hand -= held

    def _check_size(self, size: int) -> None:
        if size > self._most_bytes:
            raise RequestError(
                "too_large",
                f"The request is over {self._service.options.max_body_mb:,} MB. "
                "Send less, or start the server with a larger --max-body-mb.",
            )
        if size and self._bytes_in_hand > _BODIES_HELD * self._most_bytes:
            raise RequestError("busy", "The server holds too many large requests. Try again soon.")

    async def _served_directly(
        self, scope: Scope, headers: Mapping[bytes, bytes], body: bytes, send: Send
    ) -> bool:
        """A small program takes less time than FastAPI's routing, so a trainer's calls skip it."""
        if scope["path"] != sandbox_fusion.PATH or scope["method"] != "POST":
            return False
        if not headers.get(b"content-type", b"").startswith(b"application/json"):
            return False
        if (request := sandbox_fusion.parsed(body)) is None:
            return False  # FastAPI says what is wrong with it
        reply = await sandbox_fusion.reply_to(request, self._service)
        if self._in_hand > _LONG_QUEUE * self._service.sandboxes.workers:
            await self._next_batch()
        connection_of(scope).join_next_writes()
        await _send_json(200, json.dumps(reply).encode(), send)
        return True

    async def _next_batch(self) -> None:
        """Replies that leave together bring requests that come together, and both cost less so."""
        if self._batch is None or self._batch.is_set():
            self._batch = asyncio.Event()
            asyncio.get_running_loop().call_later(_BATCH_SECONDS, self._batch.set)
        await self._batch.wait()


def _replaying(body: bytes) -> Receive:
    messages: list[Message] = [{"type": "http.request", "body": body}]

    async def receive() -> Message:
        return messages.pop() if messages else await asyncio.Future[Message]()

    return receive


async def _refuse(error: RequestError, scope: Scope, send: Send) -> None:
    status, headers = error.status, []
    if error.type in ("busy", "shutting_down"):
        headers.append((b"retry-after", b"1"))
        if scope["path"] == sandbox_fusion.PATH:
            status = 504  # the one status that verl retries; any other fails its test case
    if error.type == "unauthorized":
        headers.append((b"www-authenticate", b"Bearer"))
    await _send_json(status, json.dumps(error.to_json(scope["path"])).encode(), send, *headers)


async def _send_json(status: int, body: bytes, send: Send, *more: tuple[bytes, bytes]) -> None:
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
    await send({"type": "http.response.start", "status": status, "headers": [*headers, *more]})
    await send({"type": "http.response.body", "body": body})


def _route_of(scope: Scope) -> str:
    """The route's pattern. The path itself may hold an id, which is a secret."""
    path = scope["path"]
    pattern = path if path == sandbox_fusion.PATH else getattr(scope.get("route"), "path", None)
    return f"{scope['method']} {pattern}" if pattern and scope["method"] in _METHODS else "other"
