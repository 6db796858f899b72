"""The chats and sessions that the server keeps for its clients."""

import asyncio
import contextlib
from dataclasses import dataclass, field
from typing import Any

from workings.inputs import DataSession
from workings.sandbox import Sandbox, Session
from workings.server.state.expiring_store import ExpiringStore
from workings.server.state.tool_relay import Relay
from workings.solver import Chat


@dataclass(slots=True, kw_only=True)
class OpenChat:
    """A chat, with the uploads and records that it keeps from expiring."""

    chat: Chat
    ids: dict[str, str]
    uploads: contextlib.ExitStack
    asked: int = 0
    is_answering: bool = False

    def keep(self, records: ExpiringStore[Any], id: str | None) -> None:
        """Keep a record from expiring while the chat lasts. It still gives way for room."""
        if id:
            self.uploads.enter_context(records.lasting(id))

    async def close_async(self) -> None:
        with self.uploads:
            await self.chat.close_async()


@dataclass(slots=True, kw_only=True)
class OpenSession:
    """A session, with the uploads and the sandbox that it keeps from expiring."""

    session: DataSession | Session
    sandbox: Sandbox
    relay: Relay
    held: contextlib.ExitStack
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def close_async(self) -> None:
        with self.held:
            await self.session.close_async()
