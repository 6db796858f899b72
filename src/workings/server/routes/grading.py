"""Grading."""

from fastapi import APIRouter, Response
from pydantic import Field

from workings.grading import grade_async
from workings.server.http.bodies import Body, ExactValue
from workings.server.http.responses import json_reply
from workings.server.http.schemas import VerdictReply
from workings.server.state.service import TheService

router = APIRouter(tags=["Grading"])


class Pair(Body):
    prediction: ExactValue
    """A value, or text: an answer, or a whole reply that ends in one."""
    gold: ExactValue
    """The right answer."""
    tolerance: float | None = None
    """The relative difference allowed."""
    choices: list[ExactValue] | dict[str, ExactValue] | None = None
    """A question's options. Either side may then be a letter."""
    timeout: float | None = Field(default=None, gt=0)
    """Seconds. It can only lower the server's limit."""


@router.post("/v1/grade", response_model=VerdictReply)
async def grade(body: Pair, service: TheService) -> Response:
    """Say whether two answers are the same."""
    verdict = await grade_async(
        body.prediction,
        body.gold,
        tolerance=body.tolerance,
        choices=body.choices,
        timeout=service.sandboxes.timeout(body.timeout),
    )
    return json_reply({"equal": bool(verdict), "status": verdict.status, "reason": verdict.reason})
