"""A conversation: questions that share one session."""

import threading
from typing import Unpack

from workings.core.answers import Answer, Input
from workings.core.chat import Message
from workings.core.closing import Closing
from workings.core.errors import UsageError
from workings.core.loop import run_sync
from workings.core.text import excerpt
from workings.runtime import DECLINED
from workings.solver.options import DataOptions, QuestionOptions, check_names, check_question
from workings.solver.setup import Setup

_MOST_REMEMBERED_CHARACTERS = 4000


class Chat(Closing):
    """Follow-up questions, which see earlier variables and answers. Made by `Solver.chat`."""

    def __init__(self, setup: Setup, data: DataOptions) -> None:
        if setup.settings.samples > 1 or setup.settings.verify or setup.other_model:
            raise UsageError("A chat has one session, so it can't take samples or verify. Use ask.")
        self._setup, self._runner = setup, setup.runner(data, conversing=True)
        self._history: tuple[tuple[Message, ...], ...] = ()
        self._busy = threading.Lock()
        self._closed = False

    @property
    def inputs(self) -> tuple[Input, ...]:
        """The conversation's tables, files and databases, and how they were read."""
        return self._runner.sources.inputs

    def ask(self, question: str, **options: Unpack[QuestionOptions]) -> Answer:
        """Answer a question in the light of those before it.

        The session keeps only the programs behind an answer that is returned. All else is undone.
        """
        return run_sync(self.ask_async(question, **options))

    async def ask_async(self, question: str, **options: Unpack[QuestionOptions]) -> Answer:
        """The same as `ask`."""
        check_names(options, QuestionOptions)
        check_question(question, options)
        if self._closed:
            raise UsageError("This chat is closed, and its variables are gone. Start another.")
        if not self._busy.acquire(blocking=False):
            raise UsageError("This chat is still answering. Wait for that, or start another.")
        runner, kept = self._runner, self._runner.earlier
        try:
            answer = await self._setup.answer(question, options, runner, history=self._history)
            if answer.status == "answered":
                kept += answer.derivation
            if answer.status == "answered" or answer.failure in DECLINED:
                self._history += (_remembered(answer),)
            return answer
        finally:
            runner.commit(kept)
            self._busy.release()

    async def close_async(self) -> None:
        """End the session."""
        self._closed = True
        await self._runner.aclose()


class Savepoint:
    """A chat as it is between two questions, for a caller that may fail to pass an answer on.

    Attributes:
        cells: The cells that its session holds.
    """

    def __init__(self, chat: Chat) -> None:
        self._chat, self._history, self.cells = chat, chat._history, chat._runner.earlier

    def restore(self) -> None:
        """Undo the questions since."""
        self._chat._history = self._history
        self._chat._runner.commit(self.cells)


def _remembered(answer: Answer) -> tuple[Message, ...]:
    """A question and what settled it, without the failed tries."""
    said = excerpt(answer.text or "", 400)
    if answer.failure:
        said = f"{answer.failure}: {answer.error}"
    elif answer.computed:
        code = excerpt(answer.program or "", _MOST_REMEMBERED_CHARACTERS)
        result = "" if answer.settings["hide_values"] else f"\nThat gave {said}"
        said = f"```{answer.derivation[-1].program.language}\n{code}\n```{result}"
    question = excerpt(answer.question, _MOST_REMEMBERED_CHARACTERS)
    return Message("user", question), Message("assistant", said)
