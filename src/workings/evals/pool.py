"""Working through trials, several at a time, and riding out a short outage."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

from workings.core.errors import UnavailableError

T = TypeVar("T")
R = TypeVar("R")


async def work_through(
    items: Iterable[T],
    work: Callable[[T], Awaitable[R]],
    finished: Callable[[R], None],
    concurrency: int,
) -> None:
    """Pass the result of each item to `finished`. Items are drawn only as they are needed.

    An item that meets an outage is tried again at the end. After an error nothing new starts,
    but what is under way is finished, because it has been paid for.

    Raises:
        UnavailableError: Some items are still to do.
    """
    postponed: list[T] = []
    outages: list[UnavailableError] = []
    fatal: list[Exception] = []
    in_a_row = 0

    async def worker(queue: Iterable[T]) -> None:
        nonlocal in_a_row
        for item in queue:
            try:
                finished(await work(item))
                in_a_row = 0
            except UnavailableError as error:
                postponed.append(item)
                outages[:] = [error]
                # One fault can fail every running trial. It is an outage if later ones fail too.
                if (in_a_row := in_a_row + 1) > concurrency + 1:
                    fatal.append(error)
            except Exception as error:
                fatal.append(error)
            if fatal:
                return

    for _ in range(2):
        queue, postponed = iter(items), []
        await asyncio.gather(*(worker(queue) for _ in range(concurrency)))
        if fatal:
            raise fatal[0]
        items, in_a_row = postponed, 0
    if postponed:
        raise outages[0]
