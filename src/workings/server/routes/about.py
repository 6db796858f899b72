"""What the server is, and how it is doing."""

import dataclasses

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from workings import __version__
from workings.sandbox import LANGUAGES
from workings.server.http.responses import json_reply
from workings.server.http.schemas import Health, ServerReply
from workings.server.state.service import TheService
from workings.solver import MAX_QUESTION_CHARACTERS

router = APIRouter(tags=["The server"])


@router.head("/health", include_in_schema=False)
@router.get("/health", response_model=Health, openapi_extra={"security": []})
async def health(service: TheService) -> Response:
    """Whether the server is up. It listens only once its sandbox has started."""
    needs_token = service.options.token is not None
    return json_reply({"status": "ok", "version": __version__, "needs_token": needs_token})


@router.get("/v1/server", response_model=ServerReply)
async def describe_the_server(service: TheService) -> Response:
    """Its model, its isolation and its limits."""
    settings = service.setup.settings
    return json_reply(
        {
            "version": __version__,
            "model": service.setup.model.name,
            "chats": not (settings.samples > 1 or settings.verify or settings.verify_model),
            "languages": list(LANGUAGES),
            "isolation": dataclasses.asdict(service.sandboxes.isolation),
            "limits": dataclasses.asdict(service.sandboxes.limits),
            "max_body_mb": service.options.max_body_mb,
            "idle_timeout": service.options.idle_timeout,
            "workspace": service.options.workspace is not None,
            "max_question_characters": MAX_QUESTION_CHARACTERS,
            "column_types": ["text", "integer", "decimal", "date"],
        }
    )


@router.get("/metrics", response_class=Response)
async def metrics(service: TheService) -> Response:
    """Metrics, in Prometheus's text format."""
    service.monitor.flush()
    return Response(generate_latest(service.monitor.registry), media_type=CONTENT_TYPE_LATEST)
