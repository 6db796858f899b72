"""A conversation for one caller, which can be saved and resumed."""

import logging
import os
import threading
from pathlib import Path
from typing import TypeVar, Unpack, overload

from workings.core.answers import Answer, Input
from workings.core.closing import Closing
from workings.core.errors import UsageError
from workings.core.loop import run_sync
from workings.core.text import excerpt
from workings.solver.conversation import Conversation
from workings.solver.options import (
    ChatOptions,
    ChatOptionsButSchema,
    DataOptions,
    check_names,
    check_question,
)
from workings.solver.setup import Setup

log = logging.getLogger("workings")

T = TypeVar("T")


class Chat(Closing):
    """Follow-up questions, which see earlier variables and answers. Made by `Solver.chat`."""

    def __init__(
        self, setup: Setup, data: DataOptions, *, resume: str | os.PathLike[str] | None = None
    ) -> None:
        _check_for_one_try(setup)
        self._unrestored: list[Answer] = []
        self._set_aside: list[tuple[int, Answer]] = []
        if resume is not None:
            from workings.solver.saved_chats import data_for, load_chat

            saved = load_chat(resume)
            self._unrestored = [record.answer for record in saved.records]
            data = data_for(saved, data, Path(resume).absolute().parent, setup.sandbox)
        self._setup, self._conversation = setup, Conversation(setup.runner(data, conversing=True))
        self._busy = threading.Lock()
        self._closed = False

    @property
    def inputs(self) -> tuple[Input, ...]:
        """The chat's tables, files and databases, and how they were read."""
        return self._conversation.runner.sources.inputs

    @overload
    def ask(
        self, question: str, *, schema: type[T], **options: Unpack[ChatOptionsButSchema]
    ) -> Answer[T]: ...
    @overload
    def ask(self, question: str, **options: Unpack[ChatOptions]) -> Answer: ...
    def ask(self, question: str, **options: Unpack[ChatOptions]) -> Answer:
        """Answer a question in the light of those before it.

        The session keeps only the programs behind an answer that is returned. All else is undone.
        """
        return run_sync(self.ask_async(question, **options))

    @overload
    async def ask_async(
        self, question: str, *, schema: type[T], **options: Unpack[ChatOptionsButSchema]
    ) -> Answer[T]: ...
    @overload
    async def ask_async(self, question: str, **options: Unpack[ChatOptions]) -> Answer: ...
    async def ask_async(self, question: str, **options: Unpack[ChatOptions]) -> Answer:
        """The same as `ask`."""
        _check_for_one_try(setup := self._setup.for_call(options))
        check_names(options, ChatOptions)
        check_question(question, options)
        if self._closed:
            raise UsageError("This chat is closed, and its variables are gone. Start another.")
        if not self._busy.acquire(blocking=False):
            raise UsageError("This chat is still answering. Wait for that, or start another.")
        try:
            await self._restore()
            return await self._conversation.ask(setup, question, options)
        finally:
            self._busy.release()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the questions and programs, but not the data, for `Solver.chat(resume=path)`."""
        from workings.solver.saved_chats import save_chat

        answers = list(self._conversation.answers)
        for place, answer in self._set_aside:
            answers.insert(place, answer)
        save_chat(path, self.inputs, (*answers, *self._unrestored))

    async def close_async(self) -> None:
        """End the session."""
        self._closed = True
        await self._conversation.runner.aclose()

    async def _restore(self) -> None:
        """Rebuild a resumed session. An answer that no longer runs is kept only to be saved."""
        while self._unrestored:
            answer = self._unrestored[0]
            if error := await self._conversation.restore(answer):
                question = excerpt(answer.question, 80)
                log.warning("The program for %r now fails, and is left out. %s", question, error)
                place = len(self._conversation.answers) + len(self._set_aside)
                self._set_aside.append((place, answer))
            del self._unrestored[0]


def _check_for_one_try(setup: Setup) -> None:
    if setup.settings.samples > 1 or setup.settings.verify or setup.other_model:
        raise UsageError("A chat has one session, so it can't take samples or verify. Use ask.")


class Savepoint:
    """A chat as it is between two questions, for a caller that may fail to pass an answer on.

    Attributes:
        cells: The cells that its session holds.
    """

    def __init__(self, chat: Chat) -> None:
        self._conversation = chat._conversation
        self._answers, self.cells = self._conversation.answers, self._conversation.runner.earlier

    def restore(self) -> None:
        """Undo the questions since."""
        self._conversation.go_back_to(self._answers)
