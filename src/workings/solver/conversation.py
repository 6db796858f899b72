"""Questions that share one session, which can be rebuilt from their answers with no model."""

import dataclasses

from workings.core.answers import Answer
from workings.core.chat import Message
from workings.core.loop import off_loop
from workings.core.runs import Run
from workings.core.steps import Execution
from workings.core.text import excerpt
from workings.core.values import encode
from workings.formats import as_text
from workings.runtime import DECLINED, Runner, parts_of
from workings.solver.options import QuestionOptions
from workings.solver.setup import Setup

_MOST_REMEMBERED_CHARACTERS = 4000


class Conversation:
    """What a chat and a stored analysis have in common. It takes one question at a time.

    Attributes:
        answers: Those that later questions see, each with only its own cells.
    """

    def __init__(self, runner: Runner) -> None:
        self.runner = runner
        self.answers: tuple[Answer, ...] = ()

    async def ask(self, setup: Setup, question: str, options: QuestionOptions) -> Answer:
        """Answer a question that has been checked. All but the cells behind a value is undone."""
        history = tuple(_remembered(each, setup.settings.hide_values) for each in self.answers)
        try:
            answer = await setup.answer(question, options, self.runner, history=history)
            if _is_remembered(answer):
                self.answers += (_alone(answer),)
            return answer
        finally:
            self.go_back_to(self.answers)
            await self.runner.close_branches()

    async def restore(self, answer: Answer) -> str | None:
        """Go on from an answer that was stored, by running its cells on the present data.

        Returns:
            The error, if a cell now fails. The answer is then left out.
        """
        if not _is_remembered(answer):
            return None
        answer, cells = _alone(answer), list[Execution]()
        try:
            for old in answer.derivation:
                cell = await self.runner.run(
                    dataclasses.replace(old.program, in_session=True),
                    previous=cells[-1].run.value if cells else None,
                    seed=old.run.seed,
                    now=old.run.now,
                    tools_from=old,
                )
                if cell.run.status != "ok":
                    return cell.run.error or cell.run.status
                cells.append(cell)
            text = await off_loop(_text_now, answer, cells[-1].run) if cells else answer.text
            self.answers += (dataclasses.replace(answer, derivation=tuple(cells), text=text),)
            return None
        finally:
            self.go_back_to(self.answers)

    def go_back_to(self, answers: tuple[Answer, ...]) -> None:
        """Keep these, which are the first of its answers, and undo all else."""
        self.answers = answers
        self.runner.commit(tuple(cell for each in answers for cell in each.derivation))


def _is_remembered(answer: Answer) -> bool:
    return answer.status == "answered" or answer.failure in DECLINED


def _alone(answer: Answer) -> Answer:
    cells = answer.derivation if answer.status == "answered" else ()
    return dataclasses.replace(
        answer, derivation=cells, earlier=(), steps=(), findings=(), provenance=None
    )


def _text_now(answer: Answer, run: Run) -> str | None:
    """The model must not be told of a value that the data no longer gives."""
    old, new = (parts_of(each).get(answer.part) for each in (answer.derivation[-1].run, run))
    return answer.text if encode(old) == encode(new) else as_text(new)


def _remembered(answer: Answer, hides_values: bool) -> tuple[Message, ...]:
    """A question and what settled it, without the failed tries."""
    said = excerpt(answer.text or "", 400)
    if answer.failure:
        said = f"{answer.failure}: {answer.error}"
    elif answer.computed and answer.derivation:
        code = excerpt(answer.program or "", _MOST_REMEMBERED_CHARACTERS)
        result = "" if hides_values else f"\nThat gave {said}"
        said = f"```{answer.derivation[-1].program.language}\n{code}\n```{result}"
    question = excerpt(answer.question, _MOST_REMEMBERED_CHARACTERS)
    return Message("user", question), Message("assistant", said)
