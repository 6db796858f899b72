"""A tool that fetches from the web APIs that the user lists, and from nowhere else."""

import asyncio
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from workings.core.errors import UsageError
from workings.core.tools import Tool
from workings.core.web import http_client, is_loopback
from workings.tools.functions import ToolError, as_tools

if TYPE_CHECKING:
    import httpx2

_MOST_REDIRECTS = 5
_LONGEST_URL = 8000
_Plain = bool | int | float | str


@dataclass(frozen=True, slots=True)
class _Site:
    schemes: tuple[str, ...]
    host: str
    port: int | None
    headers: Mapping[str, str] = field(repr=False)

    def serves(self, url: "httpx2.URL") -> bool:
        return url.scheme in self.schemes and (url.host, url.port) == (self.host, self.port)


def http_tool(
    hosts: Iterable[str],
    *,
    headers: Mapping[str, Mapping[str, str]] | None = None,
    max_mb: float = 2.0,
    timeout: float = 15.0,
) -> Tool:
    """Make `http_get(url, params)`, which the host carries out for a program.

    Args:
        hosts: Such as `api.example.com`, which means HTTPS on its usual port, or
            `http://intranet:8080`. Every redirect is held to the same list.
        headers: For each listed host, the headers to add, such as credentials. The program never
            sees them, and no other host gets them.
        max_mb: The largest response.
        timeout: Seconds for one call, with its redirects.
    """
    listed = [hosts] if isinstance(hosts, str) else list(hosts)
    if not listed:
        raise UsageError("The HTTP tool needs at least one host that it may fetch from.")
    if unlisted := set(headers or ()) - set(listed):
        raise UsageError(f"There are headers for {unlisted.pop()}, which is not among the hosts.")
    sites = [_site(host, (headers or {}).get(host, {})) for host in listed]
    secrets = [word for site in sites for value in site.headers.values() for word in value.split()]

    async def http_get(url: str, params: dict[str, _Plain | list[_Plain]] | None = None) -> Any:
        try:
            async with asyncio.timeout(timeout):
                status, text = await _fetch(url, params, sites, int(max_mb * 2**20))
        except TimeoutError:
            raise ToolError(f"The request took over {timeout:g} seconds.") from None
        for secret in secrets:  # some servers repeat a request's headers in their reply
            text = text.replace(secret, "[hidden]") if len(secret) >= 8 else text
        if status >= 400:
            raise ToolError(f"The server answered {status}: {text[:300]}")
        try:
            return json.loads(text)
        except (ValueError, RecursionError):
            return text

    description = f"Fetch a URL, and return its JSON data or its text. Hosts: {', '.join(listed)}"
    signature = "(url: str, params: dict | None = None)"
    return replace(as_tools([http_get])[0], signature=signature, description=description)


def _site(host: str, headers: Mapping[str, str]) -> _Site:
    import httpx2

    try:
        url = httpx2.URL(host if "://" in host else f"https://{host}")
    except httpx2.InvalidURL:
        url = httpx2.URL()
    bare = url.host and url.raw_path == b"/" and not url.userinfo and "*" not in host
    if not (bare and url.scheme in ("http", "https")):
        raise UsageError("Name a host like api.example.com or http://intranet:8080, with no path.")
    either = "://" not in host and is_loopback(url.host)
    return _Site(("http", "https") if either else (url.scheme,), url.host, url.port, headers)


async def _fetch(
    address: str, params: Mapping[str, Any] | None, sites: list[_Site], most_bytes: int
) -> tuple[int, str]:
    import httpx2

    try:
        url = httpx2.URL(address)
        url = url.copy_merge_params(params) if params else url
        for _ in range(_MOST_REDIRECTS + 1):
            site = next((site for site in sites if site.serves(url)), None)
            if site is None or url.userinfo or len(str(url)) > _LONGEST_URL:
                raise ToolError(f"{url.scheme}://{url.netloc.decode()[:200]} is not allowed.")
            # A client for each hop, so that no cookie follows a redirect.
            proxied = not is_loopback(url.host)
            async with (
                http_client(httpx2.AsyncClient, proxied=proxied, timeout=None) as client,
                client.stream("GET", url, headers=site.headers, follow_redirects=False) as response,
            ):
                if not response.has_redirect_location:
                    return response.status_code, await _text(response, most_bytes)
                url = url.join(response.headers["location"])
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise ToolError(f"The request failed: {type(error).__name__}.") from error
    raise ToolError(f"The server redirected more than {_MOST_REDIRECTS} times.")


async def _text(response: "httpx2.Response", most_bytes: int) -> str:
    body = bytearray()
    async for chunk in response.aiter_bytes():  # it unpacks a megabyte at a time
        body += chunk
        if len(body) > most_bytes:
            raise ToolError(f"The response is over {most_bytes:,} bytes. Ask for less.")
    return body.decode(response.encoding or "utf-8", errors="replace").removeprefix("\ufeff")
