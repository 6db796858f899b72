"""What an engine is asked and what it reports, as plain data that can cross a socket."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

from workings.core.chat import Request
from workings.models.chat_format import chat_messages, encodable


@dataclass(frozen=True, slots=True, kw_only=True)
class Job:
    """One reply to generate.

    Attributes:
        messages: In OpenAI's chat format.
        shared_messages: How many of them every question shares: instructions and examples.
        context: What stands before the question in the next message, such as the description of a
            table. Other questions about the same data share it.
    """

    messages: list[dict[str, Any]]
    shared_messages: int
    context: str
    max_tokens: int | None
    temperature: float | None
    seed: int | None

    @staticmethod
    def of(request: Request) -> "Job":
        messages = chat_messages(request.messages)
        asking = messages[request.shared_messages :]
        question = encodable(request.question.strip())
        return Job(
            messages=messages,
            shared_messages=request.shared_messages,
            context=asking[0]["content"].rpartition(question)[0] if asking and question else "",
            max_tokens=request.max_tokens,
            temperature=request.temperature,
            seed=request.seed,
        )


@dataclass(frozen=True, slots=True, kw_only=True)
class Update:
    """The next piece of a reply, if there is one yet, and the counts of tokens so far."""

    text: str = ""
    reasoning: str = ""
    cut_off: bool = False
    input_tokens: int = 0
    cached_tokens: int = 0
    unread_tokens: int = 0
    output_tokens: int = 0


OnUpdate: TypeAlias = Callable[[Update], bool]  # returns whether the reply is enough


class AnyEngine(Protocol):
    """An engine, in this process or a resident one."""

    context_tokens: int

    async def start(self) -> None:
        """Load the model, unless it is loaded."""

    async def generate(self, job: Job, on_update: OnUpdate) -> None:
        """Write a reply until it ends, or until `on_update` returns true."""
