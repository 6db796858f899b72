"""A client of a Dask scheduler that never waits for ever, and reports each loss as an outage."""

import asyncio
import contextlib
import hashlib
import json
import logging
import pickle
import re
import secrets
import time
import weakref
from collections.abc import Awaitable
from typing import Any

from workings import __version__
from workings.core.errors import (
    ModelUnavailableError,
    SandboxUnavailableError,
    UnavailableError,
    UsageError,
    WorkingsError,
    import_extra,
)
from workings.core.text import excerpt
from workings.sandbox.cluster import worker

log = logging.getLogger("workings")

_ADDRESS = re.compile(r"((tcp|tls)://)?([\w.-]+|\[[\da-fA-F:.]+\]):(?P<port>[0-9]{1,5})")
_WORKERS_TO_TRY = 3
_SECONDS_BETWEEN_COUNTS = 1.0
_SECONDS_TO_CLOSE = 5
_NO_SIZE_WARNING = {"distributed.admin.large-graph-warning-threshold": "1TB"}


class ClusterLostError(SandboxUnavailableError):
    """There is no scheduler or no worker, so no other item would do better."""


def check_address(address: str) -> None:
    """Refuse what is not a scheduler's address. Given none, Dask would start its own cluster."""
    found = _ADDRESS.fullmatch(address) if isinstance(address, str) else None
    if not (found and 0 < int(found["port"]) < 2**16):
        raise UsageError(
            "That is not the address of a Dask scheduler. Write it like tcp://10.0.0.5:8786, "
            "or with tls:// for TLS."
        )


class Parcel:
    """Data that many items share. It goes to each worker once, for as long as it is in use."""

    def __init__(self, content: Any) -> None:
        self.data = pickle.dumps(content)
        self.key = hashlib.sha256(self.data).hexdigest()


class _DroppedError(ConnectionError):
    """Dask cancelled a task."""


class Cluster:
    """Has the workers at `address` run a service. It is used on one event loop.

    Attributes:
        threads: How many items each worker does at once, by its address, when last counted.
    """

    def __init__(self, address: str, service: worker.Service) -> None:
        check_address(address)
        self.threads: dict[str, int] = {}
        self._address, self._service = address, service
        self._name = secrets.token_hex(16)
        self._client: Any = None
        self._parcels: weakref.WeakValueDictionary[str, Any] = weakref.WeakValueDictionary()
        self._patience = 0.0
        self._connecting: asyncio.Task[None] | None = None
        self._counting: asyncio.Task[None] | None = None
        self._counted = self._last_manned = 0.0

    async def start(self) -> list[Any]:
        """Open the service on every worker, and return what each says of it.

        Raises:
            UnavailableError: There is no scheduler or no worker, or a worker is unfit.
            UsageError: A worker refuses the service's settings.
        """
        await self._connect()
        await self._count()
        if not self.threads:
            log.info("Waiting for a worker to join %s.", self._address)
        while not self.threads:
            await asyncio.sleep(_SECONDS_BETWEEN_COUNTS)
            await self._count()
        greeting = self._client.run(worker.greet, *self._envelope(), on_error="return")
        descriptions = []
        for address, reply in (await self._watched(greeting)).items():
            if isinstance(reply, str):
                descriptions.append(_value_of(json.loads(reply)))
            elif not isinstance(reply, OSError):  # the worker has just left
                raise self._outage(reply, f"The worker {address} can't run Workings")
        if not descriptions:
            raise SandboxUnavailableError(f"No worker of {self._address} answers. Check them.")
        return descriptions

    async def do(self, item: Any, parcel: Parcel | None = None) -> Any:
        """Have a worker do an item. If that one dies or has an outage, another does it.

        Raises:
            UnavailableError: The item is still to do.
            UsageError: The worker refuses the item.
        """
        failed: set[str] = set()
        while True:
            reply = await self._submit_again_if_dropped(item, parcel, failed)
            try:
                return _value_of(reply)
            except UnavailableError:
                failed.add(reply["worker"])
                if len(failed) >= _WORKERS_TO_TRY or not self.threads.keys() - failed:
                    raise

    async def close(self) -> None:
        """Close the service on every worker, and leave. The cluster itself goes on."""
        for task in (self._connecting, self._counting):
            if task:
                task.cancel()
        client, self._client = self._client, None
        if client is None:
            return
        with contextlib.suppress(Exception):  # a service that is left open ends by itself
            if client.status == "running":
                leaving = client.run(worker.dismiss, self._name, on_error="ignore")
                await asyncio.wait_for(leaving, _SECONDS_TO_CLOSE)
        with contextlib.suppress(Exception):
            await asyncio.wait_for(client.close(), _SECONDS_TO_CLOSE)

    def _envelope(self) -> tuple[str, str, bytes]:
        return __version__, self._name, pickle.dumps(self._service)

    async def _submit_again_if_dropped(
        self, item: Any, parcel: Parcel | None, avoiding: set[str]
    ) -> Any:
        """Under load, a healthy cluster now and then cancels a task that nobody gave up."""
        try:
            return await self._submit(item, parcel, avoiding)
        except UnavailableError as error:
            is_running = self._client is not None and self._client.status == "running"
            if not (is_running and isinstance(error.__cause__, _DroppedError)):
                raise
        return await self._submit(item, parcel, avoiding)

    async def _submit(self, item: Any, parcel: Parcel | None, avoiding: set[str]) -> Any:
        await self._connect()
        await self._count()
        key = f"workings-{secrets.token_hex(16)}"
        others = list(self.threads.keys() - avoiding) if avoiding else None
        task = None
        try:
            data = parcel and self._shared(parcel)
            task = self._client.submit(
                worker.serve,
                *(*self._envelope(), key, pickle.dumps(item), data),
                key=key,
                workers=others or None,
                allow_other_workers=bool(others),
            )
            return json.loads(await self._watched(task.result()))
        except WorkingsError:
            raise
        except Exception as error:
            raise self._outage(error) from error
        finally:
            if task:
                task.release()

    def _shared(self, parcel: Parcel) -> Any:
        """The parcel on the cluster, which drops it when nobody holds what this returns."""
        import dask

        data = self._parcels.get(parcel.key)
        if data is None or data.client is not self._client or data.cancelled():
            # Dask may cancel a key that comes back just after its release, so none is used twice.
            key = f"workings_data-{secrets.token_hex(16)}"
            with dask.config.set(_NO_SIZE_WARNING):
                # A task, and not scattered, so that it outlives the worker that holds it.
                data = self._parcels[parcel.key] = self._client.submit(bytes, parcel.data, key=key)
        return data

    async def _watched(self, work: Awaitable[Any]) -> Any:
        """Wait for as long as the cluster has workers. Dask alone would wait for new ones."""
        waiting = asyncio.ensure_future(work)
        try:
            while not (await asyncio.wait([waiting], timeout=_SECONDS_BETWEEN_COUNTS))[0]:
                await self._count()
            if waiting.cancelled():
                raise _DroppedError("the work was cancelled")
            return waiting.result()
        except WorkingsError:
            raise
        except Exception as error:
            raise self._outage(error) from error
        finally:
            waiting.cancel()

    async def _connect(self) -> None:
        """Connect, or do so again if Dask has given up. All who wait share the one attempt."""
        if self._client is None or self._client.status == "closed":
            if self._connecting is None or self._connecting.done():
                self._connecting = asyncio.create_task(self._new_client())
            await asyncio.shield(self._connecting)

    async def _new_client(self) -> None:
        distributed = await asyncio.to_thread(
            import_extra, "distributed", extra="cluster", purpose="A cluster"
        )
        import dask

        try:
            setting = dask.config.get("distributed.comm.timeouts.connect")
            self._patience = dask.utils.parse_timedelta(setting)
            client = distributed.Client(self._address, asynchronous=True, set_as_default=False)
            self._client = await client
        except Exception as error:
            raise self._unreachable(error) from error
        self._last_manned = time.monotonic()

    async def _count(self) -> None:
        """Count the workers, unless that was just done, and raise if there have long been none."""
        is_stale = time.monotonic() - self._counted >= _SECONDS_BETWEEN_COUNTS
        if self._counting is None or (self._counting.done() and is_stale):
            self._counting = asyncio.create_task(self._recount())
        await asyncio.shield(self._counting)

    async def _recount(self) -> None:
        had_workers = bool(self.threads)
        try:
            self.threads = await asyncio.wait_for(self._client.nthreads(), self._patience)
        except Exception as error:
            raise self._unreachable(error) from error
        finally:
            self._counted = time.monotonic()
        if self.threads or had_workers:
            self._last_manned = self._counted
        elif self._counted - self._last_manned > self._patience:
            raise ClusterLostError(
                f"The cluster at {self._address} has had no worker for {self._patience:g} seconds. "
                f"Start one: dask worker {self._address}"
            )

    def _unreachable(self, error: Exception) -> ClusterLostError:
        return ClusterLostError(
            f"Can't reach a Dask scheduler at {self._address} ({_in_words(error)}). Check that it "
            "runs there, and that both sides use the same TLS settings."
        )

    def _outage(self, error: Exception, what: str = "") -> SandboxUnavailableError:
        return SandboxUnavailableError(
            f"{what or f'The cluster at {self._address} failed'} ({_in_words(error)}). Check that "
            "the scheduler and the workers are up, with the same Python, Dask and Workings as here."
        )


def _in_words(error: Exception) -> str:
    return excerpt(" ".join(str(error).split()), 400).rstrip(".") or "no answer came in time"


def _value_of(reply: dict[str, Any]) -> Any:
    if "value" in reply:
        return reply["value"]
    kinds = (UsageError, ModelUnavailableError)
    kind = next((k for k in kinds if k.__name__ in reply["kinds"]), SandboxUnavailableError)
    raise kind(f"On the worker {reply['worker']}: {reply['error']}")
