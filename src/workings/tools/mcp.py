"""Tools from an MCP server."""

import asyncio
import itertools
import json
import keyword
import re
import shlex
from collections.abc import Mapping
from typing import Any

from workings.core.errors import UnavailableError, UsageError, import_extra
from workings.core.loop import in_background, run_sync
from workings.core.tools import Tool
from workings.formats import as_data, shape_of
from workings.tools.functions import ToolError

_SECONDS = 60.0
_SETTING = re.compile(r"\w+=")
_TYPES = {"string": "str", "integer": "int", "number": "float", "boolean": "bool"}
_TYPES |= {"array": "list", "object": "dict", "null": "None"}


def mcp_tools(server: Any) -> "McpTools":
    """Connect to an MCP server for the length of a `with` or `async with`, and give its tools.

    Args:
        server: A command line that starts it, its URL, or anything that `mcp.Client` takes. A
            command gets only such basic variables as `PATH`, and any `NAME=value` before it.
    """
    mcp = import_extra("mcp", extra="mcp", purpose="Taking tools from an MCP server")
    if isinstance(server, str) and not server.startswith(("http://", "https://")):
        try:
            words = shlex.split(server)
            settings = list(itertools.takewhile(_SETTING.match, words))
            command, *arguments = words[len(settings) :]
        except ValueError:
            raise UsageError("Give the MCP server as a command line, or as a URL.") from None
        variables = dict(setting.split("=", 1) for setting in settings)
        server = mcp.StdioServerParameters(command=command, args=arguments, env=variables)
    return McpTools(mcp.Client(server, read_timeout_seconds=_SECONDS))


class McpTools:
    """A connection, which one task holds open because the client must end where it began."""

    def __init__(self, client: Any) -> None:
        self._client = client
        self._closing = asyncio.Event()

    def __enter__(self) -> tuple[Tool, ...]:
        return run_sync(self._open())

    def __exit__(self, *exception: object) -> None:
        run_sync(self._close())

    async def __aenter__(self) -> tuple[Tool, ...]:
        return await in_background(self._open())

    async def __aexit__(self, *exception: object) -> None:
        await in_background(self._close())

    async def _open(self) -> tuple[Tool, ...]:
        ready: asyncio.Future[tuple[Tool, ...]] = asyncio.get_running_loop().create_future()
        self._holder = asyncio.create_task(self._hold(ready))
        try:
            return await ready
        except BaseException:
            self._holder.cancel()
            raise

    async def _close(self) -> None:
        self._closing.set()
        await self._holder

    async def _hold(self, ready: "asyncio.Future[tuple[Tool, ...]]") -> None:
        try:
            async with self._client:
                page = await self._client.list_tools()
                listed = list(page.tools)
                while page.next_cursor and len(listed) < 1000:
                    page = await self._client.list_tools(cursor=page.next_cursor)
                    listed += page.tools
                ready.set_result(tuple(map(self._tool, listed)))
                await self._closing.wait()
        except Exception as error:
            cause: BaseException = error
            while isinstance(cause, BaseExceptionGroup):
                cause = cause.exceptions[0]
            if not ready.done():
                message = f"The MCP server did not answer: {cause}. Check that it runs by itself."
                ready.set_exception(UnavailableError(message))

    def _tool(self, listed: Any) -> Tool:
        properties = listed.input_schema.get("properties") or {}
        required = listed.input_schema.get("required") or ()
        order = sorted(properties, key=lambda name: name not in required)
        names = {_identifier(name): name for name in order}

        async def call(args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> Any:
            if len(args) > len(order):
                raise ToolError(f"{listed.name} takes at most {len(order)} arguments.")
            given = dict(zip(order, args, strict=False))
            given |= {names.get(name, name): value for name, value in kwargs.items()}
            return _value(await in_background(self._client.call_tool(listed.name, as_data(given))))

        parameters = (
            f"{_identifier(name)}: {_type(properties[name])}{'' if name in required else ' = ...'}"
            for name in order
        )
        return Tool(
            name=_identifier(listed.name),
            signature=f"({', '.join(parameters)}){_result(listed.output_schema)}",
            description=listed.description or "",
            call=call,
        )


def _identifier(name: str) -> str:
    name = re.sub(r"\W|^(?=\d)", "_", name)
    return f"{name}_" if keyword.iskeyword(name) else name


def _type(schema: Any) -> str:
    match schema:
        case {"enum": [_, *_] as values}:
            return f"Literal[{', '.join(map(repr, values))}]"
        case {"anyOf": [_, *_] as options}:
            return " | ".join(map(_type, options))
        case {"type": [_, *_] as kinds}:
            return " | ".join(_type(schema | {"type": kind}) for kind in kinds)
        case {"type": "array", "items": {"type": _} as items}:
            return f"list[{_type(items)}]"
        case {"type": str(kind)}:
            return _TYPES.get(kind, "object")
    return "object"


def _result(schema: Mapping[str, Any] | None) -> str:
    """What `_value` will give, if the server says."""
    if not schema:
        return ""
    try:
        if list(schema.get("properties", ())) == ["result"]:
            schema = schema["properties"]["result"] | {"$defs": schema.get("$defs", {})}
        return f" -> {shape_of(schema)}"
    except (TypeError, ValueError):  # not a JSON Schema, which the client reports at a call
        return ""


def _value(result: Any) -> Any:
    parts = [part.resource if part.type == "resource" else part for part in result.content]
    texts = [part.text for part in parts if hasattr(part, "text")]
    if result.is_error:
        raise ToolError("\n".join(texts) or "The tool failed.")
    if (data := result.structured_content) is not None:
        # Servers wrap whatever is not an object, since structured content had to be one.
        return data["result"] if isinstance(data, dict) and list(data) == ["result"] else data
    if not texts:
        if parts:
            raise ToolError(f"The tool gave {result.content[0].type} content, and no text or data.")
        return None
    try:
        items = [json.loads(text) for text in texts]  # a list comes as a part for each item
    except (ValueError, RecursionError):
        return "\n".join(texts)
    return items if len(items) > 1 else items[0]
