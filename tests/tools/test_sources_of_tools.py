import shlex
import sys
from typing import Literal

import pytest

import workings
from workings.tools import load_tools, mcp_tools

SERVER = '''
import os

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

server = MCPServer("stock")

@server.tool(name="stock-level")
def stock(item: str, spare: int = 0) -> int:
    """How many are in store."""
    if item != "bolt":
        raise ToolError("no such item")
    return int(os.environ["BOLTS"]) + spare

server.run()
'''


def test_a_file_offers_its_own_public_functions_only(sandbox, tmp_path):
    file = tmp_path / "shop.py"
    file.write_text("from shutil import which\ndef _p(): ...\ndef price(n: int): return n * 3")
    tools = load_tools(file)
    assert [tool.name for tool in tools] == ["price"]
    assert sandbox.run("price(4)", tools=tools).value == 12


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("1 / 0", "ZeroDivision"),
        ("x = 1", "no public"),
        ("def price(item: 'Item'): ...", "annotations of the tool price.*Item"),
        ("def price(item: 'what is sold'): ...", "annotations of the tool price"),
        ("import typing\nclass P(typing.Protocol): ...\ndef price(p: P): ...", "annotations"),
    ],
)
def test_a_broken_file_is_explained(tmp_path, text, says):
    (tmp_path / "shop.py").write_text(text)
    with pytest.raises(workings.UsageError, match=says):
        load_tools(tmp_path / "shop.py")


@pytest.mark.slow
def test_a_real_mcp_server(sandbox, tmp_path):
    (tmp_path / "server.py").write_text(SERVER)
    with mcp_tools(f"BOLTS=6 {shlex.join([sys.executable, str(tmp_path / 'server.py')])}") as tools:
        assert (tools[0].name, tools[0].signature) == (
            "stock_level",
            "(item: str, spare: int = ...) -> int",
        )
        assert sandbox.run("stock_level('bolt', spare=1) * 2", tools=tools).value == 14
        assert "no such item" in sandbox.run("stock_level('nut')", tools=tools).error


@pytest.mark.slow
def test_an_mcp_server_that_does_not_start(tmp_path):
    with pytest.raises(workings.UnavailableError, match="MCP"), mcp_tools(str(tmp_path / "none")):
        pass


@pytest.mark.slow
async def test_what_an_mcp_tool_takes_and_gives():
    from mcp.server import MCPServer
    from mcp_types import EmbeddedResource, ImageContent, TextResourceContents

    server = MCPServer("shop")
    page = TextResourceContents(uri="shop://page", text="Open")
    results = {
        "rows": [{"n": 1}, {"n": 2}],
        "page": EmbeddedResource(type="resource", resource=page),
        "photo": ImageContent(type="image", data="", mime_type="image/png"),
    }

    @server.tool()
    def get(what: Literal["rows", "page", "photo"], ids: list[int] | None = None):
        return results[what]

    async with mcp_tools(server) as (tool,):
        assert tool.signature == (
            "(what: Literal['rows', 'page', 'photo'], ids: list[int] | None = ...)"
        )
        assert await tool.call(("rows",), {}) == results["rows"]
        assert await tool.call(("page",), {}) == "Open"
        with pytest.raises(Exception, match="image content"):
            await tool.call(("photo",), {})
