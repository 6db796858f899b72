"""A sandbox session, whose variables last from cell to cell."""

import asyncio
import dataclasses
import os
import weakref
from datetime import date, datetime
from typing import Unpack

from workings.core.closing import Closing
from workings.core.errors import UsageError
from workings.core.loop import background_loop, in_background, run_sync
from workings.core.runs import Run
from workings.core.tools import Tool
from workings.sandbox import inputs
from workings.sandbox.engine import Engine
from workings.sandbox.jobs import CellOptions, check_options, with_timeout
from workings.sandbox.protocols import BackendSession, Job
from workings.sandbox.toolcalls import on_loop

_CLOSED = "This session is closed. Begin a new one."


class Session(Closing):
    """Runs cells one at a time. One that fails in any way is undone, apart from its files.

    Get one from `Sandbox.session`.
    """

    def __init__(
        self,
        owner: object,
        engine: Engine,
        template: Job,
        *,
        pinned: datetime | date | None,
        idle_timeout: float | None,
    ) -> None:
        self._owner = owner  # keeps the sandbox from being collected, which closes it
        self._template, self._pinned = template, pinned
        self._state = _State(engine, template.seed, idle_timeout)
        weakref.finalize(self, self._state.abandon).atexit = False

    @property
    def closed(self) -> bool:
        """Whether it has been closed, or has expired."""
        return self._state.ended is not None or self._state.engine.closed

    def run(self, code: str, **options: Unpack[CellOptions]) -> Run:
        """Run a cell. Its last expression is the run's value, as in a notebook.

        Raises:
            UsageError: An argument is wrong, or the session is closed or has expired.
            SandboxUnavailableError: The sandbox has failed, and the session's state with it.
        """
        job = self._job(code, options, self._template.tools)
        return run_sync(self._state.run(job, seeded=options.get("seed") is not None))

    async def run_async(self, code: str, **options: Unpack[CellOptions]) -> Run:
        """The same as `run`. Cancelling it stops the cell and undoes it."""
        job = self._job(code, options, on_loop(self._template.tools, asyncio.get_running_loop()))
        return await in_background(self._state.run(job, seeded=options.get("seed") is not None))

    async def close_async(self) -> None:
        """Drop its variables and files."""
        if self._state.is_ours():
            await in_background(self._state.end(_CLOSED))

    def _job(self, code: str, options: CellOptions, tools: tuple[Tool, ...]) -> Job:
        if not self._state.is_ours():
            raise UsageError("A session doesn't survive a fork of the host. Begin a new one.")
        check_options(options, CellOptions.__optional_keys__)
        return dataclasses.replace(
            self._template,
            code=inputs.check_code(code),
            tools=tools,
            variables=inputs.check_variables(options.get("variables")),
            seed=inputs.check_seed(options.get("seed")),
            now=inputs.check_now(options.get("now") or self._pinned),
            value_from=inputs.check_value_from(options.get("value_from")),
            trace=bool(options.get("trace")),
            limits=with_timeout(self._template.limits, options.get("timeout")),
        )


class _State:
    """The part of a session that lives on the background loop."""

    def __init__(self, engine: Engine, seed: int, idle_timeout: float | None) -> None:
        self.engine = engine
        self.ended: str | None = None
        self._seed, self._idle_timeout = seed, idle_timeout
        self._live: BackendSession | None = None
        self._turn = asyncio.Lock()
        self._expiry: asyncio.TimerHandle | None = None

    def is_ours(self) -> bool:
        return self.engine.process == os.getpid()

    async def run(self, job: Job, *, seeded: bool) -> Run:
        async with self._turn:
            backend, _ = await self.engine.start()
            if self._live is None and self.ended is None:
                self._live = await backend.session()
            if self.ended is not None or self._live is None:
                raise UsageError(self.ended)
            if self._expiry is not None:
                self._expiry.cancel()
            try:
                job = job if seeded else dataclasses.replace(job, seed=self._seed)
                run = await self.engine.in_turn(self._live.run, job)
            finally:
                if self._idle_timeout is not None and self.ended is None:
                    loop = asyncio.get_running_loop()
                    self._expiry = loop.call_later(self._idle_timeout, self._expire)
            self._seed = (self._seed + (run.status == "ok")) % 2**64
            return run

    def _expire(self) -> None:
        self.ended = (
            f"This session expired after {self._idle_timeout:g} s without a cell. "
            "Begin a new one, with a longer idle_timeout if need be."
        )
        self.abandon()

    def abandon(self) -> None:
        if self.is_ours() and self._live is not None:
            asyncio.run_coroutine_threadsafe(self.end(_CLOSED), background_loop())

    async def end(self, reason: str) -> None:
        self.ended = self.ended or reason
        if self._expiry is not None:
            self._expiry.cancel()
        live, self._live = self._live, None
        if live is not None:
            await live.close()
