"""Reading a server's reply, whether it is a stream of events or one JSON document."""

import json
from collections.abc import AsyncGenerator, AsyncIterable
from typing import Any

DONE = "[DONE]"
MAX_BYTES = 256 * 2**20


async def json_events(chunks: AsyncIterable[bytes]) -> AsyncGenerator[Any]:
    """Yield the data of each event, or the whole body if it has none. `DONE` comes as it is.

    Raises:
        ValueError: It is neither, or it is endless.
    """
    other: list[bytes] = []
    streamed = False
    async for line in _lines(chunks):
        if line.startswith(b"data:"):
            streamed = True
            if data := line.removeprefix(b"data:").strip().decode(errors="replace"):
                yield DONE if data == DONE else json.loads(data)
        elif not streamed:
            other.append(line)
    if not streamed:
        yield json.loads(b"\n".join(other).decode(errors="replace"))


async def _lines(chunks: AsyncIterable[bytes]) -> AsyncGenerator[bytes]:
    # Not the HTTP library's own, which also ends a line at a U+2028 inside a JSON string.
    line = bytearray()
    size = 0
    async for chunk in chunks:
        if (size := size + len(chunk)) > MAX_BYTES:
            raise ValueError(f"the reply is over {MAX_BYTES // 2**20} MB")
        *ends, rest = chunk.split(b"\n")
        for end in ends:
            yield bytes(line + end)
            line.clear()
        line += rest
    yield bytes(line)
