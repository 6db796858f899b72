"""Compiling as a step of its own, for a caller that reports the compiler's run apart."""

import functools

from workings.core.loop import in_background
from workings.core.runs import Run
from workings.sandbox.forkserver import ForkBackend
from workings.sandbox.jobs import job_maker
from workings.sandbox.languages import COMPILED, find_language
from workings.sandbox.sandbox import Sandbox


async def build_async(sandbox: Sandbox, code: str, language: str, timeout: float) -> Run | None:
    """Compile a program, so that running it next need not, and return the compiler's run.

    None if the language has no such step, or if the backend doesn't keep it apart.
    """
    if find_language(language) not in COMPILED:
        return None
    job, engine = job_maker(sandbox.limits, language=language)(code), sandbox._engine()

    async def build() -> Run | None:
        backend, _ = await engine.start()
        if not isinstance(backend, ForkBackend):
            return None
        return await engine.in_turn(functools.partial(backend.build, timeout=timeout), job)

    return await in_background(build())
