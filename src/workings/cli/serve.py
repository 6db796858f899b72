"""`workings serve`."""

import os
import signal
from typing import Any

import click

from workings.cli.solving import solver_options
from workings.core.errors import import_extra
from workings.server.options import ServerOptions

_USUAL = ServerOptions()
_COUNT = click.IntRange(1)


def _flag(name: str, kind: Any, metavar: str, meaning: str) -> Any:
    default = getattr(_USUAL, name.replace("-", "_"))
    return click.option(
        f"--{name}", type=kind, metavar=metavar, default=default, show_default=True, help=meaning
    )


@click.command("serve")
@_flag("host", click.STRING, "ADDRESS", "Where to listen. Beyond loopback, it needs a token.")
@_flag("port", click.IntRange(0, 65535), "NUMBER", "The port, or 0 for a free one.")
@click.option("--no-token", is_flag=True, help="Let anyone who can reach the server use it.")
@click.option(
    "--server-name",
    "server_names",
    multiple=True,
    metavar="NAME",
    help="A host name by which clients reach the server. Repeatable.",
)
@_flag("workers", _COUNT, "COUNT", "Programs that run at once. [default: 2 a core]")
@_flag("processes", click.IntRange(0), "COUNT", "Child processes that a program may have.")
@_flag("max-requests", _COUNT, "COUNT", "Requests that may wait or work at once.")
@_flag("max-sessions", _COUNT, "COUNT", "Sessions to keep, and as many chats.")
@_flag("max-body-mb", _COUNT, "MB", "The largest request, and so the largest upload.")
@_flag("max-stored-mb", _COUNT, "MB", "Room for uploads, and as much for records.")
@_flag("idle-timeout", _COUNT, "SECONDS", "How long what is not used is kept.")
@_flag("grace", click.IntRange(0), "SECONDS", "Time for requests to finish at shutdown.")
@click.option("--quiet", "-q", is_flag=True, help="Don't log each request.")
@click.option("--strategy", metavar="NAME", help="For questions that name none.")
@solver_options
def command(solving: dict[str, Any], strategy: str | None, **flags: Any) -> None:
    """Start the HTTP service, with its web page at / and its routes listed at /docs.

    If WORKINGS_TOKEN is set, clients must send it. The limits set here are the most that a
    request can ask for.

    \b
    Examples:
      workings serve
      workings serve --model ollama:qwen3 --port 9000
      WORKINGS_TOKEN=... workings serve --host 0.0.0.0 --backend gvisor
    """
    options = ServerOptions(token=os.environ.get("WORKINGS_TOKEN", "").strip() or None, **flags)
    for module in ("fastapi", "httptools", "prometheus_client", "python_multipart", "uvicorn"):
        import_extra(module, extra="server", purpose="workings serve")
    from workings.core.loop import run_sync
    from workings.server.listening import Server
    from workings.server.monitoring import log, log_as_json

    server = Server(options, solving | {"strategy": strategy})

    def announce(url: str) -> None:
        log_as_json()
        details = {"url": url, "isolation": server.service.sandboxes.isolation.level}
        log.info("Listening on %s", url, extra={"event": "listening", "details": details})

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: server.stop())
    run_sync(server.serve(announce))
    log.info("Stopped.", extra={"event": "stopped"})
