"""`with` and `async with`, for whatever must be closed."""

from abc import ABC, abstractmethod
from typing import Self

from workings.core.loop import run_sync


class Closing(ABC):
    """Gives a class that can close itself asynchronously the other three ways to do so."""

    @abstractmethod
    async def close_async(self) -> None:
        """Release what this holds. A second call does nothing."""

    def close(self) -> None:
        """The same as `close_async`, and waits for it."""
        run_sync(self.close_async())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close_async()
