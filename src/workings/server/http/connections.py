"""uvicorn's connection, made to bound a request as it arrives, and to cancel it if it is lost."""

import asyncio
import re
from typing import Any, cast

from starlette.types import Scope
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MAX_HEAD_BYTES = 64 * 1024
PATIENCE_SECONDS = 60  # for a whole head, and for each piece of a body or a reply
CLIENT_LEFT = "the client left"
_UPGRADE = re.compile(rb"[A-Z]+ /[^\r]*+(?:\r\n[^\r]++)*?(\r\n(?i:upgrade):[^\r]*+)\r\n")


def connection_of(scope: Scope) -> "Connection":
    connection: Connection = scope["state"]["connection"]
    return connection


class Connection(HttpToolsProtocol):
    """In plain ASGI, each request would need a second task to watch for its client leaving.

    Attributes:
        working: The tasks to cancel if the client leaves.
    """

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        self._writer = _CoalescingTransport(transport)
        super().connection_made(cast(asyncio.Transport, self._writer))
        self.app_state = {"connection": self}
        self.working: set[asyncio.Task[Any]] = set()
        self._head_bytes = 0
        self._is_in_head, self._is_in_body = True, False
        self._timer: asyncio.TimerHandle | None = None
        self._start_timer()

    def join_next_writes(self) -> None:
        """Send a reply's head with its body, which saves each side a system call."""
        self._writer.joins = True

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self._stop_timer()
        for task in self.working:
            task.cancel(CLIENT_LEFT)

    def data_received(self, data: bytes) -> None:
        if not self._is_in_body:
            self._is_in_head = True
            self._head_bytes += len(data)
            # Java and `curl --http2` ask to upgrade to HTTP/2, and uvicorn would drop their body.
            if offer := _UPGRADE.match(data):
                data = data[: offer.start(1)] + data[offer.end(1) :]
        super().data_received(data)
        if self._is_in_body:
            self._stop_timer()
        if self._is_in_head or self._is_in_body:
            self._start_timer()
        if self._head_bytes > MAX_HEAD_BYTES and not self.transport.is_closing():
            self.send_400_response("The request's headers are too large.")

    def on_headers_complete(self) -> None:
        self._is_in_head, self._is_in_body, self._head_bytes = False, True, 0
        super().on_headers_complete()

    def on_message_complete(self) -> None:
        super().on_message_complete()
        self._is_in_body = False
        self._stop_timer()
        if not self.pipeline:
            self.flow.resume_reading()  # paused after a large body, it misses a disconnect

    def pause_writing(self) -> None:
        super().pause_writing()
        self.loop.call_later(PATIENCE_SECONDS, self._check_reading, self._writer.delivered())

    def _check_reading(self, delivered: int) -> None:
        """Drop a client that has stopped reading, whose reply would stay in memory for ever."""
        if self in self.connections and self.transport.get_write_buffer_size():
            if self._writer.delivered() == delivered:
                self.transport.abort()
            else:
                self.loop.call_later(
                    PATIENCE_SECONDS, self._check_reading, self._writer.delivered()
                )

    def _start_timer(self) -> None:
        if self._timer is None:
            self._timer = self.loop.call_later(PATIENCE_SECONDS, self.transport.abort)

    def _stop_timer(self) -> None:
        if self._timer is not None:
            self._timer.cancel()
            self._timer = None


class _CoalescingTransport:
    """A transport that, when told to, holds one write back until the next."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport, self._held = transport, b""
        self.joins, self._written = False, 0
        self.is_closing = transport.is_closing

    def write(self, data: bytes) -> None:
        data, self._held = self._held + data, b""
        if self.joins:
            self._held, self.joins = data, False
        else:
            self._written += len(data)
            self._transport.write(data)

    def delivered(self) -> int:
        return self._written - self._transport.get_write_buffer_size()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)
