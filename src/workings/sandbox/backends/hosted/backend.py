"""The backend that every hosted service shares."""

import asyncio
import base64
import contextlib
import dataclasses
import functools
import logging
from datetime import UTC, datetime
from typing import Any

from workings.core.errors import SandboxUnavailableError, UsageError
from workings.core.runs import Isolation, Run
from workings.guest.courier import SETUP_SECONDS
from workings.sandbox.backends.hosted import parcel
from workings.sandbox.backends.hosted.conversation import Conversation
from workings.sandbox.backends.hosted.service import CannotConfineError, Connection, Lane, quoted
from workings.sandbox.forkserver import ENVIRONMENT, Launch
from workings.sandbox.forkserver.backend import server_config
from workings.sandbox.forkserver.server import PreloadError
from workings.sandbox.forkserver.tiers import libraries_for
from workings.sandbox.languages import COMPILED, PYTHON
from workings.sandbox.protocols import BackendSession, Job, Settings

_UNGUARDED = ("none", "hosted")


class HostedBackend:
    """A subclass describes its service, and supplies `connect`.

    Attributes:
        levels: What to try there, in order. The run reports the first that the service's kernel
            allows. With "hosted" only the service confines a program, and with "none" nothing does.
        guards, gaps: The service's own. The fork server adds to them.
        remembers: Whether a connection's Python lasts from one expression to the next.
    """

    name: str
    levels: tuple[str, ...] = ("namespaces", "landlock", "hosted")
    guards: tuple[str, ...] = ()
    gaps: tuple[str, ...] = ()
    remembers = True

    async def connect(self) -> Connection:
        """Open one connection. There are at most as many as the sandbox has workers."""
        raise NotImplementedError

    async def start(self, settings: Settings) -> Isolation:
        if settings.python is not None:
            raise UsageError(
                f"The {self.name} backend can't use python=, since programs use the packages "
                "that are installed where they run. Install yours there."
            )
        self._settings, self._closed = settings, False
        self._lanes = [Lane(self.connect) for _ in range(settings.workers)]
        self._delivering: set[asyncio.Task[dict[str, Any]]] = set()
        try:
            for level in self.levels[:-1]:
                with contextlib.suppress(CannotConfineError):
                    return await self._start_at(level)
            return await self._start_at(self.levels[-1])
        except BaseException:
            await self.close()
            raise

    async def _start_at(self, level: str) -> Isolation:
        self._isolation, self._hello = Isolation(backend=self.name, level=level), {}
        limits = dataclasses.replace(self._settings.limits, timeout=SETUP_SECONDS)
        job = Job(code="6 * 7", language=PYTHON, seed=0, now=datetime.now(UTC), limits=limits)
        conversation = self._conversation(job, is_session=False)
        run = await self._run_in(conversation, job)
        match conversation.hello:
            case {"guards": list(guards), "gaps": list(gaps), "tables": _} if run.value == 42:
                self._hello = conversation.hello
            case _:
                raise self._fault(f"can't run a program: {quoted(run.error)}")
        self._isolation = Isolation(
            backend=self.name,
            level=level,
            guards=(*self.guards, *map(quoted, guards)),
            gaps=(*map(quoted, gaps), *self.gaps),
        )
        if level == "none":
            logging.getLogger("workings").warning(
                "The %s backend doesn't isolate programs: they can do all that its user can.",
                self.name,
            )
        return self._isolation

    async def run(self, job: Job) -> Run:
        return await self._run_in(self._conversation(job, is_session=False), job)

    async def session(self) -> BackendSession:
        return _Session(self)

    async def close(self) -> None:
        self._closed = True
        for task in self._delivering:
            task.cancel()
        await asyncio.gather(*self._delivering, return_exceptions=True)
        for lane in self._lanes:
            lane.close()
        await asyncio.gather(*(lane.closed() for lane in self._lanes))

    async def _run_in(self, conversation: Conversation, job: Job) -> Run:
        return await conversation.run(job, self._hello, self._isolation)

    def _conversation(self, job: Job, *, is_session: bool) -> Conversation:
        if job.language in COMPILED:
            raise UsageError(
                f"The {self.name} backend can't run {job.language.name}, since it has no "
                "compilers. Use the native backend."
            )
        level = self._isolation.level
        launch = Launch(
            backend=self.name,
            level=level,
            command=(),
            packages=(),
            namespaces=level == "namespaces",
            enclosed=True,
        )
        libraries = libraries_for(job, has_preload=bool(self._settings.preload))
        # Loading libraries ahead pays only where the server lasts. Tables are loaded in any case.
        ahead = libraries if self.remembers or job.tables else ()
        config = server_config(launch, self._settings, job.language, ahead)
        deliver = functools.partial(self._deliver, config | {"unconfined": level in _UNGUARDED})
        return Conversation(deliver, is_session=is_session)

    async def _deliver(self, config: dict[str, Any], conversation: Conversation) -> dict[str, Any]:
        """The reply to its last turn. It is a task, so that closing the backend can end it."""
        if not self._closed:
            task = asyncio.create_task(self._in_lane(config, conversation))
            self._delivering.add(task)
            task.add_done_callback(self._delivering.discard)
            try:
                return await task
            except asyncio.CancelledError:
                if not self._closed:
                    raise
        raise SandboxUnavailableError("The sandbox was closed while a program was running.")

    async def _in_lane(self, config: dict[str, Any], conversation: Conversation) -> dict[str, Any]:
        lane = conversation.lane or min(self._lanes, key=lambda lane: lane.users)
        conversation.lane = lane if self.remembers else None
        lane.users += 1
        try:
            async with lane.turn:
                reply = await self._ask(lane, config, conversation, afresh=not lane.has_guest)
                if reply.get("problem") == parcel.FORGOTTEN:
                    reply = await self._ask(lane, config, conversation, afresh=True)
                lane.has_guest = self.remembers
        finally:
            lane.users -= 1
        if "problem" in reply:
            raise self._problem(reply["problem"], quoted(reply.get("detail")))
        return reply

    async def _ask(
        self, lane: Lane, config: dict[str, Any], conversation: Conversation, *, afresh: bool
    ) -> dict[str, Any]:
        start = 0 if afresh else conversation.taken
        turns = conversation.turns[start:]
        request = {
            "key": conversation.key,
            "start": start,
            "turns": turns,
            "mark": (conversation.mark or b"").hex(),
            "has_setup": conversation.has_setup,
            "config": config,
            "environment": ENVIRONMENT,
            "greet": not self._hello,
            "ended": lane.ended,
        }
        lane.ended = []
        optional = tuple(parcel.OPTIONAL) if self.remembers else _imported(config, turns)
        expression = await asyncio.to_thread(
            parcel.expression, request, optional=optional, with_guest=afresh
        )
        seconds = 2 * SETUP_SECONDS + sum(turn["seconds"] for turn in turns)
        try:
            async with asyncio.timeout(seconds):
                text = await lane.evaluate(expression, seconds)
        except TimeoutError:
            raise self._fault(f"gave no answer in {seconds:.0f} s. Try again.") from None
        try:
            return await asyncio.to_thread(parcel.read_reply, text)
        except ValueError:
            raise self._fault(f"sent a reply that can't be read: {quoted(text)}") from None

    def _problem(self, problem: object, detail: str) -> SandboxUnavailableError:
        if problem == "missing":
            return PreloadError(f"{detail} Install it where the {self.name} backend runs programs.")
        if problem == parcel.UNSUITED:
            return self._fault(f"can't use Python {detail}. It needs 3.11 or later, on Linux.")
        if problem == "diverged":
            return self._fault(
                "can't resume this program: run again from its start, it did something else. "
                "Don't let its tool calls, or a session's earlier cells, depend on the clock."
            )
        return CannotConfineError(f"The {self.name} backend can't start a fork server: {detail}")

    def _fault(self, what: str) -> SandboxUnavailableError:
        return SandboxUnavailableError(f"The {self.name} backend {what}")


class _Session:
    """Its process starts with the first cell, in the server that suits that cell."""

    def __init__(self, backend: HostedBackend) -> None:
        self._backend = backend
        self._conversation: Conversation | None = None

    async def run(self, job: Job) -> Run:
        if self._conversation is None:
            self._conversation = self._backend._conversation(job, is_session=True)
        return await self._backend._run_in(self._conversation, job)

    async def close(self) -> None:
        if self._conversation is not None:
            self._conversation.abandon()


def _imported(config: dict[str, Any], turns: list[dict[str, Any]]) -> tuple[str, ...]:
    """The guest's optional modules that a request names. The rest would only fill it."""
    sent = [repr(config).encode(), *(base64.b64decode(turn["send"]) for turn in turns)]
    return tuple(
        name for name in parcel.OPTIONAL if any(f"guest.{name}".encode() in each for each in sent)
    )
