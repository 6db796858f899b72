"""The answers in an analysis: asking, editing, and computing them again."""

import asyncio
from typing import Any, Literal

from fastapi import APIRouter, Response
from pydantic import Field

from workings.core.errors import UsageError
from workings.server.http.analysis_schemas import Reruns, Steps, StoredAnswerReply
from workings.server.http.analysis_views import stored_answer_json
from workings.server.http.bodies import Body
from workings.server.http.responses import Events, json_reply, reply
from workings.server.http.schemas import STREAMS
from workings.server.http.serializers import step_json
from workings.server.routes.asking import Method, Question
from workings.server.state.service import TheService, TheWorkspace
from workings.workspace import Analysis, rerun, use_alternative

router = APIRouter(tags=["Analyses"], prefix="/v1/analyses/{id}")


class AnalysisQuestion(Method, Question):
    in_place_of: str | None = None
    """The id of an answer whose turn it takes. If that asked back, `question` is the reply."""


class AnswerEdit(Body):
    code: str | None = None
    """The program to run in place of the answer's `editable` one."""
    finding: int | None = Field(default=None, ge=0)
    """In place of code: which of the findings' alternatives to use, from 0."""
    stream: bool = False
    """Send the events `step` and then `answer` or `error`."""


class Rerun(Body):
    answers: list[str] | None = Field(default=None, max_length=200)
    """Their ids. By default, all the current ones that are out of date."""
    force: bool = False
    """Go on though the new data is not what a program relied on."""
    stream: bool = False
    """Send an `answer` event for each, and then `done` with their ids, or `error`."""


class Choice(Body):
    current: Literal[True]


@router.post("/ask", response_model=StoredAnswerReply, responses=STREAMS)
async def ask_in_an_analysis(
    id: str, body: AnalysisQuestion, workspace: TheWorkspace, service: TheService
) -> Response:
    """Answer a question in the light of those before it. The answer is stored, and then sent."""
    setup = service.setup.with_settings(strategy=body.strategy, language=body.language)

    async def work(events: Events | None) -> dict[str, Any]:
        async with workspace.working(id) as analysis:
            options = body.options(events)
            options["definitions"] = await asyncio.to_thread(workspace.definitions.read)
            stored = await analysis.ask(setup, body.question, options, body.in_place_of)
            return await _shown(analysis, stored.id)

    return await reply(work, stream=body.stream, last="answer")


@router.post("/rerun", response_model=Reruns, responses=STREAMS)
async def rerun_answers(id: str, workspace: TheWorkspace, body: Rerun = Rerun()) -> Response:  # noqa: B008
    """Compute answers again on the present files, with no model. Each gets a new version.

    One that stops has the failure `changed_input`, and leaves the old version current.
    """

    async def work(events: Events | None) -> dict[str, Any]:
        answers = []
        async with workspace.working(id) as analysis:
            async for stored in rerun(analysis, body.answers, force=body.force):
                answers.append(await _shown(analysis, stored.id))
                if events:
                    events.emit("answer", answers[-1])
        return {"answers": [each["id"] for each in answers] if events else answers}

    return await reply(work, stream=body.stream, last="done")


@router.post("/answers/{answer}/edit", response_model=StoredAnswerReply, responses=STREAMS)
async def edit_an_answer(
    id: str, answer: str, body: AnswerEdit, workspace: TheWorkspace
) -> Response:
    """Make a new version with your own program, or with a finding's alternative.

    It runs on the present files, and follow-ups build on it.
    """

    async def work(events: Events | None) -> dict[str, Any]:
        on_step = events.on_step if events else None
        async with workspace.working(id) as analysis:
            if body.code is not None and body.finding is None:
                stored = await analysis.edit(answer, body.code, on_step)
            elif body.finding is not None and body.code is None:
                stored = await use_alternative(analysis, answer, body.finding, on_step)
            else:
                raise UsageError("Give either 'code' or 'finding'.")
            return await _shown(analysis, stored.id)

    return await reply(work, stream=body.stream, last="answer")


@router.post("/answers/{answer}", response_model=StoredAnswerReply)
async def go_back_to_an_answer(
    id: str, answer: str, body: Choice, workspace: TheWorkspace
) -> Response:
    """Make this version the current one of its turn."""
    async with workspace.working(id) as analysis:
        await analysis.choose(answer)
        return json_reply(await _shown(analysis, answer))


@router.delete("/answers/{answer}", status_code=204)
async def delete_an_answer(id: str, answer: str, workspace: TheWorkspace) -> None:
    """Its question goes too, with every version."""
    async with workspace.working(id) as analysis:
        await analysis.remove_turn(answer)


@router.get("/answers/{answer}/steps", response_model=Steps)
async def list_an_answers_steps(id: str, answer: str, workspace: TheWorkspace) -> Response:
    """All that happened on the way to it."""
    async with workspace.reading(id) as analysis:
        steps = (await analysis.answer(answer)).steps
    return await asyncio.to_thread(lambda: json_reply({"steps": list(map(step_json, steps))}))


async def _shown(analysis: Analysis, id: str) -> dict[str, Any]:
    """Read back from the store, so that nothing is shown that is not there."""
    contents = await analysis.contents(views=True, only=id)
    return await asyncio.to_thread(stored_answer_json, contents, contents.answer(id))
