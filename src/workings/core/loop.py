"""The one background event loop, which lets async code serve scripts, threads and notebooks."""

import asyncio
import concurrent.futures
import contextlib
import contextvars
import functools
import os
import sys
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any, ParamSpec, TypeVar

from workings.core.errors import UsageError

P = ParamSpec("P")
T = TypeVar("T")

_lock = threading.Lock()
_loop: asyncio.AbstractEventLoop | None = None


def background_loop() -> asyncio.AbstractEventLoop:
    """Return the loop that owns Workings' sockets, starting it on first use."""
    global _loop
    with _lock:
        if _loop is None:
            _loop = asyncio.new_event_loop()
            threading.Thread(target=_serve, args=(_loop,), name="workings", daemon=True).start()
        return _loop


def _serve(loop: asyncio.AbstractEventLoop) -> None:
    while True:
        # A callback's `sys.exit()` ends `run_forever`, and must still reach whoever waits for it.
        with contextlib.suppress(SystemExit, KeyboardInterrupt):
            loop.run_forever()


def run_sync(work: Coroutine[Any, Any, T]) -> T:
    """Wait for `work` from synchronous code. An interrupt cancels it."""
    loop = background_loop()
    if asyncio._get_running_loop() is loop:
        work.close()
        raise UsageError("This call would block Workings' own event loop. Await its async twin.")
    future = asyncio.run_coroutine_threadsafe(work, loop)
    try:
        while sys.platform == "win32" and not future.done():  # there, Ctrl-C ends no endless wait
            concurrent.futures.wait([future], timeout=0.1)
        return future.result()
    except BaseException:
        future.cancel()
        raise


async def in_background(work: Coroutine[Any, Any, T]) -> T:
    """Await `work` on the background loop from any loop. Cancelling the caller cancels it."""
    loop = background_loop()
    if asyncio.get_running_loop() is loop:
        return await work
    return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, loop))


async def off_loop(function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """Call a function that only computes, and whose time grows with its input, in a thread."""
    call = functools.partial(function, *args, **kwargs)
    return await asyncio.get_running_loop().run_in_executor(_computing_threads(), call)


async def in_data_thread(function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """Call a function that opens data, and so may wait for the sandbox to read a database.

    The sandbox needs the loop's own threads for that, so enough such calls there would never end.
    """
    call = functools.partial(function, *args, **kwargs)
    return await asyncio.get_running_loop().run_in_executor(_data_threads(), call)


async def in_users_thread(function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """Call a user's tool or check, which may block for long, with the caller's context."""
    call = functools.partial(contextvars.copy_context().run, function, *args, **kwargs)
    return await asyncio.get_running_loop().run_in_executor(_users_threads(), call)


@functools.cache
def _users_threads() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(64, thread_name_prefix="workings-user")


@functools.cache
def _data_threads() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(thread_name_prefix="workings-data")


@functools.cache
def _computing_threads() -> ThreadPoolExecutor:
    # Few, because each one that is busy makes the loop wait longer for the interpreter's lock.
    return ThreadPoolExecutor(2, thread_name_prefix="workings-compute")


def _forget_loop() -> None:
    global _loop, _lock
    _loop, _lock = None, threading.Lock()
    _computing_threads.cache_clear()
    _data_threads.cache_clear()
    _users_threads.cache_clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_loop)  # the loop's thread does not survive a fork
