"""What OpenAI's clients may ask for and this server lacks. Each is refused by its name."""

from typing import NoReturn

from fastapi import APIRouter

from workings.core.text import excerpt
from workings.server.http.errors import RequestError

router = APIRouter(include_in_schema=False)

_IDS_ARE_SECRET = "An id is known only to the client that made it, so keep those that you need."
_ROUTES = {
    "GET /v1/files": ("Listing files", _IDS_ARE_SECRET),
    "GET /v1/containers": ("Listing containers", _IDS_ARE_SECRET),
    "GET /v1/responses/{id}/input_items": ("Listing input items", "Keep what you send."),
    "POST /v1/responses/{id}/cancel": ("Cancelling by id", "Close the connection instead."),
    "POST /v1/responses/compact": ("Compacting", "The oldest turns are left out when needed."),
    "POST /v1/responses/input_tokens": ("Counting input tokens", "Read a response's usage."),
}


def refuse(what: str, mend: str, *, param: str | None = None) -> NoReturn:
    message = f"{excerpt(what, 200)} is not supported by this server. {mend}"
    raise RequestError("invalid_request", message, param=param)


def _add(route: str, what: str, mend: str) -> None:
    async def refused() -> None:
        refuse(what, mend)

    method, path = route.split()
    router.add_api_route(path, refused, methods=[method])


for _route, (_what, _mend) in _ROUTES.items():
    _add(_route, _what, _mend)
