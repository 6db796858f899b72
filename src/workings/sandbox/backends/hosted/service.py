"""What a hosted service must offer, and a pool of connections to it."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Protocol

from workings.core.errors import SandboxUnavailableError
from workings.core.runs import RunStatus
from workings.core.text import excerpt, printable

MOST_REPLY_BYTES = 400 * 2**20  # a run at every default limit takes less


class Connection(Protocol):
    """A Python on the service. It is given one expression at a time.

    Its own failure raises `SandboxUnavailableError`. Nothing is ever retried, or a program could
    run twice.
    """

    async def evaluate(self, expression: str, seconds: float) -> str:
        """The expression's value, which is text, and takes at most about this long."""

    async def close(self) -> None:
        """Stop what it is evaluating, if the service can, and release it."""


def quoted(said: object) -> str:
    """What a service said, fit for an error's message."""
    return printable(excerpt(str(said).strip(), 400))


class CannotConfineError(SandboxUnavailableError):
    """The fork server or its process didn't start there, at the level that was asked for."""


class ServiceLimitError(SandboxUnavailableError):
    """A limit of the service's own stopped a program. Its run ends with this status."""

    def __init__(self, status: RunStatus, message: str) -> None:
        super().__init__(message)
        self.status = status


@dataclass(eq=False)
class Lane:
    """One connection, which is opened on need, and again after it has failed.

    Attributes:
        users: The runs that are using it or waiting for it.
        has_guest: Whether the guest's code has been sent over it.
        ended: The keys of runs that the service may still hold, and that are no longer wanted.
    """

    connect: Callable[[], Awaitable[Connection]]
    users: int = 0
    has_guest: bool = False
    ended: list[str] = field(default_factory=list)
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    _connection: Connection | None = None
    _closing: asyncio.Task[None] | None = None

    async def evaluate(self, expression: str, seconds: float) -> str:
        """Call it while holding `turn`. Cancelling it closes the connection."""
        try:
            if self._connection is None:
                await self.closed()
                self._connection = await self.connect()
            return await self._connection.evaluate(expression, seconds)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        """Begin to close the connection. A caller that was cancelled doesn't wait for that."""
        connection, self._connection, self.has_guest = self._connection, None, False
        if connection is not None:
            self._closing = asyncio.create_task(connection.close())

    async def closed(self) -> None:
        """Wait until it has closed."""
        if self._closing is not None:
            with contextlib.suppress(Exception):  # it had failed already, or the service has gone
                await asyncio.shield(self._closing)
