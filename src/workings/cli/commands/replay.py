"""`workings replay`."""

from typing import TYPE_CHECKING, Any

import click

from workings.cli.commands.ask import rows_option
from workings.cli.options.common import (
    FORMAT,
    NOW,
    OUTPUTS,
    SANDBOX,
    db_flag,
    file_flag,
    with_flags,
)
from workings.cli.options.help_sections import Sectioned
from workings.cli.options.reading import given_inputs, reading_options
from workings.core.errors import UsageError
from workings.core.settings import SANDBOX_SETTINGS

if TYPE_CHECKING:
    from workings.records.replay import Replay


def _values(_context: click.Context, _option: click.Parameter, pairs: tuple[str, ...]) -> Any:
    values = {name.strip(): value for name, _, value in (pair.partition("=") for pair in pairs)}
    if not all("=" in pair for pair in pairs) or len(values) < len(pairs):
        raise click.BadParameter("give NAME=VALUE, such as price=12.5, once for each name.")
    return values


@click.command("replay", cls=Sectioned, context_settings={"allow_extra_args": True})
@click.argument("record", type=click.Path())
@with_flags(
    file_flag("New data for an input, or where the old is. Repeatable."),
    db_flag("The database to run on."),
)
@click.option(
    "--each",
    multiple=True,
    metavar="[NAME=]GLOB",
    help="Run once for each file that matches, and give a row for each.",
)
@click.option(
    "--set",
    "values",
    multiple=True,
    metavar="NAME=VALUE",
    callback=_values,
    help="A new value for one of the program's named inputs, which `workings show` lists.",
)
@click.option("--force", is_flag=True, help="Go on even if the new data may not suit the program.")
@click.option("--audit/--no-audit", default=None, help="Audit the value afresh. [default: on]")
@with_flags(NOW, FORMAT, OUTPUTS, SANDBOX)
@rows_option
@reading_options
def command(record: str, reading: dict[str, Any], **flags: Any) -> int:
    """Run the programs of RECORD again in the sandbox, with no model and no network.

    An input that is not given must lie beside the record, unchanged. The exit status is 1 if the
    result differs on the same inputs, or if the replay stops on new ones.

    \b
    Examples:
      workings replay november.json
      workings replay november.json --file invoices=december.csv
      workings replay november.json --each "invoices=2026/*.csv" --out year.xlsx
      workings replay quote.json --set price=12.5
    """
    from workings.cli.render.outputs import check_outputs, write_outputs
    from workings.cli.render.source_rows import check_rows_file, write_rows
    from workings.core.loop import run_sync
    from workings.records import opened
    from workings.records.replay import Changes, default_sandbox, replay_record

    if more := click.get_current_context().args:
        raise UsageError(
            f"'{more[0]}' follows no flag. Put --file before a file, and quotes around a pattern."
        )
    outputs = {name: flags[name] for name in ("save", "out")}
    inputs = (record, *flags["files"], flags["db"])
    check_outputs(**outputs, inputs=inputs)
    check_rows_file(flags["rows"], inputs=inputs, outputs=outputs.values())
    sandbox = default_sandbox(**{name: flags[name] for name in SANDBOX_SETTINGS})
    found, folder = opened(record)
    changes = Changes(
        inputs=given_inputs(flags["files"], flags["db"], found.answer.inputs),
        reading=reading,
        values=flags["values"],
        now=flags["now"],
        force=flags["force"],
        audit=flags["audit"],
    )
    if flags["each"]:
        from workings.cli.commands.replay_each import replay_each

        return replay_each(found, folder, changes, sandbox, flags)
    result = run_sync(replay_record(found, folder, changes, sandbox))
    try:
        _report(result, flags["form"], as_json=flags["as_json"])
    finally:  # even if the reader of a pipe has gone
        if result.status == "answered":
            write_outputs(result, **outputs)
            write_rows(result, flags["rows"])
    return 0 if result.status == "answered" and (result.identical or result.changes) else 1


def _report(result: "Replay", form: str | None, *, as_json: bool) -> None:
    from workings.cli.render.outputs import replay_json, save_files_of
    from workings.cli.render.results import show_answer
    from workings.cli.render.terminal import print_json, say

    for change in result.changes:
        say(f"Changed: {change}", style="dim")
    for note in result.notes:
        say(f"Note: {note}", style="yellow")
    if result.identical:
        say("The replay is identical to the record.", style="green")
    elif result.differences and not result.changes:
        say("\n".join(("The replay differs from the record.", *result.differences)), style="red")
    elif result.status == "answered":
        say(" ".join(result.differences) or "The value is the same as before.", style="dim")
    if not as_json:
        show_answer(result, form=form)
        return
    if result.status != "answered":
        say(f"No answer. {result.error}", style="red")
    print_json(replay_json(*save_files_of(result)))
