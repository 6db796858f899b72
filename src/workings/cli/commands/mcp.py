"""`workings mcp`."""

import sys
from typing import Any

import click

from workings.cli.options.help_sections import Sectioned
from workings.cli.options.solving import solver_options
from workings.core.errors import import_extra


@click.command("mcp", cls=Sectioned)
@click.option(
    "--allow-folder",
    "folders",
    multiple=True,
    metavar="PATH",
    help="Let the client read the files under this folder. Repeat it for more. [default: none]",
)
@click.option("--strategy", metavar="NAME", help="How the ask tool answers, as in workings ask.")
@solver_options
def command(folders: tuple[str, ...], strategy: str | None, solving: dict[str, Any]) -> None:
    """Offer ask, run and session tools to an MCP client, over standard input and output.

    Have the client start this command. The limits and the model that you set here hold for every
    call, and the client can't change them.

    \b
    Examples:
      workings mcp
      workings mcp --allow-folder ~/reports --timeout 30 --model ollama:qwen3
    """
    import_extra("mcp", extra="mcp", purpose="The MCP server")
    from workings.cli.render.terminal import say
    from workings.integrations.mcp import Folders, make_server
    from workings.solver import Solver

    allowed = Folders(folders)
    with Solver(strategy=strategy, **solving) as solver:
        if sys.stdin.isatty():
            say("Waiting for an MCP client on standard input. Ctrl-D ends it.", style="dim")
        make_server(solver, allowed).run()
