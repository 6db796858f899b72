"""A question, with everything that the caller said about it."""

import string
from dataclasses import dataclass, field

from workings.core.chat import Message
from workings.core.tools import Tool
from workings.inputs import Sources
from workings.runtime.prompt_templates import Example, Prompt
from workings.runtime.requirements import Requirements


@dataclass(frozen=True, slots=True, kw_only=True)
class Task:
    """What a strategy is asked to do.

    Attributes:
        context: Text that the model should know, such as a library's documentation or a table.
        choices: The options of a multiple-choice question.
        family: Which worked examples to show; None picks them by the question.
        prompt: The caller's own template, in place of the strategy's.
        examples: The caller's own worked examples, in place of the prompt's.
        stages: For `chain`, what each program should do.
        history: Earlier questions and their replies, oldest first, each as its messages.
        trace: Whether runs report the values that each line produced.
    """

    question: str
    context: str = ""
    choices: tuple[str, ...] = ()
    family: str | None = None
    prompt: Prompt | None = None
    examples: tuple[Example, ...] | None = None
    sources: Sources = field(default_factory=Sources)
    tools: tuple[Tool, ...] = ()
    requirements: Requirements = field(default_factory=Requirements)
    stages: tuple[str, ...] = ()
    history: tuple[tuple[Message, ...], ...] = ()
    trace: bool = False

    @property
    def options(self) -> str:
        """The choices, one a line, each after its letter."""
        lettered = zip(string.ascii_uppercase, self.choices, strict=False)
        return "\n".join(f"({letter}) {choice}" for letter, choice in lettered)
