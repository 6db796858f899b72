"""Private: host functions that programs may call."""

from workings.tools.functions import ToolError, Tools, as_tools

__all__ = ["ToolError", "Tools", "as_tools"]
