"""OpenAI's Responses API, as the clients of its code interpreter use it.

No session lives between two responses. One that follows another runs the earlier programs again,
with their seeds and clocks, so that any response can be followed, by any number at once.
"""

import asyncio
import contextlib
import io
import json
import time
from collections.abc import Sequence
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response

from workings.core.answers import Answer
from workings.core.loop import in_data_thread
from workings.core.text import excerpt
from workings.server.http.errors import RequestError, as_request_error
from workings.server.http.responses import Events, EventStream, json_reply
from workings.server.http.schemas import STREAMS
from workings.server.routes.asking import MOST_QUESTIONS
from workings.server.routes.openai.chat import MODEL, turns_in
from workings.server.routes.openai.containers import new_container, using_container
from workings.server.routes.openai.files import upload_id
from workings.server.routes.openai.response_output import Json, Output, as_included
from workings.server.routes.openai.response_request import ResponseRequest
from workings.server.routes.openai.unsupported import refuse
from workings.server.state.containers import Container, ContainerFile, KeptResponse
from workings.server.state.expiring_store import new_id
from workings.server.state.service import Service, TheService
from workings.solver import Conversation, QuestionOptions, check_question, editable

router = APIRouter()


@router.post("/v1/responses", responses=STREAMS)
async def create_a_response(body: ResponseRequest, service: TheService) -> Response:
    """OpenAI's route. Each program is a `code_interpreter_call`, and the message is the value.

    Doubts follow the value in the message's text, and `workings` holds the whole answer.
    """
    body.check()
    if not body.stream:
        response = await _Turn(body, service).respond(None)
        return await asyncio.to_thread(json_reply, response)

    async def work(events: Events) -> None:
        await _Turn(body, service).respond(events)

    return EventStream(work)


@router.get("/v1/responses/{id}")
async def retrieve_a_response(
    id: str,
    service: TheService,
    include: Annotated[list[str], Query(alias="include[]", default_factory=list)],
    stream: bool = False,
) -> Response:
    """OpenAI's route. This also puts off the response's expiry."""
    if stream:
        refuse("Streaming a stored response", "Retrieve it whole.", param="stream")
    with service.responses.using(id.removeprefix("resp_")) as kept:
        return json_reply(as_included(await kept.read(), include))


@router.delete("/v1/responses/{id}")
async def delete_a_response(id: str, service: TheService) -> Response:
    """OpenAI's route. Its record goes too."""
    with service.responses.using(key := id.removeprefix("resp_")) as kept:
        service.records.discard(kept.record)
        service.responses.remove(key)
    return json_reply({"id": id, "object": "response.deleted", "deleted": True})


class _Turn:
    """One request, from its input to the response that is kept."""

    def __init__(self, body: ResponseRequest, service: Service) -> None:
        self._body, self._service, self._id = body, service, new_id()
        self._turns: tuple[Answer, ...] = ()
        self._notes: list[str] = []
        self._options: QuestionOptions = {
            "context": body.context,
            "schema": body.value_schema,
            "definitions": service.options.definitions,
        }

    async def respond(self, events: Events | None) -> Json:
        """The input and files are read before the first event, so their faults are plain errors."""
        body, include = self._body, self._body.include or ()
        previous = self._previous()
        question = await self._read_input(previous)
        with contextlib.ExitStack() as held:
            container_id, container = await self._container(previous, held)
            output = Output(self._id, container_id, include, events)
            begun = _begun(self._id, body)
            output.emit("created", response=begun)
            output.emit("in_progress", response=begun)
            try:
                answer, report = await self._answer(question, container, output)
                made = await self._keep_artifacts(answer, container)
                output.conclude(answer, self._notes, made, as_json=body.value_schema is not None)
                response = begun | _ended(answer, await asyncio.to_thread(output.items), report)
                await self._keep(response, container_id)
            except Exception as error:
                said = {"code": "server_error", "message": str(as_request_error(error))}
                output.emit("failed", response=begun | {"status": "failed", "error": said})
                raise
        output.emit("completed", response=(response := as_included(response, include)))
        return response

    def _previous(self) -> KeptResponse | None:
        if not (id := self._body.previous_response_id):
            return None
        with self._service.responses.using(id.removeprefix("resp_")) as previous:
            if len(previous.turns) >= MOST_QUESTIONS:
                message = f"A conversation can have {MOST_QUESTIONS} questions. Begin another."
                raise RequestError("too_large", message, param="previous_response_id")
            return previous

    async def _read_input(self, previous: KeptResponse | None) -> str:
        """Return the question. The messages before it become turns that have no programs."""
        spoken: list[tuple[str, str]] = []
        for item in self._body.input:
            if item.is_reference and (id := item.id or "").startswith("msg_"):
                with self._service.responses.using(id.removeprefix("msg_")) as kept:
                    (part,) = (await kept.read())["output"][-1]["content"]
                spoken.append(("assistant", part.get("text") or part.get("refusal")))
            elif item.role in ("user", "assistant"):
                spoken.append((item.role, item.words))
        if not spoken or spoken[-1][0] != "user":
            message = "The input must end with the user's question."
            raise RequestError("invalid_request", message, param="input")
        *before, (question, _) = turns_in(spoken)
        check_question(question, self._options)
        said = (Answer(question=asked, status="answered", text=text) for asked, text in before)
        self._turns = (*(previous.turns if previous else ()), *said)
        return question

    async def _container(
        self, previous: KeptResponse | None, held: contextlib.ExitStack
    ) -> tuple[str, Container]:
        """The one that is named, or the previous response's, or a new one, with the new files."""
        service, wanted = self._service, self._body.container
        if id := wanted.id or (previous and previous.container_id):
            container = held.enter_context(using_container(service, id))
        else:
            id, container = held.enter_context(new_container(service, "auto"))
        wanted.fill(container)
        for part in self._body.files:
            if part.file_id:
                container.add(upload_id(part.file_id))
                continue
            name, content = part.filename or "", await asyncio.to_thread(part.content)
            if not await container.has(name, content):  # as it does when a client tries again
                container.add(await service.upload(io.BytesIO(content), name), is_own=True)
        return id, container

    async def _answer(
        self, question: str, container: Container, output: Output
    ) -> tuple[Answer, Json]:
        service, files = self._service, container.inputs
        with (
            container.using(files),
            service.data_of({f.upload_id: f.upload for f in files}) as data,
        ):
            arguments: Any = data.arguments
            runner = await in_data_thread(lambda: service.setup.runner(arguments, conversing=True))
            try:
                conversation = Conversation(runner)
                await self._restore(conversation)
                earlier, known = runner.earlier, len(conversation.answers)
                options = self._options | {"on_step": output.on_step}
                answer = await conversation.ask(service.setup, question, options)
                self._turns += conversation.answers[known:]
            finally:
                await runner.aclose()
        program = editable(answer, earlier=earlier, context=self._body.context)
        return answer, await service.report(answer, data.ids, program)

    async def _restore(self, conversation: Conversation) -> None:
        for turn in self._turns:
            if error := await conversation.restore(turn):
                self._turns = tuple(each for each in self._turns if each is not turn)
                self._notes.append(
                    f"Note: the program for {excerpt(turn.question, 80)!r} now fails, and was "
                    f"left out. {error}"
                )

    async def _keep_artifacts(self, answer: Answer, container: Container) -> list[ContainerFile]:
        made = []
        artifacts = answer.artifacts if answer.status == "answered" else ()
        for name, artifact in {each.name: each for each in artifacts}.items():  # its last version
            try:
                id = await self._service.upload(io.BytesIO(artifact.data), "made", reading=None)
                made.append(container.add(id, is_own=True, made_as=name))
            except RequestError as error:  # the value is still sent
                self._notes.append(f"Note: {name} could not be kept. {error}")
        return made

    async def _keep(self, response: Json, container_id: str) -> None:
        service, report = self._service, response["workings"]
        if self._body.store is False:
            service.records.discard(report["record"])
            report["record"] = None
            return
        path = service.folder / f"{new_id()}.json"
        kept = KeptResponse(
            path=path, container_id=container_id, record=report["record"], turns=self._turns
        )
        size = await asyncio.to_thread(lambda: path.write_text(json.dumps(response)))
        try:
            service.responses.add(kept, 2 * size, id=self._id)  # its value is in memory too
        except RequestError:  # it is still sent
            response["store"] = False


def _begun(id: str, body: ResponseRequest) -> Json:
    wanted = body.container
    container = wanted.id or {"type": "auto", "file_ids": wanted.file_ids or []}
    shown = None if body.format.type == "json_schema" else {"type"}
    return {
        "id": f"resp_{id}",
        "object": "response",
        "created_at": int(time.time()),
        "status": "in_progress",
        "model": MODEL,
        "output": [],
        "error": None,
        "incomplete_details": None,
        "usage": None,
        "instructions": body.instructions,
        "metadata": body.metadata or {},
        "previous_response_id": body.previous_response_id,
        "store": body.store is not False,
        "text": {"format": body.format.model_dump(by_alias=True, include=shown)},
        "tools": [{"type": "code_interpreter", "container": container}],
        "tool_choice": "auto",
        "parallel_tool_calls": False,
    }


def _ended(answer: Answer, items: Sequence[Json], report: Json) -> Json:
    used = answer.usage
    usage = {
        "input_tokens": used.input_tokens,
        "input_tokens_details": {
            "cached_tokens": used.cached_tokens,
            "cache_write_tokens": used.cache_write_tokens,
        },
        "output_tokens": used.output_tokens,
        "output_tokens_details": {"reasoning_tokens": used.reasoning_tokens},
        "total_tokens": used.input_tokens + used.output_tokens,
    }
    ended = {"status": "completed", "completed_at": int(time.time())}
    return ended | {"output": items, "usage": usage, "workings": report}
