"""A request to OpenAI's Responses API: its question, its history and its files."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from workings.server.http.bodies import Lenient, bytes_in
from workings.server.http.errors import RequestError
from workings.server.routes.asking import Schema
from workings.server.routes.openai.containers import FOLDER, ContainerContents
from workings.server.routes.openai.unsupported import refuse

_REFUSED = {
    "background": "Wait for the reply, or stream it.",
    "conversation": "Use previous_response_id.",
    "prompt": "Send the prompt's text as instructions.",
    "moderation": "Leave it out.",
    "top_logprobs": "The text is a program's value, and has no probabilities.",
}
_TEXT_PARTS = ("input_text", "output_text", "refusal")
# Clients that keep the history themselves send these back. Only its words are read.
_PASSED_OVER = ("code_interpreter_call", "reasoning")


def _text_as(kind: Any, shaped: Any) -> BeforeValidator:
    """Plain text stands for a longer form. A union would blame the wrong one in its errors."""
    return BeforeValidator(
        lambda given: shaped(given) if isinstance(given, str) else given,
        json_schema_input_type=str | kind,
    )


class InputPart(Lenient):
    type: str
    """`input_text` or `input_file`."""
    text: str | None = None
    file_id: str | None = None
    filename: str | None = None
    file_data: str | None = None
    """In Base64, alone or as a data URL."""

    def content(self) -> bytes:
        data = self.file_data or ""
        try:
            return bytes_in(data.partition(",")[2] if data.startswith("data:") else data)
        except ValueError as error:
            message = f"The field 'file_data' is wrong: {error}."
            raise RequestError("invalid_request", message, param="input") from None

    def check(self, place: str) -> None:
        if self.type not in (*_TEXT_PARTS, "input_file"):
            mend = "The model reads only text. A program can open what you send as an input_file."
            refuse(f"The content '{self.type}'", mend, param=place)
        if (self.model_extra or {}).get("file_url"):
            refuse("'file_url'", "It fetches nothing. Send a file_id, or file_data.", param=place)
        if self.type == "input_file" and not (self.file_id or (self.filename and self.file_data)):
            message = "An input_file needs a file_id, or a filename with file_data."
            raise RequestError("invalid_request", message, param=place)


class InputItem(Lenient):
    type: str | None = None
    id: str | None = None
    role: Literal["system", "developer", "user", "assistant"] | None = None
    content: Annotated[
        list[InputPart] | None,
        _text_as(list[InputPart], lambda text: [{"type": "input_text", "text": text}]),
    ] = None

    @property
    def is_reference(self) -> bool:
        return self.type == "item_reference" or bool(self.id and not (self.type or self.role))

    @property
    def words(self) -> str:
        return localised("\n".join(part.text for part in self.content or () if part.text))

    def check(self, place: str) -> None:
        if self.type in _PASSED_OVER or self.is_reference:
            return
        if self.type not in (None, "message"):
            refuse(f"The input item '{self.type}'", "Send messages.", param=place)
        if self.role is None:
            raise RequestError("invalid_request", "A message needs a role.", param=place)
        for number, part in enumerate(self.content or ()):
            part.check(f"{place}.content[{number}]")


class ToolContainer(ContainerContents):
    id: str | None = Field(default=None, exclude=True)


class ResponseTool(Lenient):
    type: str
    """Only `code_interpreter`."""
    container: Annotated[ToolContainer, _text_as(ContainerContents, lambda id: {"id": id})] = (
        ToolContainer()
    )
    """A container's id, or the files for an automatic one."""


class TextFormat(Lenient):
    type: Literal["text", "json_object", "json_schema"] = "text"
    name: str = "value"
    value_schema: Schema = Field(default={}, alias="schema")


class TextOptions(Lenient):
    format: TextFormat | None = None


class ResponseRequest(Lenient):
    input: Annotated[
        list[InputItem], _text_as(list[InputItem], lambda text: [{"role": "user", "content": text}])
    ]
    """The question; or messages, of which the user's last are the question."""
    model: str | None = None
    """Any name: the server's own model answers."""
    instructions: str | None = None
    """Text that the model should know."""
    tools: list[ResponseTool] | None = None
    tool_choice: Any = None
    """`auto`, `required` or the code interpreter, which all mean the same."""
    include: list[str] | None = None
    """With `code_interpreter_call.outputs`, each call has what it printed and drew."""
    previous_response_id: str | None = None
    """The response whose questions, variables and files this one sees."""
    text: TextOptions | None = None
    """With a JSON `format`, the value is checked against it, and written as JSON."""
    metadata: dict[str, str] | None = Field(default=None, max_length=16)
    store: bool | None = None
    """If false, neither the response nor its record is kept."""
    stream: bool | None = None

    @property
    def container(self) -> ToolContainer:
        return self.tools[0].container if self.tools else ToolContainer()

    @property
    def format(self) -> TextFormat:
        return (self.text and self.text.format) or TextFormat()

    @property
    def value_schema(self) -> dict[str, Any] | None:
        schemas = {"json_object": {"type": "object"}, "json_schema": self.format.value_schema}
        return schemas.get(self.format.type)

    @property
    def context(self) -> str:
        said = (item.words for item in self.input if item.role in ("system", "developer"))
        return "\n\n".join(filter(None, (localised(self.instructions or ""), *said)))

    @property
    def files(self) -> list[InputPart]:
        parts = (part for item in self.input if item.role for part in item.content or ())
        return [part for part in parts if part.type == "input_file"]

    def check(self) -> None:
        """Refuse what would otherwise be left undone without a word."""
        for name, mend in _REFUSED.items():
            if (self.model_extra or {}).get(name):
                refuse(f"'{name}'", mend, param=name)
        for number, tool in enumerate(self.tools or ()):
            if tool.type != "code_interpreter" or number:
                what = "A second tool" if tool.type == "code_interpreter" else None
                mend = "Its one tool is code_interpreter."
                refuse(what or f"The tool '{tool.type}'", mend, param=f"tools[{number}]")
        choice = self.tool_choice
        choice = choice.get("type") if isinstance(choice, dict) else choice
        if choice not in (None, "auto", "required", "code_interpreter"):
            refuse(f"The tool_choice '{choice}'", "Use 'auto'.", param="tool_choice")
        if "message.output_text.logprobs" in (self.include or ()):
            refuse("'message.output_text.logprobs'", _REFUSED["top_logprobs"], param="include")
        for number, item in enumerate(self.input):
            item.check(f"input[{number}]")


def localised(text: str) -> str:
    """Our programs read and write their working folder, which stands for OpenAI's."""
    return text.replace(FOLDER, "")
