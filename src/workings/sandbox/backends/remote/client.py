"""HTTP to a Workings server. All that it says is bounded, and taken only as data."""

import asyncio
import contextlib
import json
import random
import re
from collections.abc import AsyncGenerator, AsyncIterator
from typing import Any

import httpx2

from workings.core.errors import SandboxUnavailableError, UsageError, WorkingsError
from workings.core.text import excerpt, printable
from workings.core.web import http_client, is_loopback, plain_host

MAX_REPLY_MB = 400  # a run at every default limit, with its output escaped, takes less
BUSY_SECONDS = 60
_SILENT_SECONDS = 60  # a busy server sends a keep-alive every few seconds
_INLINE_BYTES = 100_000  # more than this is parsed off the loop


class Client:
    """The HTTP client of a server. It raises a UsageError for a malformed address or token."""

    def __init__(self, url: str, token: str | None) -> None:
        if not (host := plain_host(url := url.strip())):
            raise UsageError(
                "The server's address is not valid. Write it like http://127.0.0.1:8765, and "
                "put its token in WORKINGS_REMOTE_TOKEN."
            )
        if token and not re.fullmatch("[!-~]+", token):
            raise UsageError("The server's token has a space or an odd letter. Set it again.")
        self.url, self._token = url.rstrip("/"), token
        # No redirects, which could leak the token, and no proxy, which would see the programs.
        self._http = http_client(
            httpx2.AsyncClient,
            base_url=self.url,
            headers={
                "content-type": "application/json",
                "accept-encoding": "identity",
                **({"authorization": f"Bearer {token}"} if token else {}),
            },
            follow_redirects=False,
            proxied=not is_loopback(host),
            timeout=httpx2.Timeout(_SILENT_SECONDS, connect=10),
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=64),
        )

    async def call(self, method: str, path: str, body: bytes | None = None) -> Any:
        """The reply's JSON, or None if it has no body."""
        async with self._reply(method, path, body) as reply:
            content = await self._content(reply)
        return await self._parsed(content) if content else None

    @contextlib.asynccontextmanager
    async def events(self, path: str, body: bytes) -> AsyncIterator[AsyncIterator[tuple[str, Any]]]:
        """Gives each event's name and data. Leaving early hangs up, which cancels the work."""
        async with (
            self._reply("POST", path, body) as reply,
            contextlib.aclosing(self._events(reply)) as events,
        ):
            yield events

    async def close(self) -> None:
        await self._http.aclose()

    def fault(self, what: str) -> SandboxUnavailableError:
        return SandboxUnavailableError(f"The Workings server at {self.url} {what}")

    def bad_reply(self) -> SandboxUnavailableError:
        return self.fault("sent a reply that can't be read. Check its address and its version.")

    @contextlib.asynccontextmanager
    async def _reply(
        self, method: str, path: str, body: bytes | None
    ) -> AsyncIterator[httpx2.Response]:
        """A busy server has begun nothing, so it is asked again. Nothing else is."""
        waited, pause = 0.0, 0.05
        while True:
            if self._http.is_closed:
                raise SandboxUnavailableError("The sandbox was closed while a program was running.")
            try:
                async with self._http.stream(method, path, content=body) as reply:
                    if reply.is_success:
                        yield reply
                        return
                    if reply.status_code != 429 or waited > BUSY_SECONDS:
                        raise await self._refusal(reply)
            except httpx2.HTTPError as error:
                why = self._quoted(str(error) or type(error).__name__).rstrip(".")
                raise self.fault(f"can't be reached: {why}. Check that it is running.") from None
            await asyncio.sleep(pause * random.uniform(0.5, 1.5))
            waited, pause = waited + pause, min(2 * pause, 2)

    async def _refusal(self, reply: httpx2.Response) -> WorkingsError:
        try:
            return self._error(await self._parsed(await self._content(reply)))
        except SandboxUnavailableError:
            return self.fault(f"answered with status {reply.status_code}. Check its address.")

    def _error(self, data: Any) -> WorkingsError:
        match data:
            case {"error": {"type": "unauthorized"}}:
                return self.fault("wants another token. Set WORKINGS_REMOTE_TOKEN to its own.")
            case {"error": {"type": "invalid_request" | "too_large", "message": str(message)}}:
                return UsageError(self._quoted(message))
            case {"error": {"message": str(message)}}:
                return self.fault(f"says: {self._quoted(message)}")
        raise self.bad_reply()

    async def _events(self, reply: httpx2.Response) -> AsyncGenerator[tuple[str, Any], None]:
        name, pending = "", bytearray()
        async for chunk in reply.aiter_raw():
            *ends, rest = chunk.split(b"\n")
            for end in ends:
                line, pending = pending + end, bytearray()
                if line.startswith(b"event: "):
                    name = line[7:100].decode(errors="replace")
                elif line.startswith(b"data: "):
                    data = await self._parsed(line[6:])
                    if name == "error":
                        raise self._error(data)
                    yield name, data
            self._grow(pending, rest)

    async def _content(self, reply: httpx2.Response) -> bytearray:
        content = bytearray()
        async for chunk in reply.aiter_raw():  # raw, since a little gzip can unpack to a lot
            self._grow(content, chunk)
        return content

    def _grow(self, content: bytearray, more: bytes) -> None:
        if len(content) + len(more) > MAX_REPLY_MB * 2**20:
            raise self.fault(f"sent over {MAX_REPLY_MB} MB for one run.")
        content += more

    async def _parsed(self, content: bytearray) -> Any:
        try:
            if len(content) < _INLINE_BYTES:
                return json.loads(content)
            return await asyncio.to_thread(json.loads, content)
        except (ValueError, RecursionError):
            raise self.bad_reply() from None

    def _quoted(self, text: str) -> str:
        return printable(excerpt(text.replace(self._token, "***") if self._token else text, 2000))
