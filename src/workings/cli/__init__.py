"""Private: the `workings` command. Each subcommand is a module here with a `command` in it."""

import atexit
import gc
import importlib
import io
import logging
import os
import sys

import click
from click.shell_completion import CompletionItem

from workings import __version__
from workings.core.errors import WorkingsError

# The summaries are here so that `workings --help` imports none of the commands.
_COMMANDS = {
    "ask": "Answer a question with a program.",
    "chat": "Ask follow-up questions.",
    "run": "Run a program in the sandbox.",
    "table": "Show how a data file is read.",
    "show": "Print a saved record.",
    "replay": "Run a record again, without the model.",
    "export": "Turn a record into a script, notebook or page.",
    "eval": "Score strategies on a set of problems.",
    "train": "Teach a model to write better programs.",
    "serve": "Start the HTTP service and its web page.",
    "mcp": "Offer Workings as tools to an MCP client.",
    "doctor": "See what works on this machine.",
}
_INTERRUPTED = 130


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = importlib.import_module(
            f"workings.cli.commands.{cmd_name}"
        ).command
        return command

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        names = (name for name in _COMMANDS if name.startswith(incomplete))
        flags = click.Command.shell_complete(self, ctx, incomplete)
        return [*(CompletionItem(name, help=_COMMANDS[name]) for name in names), *flags]

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(_COMMANDS.items()))


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="workings")
def cli() -> None:
    """Exact answers: a language model writes a program, and a sandbox runs it.

    \b
    Examples:
      workings ask "What is 17.5% of 2,348?"
      workings ask "Total by region?" --file sales.csv --save sales.json
      workings replay sales.json --file sales=next-month.csv
    """


class _NoticeHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        from workings.cli.render.terminal import say

        say(self.format(record) if _is_debugging() else record.getMessage(), style="dim")


def _is_debugging() -> bool:
    return bool(os.environ.get("WORKINGS_DEBUG"))


def main() -> None:
    """Run the command, and turn each of our errors into one message and its exit status."""
    # Imports make many objects and no garbage. Searching them took a tenth of a command's time.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    notices = logging.getLogger("workings")
    notices.addHandler(_NoticeHandler())
    notices.setLevel(logging.DEBUG if _is_debugging() else logging.INFO)
    notices.getChild("progress").setLevel(logging.INFO)  # unless there is a status line to show it
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="surrogateescape")  # so that bad bytes get a message
    try:
        sys.exit(cli.main(prog_name="workings", standalone_mode=False))
    except click.ClickException as error:
        error.show()
        sys.exit(error.exit_code)
    except (click.Abort, KeyboardInterrupt):
        _fail("Interrupted.", _INTERRUPTED)
    except WorkingsError as error:
        if _is_debugging():
            raise
        _fail(f"Error: {error}", error.exit_status)


def _fail(message: str, exit_status: int) -> None:
    from workings.cli.render.terminal import say

    say(message, style="red")
    sys.exit(exit_status)
