"""A Jupyter kernel, on this machine or on a server. It doesn't isolate programs."""

import contextlib
import json
import os
import queue
import subprocess
import sys
import tempfile
import uuid
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote

from workings.core.errors import SandboxUnavailableError, import_extra
from workings.sandbox.backends.hosted.backend import HostedBackend
from workings.sandbox.backends.hosted.http import Endpoint
from workings.sandbox.backends.hosted.service import MOST_REPLY_BYTES, Connection, quoted

_START_SECONDS = 120
_DIED = "The Jupyter kernel ended while a program was running. Try again."


class JupyterBackend(HostedBackend):
    """Starts kernels of the kind `WORKINGS_JUPYTER_KERNEL`, at `WORKINGS_JUPYTER_URL` or here."""

    name = "jupyter"
    levels = ("none",)

    async def connect(self) -> Connection:
        kind = os.environ.get("WORKINGS_JUPYTER_KERNEL") or "python3"
        kernel = _ServerKernel() if os.environ.get("WORKINGS_JUPYTER_URL") else _LocalKernel()
        try:
            await kernel.start(kind)
        except BaseException:
            with contextlib.suppress(Exception):
                await kernel.close()
            raise
        return kernel


def _request(expression: str) -> dict[str, Any]:
    """As a user expression, it stays out of the history, and clear of the limits on output."""
    quiet = {"silent": True, "store_history": False, "allow_stdin": False}
    return {"code": "", "user_expressions": {"reply": expression}, **quiet}


def _value(content: Any) -> str:
    match content:
        case {"user_expressions": {"reply": {"data": {"text/plain": str(shown)}}}}:
            return shown.strip("'")
        case {"user_expressions": {"reply": {"ename": kind, "evalue": message}}}:
            content = f"{kind}: {message}"
    raise SandboxUnavailableError(
        f"The Jupyter kernel could not run our code ({quoted(content)}). It must run Python."
    )


class _LocalKernel:
    def __init__(self) -> None:
        jupyter = import_extra("jupyter_client", extra="jupyter", purpose="The jupyter backend")
        if sys.platform != "linux":
            raise SandboxUnavailableError(
                "A local kernel needs Linux. Name a Jupyter server in WORKINGS_JUPYTER_URL."
            )
        self._folder = tempfile.TemporaryDirectory(prefix="workings-")
        # Sockets in a private folder: any user of the machine could listen in on a port.
        self._manager = jupyter.AsyncKernelManager(transport="ipc", ip=f"{self._folder.name}/k")
        self._manager.connection_file = f"{self._folder.name}/connection.json"
        self._client: Any = None

    async def start(self, kind: str) -> None:
        self._manager.kernel_name = kind
        try:
            await self._manager.start_kernel(stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            self._client = self._manager.client()
            self._client.start_channels(stdin=False, hb=False)
            await self._client.wait_for_ready(_START_SECONDS)
        except (KeyError, OSError, RuntimeError) as error:
            raise SandboxUnavailableError(
                f"The Jupyter kernel '{kind}' didn't start: {quoted(error)}. "
                "`jupyter kernelspec list` names those that WORKINGS_JUPYTER_KERNEL may be."
            ) from None

    async def evaluate(self, expression: str, seconds: float) -> str:
        self._client.execute(**_request(expression))
        while await self._manager.is_alive():
            with contextlib.suppress(queue.Empty):
                message = await self._client.get_shell_msg(timeout=1)
                if message["msg_type"] == "execute_reply":
                    return _value(message["content"])
        raise SandboxUnavailableError(_DIED)

    async def close(self) -> None:
        with self._folder:
            if self._client is not None:
                self._client.stop_channels()
            if self._manager.has_kernel:
                await self._manager.shutdown_kernel()


class _ServerKernel:
    def __init__(self) -> None:
        self._websockets = import_extra("websockets", extra="jupyter", purpose="A Jupyter server")
        self._server = Endpoint("jupyter", example="http://127.0.0.1:8888", scheme="token ")
        self._path = ""
        self._socket: Any = None

    async def start(self, kind: str) -> None:
        status, said = await self._server.call("POST", "/api/kernels", {"name": kind})
        if status != 201 or not isinstance(said, dict):
            why = said.get("message") if isinstance(said, dict) else f"status {status}"
            raise self._server.fault(f"didn't start the kernel '{kind}': {quoted(why)}")
        self._path = f"/api/kernels/{quote(str(said.get('id')), safe='')}"
        try:
            self._socket = await self._websockets.connect(
                f"ws{self._server.url.removeprefix('http')}{self._path}/channels",
                additional_headers=self._server.headers,
                proxy=None if self._server.is_local else True,
                open_timeout=_START_SECONDS,
                max_size=MOST_REPLY_BYTES,
            )
        except (OSError, self._websockets.WebSocketException) as error:
            raise self._server.fault(f"opened no WebSocket: {quoted(error)}") from None

    async def evaluate(self, expression: str, seconds: float) -> str:
        header = {"msg_id": uuid.uuid4().hex, "msg_type": "execute_request", "version": "5.3"}
        header |= {"session": "workings", "username": "", "date": datetime.now(UTC).isoformat()}
        request = {"channel": "shell", "header": header, "content": _request(expression)}
        try:
            await self._socket.send(json.dumps(request | {"parent_header": {}, "metadata": {}}))
            while True:
                match json.loads(await self._socket.recv()):
                    case {"header": {"msg_type": "execute_reply"}, "content": content}:
                        return _value(content)
                    case {"content": {"execution_state": "restarting" | "dead"}}:
                        raise SandboxUnavailableError(_DIED)
        except (ValueError, self._websockets.WebSocketException) as error:
            raise self._server.fault(
                f"hung up ({quoted(error)}). It takes 10 MB of code and data, unless its "
                "websocket_max_message_size is raised."
            ) from None

    async def close(self) -> None:
        try:
            if self._socket is not None:
                await self._socket.close()
            if self._path:
                await self._server.call("DELETE", self._path)
        finally:
            await self._server.close()
