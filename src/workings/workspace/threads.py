"""Blocking work that must not outlive the lock that it was begun under."""

import asyncio
import contextlib
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from workings.core.loop import in_data_thread

P = ParamSpec("P")
T = TypeVar("T")


async def to_the_end(function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """Call a function in a thread. A thread can't be stopped, so a cancellation waits for it."""
    task = asyncio.ensure_future(in_data_thread(function, *args, **kwargs))
    try:
        return await asyncio.shield(task)
    finally:
        while not task.done():
            with contextlib.suppress(BaseException):
                await asyncio.shield(task)
