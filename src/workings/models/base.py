"""What the built-in models share: they serve any thread and any event loop."""

import abc
import asyncio
from collections.abc import Callable
from typing import Any

from workings.core.chat import Completion, Request
from workings.core.loop import background_loop, in_background

OnText = Callable[[str], None]


class BuiltInModel(abc.ABC):
    """A model whose connections live on the background loop, whichever loop calls it."""

    calls_functions = False

    @property
    @abc.abstractmethod
    def name(self) -> str:
        """What records and logs call it. It holds no secret."""

    @property
    def identity(self) -> Any:
        """JSON data that changes when its replies would, for the cache. It holds no secret."""
        return self.name

    async def prepare(self) -> None:
        """Do now the slow things, such as downloading, that the first request would wait for."""
        await in_background(self._prepare())

    async def complete(self, request: Request, on_text: OnText | None = None) -> Completion:
        """Reply to `request`, passing text to `on_text`, on the caller's loop, as it comes."""
        caller = asyncio.get_running_loop()

        def relay(text: str) -> None:
            if on_text and not caller.is_closed():
                caller.call_soon_threadsafe(on_text, text)

        direct = on_text is None or caller is background_loop()
        return await in_background(self._complete(request, on_text if direct else relay))

    async def aclose(self) -> None:
        """Let go of connections. A later request opens new ones."""
        await in_background(self._close())

    @abc.abstractmethod
    async def _prepare(self) -> None: ...

    @abc.abstractmethod
    async def _complete(self, request: Request, on_text: OnText | None) -> Completion: ...

    async def _close(self) -> None:  # noqa: B027
        pass

    def __repr__(self) -> str:
        return f"<Model {self.name}>"
