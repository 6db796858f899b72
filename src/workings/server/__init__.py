"""Private: the HTTP service. Its routes are public, and `docs/service.md` describes them.

Read `app.py` first.
"""

from workings.server.http.monitoring import log, log_as_json
from workings.server.listening import Server
from workings.server.options import ServerOptions

__all__ = ["Server", "ServerOptions", "log", "log_as_json"]
