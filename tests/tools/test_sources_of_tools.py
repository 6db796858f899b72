import shlex
import sys

import pytest

import workings
from workings.tools import load_tools, mcp_tools

SERVER = '''
from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

server = MCPServer("stock")

@server.tool(name="stock-level")
def stock(item: str, spare: int = 0) -> int:
    """How many are in store."""
    if item != "bolt":
        raise ToolError("no such item")
    return 6 + spare

server.run()
'''


def test_a_file_offers_its_own_public_functions_only(sandbox, tmp_path):
    file = tmp_path / "shop.py"
    file.write_text("from shutil import which\ndef _p(): ...\ndef price(n: int): return n * 3")
    tools = load_tools(file)
    assert [tool.name for tool in tools] == ["price"]
    assert sandbox.run("price(4)", tools=tools).value == 12


@pytest.mark.parametrize(("text", "says"), [("1 / 0", "ZeroDivision"), ("x = 1", "no public")])
def test_a_broken_file_is_explained(tmp_path, text, says):
    (tmp_path / "shop.py").write_text(text)
    with pytest.raises(workings.UsageError, match=says):
        load_tools(tmp_path / "shop.py")


@pytest.mark.slow
def test_a_real_mcp_server(sandbox, tmp_path):
    (tmp_path / "server.py").write_text(SERVER)
    with mcp_tools(shlex.join([sys.executable, str(tmp_path / "server.py")])) as tools:
        assert (tools[0].name, tools[0].signature) == (
            "stock_level",
            "(item: str, spare: int = ...)",
        )
        assert sandbox.run("stock_level('bolt', spare=1) * 2", tools=tools).value == 14
        assert "no such item" in sandbox.run("stock_level('nut')", tools=tools).error


@pytest.mark.slow
def test_an_mcp_server_that_does_not_start(tmp_path):
    with pytest.raises(workings.UnavailableError, match="MCP"), mcp_tools(str(tmp_path / "none")):
        pass
