"""What hosted models share: retries, learning what a server refuses, and errors without secrets."""

import abc
import asyncio
import contextlib
import importlib
import logging
import os
from collections.abc import AsyncIterator
from typing import Any, ClassVar

import httpx2

from workings.core.chat import Completion, FunctionCall, Request
from workings.core.errors import (
    ContextOverflowError,
    ModelUnavailableError,
    UnavailableError,
    WorkingsError,
)
from workings.core.text import printable
from workings.core.web import http_client, is_loopback
from workings.models.base import BuiltInModel, OnText
from workings.models.draft import Draft
from workings.models.events import json_events
from workings.models.hosted.address import Address, without_secrets
from workings.models.hosted.failures import ProviderError

log = logging.getLogger("workings")

REASONING_ROOM = 16_000  # providers count reasoning against the limit on a reply's tokens
_MOST_CARRIED = 1000


class HostedModel(BuiltInModel):
    """A model behind an SDK. The SDK makes the calls; replies are read here, as plain JSON,
    because compatible servers stray from the shapes that an SDK's classes expect."""

    calls_functions = True
    provider: ClassVar[str]
    sdk: ClassVar[str]
    key_variable: ClassVar[str]
    official_host: ClassVar[str]
    optional_parameters: ClassVar[tuple[str, ...]]  # in the order in which to suspect them

    def __init__(self, model: str, address: Address) -> None:
        self._model = model
        self._address = address
        self._clients: dict[int, Any] = {}  # by process: a fork must not use its parent's sockets
        self._omitted: set[str] = set()
        self._reasons = False
        self._carried: dict[FunctionCall, Any] = {}  # not by id, which some servers reuse

    @property
    def name(self) -> str:
        return without_secrets(f"{self.provider}:{self._model}")

    @abc.abstractmethod
    def _connect(self, sdk: Any, **options: Any) -> Any:
        """Make the SDK's client."""

    @abc.abstractmethod
    def _body(self, request: Request, unwanted: set[str]) -> dict[str, Any]:
        """The request's parameters. The caller drops those that are None or `unwanted`."""

    @abc.abstractmethod
    def _endpoint(self, client: Any) -> Any:
        """The client's resource whose `create` takes the body."""

    @abc.abstractmethod
    async def _read(self, events: AsyncIterator[Any], draft: Draft) -> Completion:
        """Gather a reply from its events, or from its one document."""

    async def _prepare(self) -> None:
        if not self._address.key and self._address.host == self.official_host:
            raise ModelUnavailableError(
                f"{self.name} needs an API key. Set {self.key_variable}, or give the base URL of "
                "your own server."
            )
        if os.getpid() not in self._clients:
            sdk = await asyncio.to_thread(importlib.import_module, self.sdk)
            self._clients[os.getpid()] = self._clients.get(os.getpid()) or self._new_client(sdk)

    def _new_client(self, sdk: Any) -> Any:
        address = self._address
        try:
            # A redirect could take the key elsewhere, and a proxy a local prompt.
            client = http_client(
                sdk.DefaultAsyncHttpxClient,
                follow_redirects=False,
                proxied=not is_loopback(address.host),
            )
        except UnavailableError as error:
            raise ModelUnavailableError(str(error)) from None
        return self._connect(
            sdk,
            api_key=address.key or "none",  # never None, which would search the environment
            base_url=address.url,
            default_query=address.query,
            max_retries=0,  # retried here, where errors inside a reply are seen too
            timeout=httpx2.Timeout(600, connect=10),
            http_client=client,
        )

    async def _close(self) -> None:
        if client := self._clients.pop(os.getpid(), None):
            await client.close()

    async def _complete(self, request: Request, on_text: OnText | None) -> Completion:
        refused: set[str] = set()
        unwanted = set(self._omitted)
        tries = 0
        while True:
            body = self._body(request, unwanted) | {"stream": True if on_text else None}
            sent = _without(body, unwanted)
            draft = Draft(request.stop, on_text)
            outcome = await self._try(sent, draft)
            if isinstance(outcome, Completion):
                self._learn(outcome, refused)
                return outcome
            if outcome.is_filtered:
                return Completion("", "refusal")
            draft.abandon()
            if suspects := self._suspects(outcome, sent):
                unwanted |= suspects
                refused |= set() if outcome.is_overflow else suspects
            elif (
                not outcome.is_overflow and (pause := outcome.pause(tries := tries + 1)) is not None
            ):
                await asyncio.sleep(pause)
            else:
                raise self._explain(outcome)

    async def _try(self, body: dict[str, Any], draft: Draft) -> Completion | ProviderError:
        await self._prepare()
        sdk = importlib.import_module(self.sdk)
        create = self._endpoint(self._clients[os.getpid()]).with_streaming_response.create
        try:
            async with (
                create(**body, extra_headers=self._address.headers) as reply,
                contextlib.aclosing(json_events(reply.iter_bytes())) as events,
            ):
                return await self._read(events, draft)
        except ProviderError as error:
            return error
        except sdk.APIStatusError as error:
            wait = error.response.headers.get("Retry-After")
            return ProviderError(error.status_code, error.body or "no reason given", wait)
        except (sdk.APIConnectionError, httpx2.HTTPError) as error:
            cause = error.__cause__ or error
            return ProviderError(0, str(cause) or type(cause).__name__)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            return ProviderError(200, f"its reply is not in the API's form ({error})")

    def _suspects(self, failure: ProviderError, body: dict[str, Any]) -> set[str]:
        """The parameters to try without: the one that the server names, or else the mild ones."""
        sent = [name for name in self.optional_parameters if name in body]
        if failure.is_overflow:  # some servers add the reply's limit to the prompt's length
            return {name for name in sent if name.startswith("max_")}
        if failure.is_bad_request or failure.status in (404, 500, 501):
            for name in sent:
                if failure.names(name) and (failure.is_bad_request or "support" in failure.message):
                    return {name}
        return set(sent) - {"tools"} if failure.is_bad_request else set()

    def _learn(self, completion: Completion, refused: set[str]) -> None:
        if news := refused - self._omitted:
            log.warning(
                "%s refuses %s, so Workings omits that.", self.name, ", ".join(sorted(news))
            )
        self._omitted |= refused
        self.calls_functions = "tools" not in self._omitted
        self._reasons |= bool(completion.reasoning or completion.usage.reasoning_tokens)

    def _carry(self, call: FunctionCall, reasoning: Any) -> None:
        """Keep the reasoning that a provider wants back in the turn that opens with this call."""
        self._carried[call] = reasoning
        if len(self._carried) > _MOST_CARRIED:
            del self._carried[next(iter(self._carried))]

    def _mend(self, status: int) -> str:
        if status in (401, 403):
            return f"Check the key in {self.key_variable}."
        if status == 402:
            return "Check the account's billing."
        if status == 429:
            return "Check your quota, or send fewer requests at once."
        if status == 0:
            return "Check that the server is running, the base URL and the network."
        return "Try again later." if status >= 500 else "Check the model's name and the base URL."

    def _explain(self, failure: ProviderError) -> WorkingsError:
        said = printable(" ".join(self._address.scrub(failure.message).split())[:400]).rstrip(".")
        if failure.is_overflow:
            return ContextOverflowError(
                f"The prompt is too long for {self.name}: {said}. Shorten it."
            )
        where = f"{self.name} at {self._address.scrub(self._address.url)}"
        status = f" with HTTP {failure.status}" if failure.status != 200 else ""
        what = f"{where} failed{status}" if failure.status else f"Can't reach {where}"
        return ModelUnavailableError(f"{what}: {said}. {self._mend(failure.status)}")


def _without(body: dict[str, Any], unwanted: set[str]) -> dict[str, Any]:
    kept = {
        name: value for name, value in body.items() if value is not None and name not in unwanted
    }
    if "stream" not in kept:
        kept.pop("stream_options", None)
    return kept


def count(usage: Any, *path: str) -> int:
    """A number from a reply's usage, any part of which may be missing."""
    for key in path:
        usage = usage.get(key) if isinstance(usage, dict) else None
    return usage if isinstance(usage, int) else 0
