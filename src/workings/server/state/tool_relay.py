"""Tools that run at the client: a call goes out as an event, and its result comes back by POST."""

import asyncio
import functools
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from workings.core.tools import Tool
from workings.core.values import encode
from workings.server.http.responses import Events
from workings.server.state.expiring_store import new_id

Pending: TypeAlias = dict[str, asyncio.Future[Any]]


class Relay:
    """Stands in for a client's tools. `events` is the stream of the run in hand."""

    def __init__(self, names: Sequence[str], pending: Pending) -> None:
        self.events: Events | None = None
        self._pending = pending
        self.tools = tuple(
            Tool(
                name=name,
                signature="(...)",
                description="",
                call=functools.partial(self._call, name),
            )
            for name in names
        )

    async def _call(self, name: str, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> Any:
        assert self.events is not None
        id = new_id()
        call = {
            "id": id,
            "name": name,
            "args": [encode(each) for each in args],
            "kwargs": {key: encode(each) for key, each in kwargs.items()},
        }
        self._pending[id] = result = asyncio.get_running_loop().create_future()
        try:
            self.events.emit("call", call)
            return await result
        finally:
            del self._pending[id]
