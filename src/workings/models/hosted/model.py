"""What hosted models share: retries, learning what a server refuses, and errors without secrets."""

import abc
import asyncio
import contextlib
import dataclasses
import importlib
import logging
import os
from collections.abc import AsyncIterator
from typing import Any, ClassVar

import httpx2

from workings.core.chat import Completion, FunctionCall, Request, Usage
from workings.core.errors import (
    ContextOverflowError,
    ModelUnavailableError,
    UnavailableError,
    WorkingsError,
)
from workings.core.model_options import ModelOptions, shareable
from workings.core.text import printable
from workings.core.web import http_client, is_loopback
from workings.models.base import BuiltInModel, OnText
from workings.models.draft import Draft
from workings.models.events import json_events
from workings.models.hosted.address import Address, without_secrets
from workings.models.hosted.failures import ProviderError
from workings.models.hosted.negotiation import Negotiation, Refusals, describe
from workings.models.hosted.prices import cost_of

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
    optional_parameters: ClassVar[tuple[str, ...]]  # the least missed first

    def __init__(self, model: str, address: Address, options: ModelOptions) -> None:
        self._model = model
        self._address = address.with_headers(options.get("headers", {}))
        self._effort = options.get("reasoning_effort")
        self._extra_body = options.get("extra_body", {})
        self._timeout = options.get("timeout", 600)
        self._clients: dict[int, Any] = {}  # by process: a fork must not use its parent's sockets
        self._refusals = Refusals()
        self._reasons = self._effort != "none" and (bool(self._effort) or self._thinks_unasked())
        self._options = options
        self.carried: dict[FunctionCall, Any] = {}  # not by id, which some servers reuse

    @property
    def name(self) -> str:
        return without_secrets(f"{self.provider}:{self._model}")

    @property
    def identity(self) -> Any:
        options = {name: each for name, each in self._options.items() if name != "timeout"}
        return [self.name, self._address.url, shareable(options)]

    @abc.abstractmethod
    def _connect(self, sdk: Any, **options: Any) -> Any:
        """Make the SDK's client."""

    @abc.abstractmethod
    def _body(self, request: Request, unwanted: set[str]) -> dict[str, Any]:
        """The request's parameters. The caller drops those that are None or `unwanted`."""

    @abc.abstractmethod
    def _endpoint(self, client: Any, body: dict[str, Any]) -> Any:
        """The client's resource whose `create` takes the body."""

    @abc.abstractmethod
    async def _read(
        self, events: AsyncIterator[Any], draft: Draft, body: dict[str, Any]
    ) -> Completion:
        """Gather the reply to `body` from its events, or from its one document."""

    def _thinks_unasked(self) -> bool:
        """Whether the model is known to reason, before any reply shows it."""
        return False

    def _lacks_key(self) -> bool:
        address = self._address
        return not (address.key or address.headers) and address.host == self.official_host

    def _token_limit(self, request: Request, visible: int | None) -> int | None:
        """Room for the text and for any reasoning, within the budget."""
        limit = visible and visible + (REASONING_ROOM if self._reasons else 0)
        return min(filter(None, (limit, request.token_budget)), default=None)

    def _changes_api(self, failure: ProviderError, body: dict[str, Any]) -> bool:
        """Turn to another of the provider's APIs, if the failure asks for that."""
        return False

    async def _prepare(self) -> None:
        await self._client()

    async def _client(self) -> Any:
        if self._lacks_key():
            raise ModelUnavailableError(
                f"{self.name} needs an API key. Set {self.key_variable}, or give the base URL of "
                "your own server."
            )
        if os.getpid() not in self._clients:
            sdk = await asyncio.to_thread(importlib.import_module, self.sdk)
            self._clients[os.getpid()] = self._clients.get(os.getpid()) or self._new_client(sdk)
        return self._clients[os.getpid()]

    def _new_client(self, sdk: Any) -> Any:
        address = self._address

        async def add_headers(request: httpx2.Request) -> None:
            request.headers.update(address.headers)  # out of sight of the SDK, which logs them

        try:
            # A redirect could take the key elsewhere, and a proxy a local prompt.
            client = http_client(
                sdk.DefaultAsyncHttpxClient,
                follow_redirects=False,
                proxied=not is_loopback(address.host),
                event_hooks={"request": [add_headers]},
            )
        except UnavailableError as error:
            raise ModelUnavailableError(str(error)) from None
        return self._connect(
            sdk,
            api_key=address.key or "none",  # never None, which would search the environment
            base_url=address.url,
            default_query=address.query,
            max_retries=0,  # retried here, where errors inside a reply are seen too
            timeout=httpx2.Timeout(self._timeout, connect=min(self._timeout, 10)),
            http_client=client,
        )

    async def _close(self) -> None:
        if client := self._clients.pop(os.getpid(), None):
            await client.close()

    async def _complete(self, request: Request, on_text: OnText | None) -> Completion:
        if not self._has_prices:
            return await self._reply(request, on_text)
        # The list takes a third of a second to load, which the wait for the first reply hides.
        loading = asyncio.get_running_loop().run_in_executor(
            None, self._cost, Usage(input_tokens=1)
        )
        completion = await self._reply(request, on_text)
        await loading
        usage = dataclasses.replace(completion.usage, cost=self._cost(completion.usage))
        return dataclasses.replace(completion, usage=usage)

    @property
    def _has_prices(self) -> bool:
        return not is_loopback(self._address.host)

    def _cost(self, usage: Usage) -> float | None:
        tier = self._extra_body.get("service_tier")
        return cost_of(usage, self._model, self._address.url, tier and str(tier))

    async def _reply(self, request: Request, on_text: OnText | None) -> Completion:
        negotiation = self._negotiation(request)
        tries = 0
        while True:
            body = self._body(request, negotiation.unwanted) | {"stream": bool(on_text) or None}
            sent = negotiation.trim(body)
            draft = Draft(request.stop, on_text)
            outcome = await self._try(sent, draft)
            if isinstance(outcome, Completion):
                for refused in sorted(negotiation.settle(sent)):
                    log.warning("%s %s.", self.name, describe(refused, sent))
                self.calls_functions = "tools" not in self._refusals.omitted
                self._reasons |= bool(outcome.reasoning or outcome.usage.reasoning_tokens)
                return outcome
            if outcome.is_filtered:
                return Completion("", "refusal")
            draft.abandon()
            if self._changes_api(outcome, sent):
                negotiation = self._negotiation(request)
            elif not negotiation.adapt(outcome, sent):
                tries += 1
                if outcome.is_overflow or (pause := outcome.pause(tries)) is None:
                    raise self._explain(outcome)
                await asyncio.sleep(pause)

    def _negotiation(self, request: Request) -> Negotiation:
        budgeted = request.token_budget is not None
        return Negotiation(self._refusals, self.optional_parameters, keeps_limit=budgeted)

    async def _send(self, body: dict[str, Any], draft: Draft) -> Completion:
        create = self._endpoint(await self._client(), body).with_streaming_response.create
        async with (
            create(**body, extra_body=self._extra_body) as reply,
            contextlib.aclosing(json_events(reply.iter_bytes())) as events,
        ):
            return await self._read(events, draft, body)

    async def _try(self, body: dict[str, Any], draft: Draft) -> Completion | ProviderError:
        await self._client()
        sdk = importlib.import_module(self.sdk)
        try:
            return await self._send(body, draft)
        except ProviderError as error:
            return error
        except sdk.APIStatusError as error:
            reason = error.body or "no reason given"
            return ProviderError(error.status_code, reason, error.response.headers)
        except (sdk.APITimeoutError, httpx2.TimeoutException):
            return ProviderError(0, f"it timed out (the model option timeout is {self._timeout})")
        except (sdk.APIConnectionError, httpx2.HTTPError) as error:
            cause = error.__cause__ or error
            return ProviderError(0, str(cause) or type(cause).__name__)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            return ProviderError(200, f"its reply is not in the API's form ({error})")

    def carry(self, call: FunctionCall, reasoning: Any) -> None:
        """Keep the reasoning that a provider wants back in the turn that opens with this call."""
        self.carried[call] = reasoning
        if len(self.carried) > _MOST_CARRIED:
            self.carried.pop(next(iter(self.carried)), None)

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


def count(usage: Any, *path: str) -> int:
    """A number from a reply's usage, any part of which may be missing."""
    for key in path:
        usage = usage.get(key) if isinstance(usage, dict) else None
    return usage if isinstance(usage, int) else 0
