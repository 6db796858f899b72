"""`workings export`."""

import os
from pathlib import Path

import click

from workings.cli.options.common import db_flag, file_flag, with_flags
from workings.cli.options.reading import given_inputs
from workings.core.errors import UsageError

_ENDINGS = {".py": "script", ".ipynb": "notebook", ".md": "markdown", ".html": "html"}


@click.command("export")
@click.argument("record", type=click.Path())
@click.option(
    "--out", "-o", type=click.Path(), help="The file to write: .py, .ipynb, .md or .html."
)
@click.option(
    "--format",
    "form",
    type=click.Choice(list(_ENDINGS.values())),
    help="What to write. [default: by the ending of --out, or else script]",
)
@with_flags(
    file_flag("Where an input is, if it is not beside the record."),
    db_flag("Where the database is, if it is not beside the record."),
)
def command(
    record: str, out: str | None, form: str | None, files: tuple[str, ...], db: str | None
) -> int:
    """Turn RECORD into a Python script, a Jupyter notebook, Markdown or an HTML page.

    The script and the notebook need no Workings, and so they run without a sandbox.

    \b
    Examples:
      workings export november.json -o november.py
      workings export november.json -o report.html
      workings export november.json --format markdown
    """
    from workings.cli.render.terminal import print_document, say
    from workings.core.files import write_atomically
    from workings.records import opened
    from workings.records.export import export

    form = form or (_ENDINGS.get(Path(out).suffix.lower()) if out else "script")
    if form is None:
        raise UsageError(
            f"Can't tell what to write to {out}. End it in {', '.join(_ENDINGS)}, or give --format."
        )
    found, folder = opened(record)
    if out and os.path.exists(out) and os.path.samefile(out, record):
        raise UsageError("The export would replace the record itself. Give --out another name.")
    text = export(found, form, folder, given_inputs(files, db, found.answer.inputs))
    if out:
        write_atomically(out, text)
        say(f"Saved {out}")
    else:
        print_document(text)
    return 0
