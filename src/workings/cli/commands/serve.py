"""`workings serve`."""

import contextlib
import os
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from workings.cli.options.common import Command
from workings.cli.options.help_sections import Sectioned
from workings.cli.options.solving import solver_options
from workings.core.errors import UsageError, import_extra
from workings.server import ServerOptions

_USUAL = ServerOptions()


def _flag(name: str, kind: type, metavar: str, meaning: str) -> Callable[[Command], Command]:
    default = getattr(_USUAL, name.replace("-", "_"))
    meaning += "" if default is None else f" [default: {default}]"
    return click.option(f"--{name}", type=kind, metavar=metavar, default=default, help=meaning)


@click.command("serve", cls=Sectioned)
@_flag("host", str, "ADDRESS", "Where to listen. Beyond loopback, it needs a token.")
@_flag("port", int, "NUMBER", "The port, or 0 for a free one.")
@click.option("--no-token", is_flag=True, help="Let anyone who can reach the server use it.")
@click.option(
    "--server-name",
    "server_names",
    multiple=True,
    metavar="NAME",
    help="A host name by which clients reach the server. Repeatable.",
)
@click.option(
    "--workspace",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder that keeps the page's analyses. [default: in your data directory]",
)
@click.option("--no-workspace", is_flag=True, help="Keep no analysis after the server stops.")
@click.option(
    "--definitions",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A TOML file of terms and approved answers, in place of the workspace's own.",
)
@_flag("workers", int, "N", "Programs that run at once. [default: 2 a core]")
@_flag("processes", int, "N", "Child processes that a program may have.")
@_flag("max-requests", int, "N", "Requests that may wait or work at once.")
@_flag("max-sessions", int, "N", "Sessions to keep, and as many chats.")
@_flag("max-body-mb", int, "MB", "The largest request, and so the largest upload.")
@_flag("max-stored-mb", int, "MB", "Room for each of uploads, records and sessions' files.")
@_flag("idle-timeout", int, "SECONDS", "How long to keep an unused upload, chat or session.")
@_flag("grace", int, "SECONDS", "Time for requests to finish at shutdown.")
@click.option("--quiet", "-q", is_flag=True, help="Don't log each request.")
@click.option("--strategy", metavar="NAME", help="The strategy for questions that name none.")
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
    flags["workspace"] = _workspace_folder(flags["workspace"], flags.pop("no_workspace"))
    options = ServerOptions(token=os.environ.get("WORKINGS_TOKEN", "").strip() or None, **flags)
    for module in ("fastapi", "httptools", "prometheus_client", "python_multipart", "uvicorn"):
        import_extra(module, extra="server", purpose="workings serve")
    from workings.core.loop import run_sync
    from workings.server import Server, log, log_as_json

    if options.definitions:
        from workings.inputs import read_definitions

        read_definitions(options.definitions)
    server = Server(options, solving | {"strategy": strategy})

    def announce(url: str) -> None:
        if sys.stderr.isatty():
            click.secho(f"Open {url} in a browser. Ctrl-C stops the server.", bold=True, err=True)
        log_as_json()
        details = {"url": url, "isolation": server.service.sandboxes.isolation.level}
        log.info("Listening on %s", url, extra={"event": "listening", "details": details})
        if options.no_token:
            log.warning("There is no token: anyone who can reach the server can run programs.")

    _allow_open_files(4 * options.max_requests + 1024)
    for number in _stop_signals():
        signal.signal(number, lambda *_: server.stop())
    run_sync(server.serve(announce))
    log.info("Stopped.", extra={"event": "stopped"})


def _workspace_folder(given: Path | None, is_off: bool) -> Path | None:
    from workings.workspace import Store, default_folder

    if given and is_off:
        raise UsageError("There is --workspace, and --no-workspace too. Drop one of them.")
    if given:
        Store(given := given.expanduser().absolute())  # a folder that can't be used is told now
    return None if is_off else given or default_folder()


def _stop_signals() -> list[signal.Signals]:
    """A terminal that closes stops it cleanly too, unless it was started by `nohup`."""
    hears_hangup = hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN
    return [signal.SIGINT, signal.SIGTERM, *([signal.SIGHUP] if hears_hangup else [])]


def _allow_open_files(wanted: int) -> None:
    """The usual soft limit is too low for a full queue's connections."""
    with contextlib.suppress(ImportError, ValueError, OSError):
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < wanted:
            resource.setrlimit(
                resource.RLIMIT_NOFILE, (wanted if hard < 0 else min(wanted, hard), hard)
            )
