"""A backend that hands each program to the sandbox of some worker."""

import asyncio
import dataclasses
import pickle
import time
import weakref
from pathlib import Path
from typing import Any

from workings.core.errors import SandboxUnavailableError, UsageError, WorkingsError
from workings.core.runs import Isolation, Run
from workings.core.stored import from_json, to_json
from workings.core.values import decode, encode
from workings.sandbox.backends import check_choice
from workings.sandbox.cluster.bundles import Bundler
from workings.sandbox.cluster.connection import Cluster, Parcel, check_address
from workings.sandbox.engine import Engine
from workings.sandbox.protocols import LEVELS, BackendSession, Job, Settings, strength

MAX_DATA_MB = 256
_SECONDS_BETWEEN_STARTS = 3
_SECONDS_FOR_A_BUNDLE = 0.25


class ClusterBackend:
    """Runs programs on the workers at `address`, where `backend` and `require` hold."""

    def __init__(self, address: str, backend: str, require: str | None) -> None:
        check_address(address)
        if not isinstance(backend, str):
            raise UsageError("Workers make their own backend, so give its name, such as 'gvisor'.")
        check_choice(backend, require)
        self._address, self._backend, self._require = address, backend, require
        self._outage, self._next_start = "", 0.0

    async def start(self, settings: Settings) -> Isolation:
        if time.monotonic() < self._next_start:  # or each program of a batch would wait in turn
            raise SandboxUnavailableError(self._outage)
        service = _Programs(self._backend, settings, self._require)
        self._cluster = Cluster(self._address, service)
        self._bundler = Bundler(self._cluster)
        self._packed: weakref.WeakValueDictionary[tuple[int, int], _Packed]
        self._packed = weakref.WeakValueDictionary()
        try:
            found: list[Isolation] = [from_json(Isolation, x) for x in await self._cluster.start()]
        except BaseException as error:
            await self._cluster.close()
            if isinstance(error, SandboxUnavailableError):
                self._outage = str(error)
                self._next_start = time.monotonic() + _SECONDS_BETWEEN_STARTS
            raise
        weakest = min(found, key=lambda isolation: strength(isolation.level))
        if weakest.level in LEVELS:  # a worker that joins later must be no weaker
            service.require = weakest.level
        return weakest

    async def run(self, job: Job) -> Run:
        if job.tools:
            raise UsageError("A cluster can't call this machine's tools. Use workings.Sandbox.")
        parcel = None
        if job.files or job.tables:
            place = id(job.files), id(job.tables)  # the programs of a batch share these
            packed = self._packed[place] = self._packed.get(place) or _Packed(job)
            parcel = await asyncio.shield(packed.parcel)
        variables = {name: encode(value) for name, value in job.variables.items()}
        bare = dataclasses.replace(job, files={}, tables={}, variables=variables)
        run: Run = from_json(Run, await self._bundler.do(bare, parcel))
        return run

    async def session(self) -> BackendSession:
        raise UsageError(
            "A cluster can't keep a session, since any worker may be lost. Use workings.Sandbox."
        )

    async def close(self) -> None:
        await self._bundler.close()
        await self._cluster.close()


class _Packed:
    """A job's files and tables, on their way to being a parcel."""

    def __init__(self, job: Job) -> None:
        self._job = job  # so that nothing else can come to have their ids
        self.parcel = asyncio.create_task(asyncio.to_thread(_pack, job))


def _pack(job: Job) -> Parcel:
    paths = {name: given for name, given in job.files.items() if isinstance(given, Path)}
    try:
        if sum(path.stat().st_size for path in paths.values()) <= MAX_DATA_MB * 2**20:
            files = {**job.files, **{name: path.read_bytes() for name, path in paths.items()}}
            parcel = Parcel({"files": files, "tables": dict(job.tables)})
            if len(parcel.data) <= MAX_DATA_MB * 2**20:
                return parcel
    except (OSError, pickle.PicklingError, TypeError, AttributeError) as error:
        raise UsageError(f"Can't send the program's data: {error}. Check it.") from error
    raise UsageError(f"A cluster takes {MAX_DATA_MB} MB of files and tables at most. Send less.")


def _whole(bare: Job, data: dict[str, Any]) -> Job:
    variables = {name: decode(value) for name, value in bare.variables.items()}
    return dataclasses.replace(bare, variables=variables, **data)


@dataclasses.dataclass
class _Programs:
    """The worker's side: one sandbox."""

    backend: str
    settings: Settings
    require: str | None

    async def open(self, threads: int) -> Any:
        settings = dataclasses.replace(self.settings, workers=threads)
        self._engine = Engine(self.backend, settings, self.require)
        return to_json((await self._engine.start())[1])

    async def do(self, item: list[Job], parcel: bytes | None) -> Any:
        data = await asyncio.to_thread(pickle.loads, parcel) if parcel else {}
        runs: list[Any] = []
        deadline = time.monotonic() + _SECONDS_FOR_A_BUNDLE
        for job in item:
            try:
                run = await self._engine.run(_whole(job, data))
            except WorkingsError:
                if runs:
                    break  # it will be the first of another bundle, and get its error there
                raise
            runs.append(to_json(run))
            if time.monotonic() > deadline:
                break
        return runs

    async def close(self) -> None:
        await self._engine.close()
