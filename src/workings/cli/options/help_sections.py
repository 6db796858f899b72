"""A long `--help`, with its flags under headings."""

from typing import Any

import click

_SECTIONS = {
    "Your data": "--file --db --context --definitions --questions --hide-values",
    "The result": "--format --out --rows --save --json --template --explain --trace --quiet",
    "The model": "--model --base-url --model-option --temperature --seed --prompt --examples "
    "--zero-shot --cache",
    "The method": "--strategy --language --choice --stage --tools --mcp --allow-host",
    "Checking": "--verify --verify-model --review --samples --min-confidence --checks "
    "--reward-model --audit --repair-findings --schema --test",
    "Limits": "--timeout --memory-mb --backend --repairs --max-steps --max-tokens --token-budget "
    "--time-budget --python",
    "Reading a table": "--encoding --separator --decimal --date-order --header --last-row --sheet "
    "--block --keep-rows --skip-rows --missing --type --keep-totals --max-file-mb",
}


class Sectioned(click.Command):
    """Lists the command's own flags first, and then those that it shares with others.

    Args:
        without: Shared flags that this command always refuses, and so does not list.
    """

    def __init__(self, *arguments: Any, without: tuple[str, ...] = (), **named: Any) -> None:
        super().__init__(*arguments, **named)
        for parameter in self.params:
            if isinstance(parameter, click.Option) and parameter.opts[0] in without:
                parameter.hidden = True

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, listed in sections_of(ctx).items():
            if listed:
                with formatter.section(title):
                    formatter.write_dl(listed, col_max=24)


def sections_of(context: click.Context) -> dict[str, list[tuple[str, str]]]:
    """Under each heading, the command's flags with their help."""
    rows = {
        parameter.opts[0]: row
        for parameter in context.command.get_params(context)
        if isinstance(parameter, click.Option) and (row := parameter.get_help_record(context))
    }
    shared = {
        title: [rows.pop(flag) for flag in flags.split() if flag in rows]
        for title, flags in _SECTIONS.items()
    }
    return {"Options": list(rows.values()), **shared}
