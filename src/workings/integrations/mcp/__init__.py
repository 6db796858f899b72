"""Private: the server behind `workings mcp`. Its client is a model, and is not trusted."""

from workings.integrations.mcp.folders import Folders
from workings.integrations.mcp.server import make_server

__all__ = ["Folders", "make_server"]
