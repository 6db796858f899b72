"""Private: the HTTP service. Its routes are public, and `docs/guides/service.md` describes them.

Read `app.py` first.
"""

import importlib
from typing import TYPE_CHECKING, Any

from workings.server.options import ServerOptions

if TYPE_CHECKING:
    from workings.server.http.monitoring import log, log_as_json
    from workings.server.listening import Server

__all__ = ["Server", "ServerOptions", "log", "log_as_json"]

# These need the `server` extra, and the command's help must work without it.
_HOMES = {"Server": "listening", "log": "http.monitoring", "log_as_json": "http.monitoring"}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
