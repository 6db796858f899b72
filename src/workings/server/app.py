"""The routes put together, behind the middleware."""

import functools
from typing import Any, NoReturn

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.openapi.utils import get_openapi
from starlette.exceptions import HTTPException
from starlette.middleware.errors import ServerErrorMiddleware
from starlette.types import ASGIApp

from workings import __version__
from workings.core.text import excerpt
from workings.server.http.errors import RequestError
from workings.server.http.schemas import ErrorReply
from workings.server.middleware import Middleware
from workings.server.routes import (
    about,
    analyses,
    analyses_answers,
    analyses_definitions,
    analyses_downloads,
    asking,
    figures,
    grading,
    openai,
    pages,
    records,
    running,
    sandbox_fusion,
    uploading,
)
from workings.server.state.service import Service

_DESCRIPTION = (
    "A language model writes a program, a sandbox runs it, and the exact value comes back with "
    "evidence. If the server has a token, send it as `Authorization: Bearer TOKEN`. A request that "
    "can't be served gets an `ErrorReply`."
)
_NO_TELEMETRY: Any = dict.fromkeys(("tracing", "metrics", "logs", "auto_configure"), False)


class _App(FastAPI):
    def build_middleware_stack(self) -> ASGIApp:
        """Without the layer that answers for errors, which is our middleware's job."""
        stack = super().build_middleware_stack()
        return stack.app if isinstance(stack, ServerErrorMiddleware) else stack


def make_app(service: Service) -> ASGIApp:
    app = _App(
        openapi_url=None,  # served with the pages, as FastAPI's own come with outside scripts
        redirect_slashes=False,
        telemetry=_NO_TELEMETRY,
        generate_unique_id_function=lambda route: route.name,
        responses={"default": {"model": ErrorReply, "description": "It can't be served."}},
        exception_handlers={RequestValidationError: _invalid, HTTPException: _unrouted},
    )
    app.state.service = service
    for topic in (
        asking,
        uploading,
        records,
        analyses,
        analyses_answers,
        analyses_definitions,
        analyses_downloads,
        running,
        grading,
        openai,
        sandbox_fusion,
        about,
        figures,  # before `pages`, which answers for the rest of /page/
        pages,
    ):
        app.include_router(topic.router)
    app.openapi = functools.cache(lambda: _description(app))  # type: ignore[method-assign]
    return Middleware(app, service)


def _description(app: FastAPI) -> dict[str, Any]:
    described = get_openapi(
        title="Workings", version=__version__, description=_DESCRIPTION, routes=app.routes
    )
    described["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    return described | {"security": [{"token": []}, {}]}


async def _invalid(request: Request, error: RequestValidationError) -> NoReturn:
    first = error.errors()[0]
    place = excerpt(".".join(str(part) for part in first["loc"][1:]), 200)
    if first["type"] == "json_invalid":
        message = f"The body is not valid JSON: {first['ctx']['error']}, at character {place}."
    elif not place:
        message = "Send a JSON object, with the header 'Content-Type: application/json'."
    elif first["type"] == "extra_forbidden":
        message = f"This route takes no '{place}'. /docs lists its fields."
    elif first["type"] == "missing":
        message = f"The field '{place}' is missing. /docs lists the fields."
    else:
        why = first["msg"].removeprefix("Value error, ").replace("Input should", "it should")
        message = f"The field '{place}' is wrong: {why}."
    raise RequestError("invalid_request", message, param=place or None)


async def _unrouted(request: Request, error: HTTPException) -> NoReturn:
    if error.status_code == 400:
        raise RequestError("invalid_request", f"The body can't be read. {error.detail}")
    message = f"There is no route for {request.method} on that path. /docs lists the routes."
    raise RequestError("not_found", message, status=error.status_code)
