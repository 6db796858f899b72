"""The stream of steps that a strategy emits. Every view of an answer is a view of these."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, TypeAlias

from workings.core.chat import Completion, Message
from workings.core.runs import Run
from workings.core.tools import ToolCall
from workings.core.values import Value


@dataclass(frozen=True, slots=True, kw_only=True)
class Reply:
    """A prompt, and what the model said to it.

    Attributes:
        type: The name of this kind of step in JSON.
        model: The model's name.
        prompt: The messages that it was sent.
        completion: What it said, with the `text` and the `usage` of tokens.
        seconds: How long it took.
        sample: Which of the question's solutions it belongs to, counted from 0.
    """

    type: Literal["reply"] = field(default="reply", repr=False)
    model: str
    prompt: tuple[Message, ...] = field(repr=False)
    completion: Completion
    seconds: float = 0.0
    sample: int = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class Program:
    """Code that is about to run, with all that is needed to run it the same way again.

    Attributes:
        type: The name of this kind of step in JSON.
        code: The program's text.
        language: The name of its language.
        in_session: Whether it is a cell, which sees the variables of the cells before it.
        input_name: The name under which it gets the value of the program before it.
    """

    type: Literal["program"] = field(default="program", repr=False)
    code: str
    language: str = "python"
    in_session: bool = False
    input_name: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Execution:
    """A program, and what came of running it.

    Attributes:
        type: The name of this kind of step in JSON.
        program: What was run.
        run: Its status, value and output.
        sample: Which of the question's solutions it belongs to, counted from 0.
    """

    type: Literal["execution"] = field(default="execution", repr=False)
    program: Program
    run: Run
    sample: int = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class Alternative:
    """What the answer would be if one choice were made the other way. It is never the answer.

    Attributes:
        value: The other value.
        text: The same as text.
        program: The changed program that gives it, unless the change is in how a file is read.
        table: Otherwise, the name of the input that is read another way.
        options: The options of `read_table` that read it that way.
    """

    value: Value = field(default=None, compare=False, repr=False)
    text: str
    program: str | None = None
    table: str | None = None
    options: dict[str, Any] | None = field(default=None, hash=False)


@dataclass(frozen=True, slots=True, kw_only=True)
class Finding:
    """A reason to doubt a program that ran cleanly.

    Attributes:
        type: The name of this kind of step in JSON.
        kind: A stable name, such as `unused_value`.
        message: What is doubtful, in words for a person.
        line: The program's line that it concerns, if one does.
        alternative: The other outcome, if the audit ran one, with its `value`, `text`, and the
            `program` or reading `options` that give it.
        advice: What to do about it. Unlike the message, it never holds anything from the data.
        strong: Whether the program is probably wrong, so that the model is asked to repair it.
    """

    type: Literal["finding"] = field(default="finding", repr=False)
    kind: str
    message: str
    line: int | None = None
    alternative: Alternative | None = None
    advice: str | None = None
    strong: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Note:
    """Something that Workings itself did or noticed, such as asking the model again.

    Attributes:
        type: The name of this kind of step in JSON.
        kind: A stable name for what happened.
        message: The same in words.
    """

    type: Literal["note"] = field(default="note", repr=False)
    kind: str
    message: str


Step: TypeAlias = Reply | Program | Execution | ToolCall | Finding | Note


class _TellApartByType:
    """Has Pydantic pick a step's class by its `type`, without importing Pydantic early."""

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        from pydantic import Field

        return handler.generate_schema(Annotated[source, Field(discriminator="type")])


TaggedStep: TypeAlias = Annotated[Step, _TellApartByType()]
