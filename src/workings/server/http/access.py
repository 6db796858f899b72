"""Who may call: the Host and Origin checks that keep other web pages out, and the token."""

import functools
import hmac
import re
import socket
from collections.abc import Mapping

from workings.server.http.errors import RequestError
from workings.server.options import ServerOptions, address_in, is_loopback

_HOST = re.compile(rb"(?:\[([0-9a-f:.]+)\]|([\w.-]+))(?::[0-9]{1,5})?")
_ORIGIN = re.compile(rb"https?://(.+)")
_OPEN_PATHS = ("/", "/health", "/docs", "/docs.css", "/openapi.json")


class Access:
    def __init__(self, options: ServerOptions) -> None:
        self._token = options.token.encode() if options.token else None
        self._is_local = is_loopback(options.host)
        self._given_names = {name.lower() for name in options.server_names}
        self._names = {"localhost", options.host.lower(), *self._given_names}
        if not self._is_local:
            self._names.add(socket.gethostname().lower())
        self._is_ours = functools.lru_cache(maxsize=64)(self._names_us)

    def check(self, method: str, path: str, headers: Mapping[bytes, bytes]) -> None:
        """Raise a RequestError unless this request may go on."""
        host = headers.get(b"host", b"").lower()[:300]
        if not self._is_ours(host):
            raise RequestError(
                "forbidden",
                f"This server doesn't answer to the name {_name_in(host)!r}. "
                "If that is its name, start it with --server-name NAME.",
            )
        is_open = method in ("GET", "HEAD") and (path in _OPEN_PATHS or path.startswith("/page/"))
        if self._is_from_another_page(host, headers, may_be_linked=is_open):
            raise RequestError("forbidden", "Other web pages can't call this server.")
        if self._token and not is_open:
            scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
            if not (
                hmac.compare_digest(token.strip(), self._token) and scheme.lower() == b"bearer"
            ):
                raise RequestError(
                    "unauthorized",
                    "The token is missing or wrong. Send it as 'Authorization: Bearer TOKEN'.",
                )

    def _names_us(self, host: bytes) -> bool:
        """A stranger's page can point its own name at us, but it can't do that to an address."""
        name = _name_in(host)
        address = address_in(name)
        is_reachable = address is not None and (address.is_loopback or not self._is_local)
        return is_reachable or (bool(name) and name in self._names)

    def _is_from_another_page(
        self, host: bytes, headers: Mapping[bytes, bytes], *, may_be_linked: bool
    ) -> bool:
        if headers.get(b"sec-fetch-site") in (b"cross-site", b"same-site"):
            return not (may_be_linked and headers.get(b"sec-fetch-mode") == b"navigate")
        if (origin := headers.get(b"origin")) is None:
            return False
        if not (found := _ORIGIN.fullmatch(origin.lower())):
            return True
        # A proxy may put its own Host in place of the name and port that the browser used.
        is_our_port = headers.get(b"sec-fetch-site") == b"same-origin"
        name = _name_in(found[1]) if is_our_port else found[1].decode("latin-1")
        return not (found[1] == host or name in self._given_names)


def _name_in(host: bytes) -> str:
    found = _HOST.fullmatch(host)
    return (found[1] or found[2]).decode() if found else ""
