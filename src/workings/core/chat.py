"""What goes to a model and what comes back."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, TypeAlias, runtime_checkable

Finish: TypeAlias = Literal["stop", "length", "function_calls", "refusal"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Function:
    """A function that is offered to a model through its provider's own function calling.

    Attributes:
        name: What the model calls it.
        description: What it does.
        parameters: Its arguments, as a JSON Schema.
    """

    name: str
    description: str
    parameters: dict[str, Any]


@dataclass(frozen=True, slots=True, kw_only=True)
class FunctionCall:
    """A model's call of such a function.

    Attributes:
        id: The name by which a `tool` message answers it.
        name: The function's name.
        arguments: JSON as the model wrote it, so it may be broken.
    """

    id: str
    name: str
    arguments: str


@dataclass(frozen=True, slots=True)
class Message:
    """One turn of a chat.

    Attributes:
        role: Who speaks.
        content: What is said.
        function_calls: The calls that an `assistant` turn makes.
        call_id: The call that a `tool` turn answers.
    """

    role: Literal["system", "user", "assistant", "tool"]
    content: str
    function_calls: tuple[FunctionCall, ...] = ()
    call_id: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Usage:
    """What the model's replies took.

    Attributes:
        requests: How many calls of the model were made.
        input_tokens: The tokens of the prompts.
        output_tokens: The tokens that the model wrote.
        cached_tokens: Of the input tokens, those that were read from the provider's prompt cache.
        reasoning_tokens: Of the output tokens, those that were reasoning.
        cache_write_tokens: Of the input tokens, those that were written to that cache.
        cost: In US dollars. None if the price of any part is not known.
    """

    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    reasoning_tokens: int = 0
    cache_write_tokens: int = 0
    cost: float | None = None

    def __add__(self, other: "Usage") -> "Usage":
        counts = (name for name in self.__slots__ if name != "cost")
        sums = {name: getattr(self, name) + getattr(other, name) for name in counts}
        costs = [each.cost for each in (self, other) if each != _NOTHING]
        known = [cost for cost in costs if cost is not None]
        # Rounded far below any price, so that 0.1 and 0.2 make 0.3.
        return Usage(**sums, cost=round(sum(known), 12) if known and known == costs else None)


_NOTHING = Usage()


@dataclass(frozen=True, slots=True, kw_only=True)
class Request:
    """One call of a model. Only `messages` must be honoured; the rest is best effort.

    Attributes:
        messages: The chat so far.
        max_tokens: The most visible text that is wanted. None leaves it to the model.
        token_budget: The most that may be written, reasoning included, if there is a budget.
        temperature: How freely to write.
        seed: What the model's random numbers start from.
        stop: The reply ends before the first of these that is outside its reasoning.
        is_complete: Says whether the text so far is enough. Only a model that can tell its
            reasoning from its reply while it writes may stop on it.
        functions: Offered for native calling, where the provider has that.
        shared_messages: How many leading messages are the same for every question, and so are worth
            caching.
        question: The question as the user put it, by which saved replies are looked up.
        sample: Which of several independent tries at the question this belongs to.
    """

    messages: tuple[Message, ...]
    max_tokens: int | None = None
    token_budget: int | None = None
    temperature: float | None = None
    seed: int | None = None
    stop: tuple[str, ...] = ()
    is_complete: Callable[[str], bool] | None = field(default=None, repr=False)
    functions: tuple[Function, ...] = ()
    shared_messages: int = 0
    question: str = ""
    sample: int = 0


@dataclass(frozen=True, slots=True)
class Completion:
    """A model's reply, with its reasoning set apart from its text.

    Attributes:
        text: The reply itself.
        finish: Why it ended. `length` means that it was cut off.
        reasoning: What the model thought before it replied, if it shows that.
        function_calls: Its calls of the request's `functions`.
        usage: The tokens that it took.
    """

    text: str
    finish: Finish = "stop"
    reasoning: str = ""
    function_calls: tuple[FunctionCall, ...] = ()
    usage: Usage = field(default_factory=lambda: Usage(requests=1))


@runtime_checkable
class Model(Protocol):
    """Anything that continues a chat.

    It may also have `context_tokens: int`, `calls_functions: bool` and `async def aclose()`.
    """

    @property
    def name(self) -> str:
        """What records and logs call it. It holds no secret."""

    async def complete(
        self, request: Request, on_text: Callable[[str], None] | None = None
    ) -> Completion:
        """Reply to `request`, passing text to `on_text` as it comes, if the model can.

        Raises:
            ModelUnavailableError: The model is down, or refuses the credentials.
            ContextOverflowError: The messages are too long for it.
        """
