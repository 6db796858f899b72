"""Starting and stopping the server."""

import asyncio
import socket
from collections.abc import Callable
from typing import Any

import uvicorn

from workings.core.errors import UsageError
from workings.server.app import make_app
from workings.server.http.connections import Connection
from workings.server.options import ServerOptions, address_in
from workings.server.state.service import Service

_KEEP_ALIVE_SECONDS = 75  # longer than clients keep a connection, so that they close it first
_LAST_SECONDS = 5


class Server:
    """Run `serve` on the background loop: there, a request reaches the sandbox in one thread.

    Args:
        solving: The arguments of `Solver`.
    """

    def __init__(self, options: ServerOptions, solving: dict[str, Any]) -> None:
        self.service = Service(options, solving)
        config = uvicorn.Config(
            make_app(self.service),
            interface="asgi3",
            http=Connection,
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=options.grace + _LAST_SECONDS,
        )
        self._uvicorn = uvicorn.Server(config)
        self._loop: asyncio.AbstractEventLoop | None = None

    async def serve(self, on_ready: Callable[[str], None]) -> None:
        """Serve until `stop`. `on_ready` is given the server's address.

        Raises:
            UsageError: The address can't be listened on.
            SandboxUnavailableError: No program could be run.
        """
        self._loop = asyncio.get_running_loop()
        async with self.service.running():
            with _listen(self.service.options) as listener:
                on_ready(_url_of(listener))
                await self._uvicorn.serve([listener])

    def stop(self) -> None:
        """Take no more requests, and give those in hand their grace. Called again, end them now.

        It may be called from any thread.
        """
        grace = 0 if self.service.is_stopping else self.service.options.grace
        self.service.is_stopping = self._uvicorn.should_exit = True
        if self._loop:
            self._loop.call_soon_threadsafe(self._loop.call_later, grace, self._cancel_requests)

    def _cancel_requests(self) -> None:
        for task in self._uvicorn.server_state.tasks:
            task.cancel()


def _listen(options: ServerOptions) -> socket.socket:
    address = address_in(options.host)
    family = socket.AF_INET6 if address and address.version == 6 else socket.AF_INET
    try:
        listener = socket.create_server((options.host, options.port), family=family, backlog=2048)
    except OSError as error:
        why = (error.strerror or str(error)).partition(" (while")[0]
        raise UsageError(
            f"Can't listen on {options.host}, port {options.port}: {why}. "
            "Choose another --port or --host."
        ) from None
    # asyncio turns off the delay of small packets only for a socket that names its protocol.
    return socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP, listener.detach())


def _url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
