"""Starting, calling and stopping llama.cpp's server.

It has a process of its own, so that a crash or a log line in it is not ours, and so that it can
be stopped at any moment.
"""

import asyncio
import atexit
import contextlib
import json
import os
import secrets
import subprocess
import sys
import tempfile
from collections.abc import AsyncGenerator, Callable, Iterator
from pathlib import Path
from typing import Any

from workings.core.errors import ContextOverflowError, ModelUnavailableError
from workings.core.text import printable
from workings.models.embedded.machine import OPENMP_MEND, thread_count
from workings.models.events import DONE, json_events

SLOTS = 8
# Room for tokens is memory (0.8 GB for the first pool of SmolLM2-1.7B) that takes time to clear.
# So an engine starts with enough for one question, and starts again larger when it must.
FIRST_POOL = 4096
_TUNING = {
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",  # large pages make the pool far quicker to clear
    "GOMP_SPINCOUNT": "5000",  # on a busy machine, a spinning thread starves the one it waits for
}


class Process:
    """One running server, with room for `pool` tokens shared among its slots."""

    def __init__(self, model: Path, pool: int, prefix_folder: Path | None) -> None:
        import httpx2  # slow to import, and a command that finds a resident engine needs none

        key = secrets.token_urlsafe(32)
        settings = _settings(model, pool, prefix_folder, key)
        self.pool = pool
        self._model = model
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._child = subprocess.Popen(
            [sys.executable, "-P", str(Path(__file__).with_name("serve.py"))],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            bufsize=0,
            env={**_TUNING, **os.environ},
        )
        atexit.register(self.kill)
        assert self._child.stdin
        with contextlib.suppress(BrokenPipeError):  # `ready` tells why it ended
            self._child.stdin.write(json.dumps(settings).encode() + b"\n")
        self._client = httpx2.AsyncClient(
            headers={"Authorization": f"Bearer {key}"},
            timeout=None,
            limits=httpx2.Limits(max_keepalive_connections=0),
            trust_env=False,  # no proxy may see a prompt
            verify=False,  # plain HTTP on loopback: don't spend time loading certificates
        )

    @property
    def alive(self) -> bool:
        return self._child.poll() is None

    async def ready(self) -> None:
        """Wait until the model is loaded."""
        assert self._child.stdout
        address = await asyncio.to_thread(self._child.stdout.readline)
        if not address:
            raise self._failure("could not load")
        self._client.base_url = address.decode().strip()

    async def call(self, path: str, body: dict[str, Any] | None = None) -> Any:
        """Send one request: a POST if it has a body."""
        with self._connected():
            reply = await self._client.request("GET" if body is None else "POST", path, json=body)
            return _checked(reply.json())

    async def stream(self, path: str, body: dict[str, Any]) -> AsyncGenerator[Any]:
        """Yield a request's events. Closing the generator stops the generation."""
        with self._connected():
            async with self._client.stream("POST", path, json=body | {"stream": True}) as reply:
                async for event in json_events(reply.aiter_bytes()):
                    if event != DONE:
                        yield _checked(event)

    async def read(self, slot: int, tokens: list[int], on_read: Callable[[int], None]) -> None:
        """Have a slot read a prompt and write nothing, telling how many tokens it has so far."""
        body = {"prompt": tokens, "n_predict": 0, "id_slot": slot, "return_progress": True}
        async with contextlib.aclosing(self.stream("/completion", body)) as events:
            async for event in events:
                if reading := event.get("prompt_progress"):
                    on_read(reading["processed"])

    def kill(self) -> None:
        """End the process at once."""
        atexit.unregister(self.kill)
        self._child.kill()
        self._child.wait()
        for stream in (self._child.stdin, self._child.stdout, self._log):
            if stream:
                stream.close()

    @contextlib.contextmanager
    def _connected(self) -> Iterator[None]:
        import httpx2

        try:
            yield
        except (httpx2.HTTPError, json.JSONDecodeError) as error:
            raise self._failure("stopped while running") from error

    def _failure(self, what: str) -> ModelUnavailableError:
        lines = []
        if not self._log.closed:
            self._log.seek(0)
            lines = self._log.read(4000).decode(errors="replace").strip().splitlines()
        cause = printable(lines[0].split(" E ", 1)[-1].strip()[:300]) if lines else "it was killed"
        mend = "If memory is short, use a smaller model; if the file is damaged, delete it."
        return ModelUnavailableError(
            f"llama.cpp {what} {self._model}: {cause}. {OPENMP_MEND if 'gomp' in cause else mend}"
        )


def may_use_flash_attention(pool: int) -> bool:
    """On a CPU, plain attention is quicker until the pool, which it reads whole, has grown."""
    return pool > FIRST_POOL or sys.platform == "darwin"


def _settings(model: Path, pool: int, prefix_folder: Path | None, key: str) -> dict[str, Any]:
    return {
        "model.path": str(model),
        "n_ctx": pool,
        "n_parallel": SLOTS,
        "kv_unified": True,  # so that one request may use the whole pool
        "n_batch": 128,  # a cancelled request is noticed between batches
        "n_ubatch": 128,
        "cpuparams.n_threads": thread_count(),
        "cpuparams_batch.n_threads": thread_count(),
        "flash_attn_type": -1 if may_use_flash_attention(pool) else 0,  # automatic, or off
        "warmup": False,
        "fit_params": False,
        # The engine decides what each slot holds, so the server's own caches would only cost.
        "cache_ram_mib": 0,
        "cache_idle_slots": False,
        "slot_save_path": f"{prefix_folder}{os.sep}" if prefix_folder else "",
        "verbosity": 1,
        # The port can't be turned off, so lock it against other users and against web pages.
        "hostnames": ["127.0.0.1"],
        "api_keys": [key],
        "cors_origins": "http://workings.invalid",
        "cors_origins_explicit": True,
        "cors_credentials": False,
        "ui": False,
        "endpoint_slots": False,
    }


def _checked(data: Any) -> Any:
    if not isinstance(data, dict) or not (error := data.get("error")):
        return data
    message = printable(str(error.get("message"))[:500])
    if error.get("type") == "exceed_context_size_error":
        raise ContextOverflowError(f"The prompt is too long: {message}. Shorten it.")
    raise ModelUnavailableError(f"llama.cpp refused a request: {message}. Try another model.")
