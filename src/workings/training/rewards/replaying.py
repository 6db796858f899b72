"""Running a transcript's cells again, through the `interleave` strategy itself."""

import json
from collections.abc import Callable, Sequence

from workings.core.chat import Completion, FunctionCall, Request
from workings.core.settings import Settings
from workings.core.steps import Execution
from workings.inputs import Sources
from workings.runtime import Journal, Outcome, Runner, Task, Work
from workings.sandbox import Sandbox
from workings.strategies import builtin_prompt, interleave
from workings.training.rewards.transcripts import Transcript

SEED = 0  # so that the same program always earns the same


async def replay(
    transcript: Transcript, choices: tuple[str, ...], sandbox: Sandbox
) -> tuple[Outcome, list[Execution]]:
    """Return what `interleave` concludes from a transcript, and the cells that ran cleanly."""
    calls = tuple(
        FunctionCall(id=str(number), name="run_code", arguments=json.dumps({"code": code}))
        for number, code in enumerate(transcript.cells)
    )
    replies = [
        Completion("", "function_calls", function_calls=calls),
        Completion(transcript.closing),
    ]
    work = notebook_work(sandbox, choices, replies)
    outcome = await work.attempt(interleave)
    executions = (step for step in work.journal.steps if isinstance(step, Execution))
    return outcome, [each for each in executions if each.run.status == "ok"]


def notebook_work(
    sandbox: Sandbox, choices: tuple[str, ...] = (), replies: Sequence[Completion] = ()
) -> Work:
    """A session for cells. A rollout has the same seeds as its replay, and so the same outputs."""
    return Work(
        task=Task(question="", choices=choices, prompt=builtin_prompt("interleave", "general")),
        settings=Settings(seed=SEED, repairs=0, checks=False),
        model=_Replies(replies),
        runner=Runner(sandbox, Sources(), ()),
        journal=Journal(),
    )


class _Replies:
    name = "transcript"

    def __init__(self, replies: Sequence[Completion]) -> None:
        self._replies = iter(replies)

    async def complete(
        self, request: Request, on_text: Callable[[str], None] | None = None
    ) -> Completion:
        return next(self._replies, Completion(""))
