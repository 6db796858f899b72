"""E2B's hosted sandboxes, made without internet access."""

import asyncio
import contextlib
import os
from collections.abc import Iterator
from typing import Any

from workings.core.errors import SandboxUnavailableError, import_extra
from workings.sandbox.backends.hosted.backend import HostedBackend
from workings.sandbox.backends.hosted.service import Connection, quoted

_IDLE_SECONDS = 300  # how long a sandbox is paid for after its last program, if the host is killed


class E2BBackend(HostedBackend):
    """Uses `E2B_API_KEY`, and the template in `WORKINGS_E2B_TEMPLATE` or else E2B's own."""

    name = "e2b"
    gaps = ("Programs and their data go to E2B, whose own isolation is not checked.",)

    async def connect(self) -> Connection:
        sdk = await asyncio.to_thread(
            import_extra, "e2b_code_interpreter", extra="e2b", purpose="The e2b backend"
        )
        return _E2B(sdk)


class _E2B:
    def __init__(self, sdk: Any) -> None:
        self._sdk = sdk
        self._sandbox: Any = None

    async def evaluate(self, expression: str, seconds: float) -> str:
        with _reported():
            await self._keep_for(int(seconds) + _IDLE_SECONDS)
            done = await self._sandbox.run_code(f"print({expression})", timeout=seconds)
        if done.error is not None:
            why = quoted(f"{done.error.name}: {done.error.value}")
            raise SandboxUnavailableError(f"E2B could not run our code: {why}")
        return "".join(done.logs.stdout)

    async def _keep_for(self, seconds: int) -> None:
        """Put off the sandbox's end, or make a new one if it has ended."""
        if self._sandbox is not None:
            with contextlib.suppress(self._sdk.NotFoundException):
                await self._sandbox.set_timeout(seconds)
                return
        self._sandbox = await self._sdk.AsyncSandbox.create(
            os.environ.get("WORKINGS_E2B_TEMPLATE"), timeout=seconds, allow_internet_access=False
        )

    async def close(self) -> None:
        if self._sandbox is not None:
            await self._sandbox.kill()


@contextlib.contextmanager
def _reported() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the SDK's errors, and its transport's, have no common base
        why = quoted(str(error) or type(error).__name__)
        raise SandboxUnavailableError(f"E2B can't be used: {why}") from None
