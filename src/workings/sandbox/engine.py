"""A sandbox's state in one process: its backend, started on first use, and its queue."""

import asyncio
import dataclasses
import os
from collections.abc import Awaitable, Callable, Iterator

from workings.core.errors import UsageError
from workings.core.runs import Isolation, Run
from workings.sandbox.backends import start_backend
from workings.sandbox.protocols import Backend, Job, Settings
from workings.sandbox.toolcalls import announcing


class Engine:
    """The backend and its queue. Use it only on the background loop; each process has its own."""

    def __init__(self, choice: str | Backend, settings: Settings, require: str | None) -> None:
        self.process = os.getpid()
        self.started: tuple[Backend, Isolation] | None = None
        self.closed = False
        self._choice, self._settings, self._require = choice, settings, require
        self._starting = asyncio.Lock()
        self._slots = asyncio.Semaphore(settings.workers)

    async def start(self) -> tuple[Backend, Isolation]:
        """The backend, and what it isolates with."""
        if self.started is None:
            async with self._starting:
                if self.started is None and not self.closed:
                    self.started = await start_backend(self._choice, self._settings, self._require)
        if self.closed or self.started is None:
            raise UsageError("This sandbox is closed. Make a new one.")
        return self.started

    async def run(self, job: Job) -> Run:
        """Run a job in a fresh state."""
        backend, _ = await self.start()
        return await self.in_turn(backend.run, job)

    async def in_turn(self, run: Callable[[Job], Awaitable[Run]], job: Job) -> Run:
        """Wait for a free worker. A job's time limit starts only once it has one."""
        await self._slots.acquire()
        held = True

        def release() -> None:
            nonlocal held
            if held:
                held = False
                self._slots.release()

        try:
            if job.tools:  # a tool may itself use this sandbox, and must not wait on its caller
                job = dataclasses.replace(job, tools=announcing(job.tools, release))
            done = await run(job)
            return await asyncio.to_thread(_with_safe_artifacts, done) if done.artifacts else done
        finally:
            release()

    async def run_many(self, jobs: Iterator[Job]) -> list[Run]:
        """Run them all, taking each from `jobs` only when a worker is free for it."""
        numbered = enumerate(jobs)
        runs: dict[int, Run] = {}

        async def work() -> None:
            for number, job in numbered:
                runs[number] = await self.run(job)

        workers = [asyncio.create_task(work()) for _ in range(self._settings.workers)]
        try:
            await asyncio.gather(*workers)
        finally:
            for worker in workers:
                worker.cancel()
        return [runs[number] for number in range(len(runs))]

    async def close(self) -> None:
        """End every program, and the backend."""
        self.closed = True
        async with self._starting:
            started, self.started = self.started, None
            if started is not None:
                await started[0].close()


def _with_safe_artifacts(run: Run) -> Run:
    from workings.formats import safe_artifacts  # most runs make no file, and never load this

    artifacts, notes = safe_artifacts(run.artifacts)
    said = "".join(f"[{note}]\n" for note in notes)
    if said and run.stderr and not run.stderr.endswith("\n"):
        said = f"\n{said}"
    return dataclasses.replace(run, artifacts=artifacts, stderr=run.stderr + said)
