"""An analysis's live session, and which stored answers it was built from."""

import dataclasses
from collections.abc import Sequence

from workings.core.answers import Answer
from workings.core.steps import Execution, Program
from workings.runtime import Runner
from workings.solver import Conversation, QuestionOptions, Setup
from workings.workspace.contents import StoredAnswer
from workings.workspace.dependencies import needed_turns


class Session:
    """A conversation on one set of files.

    Attributes:
        seen: The ids of the answers that it has gone on from, in order.
    """

    def __init__(self, runner: Runner, files: tuple[str, ...]) -> None:
        self._conversation, self._files = Conversation(runner), files
        self.seen: list[str] = []
        self._settled: tuple[Answer, ...] = ()
        self._cells: dict[int, tuple[Execution, ...]] = {}  # by turn

    def leads_to(self, files: tuple[str, ...], answers: Sequence[StoredAnswer]) -> bool:
        """Whether it can become the session of these answers by only going on."""
        return files == self._files and self.seen == [each.id for each in answers[: len(self.seen)]]

    async def restore(self, stored: StoredAnswer, answer: Answer) -> None:
        """Go on from a stored answer. One whose program no longer runs is left out."""
        self._conversation.go_back_to(self._settled)
        await self._conversation.restore(answer)
        self.settle(stored)

    async def ask(self, setup: Setup, question: str, options: QuestionOptions) -> Answer:
        """Answer a question. Unless `settle` follows, the next one undoes it."""
        self._conversation.go_back_to(self._settled)
        return await self._conversation.ask(setup, question, options)

    def settle(self, stored: StoredAnswer) -> None:
        """Keep the last answer, now that it is stored."""
        for answer in self._conversation.answers[len(self._settled) :]:
            self._cells[stored.turn] = answer.derivation
        self._settled = self._conversation.answers
        self.seen.append(stored.id)

    def needed_by(self, programs: Sequence[Program]) -> tuple[list[int], tuple[Execution, ...]]:
        """The turns that must run before these programs, and their cells."""
        earlier = {turn: [each.program for each in cells] for turn, cells in self._cells.items()}
        turns = needed_turns(programs, earlier)
        return turns, tuple(cell for turn in turns for cell in self._cells[turn])

    def pruned(self, answer: Answer) -> tuple[Answer, list[int]]:
        """A new answer with only the earlier cells that it needs, and the turns that those are."""
        turns, cells = self.needed_by([each.program for each in answer.derivation])
        return dataclasses.replace(answer, earlier=cells), turns

    async def close_async(self) -> None:
        await self._conversation.runner.aclose()
