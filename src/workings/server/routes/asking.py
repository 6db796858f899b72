"""Questions, alone and in a chat."""

import contextlib
from typing import Annotated, Any, cast

from fastapi import APIRouter, Response
from pydantic import AfterValidator, Field

from workings.core.loop import in_data_thread
from workings.server.http.bodies import Body, UploadIds
from workings.server.http.errors import RequestError
from workings.server.http.responses import Events, json_reply, reply
from workings.server.http.schemas import STREAMS, AnswerReply, Created
from workings.server.state.conversations import OpenChat
from workings.server.state.service import TheService
from workings.solver import MAX_QUESTION_CHARACTERS, Chat, QuestionOptions, Savepoint, editable

router = APIRouter(tags=["Questions"])

MOST_QUESTIONS = 200  # for one chat, since it keeps every cell's result in memory


def _without_patterns(schema: Any) -> Any:
    """A regular expression can run for ever, and a schema is checked outside the sandbox."""
    parts = [schema]
    while parts:
        match part := parts.pop():
            case {"pattern": str()} | {"patternProperties": dict()}:
                raise ValueError("a schema sent to the server can't have a pattern. Leave it out")
            case dict() | list():
                parts.extend(part.values() if isinstance(part, dict) else part)
    return schema


Schema = Annotated[dict[str, Any], AfterValidator(_without_patterns)]
Text = Annotated[str, Field(max_length=MAX_QUESTION_CHARACTERS)]


class Question(Body):
    question: str
    stream: bool = False
    """Send the events `text`, `step` and then `answer` or `error`, as they happen."""
    context: str | None = None
    """Text that the model should know."""
    choices: list[Text] | None = None
    """The options of a multiple-choice question."""
    stages: list[Text] | None = Field(default=None, max_length=100)
    """The stages of a chain."""
    value_schema: Schema | None = Field(default=None, alias="schema")
    """A JSON Schema that the value must fit. It can't have patterns."""
    tests: list[Text] | None = Field(default=None, max_length=100)
    """Test cases, such as `area(3, 4) == 12`."""
    template: str | None = Field(default=None, max_length=10_000)
    """A sentence for the value, such as `It is {answer:,.2f}`."""
    explain: bool = False
    """Have the model put the value in a sentence."""
    trace: bool = False
    """Keep the values that each line produced."""

    def options(self, events: Events | None) -> QuestionOptions:
        return {
            "context": self.context,
            "choices": self.choices,
            "stages": self.stages,
            "schema": self.value_schema,
            "tests": self.tests,
            "template": self.template,
            "explain": self.explain,
            "trace": self.trace,
            "on_step": events.on_step if events else None,
            "on_text": events.on_text if events else None,
        }


class Method(Body):
    strategy: str | None = Field(default=None, min_length=1)
    """In place of the server's: pal, calculator, interleave, chain, auto, interpreter and so on."""
    language: str | None = Field(default=None, min_length=1)
    """In place of the server's: python, sql, javascript, bash, c, cpp, go or rust."""


class NewChat(Method):
    uploads: UploadIds = Field(default=[])


class Ask(NewChat, Question):
    pass


@router.post("/v1/ask", response_model=AnswerReply, responses=STREAMS)
async def ask(body: Ask, service: TheService) -> Response:
    """Answer a question with a program. One that finds no answer is still a 200."""
    setup = service.setup.with_settings(strategy=body.strategy, language=body.language)

    async def work(events: Events | None) -> dict[str, Any]:
        with service.data(body.uploads) as data:
            options: Any = {**data.arguments, **body.options(events)}
            options["definitions"] = service.options.definitions
            answer = await setup.ask(body.question, options)
        program = editable(answer, earlier=(), context=body.context or "")
        return await service.report(answer, data.ids, program)

    return await reply(work, stream=body.stream, last="answer")


@router.post("/v1/chats", status_code=201, response_model=Created)
async def begin_a_chat(service: TheService, body: NewChat = NewChat()) -> Response:  # noqa: B008
    """Begin a conversation, in which a question sees the variables of those before it."""
    setup = service.setup.with_settings(strategy=body.strategy, language=body.language)
    with contextlib.ExitStack() as held:
        data = held.enter_context(service.data(body.uploads))
        chat = await in_data_thread(Chat, setup, cast(Any, data.arguments))
        id = service.chats.add(OpenChat(chat=chat, ids=data.ids, uploads=held.pop_all()))
    return json_reply({"id": id}, 201)


@router.post("/v1/chats/{id}/ask", response_model=AnswerReply, responses=STREAMS)
async def ask_in_a_chat(id: str, body: Question, service: TheService) -> Response:
    """Answer a question in the light of those before it, one at a time.

    A question whose answer is not sent, because it failed or the client left, is rolled back.
    """
    turn: tuple[OpenChat, Savepoint] | None = None

    async def work(events: Events | None) -> dict[str, Any]:
        nonlocal turn
        with service.chats.using(id) as held:
            if held.is_answering:
                raise RequestError("conflict", "This chat is still answering. Wait for that.")
            if held.asked >= MOST_QUESTIONS:
                raise RequestError(
                    "too_large", f"A chat can have {MOST_QUESTIONS} questions. Begin another."
                )
            before = Savepoint(held.chat)
            turn, held.is_answering = (held, before), True
            options = body.options(events)
            options["definitions"] = service.options.definitions
            answer = await held.chat.ask_async(body.question, **options)
            held.asked += 1
        program = editable(answer, earlier=before.cells, context=body.context or "")
        report = await service.report(answer, held.ids, program)
        held.keep(service.records, report["record"])
        return report

    def on_end(is_delivered: bool) -> None:
        if turn:
            held, before = turn
            held.is_answering = False
            if not is_delivered:
                before.restore()

    return await reply(work, stream=body.stream, last="answer", on_end=on_end)


@router.delete("/v1/chats/{id}", status_code=204)
async def end_a_chat(id: str, service: TheService) -> None:
    """Drop its variables. Its records stay."""
    service.chats.remove(id)
