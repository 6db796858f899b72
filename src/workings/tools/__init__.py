"""Tools for programs to call. `http_tool`, `mcp_tools` and `load_tools` are public."""

from workings.tools.files import load_tools
from workings.tools.functions import ToolError, Tools, as_tools
from workings.tools.http import http_tool
from workings.tools.mcp import mcp_tools

__all__ = ["ToolError", "Tools", "as_tools", "http_tool", "load_tools", "mcp_tools"]
