"""HTTP to a service whose address and token are in the environment."""

import json
import os
import re
from typing import Any

import httpx2

from workings.core.errors import SandboxUnavailableError, UsageError
from workings.core.web import http_client, is_loopback, plain_host
from workings.sandbox.backends.hosted.service import MOST_REPLY_BYTES, quoted


class Endpoint:
    """Reads `WORKINGS_<NAME>_URL` and `WORKINGS_<NAME>_TOKEN`. It follows no redirect."""

    def __init__(self, name: str, *, example: str, scheme: str = "") -> None:
        self._name, prefix = name, f"WORKINGS_{name.upper()}"
        self.url = os.environ.get(f"{prefix}_URL", "").strip().rstrip("/")
        self._token = os.environ.get(f"{prefix}_TOKEN", "").strip()
        if not (host := plain_host(self.url)):
            raise UsageError(
                f"The {name} backend needs a server's address in {prefix}_URL, written like "
                f"{example}. A token goes in {prefix}_TOKEN."
            )
        if re.search("[^!-~]", self._token):
            raise UsageError(f"{prefix}_TOKEN has a space or an odd letter. Set it again.")
        self.headers = {"authorization": scheme + self._token} if self._token else {}
        self.is_local = is_loopback(host)
        self._http = http_client(
            httpx2.AsyncClient,
            headers=self.headers | {"accept-encoding": "identity"},
            proxied=not self.is_local,
        )

    async def call(
        self, method: str, path: str, body: Any = None, *, seconds: float = 60
    ) -> tuple[int, Any]:
        """The reply's status, and its JSON or else its text."""
        content, timeout = bytearray(), httpx2.Timeout(seconds, connect=10)
        try:
            async with self._http.stream(
                method, self.url + path, json=body, timeout=timeout
            ) as reply:
                async for chunk in reply.aiter_raw():
                    content += chunk
                    if len(content) > MOST_REPLY_BYTES:
                        raise self.fault(f"sent over {MOST_REPLY_BYTES >> 20} MB.")
        except httpx2.HTTPError as error:
            why = quoted(str(error) or type(error).__name__).rstrip(".")
            raise self.fault(f"can't be reached: {why}. Check that it is running.") from None
        if reply.status_code in (401, 403):
            raise self.fault(f"refused us. Check WORKINGS_{self._name.upper()}_TOKEN.")
        try:
            return reply.status_code, json.loads(content)
        except (ValueError, RecursionError):
            return reply.status_code, content.decode(errors="replace")

    def fault(self, what: str) -> SandboxUnavailableError:
        said = what.replace(self._token, "[token]") if self._token else what
        return SandboxUnavailableError(f"The {self._name} server at {self.url} {said}")

    async def close(self) -> None:
        await self._http.aclose()
