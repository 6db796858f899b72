"""`workings replay`."""

import os
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from workings.cli.asking import FORMAT_NAMES
from workings.cli.reading import reading_options, split_name
from workings.core.answers import Input
from workings.core.errors import UsageError

if TYPE_CHECKING:
    from workings.records import Replay


def _values(_context: click.Context, _option: click.Parameter, pairs: tuple[str, ...]) -> Any:
    values = {name.strip(): value for name, _, value in (pair.partition("=") for pair in pairs)}
    if not all("=" in pair for pair in pairs) or len(values) < len(pairs):
        raise click.BadParameter("give NAME=VALUE, such as price=12.5, once for each name.")
    return values


def _time(_context: click.Context, _option: click.Parameter, text: str | None) -> Any:
    try:
        return text and (datetime.now() if text == "now" else datetime.fromisoformat(text))
    except ValueError:
        raise click.BadParameter("give a time such as 2026-01-31, or the word now.") from None


@click.command("replay")
@click.argument("record", type=click.Path())
@click.option("--file", "files", multiple=True, metavar="[NAME=]PATH", help="Data for an input.")
@click.option("--db", metavar="PATH_OR_URL", help="The database to run on.")
@click.option(
    "--set",
    "values",
    multiple=True,
    metavar="NAME=VALUE",
    callback=_values,
    help="A new value for one of the program's named inputs.",
)
@click.option("--now", metavar="TIME|now", callback=_time, help="The time that the program sees.")
@click.option("--force", is_flag=True, help="Go on though the data is not what the program knew.")
@click.option("--format", "form", type=click.Choice(FORMAT_NAMES), help="How to write the value.")
@click.option("--out", type=click.Path(), help="Write the value to a .csv, .xlsx or other file.")
@click.option("--save", type=click.Path(), help="Write a record of this replay.")
@click.option("--json", "as_json", is_flag=True, help="Print the result and its evidence as JSON.")
@click.option("--backend", metavar="NAME", help="The sandbox: native, gvisor, container or monty.")
@click.option("--timeout", type=float, help="Seconds for one program. [default: 10]")
@click.option("--memory-mb", type=int, help="Memory for one program. [default: 2048]")
@reading_options
def command(record: str, reading: dict[str, Any], **flags: Any) -> int:
    """Run the programs of RECORD again in the sandbox, with no model and no network.

    An input that is not given must lie beside the record, unchanged. The exit status is 1 if the
    result differs on the same inputs, or if the replay stops on new ones.

    \b
    Examples:
      workings replay november.json
      workings replay november.json --file invoices=december.csv
      workings replay quote.json --set price=12.5
    """
    from workings.cli.outputs import check_outputs, write_outputs
    from workings.core.loop import run_sync
    from workings.records.record import opened
    from workings.records.rerun import Changes, default_sandbox, rerun

    outputs = {name: flags[name] for name in ("save", "out")}
    check_outputs(**outputs, inputs=(record, *flags["files"], flags["db"]))
    sandbox = default_sandbox(**{name: flags[name] for name in ("backend", "timeout", "memory_mb")})
    found, folder = opened(record)
    changes = Changes(
        inputs=given_inputs(flags["files"], flags["db"], found.answer.inputs),
        reading=reading,
        values=flags["values"],
        now=flags["now"].astimezone() if flags["now"] else None,
        force=flags["force"],
    )
    result = run_sync(rerun(found, folder, changes, sandbox))
    try:
        _report(result, flags["form"], as_json=flags["as_json"])
    finally:  # even if the reader of a pipe has gone
        if result.status == "answered":
            write_outputs(result, **outputs)
    return 0 if result.status == "answered" and (result.identical or result.changes) else 1


def given_inputs(files: Sequence[str], db: str | None, inputs: Sequence[Input]) -> dict[str, str]:
    """Match each `--file` with the record's input: by name, or because there is only one."""
    given = {} if db is None else {"db": db}
    for name, path in map(split_name, files):
        for each in [name] if name else _meant(path, inputs):
            if each in given:
                raise UsageError(f"Two files are given for {each}. Name each: --file NAME=PATH.")
            given[each] = path
    return given


def _meant(path: str, inputs: Sequence[Input]) -> list[str]:
    known = (os.path.basename(path), Path(path).stem)
    if named := [each.name for each in inputs if each.source in known or each.name in known]:
        return named
    if len({(each.source, each.sha256) for each in inputs}) == 1:  # perhaps a workbook's sheets
        return [each.name for each in inputs]
    if not inputs:
        raise UsageError("The record reads no file. Leave --file out.")
    names = ", ".join(each.name for each in inputs)
    raise UsageError(f"Say which input {path} is, as --file NAME=PATH. The record has: {names}.")


def _report(result: "Replay", form: str | None, *, as_json: bool) -> None:
    from workings.cli.outputs import save_artifacts
    from workings.cli.results import show_answer
    from workings.cli.terminal import print_json, say
    from workings.formats.summary import summary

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
    more = {name: list(getattr(result, name)) for name in ("changes", "differences", "notes")}
    verdict = {"identical": result.identical, "failure": result.failure, **more}
    saved = save_artifacts(result.artifacts if result.status == "answered" else ())
    print_json({**summary(result), **verdict, "artifacts": saved})
