"""Builds a program in one confined run, and hands the result to another.

No run can change what another is given. A build has an empty folder of its own and sees only its
source. What it made is kept here, in the host's memory, under a hash of that source.
"""

import asyncio
import base64
import dataclasses
import hashlib
import weakref
from collections import OrderedDict
from collections.abc import Awaitable, Callable

from workings.core.errors import UsageError
from workings.core.runs import Limits, Run
from workings.sandbox.compilers import messages
from workings.sandbox.compilers.go import find_go
from workings.sandbox.compilers.toolchains import (
    OUTPUT,
    Stage,
    Toolchain,
    find_c,
    find_cpp,
    find_rust,
)
from workings.sandbox.languages import EXECUTABLE
from workings.sandbox.protocols import Job

LIMITS = Limits(timeout=60, memory_mb=2048, output_mb=1, disk_mb=256, processes=32)
_KEPT_BYTES = 64 * 2**20
_ENTRY_BYTES = 4096  # so that small entries are bounded too
_FINDERS = {"c": find_c, "cpp": find_cpp, "go": find_go, "rust": find_rust}

_Runner = Callable[[Job], Awaitable[Run]]


class Builder:
    """One backend's compilers and recent builds.

    Args:
        run: How the backend runs a job.
        enclosure: The backend's name, if it can't see this machine's compilers.
    """

    def __init__(self, run: _Runner, enclosure: str | None) -> None:
        self._run, self._enclosure = run, enclosure
        self._toolchains: dict[str, Toolchain] = {}
        self._finding = asyncio.Lock()
        self._builds: OrderedDict[bytes, Run] = OrderedDict()
        self._kept_bytes = 0
        self._turns: weakref.WeakValueDictionary[bytes, asyncio.Lock] = (
            weakref.WeakValueDictionary()
        )

    async def run(self, job: Job, execute: _Runner) -> Run:
        """Build a job's program, and have `execute` run it. A failed build is the job's result."""
        build = await self.build(job)
        if build.status != "ok":
            return dataclasses.replace(build, seed=job.seed, now=job.now, limits=job.limits)
        stage = Stage(
            name=job.language.name,
            interpreter=EXECUTABLE,
            processes=job.language.processes,
            reserved_mb=(await self._toolchain(job)).reserved_mb,
        )
        code = base64.b64encode(build.artifacts[0].data).decode()
        run = await execute(dataclasses.replace(job, language=stage, code=code))
        return messages.failed_run(run, job.code) if run.status == "runtime_error" else run

    async def build(self, job: Job, timeout: float = LIMITS.timeout) -> Run:
        """The compiler's run. If that is ok, its one artifact is the program."""
        source = job.code.encode(errors="replace")
        key = job.language.name.encode() + hashlib.sha256(source).digest()
        async with self._turns.setdefault(key, asyncio.Lock()):  # a program's tests come at once
            if key in self._builds:
                self._builds.move_to_end(key)
                return self._builds[key]
            build = await self._compile(job, source, min(timeout, LIMITS.timeout))
            if build.status in ("ok", "syntax_error"):  # the next try may have more time
                self._keep(key, build)
            return build

    async def _compile(self, job: Job, source: bytes, timeout: float) -> Run:
        toolchain = await self._toolchain(job)
        stage = Stage(
            name=job.language.name,
            command=("sh",),
            readable=toolchain.readable,
            limits=LIMITS,
            reserved_mb=toolchain.reserved_mb,
        )
        files = await asyncio.to_thread(toolchain.files_for, job.code)
        run = await self._run(
            Job(
                code=toolchain.script,
                language=stage,
                seed=job.seed,
                now=job.now,
                limits=dataclasses.replace(LIMITS, timeout=timeout),
                files={f"main{job.language.suffix}": source, **files},
            )
        )
        made = tuple(each for each in run.artifacts if each.name == OUTPUT and run.status == "ok")
        run = dataclasses.replace(run, artifacts=made, value=None, value_source=None)
        return run if made else messages.failed_build(run, job.code)

    async def _toolchain(self, job: Job) -> Toolchain:
        name = job.language.name
        if self._enclosure:
            raise UsageError(
                f"The {self._enclosure} backend can't run {name}, since it has no compilers. "
                "Use the native backend."
            )
        if name not in self._toolchains:
            async with self._finding:
                if name not in self._toolchains:
                    self._toolchains[name] = await asyncio.to_thread(_FINDERS[name])
        return self._toolchains[name]

    def _keep(self, key: bytes, build: Run) -> None:
        self._builds[key] = build
        self._kept_bytes += _size(build)
        while self._kept_bytes > _KEPT_BYTES and len(self._builds) > 1:
            self._kept_bytes -= _size(self._builds.popitem(last=False)[1])


def _size(build: Run) -> int:
    said = len(build.stdout) + len(build.stderr)
    return _ENTRY_BYTES + said + sum(len(each.data) for each in build.artifacts)
