"""Tools for programs to call. The names in `__all__` are public."""

from workings.tools.files import load_tools
from workings.tools.http import http_tool
from workings.tools.mcp import mcp_tools

__all__ = ["http_tool", "load_tools", "mcp_tools"]
