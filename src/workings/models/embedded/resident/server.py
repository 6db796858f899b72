"""The resident engine's process. It serves one user's commands, and ends when it has been idle.

It inherits a listening socket, and the lock that makes it the only one. So a command can connect
at once, and however this process ends, the next command can start another.

`status`, `stop` and the reply `mismatch` must keep their form: other versions of Workings use them.
"""

import asyncio
import contextlib
import dataclasses
import json
import os
import socket
import sys
import time
from pathlib import Path
from typing import Any, NoReturn

from workings.core.errors import ContextOverflowError, WorkingsError
from workings.models.embedded.engine import engine_for, loaded_models, stop_engines
from workings.models.embedded.jobs import Job, Update
from workings.models.embedded.resident.address import MAX_LINE, line

_FIRST_REQUEST_WAIT = 30  # seconds; the command that started this process may have been stopped


class _Server:
    def __init__(self, identity: str) -> None:
        self._identity = identity
        self._jobs = 0
        self._idle_until = time.monotonic() + _FIRST_REQUEST_WAIT

    async def run(self, listener: socket.socket) -> NoReturn:
        await asyncio.start_unix_server(self._serve, sock=listener, limit=MAX_LINE)
        while self._jobs or time.monotonic() < self._idle_until:
            await asyncio.sleep(0.5)
        _exit()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer), contextlib.suppress(OSError, ValueError, LookupError):
            request = json.loads(await reader.readline())
            if request["action"] == "stop":
                _exit()
            elif request["action"] == "status":
                left = None if self._jobs else max(0.0, self._idle_until - time.monotonic())
                models = list(map(str, loaded_models()))
                writer.write(line(pid=os.getpid(), models=models, seconds_left=left))
            elif request["identity"] == self._identity:
                await self._work_while_wanted(request, reader, writer)
            elif request["replace"] and not self._jobs:
                _exit()
            else:
                writer.write(line(mismatch=True))

    async def _work_while_wanted(
        self, request: dict[str, Any], reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        self._jobs += 1
        writer.write(line(accepted=True))
        tasks = [asyncio.create_task(each) for each in (_work(request, writer), reader.read())]
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            self._jobs -= 1
            self._idle_until = time.monotonic() + request["keep_alive"]


async def _work(request: dict[str, Any], writer: asyncio.StreamWriter) -> None:
    def send(update: Update) -> bool:
        # It never waits for the reader, so that a suspended command can't hold a slot.
        writer.write(line(update=dataclasses.asdict(update)))
        return False

    try:
        engine = engine_for(Path(request["model"]))
        await engine.start()
        if request["action"] == "generate":
            await engine.generate(Job(**request["job"]), send)
        writer.write(line(context_tokens=engine.context_tokens))
    except WorkingsError as error:
        writer.write(line(error=str(error), overflow=isinstance(error, ContextOverflowError)))


def _exit() -> NoReturn:
    """End at once. The lock and every connection go together, after the memory has."""
    stop_engines()
    os._exit(0)


if __name__ == "__main__":
    os.chdir("/")  # so that the first command's folder can be unmounted
    asyncio.run(_Server(identity=sys.argv[2]).run(socket.socket(fileno=int(sys.argv[1]))))
