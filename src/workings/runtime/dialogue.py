"""The messages between a strategy and the model, kept within the model's context."""

import dataclasses
from collections.abc import Callable

from workings.core.chat import Completion, Function, Message, Request
from workings.core.errors import ContextOverflowError
from workings.core.loop import off_loop
from workings.core.text import excerpt
from workings.replies import split_reasoning
from workings.runtime.outcome import StoppedError
from workings.runtime.prompt_templates import Prompt
from workings.runtime.work import Work

_RETRY_TEMPERATURE = 0.7  # for a model that has just said the same thing twice
_MOST_HISTORY_CHARACTERS = 40_000
_AT_ONCE = (
    "Many calls that don't depend on each other are quicker side by side, in a "
    "concurrent.futures.ThreadPoolExecutor(16)."
)


class Dialogue:
    """Opens with a prompt and the question, and grows by a reply and our response at a time."""

    def __init__(self, work: Work, prompt: Prompt | Callable[[], Prompt]) -> None:
        self._work, self._prompt = work, prompt
        self._opening: tuple[Message, ...] = ()
        self._history = list(work.task.history)
        self._turns: list[Message] = []
        self._started_over = False

    async def reply(
        self,
        *,
        is_complete: Callable[[str], bool] | None = None,
        stop: tuple[str, ...] = (),
        functions: tuple[Function, ...] = (),
    ) -> Completion:
        """Get the model's next reply, without its reasoning."""
        if not self._turns:
            await off_loop(self._open)
        said = [turn.content for turn in self._turns if turn.role == "assistant"]
        is_stuck = self._started_over or (len(said) > 1 and said[-1] == said[-2])
        request = Request(
            messages=(),
            temperature=_RETRY_TEMPERATURE if is_stuck else None,
            is_complete=is_complete,
            stop=stop,
            functions=functions,
            shared_messages=len(self._opening),
        )
        completion = await self._generate(request)
        # A user's own model may not have set its reasoning apart.
        _, text = await off_loop(split_reasoning, completion.text)
        completion = dataclasses.replace(completion, text=text)
        self._turns.append(Message("assistant", completion.text, completion.function_calls))
        return completion

    def amend(self, text: str) -> None:
        """Replace the text of the last reply, so that the model never sees what was dropped."""
        self._turns[-1] = dataclasses.replace(self._turns[-1], content=text)

    def say(self, text: str, *, call_id: str | None = None) -> None:
        """Respond to the last reply, or to one of its function calls."""
        self._turns.append(Message("tool" if call_id else "user", text, call_id=call_id))

    def start_over(self) -> None:
        """Forget all but the question, and sample from now on, so that no reply is copied."""
        del self._turns[1:]
        self._started_over = True

    def _open(self) -> None:
        """Choosing a prompt reads the whole question, and describing the data reads its columns."""
        prompt = self._prompt() if callable(self._prompt) else self._prompt
        self._opening = prompt.opening()
        self._turns = [prompt.ask(_question(self._work), _context(self._work))]

    async def _generate(self, request: Request) -> Completion:
        """Forget the oldest questions of a conversation until the rest fits."""
        room = getattr(self._work.model, "context_tokens", 0) * 2 or _MOST_HISTORY_CHARACTERS
        while sum(len(message.content) for turn in self._history for message in turn) > room:
            del self._history[0]
        while True:
            earlier = (message for turn in self._history for message in turn)
            messages = (*self._opening, *earlier, *self._turns)
            try:
                return await self._work.generate(dataclasses.replace(request, messages=messages))
            except ContextOverflowError:
                if self._history:
                    del self._history[: len(self._history) // 2 + 1]
                elif len(self._turns) > 1:
                    raise StoppedError("budget", "The steps outgrew the model's context.") from None
                else:
                    raise


def _question(work: Work) -> str:
    task = work.task
    parts = (task.question, task.options, task.requirements.describe())
    return "\n".join(part for part in parts if part)


def _context(work: Work) -> str:
    task = work.task
    tools = "\n".join(
        f"- {tool.name}{tool.signature}: {excerpt(' '.join(tool.description.split()), 1000)}"
        for tool in task.tools
    )
    parts = (
        task.sources.describe(work.language, hide_values=work.settings.hide_values),
        task.context,  # after the data, where a small model still has it in mind
        tools and f"These functions already exist. Call them; never define them:\n{tools}",
        _AT_ONCE if tools and _can_call_at_once(work) else "",
    )
    return "\n\n".join(part for part in parts if part)


def _can_call_at_once(work: Work) -> bool:
    """A small model is told no more than it needs, and Monty's Python has no threads."""
    is_able = getattr(work.model, "calls_functions", False) and work.language == "python"
    return is_able and work.runner.sandbox.isolation.level != "interpreter"
