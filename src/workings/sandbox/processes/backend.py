"""Keeps processes ready, lends one to each run or session, and undoes the cells that fail."""

import asyncio
import contextlib
import dataclasses
import re
from collections.abc import Mapping, Sequence
from typing import Any

import psutil

from workings.core.errors import SandboxUnavailableError, WorkingsError
from workings.core.runs import Isolation, Run
from workings.core.tools import ToolCall
from workings.sandbox.processes.process import Process, Recipe
from workings.sandbox.protocols import BackendSession, Job
from workings.tools import ToolError

_MOST_SPARES = 3
_SPARE_SECONDS = 300  # a spare may hold copies of the last job's files
_REUSED_BELOW = 0.25  # of the memory limit, which what an earlier job left counts against
_TIME_TO_SPARE = 3  # times the limit, so that a busy machine doesn't fail a cell that once passed
_MAY_CHANGE_A_DATABASE = re.compile(
    r"(?i);\s*\S|\b(insert|update|delete|merge|replace\s+into|nextval|(en|dis)able_\w+)\b"
)
_QUERY = re.compile(r"(?i)(\s|--.*\n|\()*+(select|with|from)\b")


class ProcessBackend:
    """A subclass supplies `start`, which calls `begin`, and `recipe_for`."""

    def begin(self, isolation: Isolation) -> Isolation:
        self.isolation = isolation
        self._spares: list[tuple[Process, asyncio.Task[None]]] = []
        self._all: set[Process] = set()
        self._ending: set[asyncio.Task[None]] = set()
        self.closed = False
        return isolation

    def recipe_for(self, job: Job) -> Recipe:
        """How to start a process for this job.

        Raises:
            UsageError: The backend can't run it.
        """
        raise NotImplementedError

    async def warm(self, job: Job) -> None:
        """Start the process that this job would need."""
        recipe = self.recipe_for(job)
        if all(process.recipe != recipe for process, _ in self._spares):
            self._keep(*self._start(recipe))

    async def run(self, job: Job) -> Run:
        session = _Session(self, lasts=False)
        try:
            return await session.run(job)
        finally:
            await session.close()

    async def session(self) -> BackendSession:
        return _Session(self, lasts=True)

    async def close(self) -> None:
        self.closed = True
        starts, self._spares = [start for _, start in self._spares], []
        for start in starts:
            start.cancel()
        await asyncio.gather(*starts, return_exceptions=True)
        for process in list(self._all):
            self.discard(process)
        await asyncio.gather(*self._ending)

    async def take(self, job: Job) -> Process:
        """A process that has started, and holds no data."""
        recipe = self.recipe_for(job)
        if self.closed:
            raise SandboxUnavailableError("The sandbox was closed while a program was running.")
        spare = next((each for each in reversed(self._spares) if each[0].recipe == recipe), None)
        if spare:
            self._spares.remove(spare)
        process, start = spare or self._start(recipe)
        try:
            await start
        except BaseException:
            self.discard(process)
            raise
        if spare and not process.is_running():  # something killed it while it waited
            self.discard(process)
            return await self.take(job)
        if recipe.runs_python:
            await self.warm(job)
        return process

    def give_back(self, process: Process) -> None:
        """A process that only an engine has run in can open another database, and serve again."""
        with contextlib.suppress(psutil.Error):
            is_intact = process.is_alive and not (process.recipe.runs_python or self.closed)
            if is_intact and process.grown_mb < process.recipe.limits.memory_mb * _REUSED_BELOW:
                self._keep(process, asyncio.create_task(_unload(process)))
                return
        self.discard(process)

    def discard(self, process: Process) -> None:
        """End a process, without waiting for that."""
        if process in self._all:
            self._all.remove(process)
            self._ending.add(ending := asyncio.create_task(process.end()))
            ending.add_done_callback(self._ending.discard)

    def _start(self, recipe: Recipe) -> tuple[Process, asyncio.Task[None]]:
        self._all.add(process := Process(recipe))
        return process, asyncio.create_task(process.start())

    def _keep(self, process: Process, ready: asyncio.Task[None]) -> None:
        self._spares.append(spare := (process, ready))
        asyncio.get_running_loop().call_later(_SPARE_SECONDS, self._retire, spare)
        if len(self._spares) > _MOST_SPARES:
            self._retire(self._spares[0])

    def _retire(self, spare: tuple[Process, asyncio.Task[None]]) -> None:
        if spare in self._spares:
            self._spares.remove(spare)
            if not spare[1].cancel():
                spare[1].exception()  # no one will ask why it failed
            self.discard(spare[0])


async def _unload(process: Process) -> None:
    try:
        await process.unload()
    except WorkingsError:
        await process.end()


class _Session:
    """Undoes a cell by starting afresh and running the good cells again, without their tools."""

    def __init__(self, backend: ProcessBackend, *, lasts: bool) -> None:
        self._backend, self._lasts = backend, lasts
        self._process: Process | None = None
        self._kept: list[tuple[Job, Sequence[ToolCall]]] = []

    async def run(self, job: Job) -> Run:
        backend = self._backend
        try:
            process = self._process or await self._restore(job)
            run = await process.run(job, backend.isolation)
        except BaseException:
            if self._process:
                backend.discard(self._process)
            self._process = None
            raise
        if backend.closed:
            raise SandboxUnavailableError("The sandbox was closed while a program was running.")
        has_effects = _may_have_effects(job)
        if run.status == "ok" and has_effects:
            self._kept.append((job, run.tool_calls))
        elif not process.is_alive or has_effects:
            await self.close()
        return run

    async def close(self) -> None:
        process, self._process = self._process, None
        if process:
            self._backend.give_back(process)

    async def _restore(self, job: Job) -> Process:
        self._process = process = await self._backend.take(job)
        await process.load(job, session=self._lasts)
        for kept in self._kept:
            run = await process.run(_repeating(*kept), self._backend.isolation)
            if run.status != "ok":
                raise SandboxUnavailableError(
                    f"The session can't be restored, as an earlier cell now fails. {run.error}"
                )
        return process


def _may_have_effects(job: Job) -> bool:
    is_query = job.language.name == "sql" and _QUERY.match(job.code)
    return bool(job.variables or not is_query or _MAY_CHANGE_A_DATABASE.search(job.code))


def _repeating(job: Job, calls: Sequence[ToolCall]) -> Job:
    """The same job, whose tools give what they gave before."""
    waiting = list(calls)

    async def call(args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> Any:
        made = waiting.pop(0)
        if made.error is not None:
            raise ToolError(made.error)
        return made.result

    return dataclasses.replace(
        job,
        tools=tuple(dataclasses.replace(tool, call=call) for tool in job.tools),
        limits=dataclasses.replace(job.limits, timeout=job.limits.timeout * _TIME_TO_SPARE),
    )
