"""A cell that a model ran at its provider, and how a reply carries it."""

import dataclasses
import json
from dataclasses import dataclass
from typing import Self

from workings.core.chat import FunctionCall, Message
from workings.core.text import excerpt

_MOST_OUTPUT_CHARACTERS = 100_000


@dataclass(frozen=True, slots=True, kw_only=True)
class ProviderCell:
    """Code as the model wrote it, and what the provider says that it showed.

    Attributes:
        language: `python`; or `shell` for a command that runs no Python.
        output: None if the provider did not say.
        is_void: Whether it failed in a process of its own, and so left no variable behind.
    """

    language: str = "python"
    code: str
    output: str | None = None
    is_void: bool = False

    def as_call(self, id: str) -> FunctionCall:
        """As a function call it is kept in the reply's step, and so in records."""
        output = self.output and excerpt(self.output, _MOST_OUTPUT_CHARACTERS)
        arguments = json.dumps(dataclasses.asdict(self) | {"output": output})
        return FunctionCall(id=id, name="interpreter", arguments=arguments)

    @classmethod
    def of(cls, call: FunctionCall) -> Self:
        return cls(**json.loads(call.arguments))


def in_words(message: Message) -> Message:
    """An earlier reply with its cells as text, since the container that they ran in is gone."""
    cells = map(ProviderCell.of, message.function_calls)
    blocks = (f"```{cell.language}\n{cell.code}\n```" for cell in cells)
    return Message(message.role, "\n".join((*blocks, message.content)))
