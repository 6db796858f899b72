"""Tools for programs to call. The names in `__all__` are public. Read `functions.py` first."""

from workings.tools.files import load_tools
from workings.tools.functions import ToolError as ToolError
from workings.tools.functions import Tools as Tools
from workings.tools.functions import as_tools as as_tools
from workings.tools.http import http_tool
from workings.tools.mcp import mcp_tools

__all__ = ["http_tool", "load_tools", "mcp_tools"]
