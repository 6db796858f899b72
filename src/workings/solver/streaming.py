"""A question's steps as they happen, and then its answer."""

import asyncio
from collections.abc import AsyncGenerator

from workings.core.answers import Answer
from workings.core.steps import Step
from workings.solver.options import AskOptions
from workings.solver.setup import Setup


async def steps_and_answer(
    setup: Setup, question: str, options: AskOptions
) -> AsyncGenerator[Step | Answer]:
    """The question goes on while the reader is busy. Closing the generator cancels it."""
    steps: asyncio.Queue[Step | None] = asyncio.Queue()
    watcher = options.get("on_step")

    def on_step(step: Step) -> None:
        steps.put_nowait(step)
        if watcher:
            watcher(step)

    asking = asyncio.create_task(setup.ask(question, options | {"on_step": on_step}))
    asking.add_done_callback(lambda _: steps.put_nowait(None))
    try:
        while step := await steps.get():
            yield step
        yield asking.result()
    finally:
        asking.cancel()
        await asyncio.gather(asking, return_exceptions=True)
