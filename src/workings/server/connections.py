"""uvicorn's connection, with bounds on a request's head, and a way to learn that it was lost."""

import asyncio
from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MAX_HEAD_BYTES = 64 * 1024
HEAD_SECONDS = 60
WORKING = "working"  # the key, in a request's state, of the tasks to cancel if its client leaves
CLIENT_LEFT = "the client left"


class Connection(HttpToolsProtocol):
    """In plain ASGI, each request would need a second task to watch for its client leaving."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._working: set[asyncio.Task[Any]] = set()
        self.app_state = {**self.app_state, WORKING: self._working}
        self._head_bytes: int | None = 0  # None while a body is arriving
        self._head_timer: asyncio.TimerHandle | None = None
        self._await_head()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self._stop_timer()
        for task in self._working:
            task.cancel(CLIENT_LEFT)

    def data_received(self, data: bytes) -> None:
        self._began_request = False
        super().data_received(data)
        if self._head_bytes is None or self._began_request or self.transport.is_closing():
            return
        self._head_bytes += len(data)
        self._await_head()
        if self._head_bytes > MAX_HEAD_BYTES:
            self.send_400_response("The request's headers are too large.")

    def on_headers_complete(self) -> None:
        self._head_bytes, self._began_request = None, True
        self._stop_timer()
        super().on_headers_complete()

    def on_message_complete(self) -> None:
        super().on_message_complete()
        self._head_bytes, self._began_request = 0, True
        if not self.pipeline:
            self.flow.resume_reading()  # a large body pauses it, and then no hang-up is seen

    def _await_head(self) -> None:
        if self._head_timer is None:
            self._head_timer = self.loop.call_later(HEAD_SECONDS, self.transport.close)

    def _stop_timer(self) -> None:
        if self._head_timer is not None:
            self._head_timer.cancel()
            self._head_timer = None
