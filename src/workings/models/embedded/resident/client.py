"""Using, starting, inspecting and stopping the resident engine."""

import asyncio
import contextlib
import dataclasses
import json
import logging
import os
import re
import socket
import subprocess
import sys
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from workings.core.errors import ContextOverflowError, ModelUnavailableError, UsageError
from workings.core.files import cache_dir
from workings.models.embedded.engine import engine_for
from workings.models.embedded.jobs import AnyEngine, Job, OnUpdate, Update
from workings.models.embedded.resident.address import MAX_LINE, identity, line, socket_path

log = logging.getLogger("workings")

COMMAND_MINUTES = 10.0
_PATIENCE = 30  # seconds for an engine to accept a request, which it does before it loads a model
_MOST_STARTS = 3
_default_minutes = 0.0


def keep_engine_resident() -> None:
    """Let the model outlive this process, as a command wants and a library's caller may not."""
    global _default_minutes
    _default_minutes = COMMAND_MINUTES


def keep_alive_minutes(default: float | None = None) -> float:
    """How long the engine stays after a request: `WORKINGS_KEEP_ALIVE`. With 0 none is resident."""
    setting = os.environ.get("WORKINGS_KEEP_ALIVE", "").strip()
    if setting and not (re.fullmatch(r"[0-9]*\.?[0-9]+", setting) and float(setting) <= 1440):
        raise UsageError(
            f"WORKINGS_KEEP_ALIVE is '{setting[:40]}'. Set it to a number of minutes up to 1440, "
            "or to 0 for no resident engine."
        )
    if os.name != "posix":
        return 0
    return float(setting) if setting else _default_minutes if default is None else default


class ResidentEngine:
    """A model in the resident engine or, if that can't serve us, in an engine of our own."""

    def __init__(self, model: Path, minutes: float) -> None:
        self.context_tokens = 0
        self._request = {
            "identity": identity(),
            "model": str(model.absolute()),
            "keep_alive": minutes * 60,
            "replace": True,
        }
        self._model = model
        self._own: AnyEngine | None = None

    async def start(self) -> None:
        """Load the model, unless it is loaded."""
        if own := await self._send({"action": "start"}, lambda update: False):
            await own.start()
            self.context_tokens = own.context_tokens

    async def generate(self, job: Job, on_update: OnUpdate) -> None:
        """Write a reply until it ends, or until `on_update` returns true."""
        request = {"action": "generate", "job": dataclasses.asdict(job)}
        if own := await self._send(request, on_update):
            await own.generate(job, on_update)

    async def _send(self, request: dict[str, Any], on_update: OnUpdate) -> AnyEngine | None:
        """Have the resident engine do it, or else return the engine that must."""
        if self._own:
            return self._own
        try:
            async with asyncio.timeout(_PATIENCE):
                reader, writer = await _connect(self._request | request)
        except OSError as error:
            if not self._own:
                cause = str(error) or "it does not answer"
                log.info("Can't use the resident engine (%s), so this run has its own.", cause)
            self._own = engine_for(self._model)
            return self._own
        self._request["replace"] = False  # or two installations would take turns at evicting
        with contextlib.closing(writer):  # which stops the generation
            while "update" in (reply := await _receive(reader)):
                if on_update(Update(**reply["update"])):
                    return None
        if "context_tokens" not in reply:
            kind = ContextOverflowError if reply.get("overflow") else ModelUnavailableError
            raise kind(
                reply.get("error") or "The resident engine stopped while running. Ask again."
            )
        self.context_tokens = reply["context_tokens"]
        return None


async def _connect(request: dict[str, Any]) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
    """Get a request accepted, starting an engine if there is none or if the one there ends."""
    path, starts = socket_path(create=True), 0
    while starts < _MOST_STARTS:
        starts += _start_unless_running(path, request["identity"])
        try:
            reader, writer = await asyncio.open_unix_connection(path, limit=MAX_LINE)
        except (FileNotFoundError, ConnectionError):  # another command is just starting it
            await asyncio.sleep(0.05)
            continue
        with contextlib.ExitStack() as on_failure:
            on_failure.callback(writer.close)
            writer.write(line(**request))
            reply = await _receive(reader)
            if "accepted" in reply:
                on_failure.pop_all()
                return reader, writer
        if "mismatch" in reply:
            raise ConnectionError("a command with another version or other settings is using it")
    raise ConnectionError("it does not start")


async def _receive(reader: asyncio.StreamReader) -> dict[str, Any]:
    """The next message, or an empty one if the engine has gone."""
    try:
        return dict(json.loads(await reader.readline()))
    except (OSError, ValueError):
        return {}


def _start_unless_running(path: Path, identity: str) -> bool:
    import fcntl  # not filelock, since the engine must inherit the lock and hold it for life

    with path.with_name("lock").open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        with socket.socket(socket.AF_UNIX) as listener:
            path.unlink(missing_ok=True)
            listener.bind(str(path))
            listener.listen(128)
            server = f"{__package__}.server"
            engine = subprocess.Popen(
                [sys.executable, "-P", "-m", server, str(listener.fileno()), identity],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,  # or a pipeline would wait for it
                stderr=subprocess.DEVNULL,
                pass_fds=(lock.fileno(), listener.fileno()),
                start_new_session=True,  # out of reach of Ctrl-C and of a closing terminal
                env={**os.environ, "WORKINGS_CACHE_DIR": str(cache_dir().absolute())},
            )
    threading.Thread(target=engine.wait, daemon=True).start()  # so that it leaves no zombie
    return True


@dataclass(frozen=True, slots=True, kw_only=True)
class ResidentStatus:
    """The running engine. `seconds_left` is how long it will stay, or None while it is busy."""

    pid: int
    models: list[str]
    seconds_left: float | None


def resident_status() -> ResidentStatus | None:
    """Describe this user's resident engine, if one is running.

    Raises:
        ModelUnavailableError: It does not answer.
    """
    if not (reply := _ask("status")):
        return None
    found = json.loads(reply)
    return ResidentStatus(**{name: found[name] for name in ResidentStatus.__slots__})


def stop_resident_engine() -> bool:
    """Stop this user's resident engine, even if it is busy. Returns whether there was one.

    Raises:
        ModelUnavailableError: It does not answer.
    """
    return _ask("stop") is not None


def _ask(action: str) -> bytes | None:
    if os.name != "posix":
        return None
    try:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(_PATIENCE)
            connection.connect(str(socket_path()))
            connection.sendall(line(action=action))
            with connection.makefile("rb") as replies:
                return replies.readline()
    except TimeoutError:
        raise ModelUnavailableError(
            f"The resident engine does not answer. End the process that runs {__package__}.server."
        ) from None
    except OSError:
        return None
