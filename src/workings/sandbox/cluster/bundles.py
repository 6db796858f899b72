"""Sending quick programs in bundles, since a Dask task costs many times what one of them does."""

import asyncio
import math
from collections import deque
from dataclasses import dataclass
from typing import Any

from workings.core.errors import UsageError
from workings.sandbox.cluster.connection import Cluster, ClusterLostError, Parcel

_FIRST_SIZE, _LARGEST_SIZE = 8, 128
_LANES_PER_THREAD = 2  # so that a worker never waits for its next bundle


@dataclass(frozen=True, slots=True)
class _QueuedItem:
    item: Any
    parcel: Parcel | None
    result: "asyncio.Future[Any]"


class Bundler:
    """Takes items singly, and sends them as lists.

    The service does as much of a list as it can do quickly, and at least the first item. The rest
    go back in the queue, so a slow item holds up few others. An item may be done twice.
    """

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._queue: deque[_QueuedItem] = deque()
        self._lanes: set[asyncio.Task[None]] = set()

    async def do(self, item: Any, parcel: Parcel | None) -> Any:
        """The item's result. It raises what `Cluster.do` does."""
        result = asyncio.get_running_loop().create_future()
        self._queue.append(_QueuedItem(item, parcel, result))
        self._fill_lanes()
        return await result

    async def close(self) -> None:
        """Give up all that is under way."""
        for lane in (lanes := list(self._lanes)):
            lane.cancel()
        await asyncio.gather(*lanes, return_exceptions=True)
        self._fail_all(UsageError("This sandbox was closed while a program ran. Make a new one."))

    @property
    def _width(self) -> int:
        return _LANES_PER_THREAD * max(sum(self._cluster.threads.values()), 1)

    def _fill_lanes(self) -> None:
        self._lanes = {lane for lane in self._lanes if not lane.done()}
        for _ in range(min(self._width - len(self._lanes), len(self._queue))):
            self._lanes.add(asyncio.create_task(self._lane()))

    async def _lane(self) -> None:
        size = _FIRST_SIZE
        while bundle := self._take(min(size, math.ceil(len(self._queue) / self._width))):
            try:
                await self._send(bundle)
            finally:
                left = [each for each in bundle if not each.result.done()]
                self._queue.extendleft(reversed(left))
            size = len(bundle) - len(left) if left else min(2 * size, _LARGEST_SIZE)
            self._fill_lanes()

    def _take(self, most: int) -> list[_QueuedItem]:
        bundle: list[_QueuedItem] = []
        while self._queue and len(bundle) < max(most, 1):
            if bundle and self._queue[0].parcel is not bundle[0].parcel:
                break
            if not (wanted := self._queue.popleft()).result.done():
                bundle.append(wanted)
        return bundle

    async def _send(self, bundle: list[_QueuedItem]) -> None:
        """Settle the first items of a bundle, unless a caller gives up on one of them."""
        items, results = [each.item for each in bundle], [each.result for each in bundle]
        sending = asyncio.create_task(self._cluster.do(items, bundle[0].parcel))
        try:
            await asyncio.wait([sending, *results], return_when=asyncio.FIRST_COMPLETED)
            values = sending.result() if sending.done() else []
        except ClusterLostError as error:
            self._queue += bundle
            self._fail_all(error)
        except Exception as error:
            if not results[0].done():
                results[0].set_exception(error)
        else:
            for result, value in zip(results, values, strict=False):
                if not result.done():
                    result.set_result(value)
        finally:
            sending.cancel()

    def _fail_all(self, error: Exception) -> None:
        while self._queue:
            if not (result := self._queue.popleft().result).done():
                result.set_exception(error)
