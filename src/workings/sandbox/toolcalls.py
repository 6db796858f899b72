"""Serves one run's calls of host tools, within bounds, and keeps the record of them."""

import asyncio
import dataclasses
import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Protocol

from workings.core.tools import Tool, ToolCall
from workings.core.values import decode, encode
from workings.tools import ToolError

MAX_CALLS = 10_000
MAX_BYTES = 64 * 2**20  # arguments and results together
MAX_SECONDS = 600  # for one call
MAX_AT_ONCE = 16
_ERROR_CHARACTERS = 2000


class ToolLimitError(Exception):
    """A program has used its tools more than it may. Its run ends as `output_limit`."""


class ToolDesk:
    """Dispatches tool calls. A backend passes each to `call`, and puts `calls` in the `Run`."""

    def __init__(self, tools: Iterable[Tool]) -> None:
        self.calls: list[ToolCall] = []
        self._tools = {tool.name: tool for tool in tools}
        self._admitted = self._bytes = 0

    async def call(
        self, name: str, args: tuple[Any, ...], kwargs: dict[str, Any], *, size: int = 0
    ) -> tuple[Any, str | None]:
        """The result's JSON form, or else the error. `size` is that of the request, in bytes."""
        self.admit(size)
        return await self.serve(name, args, kwargs)

    def admit(self, size: int) -> None:
        """Count a call against the limits, before it is served."""
        self._bytes += size
        self._admitted += 1
        if self._admitted > MAX_CALLS:
            raise ToolLimitError(f"The program called tools over {MAX_CALLS:,} times.")
        if self._bytes > MAX_BYTES:
            raise ToolLimitError(f"The program's tool calls carried over {MAX_BYTES >> 20} MB.")

    async def serve(
        self, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[Any, str | None]:
        """Carry out a call that has been admitted."""
        asked = ToolCall(name=name, args=_copy(args), kwargs=_copy(kwargs))  # a tool may alter them
        try:
            if name not in self._tools:
                raise NameError(f"there is no tool named {name[:100]}")
            async with asyncio.timeout(MAX_SECONDS):
                result = await self._tools[name].call(args, kwargs)
            data = encode(result.model_dump() if hasattr(result, "model_dump") else result)
        except (Exception, SystemExit) as problem:
            kind = "" if isinstance(problem, ToolError) else f"{type(problem).__name__}: "
            error = f"{kind}{problem}"[:_ERROR_CHARACTERS]
            self.calls.append(dataclasses.replace(asked, error=error))
            return None, error
        self._bytes += len(json.dumps(data))
        self.calls.append(dataclasses.replace(asked, result=decode(data)))
        return data, None


class Clock(Protocol):
    """A program's time limit."""

    def pause(self) -> float:
        """Stop it, and return the seconds that were left."""

    def allow(self, seconds: float) -> None:
        """Start it again."""


class CallsAtOnce:
    """Serves calls side by side, with the program's clock stopped while any is under way."""

    def __init__(self, desk: ToolDesk, clock: Clock, send: Callable[[bytes], None]) -> None:
        self._desk, self._clock, self._send = desk, clock, send
        self._tasks: set[asyncio.Task[None]] = set()
        self._left = 0.0

    async def start(
        self, number: int, name: str, args: tuple[Any, ...], kwargs: dict[str, Any], *, size: int
    ) -> None:
        """Begin a call, once there is room. Its reply is sent when it ends."""
        if len(self._tasks) >= MAX_AT_ONCE:
            await asyncio.wait(self._tasks, return_when=asyncio.FIRST_COMPLETED)
        self._desk.admit(size)
        if not self._tasks:
            self._left = max(self._clock.pause(), 0)

        async def serve() -> None:
            try:
                reply = await self._desk.serve(name, args, kwargs)
            except (Exception, asyncio.CancelledError, KeyboardInterrupt) as problem:
                if task.cancelling():
                    raise
                # The program's clock is stopped, so with no reply it would wait for ever.
                reply = None, type(problem).__name__
            self._send(json.dumps([number, *reply]).encode())
            self._tasks.remove(task)
            if not self._tasks:
                self._clock.allow(self._left)

        self._tasks.add(task := asyncio.create_task(serve()))

    async def __aenter__(self) -> None:
        pass

    async def __aexit__(self, kind: object, *exception: object) -> None:
        """Calls that have begun may have effects, so they end and are recorded. Or else cancel."""
        try:
            if self._tasks and kind is not asyncio.CancelledError:
                await asyncio.wait(self._tasks)
        finally:
            for task in self._tasks:
                task.cancel()


def _copy(value: Any) -> Any:
    return decode(encode(value))


def on_loop(tools: Iterable[Tool], loop: asyncio.AbstractEventLoop) -> tuple[Tool, ...]:
    """The same tools, run on the caller's loop, where their clients and locks belong."""

    def moved(tool: Tool) -> Tool:
        async def there(args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> Any:
            return await tool.call(args, kwargs)

        async def call(args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> Any:
            future = asyncio.run_coroutine_threadsafe(there(args, kwargs), loop)
            return await asyncio.wrap_future(future)

        return dataclasses.replace(tool, call=call)

    return tuple(map(moved, tools))


def announcing(tools: Iterable[Tool], before: Callable[[], None]) -> tuple[Tool, ...]:
    """The same tools, which call `before` first."""

    def wrapped(tool: Tool) -> Tool:
        async def call(args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> Any:
            before()
            return await tool.call(args, kwargs)

        return dataclasses.replace(tool, call=call)

    return tuple(map(wrapped, tools))
