"""A conversation: questions that share one session."""

import threading
from collections.abc import Awaitable, Callable
from typing import Unpack

from workings.core.answers import Answer, Input
from workings.core.chat import Message
from workings.core.closing import Closing
from workings.core.errors import UsageError
from workings.core.loop import run_sync
from workings.core.text import excerpt
from workings.runtime import Runner
from workings.solver.options import QuestionOptions, check_names, check_question

_MOST_REMEMBERED_CHARACTERS = 4000


class Chat(Closing):
    """Follow-up questions, which see earlier variables and answers. Made by `Solver.chat`."""

    def __init__(self, runner: Runner, answer: Callable[..., Awaitable[Answer]]) -> None:
        self._runner, self._answer = runner, answer
        self._history: list[tuple[Message, ...]] = []
        self._busy = threading.Lock()
        self._closed = False

    @property
    def inputs(self) -> tuple[Input, ...]:
        """The conversation's tables, files and databases, and how they were read."""
        return self._runner.sources.inputs

    def ask(self, question: str, **options: Unpack[QuestionOptions]) -> Answer:
        """Answer a question in the light of those before it."""
        return run_sync(self.ask_async(question, **options))

    async def ask_async(self, question: str, **options: Unpack[QuestionOptions]) -> Answer:
        """The same as `ask`."""
        check_names(options, QuestionOptions)
        check_question(question, options)
        if self._closed:
            raise UsageError("This chat is closed, and its variables are gone. Start another.")
        if not self._busy.acquire(blocking=False):
            raise UsageError("This chat is still answering. Wait for that, or start another.")
        try:
            answer = await self._answer(question, options, self._runner, history=(*self._history,))
        finally:
            self._busy.release()
        if answer.status == "answered":
            self._history.append(_remembered(answer))
        return answer

    async def close_async(self) -> None:
        """End the session."""
        self._closed = True
        await self._runner.aclose()


def _remembered(answer: Answer) -> tuple[Message, ...]:
    """A question and what settled it, without the failed tries."""
    said = excerpt(answer.text or "", 400)
    if answer.computed:
        code = excerpt(answer.program or "", _MOST_REMEMBERED_CHARACTERS)
        result = "" if answer.settings["hide_values"] else f"\nThat gave {said}"
        said = f"```{answer.derivation[-1].program.language}\n{code}\n```{result}"
    question = excerpt(answer.question, _MOST_REMEMBERED_CHARACTERS)
    return Message("user", question), Message("assistant", said)
