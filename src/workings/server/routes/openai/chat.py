"""OpenAI's chat completions, so that any client gets computed answers by changing its base URL."""

import json
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal

from fastapi import APIRouter, Response
from pydantic import Field

from workings.core.answers import Answer
from workings.core.chat import Message
from workings.core.errors import UsageError
from workings.core.steps import Execution, Reply, Step
from workings.core.text import excerpt
from workings.formats import as_data
from workings.server.http.bodies import Lenient, UploadIds
from workings.server.http.responses import Events, EventStream, json_reply
from workings.server.http.schemas import STREAMS
from workings.server.routes.asking import Schema
from workings.server.state.expiring_store import new_id
from workings.server.state.service import Service, TheService
from workings.solver import AskOptions, editable

router = APIRouter()

MODEL = "workings"
_MOST_TURNS, _TURN_CHARACTERS = 50, 4000
_STARTED = int(time.time())


class Part(Lenient):
    type: str
    text: str | None = None


class ChatMessage(Lenient):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: str | list[Part] | None = None

    @property
    def words(self) -> str:
        if not isinstance(self.content, list):
            return self.content or ""
        for part in self.content:
            if part.type not in ("text", "refusal"):
                raise UsageError("Messages can hold only text. Send a file to /v1/uploads.")
        return "\n".join(part.text or "" for part in self.content)


class NamedSchema(Lenient):
    value_schema: Schema = Field(default={}, alias="schema")


class ResponseFormat(Lenient):
    type: Literal["text", "json_object", "json_schema"]
    json_schema: NamedSchema = NamedSchema()


class StreamOptions(Lenient):
    include_usage: bool | None = None


class ChatRequest(Lenient):
    messages: list[ChatMessage] = Field(min_length=1)
    """The last is the question. System messages are its context, and the rest its history."""
    model: str | None = None
    """Any name: the server's own model answers."""
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    response_format: ResponseFormat | None = None
    """With a JSON form, the value is checked against it, and written as JSON."""
    n: Literal[1] | None = None
    tool_choice: Literal["auto", "none"] | None = None
    """The reply is never a tool call."""
    uploads: UploadIds = Field(default=[], description="Not OpenAI's: ids from `/v1/uploads`.")

    @property
    def value_schema(self) -> dict[str, Any] | None:
        form = self.response_format
        if form is None or form.type == "text":
            return None
        return form.json_schema.value_schema if form.type == "json_schema" else {"type": "object"}


@router.get("/v1/models")
async def list_the_models() -> Response:
    """There is one, named `workings`."""
    model = {"id": MODEL, "object": "model", "created": _STARTED, "owned_by": MODEL}
    return json_reply({"object": "list", "data": [model]})


@router.post("/v1/chat/completions", responses=STREAMS)
async def complete_a_chat(body: ChatRequest, service: TheService) -> Response:
    """OpenAI's route. The content is the program's value, and `workings` holds the evidence.

    With no answer, `refusal` says why; a question back to the user is plain content. A stream
    carries the working as `reasoning_content`.
    """
    head = {"id": f"chatcmpl-{new_id()}", "created": int(time.time()), "model": MODEL}
    if not body.stream:
        answer, report = await _answer(body, service, {})
        choice = {"message": _message(answer, body), "finish_reason": "stop"}
        more = {"usage": _usage(answer), "workings": report}
        return json_reply({**head, "object": "chat.completion", **_choices(choice), **more})

    async def work(events: Events) -> None:
        chunk = {**head, "object": "chat.completion.chunk"}
        role = {"role": "assistant"}

        def send(delta: dict[str, Any], finish: str | None = None, **more: Any) -> None:
            choice = {"delta": role | delta, "finish_reason": finish}
            events.emit(None, chunk | _choices(choice) | more)
            role.clear()  # sent once, as clients concatenate repeated fields

        working = _ReasoningStream(lambda text: send({"reasoning_content": text}))
        watching: AskOptions = {"on_text": working.on_text, "on_step": working.on_step}
        answer, report = await _answer(body, service, watching)
        send({key: said for key, said in _message(answer, body).items() if said and key != "role"})
        send({}, "stop", workings=report)
        if body.stream_options and body.stream_options.include_usage:
            events.emit(None, chunk | {"choices": [], "usage": _usage(answer)})
        events.emit(None, "[DONE]")

    return EventStream(work)


class _ReasoningStream:
    """The model's words, and what each program came to, as running text."""

    def __init__(self, say: Callable[[str], None]) -> None:
        self._say, self._has_spoken = say, False

    def on_text(self, text: str) -> None:
        self._has_spoken = True
        self._say(text)

    def on_step(self, step: Step) -> None:
        if isinstance(step, Reply) and step.sample == 0:
            said = step.completion.text
            unclosed = "\n```" * (said.count("```") % 2)
            self._say(f"{'' if self._has_spoken else said}{unclosed}\n\n")
            self._has_spoken = False
        elif isinstance(step, Execution) and step.sample == 0 and step.run.error:
            self._say(f"The program failed. {step.run.error}\n\n")


async def _answer(
    body: ChatRequest, service: Service, watching: AskOptions
) -> tuple[Answer, dict[str, Any]]:
    context = "\n\n".join(m.words for m in body.messages if m.role in ("system", "developer"))
    spoken = [m for m in body.messages if m.role not in ("system", "developer")]
    if not spoken or spoken[-1].role != "user":
        raise UsageError("The last message must be the user's question.")
    *before, last = spoken
    with service.data(body.uploads) as data:
        options: Any = data.arguments | watching | {"context": context, "schema": body.value_schema}
        answer = await service.setup.ask(last.words, options, history=_history(before))
    program = editable(answer, earlier=(), context=context)
    return answer, await service.report(answer, data.ids, program)


def turns_in(spoken: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    """From roles and words, the last questions with their replies. Those in a row are joined."""
    turns: list[dict[str, list[str]]] = []
    for role, words in spoken:
        if role == "user" and (not turns or any(turns[-1]["assistant"])):
            turns.append({"user": [], "assistant": []})
        if turns and role in turns[-1]:
            turns[-1][role].append(words)
    return [
        ("\n".join(turn["user"]).strip(), "\n".join(turn["assistant"]).strip())
        for turn in turns[-_MOST_TURNS:]
    ]


def _history(messages: Sequence[ChatMessage]) -> tuple[tuple[Message, ...], ...]:
    spoken = ((each.role, each.words) for each in messages if each.role in ("user", "assistant"))
    return tuple(
        (
            Message("user", excerpt(asked, _TURN_CHARACTERS)),
            Message("assistant", excerpt(said or "(no reply)", _TURN_CHARACTERS)),
        )
        for asked, said in turns_in(spoken)
    )


def _message(answer: Answer, body: ChatRequest) -> dict[str, Any]:
    if answer.failure == "needs_clarification" and body.value_schema is None:
        return {"role": "assistant", "content": answer.error, "refusal": None}
    if answer.status != "answered":
        # Chat programs show only the content, but a client that wants JSON would parse it.
        content = str(answer) if body.value_schema is None else None
        return {"role": "assistant", "content": content, "refusal": str(answer)}
    content = answer.text if body.value_schema is None else json.dumps(as_data(answer.value))
    return {"role": "assistant", "content": content, "refusal": None}


def _choices(choice: dict[str, Any]) -> dict[str, Any]:
    return {"choices": [{"index": 0, **choice, "logprobs": None}]}


def _usage(answer: Answer) -> dict[str, int]:
    read, written = answer.usage.input_tokens, answer.usage.output_tokens
    return {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
