"""What the providers' code interpreters share: files that are sent for one reply, and deleted."""

import abc
import asyncio
import atexit
import functools
import importlib
import logging
import threading
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import httpx2

from workings.core.chat import Completion, Request
from workings.core.loop import in_background
from workings.models.base import OnText
from workings.models.hosted.failures import ProviderError
from workings.models.hosted.model import HostedModel

log = logging.getLogger("workings")

# For each thing that the provider now stores, its name and the call that deletes it.
Stored: TypeAlias = dict[str, Callable[[], Awaitable[object]]]

_RETRIES = 2
_DELETING_SECONDS = 20


class Interpreter(abc.ABC):
    """A hosted model with its provider's code interpreter, and a fresh container for each reply.

    The reply's function calls are the cells that it ran there, as `ProviderCell` reads them.

    Args:
        warn: Is told of anything that could not be deleted.
    """

    is_cacheable = False  # a reply depends on the files, which are no part of the request

    def __init__(
        self, model: HostedModel, files: Mapping[str, Path | bytes], warn: Callable[[str], None]
    ) -> None:
        self._hosted, self._files, self._warn = model, files, warn

    @property
    def name(self) -> str:
        return self._hosted.name

    @abc.abstractmethod
    async def _reply(self, client: Any, request: Request, stored: Stored) -> Completion:
        """Send the files and the request, and note in `stored` what that leaves there."""

    async def complete(self, request: Request, on_text: OnText | None = None) -> Completion:
        """Even if it is cancelled, this ends only when the files have been deleted.

        After Ctrl-C the solver closes and the process exits without waiting for it. So it has a
        client of its own, and holds up the exit.
        """
        await self._hosted.prepare()
        sdk = importlib.import_module(self._hosted.sdk)
        client = self._hosted._new_client(sdk).with_options(max_retries=_RETRIES)
        stored: Stored = {}
        has_ended = threading.Event()
        atexit.register(wait := functools.partial(has_ended.wait, _DELETING_SECONDS))
        try:
            completion = await in_background(self._try(sdk, client, request, stored))
        finally:
            try:
                for what in await asyncio.shield(in_background(_delete(stored, client))):
                    message = f"The {what} could not be deleted at {self.name}. Delete it there."
                    log.warning("%s", message)
                    self._warn(message)
            finally:
                has_ended.set()
                atexit.unregister(wait)
        if on_text:
            on_text(completion.text)
        return completion

    async def _try(self, sdk: Any, client: Any, request: Request, stored: Stored) -> Completion:
        try:
            return await self._reply(client, request, stored)
        except ProviderError as error:
            failure = error
        except sdk.APIStatusError as error:
            failure = ProviderError(error.status_code, error.body or "no reason given")
        except (sdk.APIConnectionError, httpx2.HTTPError) as error:
            failure = ProviderError(0, str(error.__cause__ or "") or error)
        except (sdk.APIError, ValueError, LookupError, TypeError, AttributeError) as error:
            failure = ProviderError(200, f"its reply is not in the API's form ({error})")
        if failure.is_filtered:
            return Completion("", "refusal")
        raise self._hosted._explain(failure)


async def _delete(stored: Stored, client: Any) -> list[str]:
    """Return what is left. A failure here must not hide the answer, or an earlier failure."""
    calls = {what: asyncio.wait_for(call(), _DELETING_SECONDS) for what, call in stored.items()}
    results = await asyncio.gather(*calls.values(), return_exceptions=True)
    await client.close()
    return [
        what
        for what, result in zip(calls, results, strict=True)
        if isinstance(result, BaseException) and getattr(result, "status_code", None) != 404
    ]
