"""The web page, and the reference to the routes. Neither loads anything from elsewhere."""

from importlib.resources import files
from pathlib import PurePath

from fastapi import APIRouter, Request, Response

from workings.server.http.errors import RequestError
from workings.server.http.responses import json_reply
from workings.server.reference import reference_html

router = APIRouter(include_in_schema=False)

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src 'self' data: blob:; frame-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_HEADERS = {"content-security-policy": _POLICY, "referrer-policy": "no-referrer"}
# Not `mimetypes`, which takes its table from the machine, and on some gets scripts wrong.
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_FOLDERS = ("", "answers", "files", "lib", "styles", "workspace")
_HERE = files("workings.server")


@router.api_route("/", methods=["GET", "HEAD"])
async def index() -> Response:
    return await asset("index.html")


@router.get("/page/{name:path}")
async def asset(name: str) -> Response:
    folder, _, base = name.rpartition("/")
    for file in (_HERE / "page" / folder).iterdir() if folder in _FOLDERS else ():
        if file.name == base and (kind := _TYPES.get(PurePath(name).suffix)):
            return Response(file.read_bytes(), media_type=kind, headers=_HEADERS)
    raise RequestError("not_found", "The page has no such file.")


@router.get("/docs")
async def docs(request: Request) -> Response:
    return Response(reference_html(request.app.openapi()), media_type="text/html", headers=_HEADERS)


@router.get("/docs.css")
async def docs_style() -> Response:
    return Response((_HERE / "reference.css").read_bytes(), media_type="text/css")


@router.get("/openapi.json")
async def openapi(request: Request) -> Response:
    return json_reply(request.app.openapi())
