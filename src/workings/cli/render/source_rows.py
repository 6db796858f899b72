"""`--rows`: writing the input rows behind a value."""

import os
from collections.abc import Iterable
from pathlib import Path

from workings.cli.render.outputs import check_outputs
from workings.cli.render.terminal import say
from workings.core.answers import Answer
from workings.core.errors import NoValueError, UsageError
from workings.core.files import write_atomically
from workings.formats import table_file, units_of


def check_rows_file(
    path: str | None, *, inputs: Iterable[str | None], outputs: Iterable[str | None]
) -> None:
    """Refuse a `--rows` that would fail or do harm, before there is an answer to lose."""
    if path and Path(path).suffix.lower() not in (".csv", ".xlsx"):
        raise UsageError(f"Can't tell how to write the rows to {path}. End it in .csv or .xlsx.")
    if path and os.path.realpath(path) in {os.path.realpath(each) for each in outputs if each}:
        raise UsageError(f"--rows and another flag both name {path}. Give each a file of its own.")
    check_outputs(save=None, out=path, inputs=inputs)


def write_rows(answer: Answer, path: str | None) -> None:
    """A workbook has a sheet for each table. With CSV, each further table gets its own file."""
    if not path or answer.status != "answered":
        return
    try:
        tables = answer.source_rows()
    except NoValueError as unknown:
        say(f"{path} was not written. {unknown}", style="yellow")
        return
    tables = {name: rows.reset_index(drop=not rows.index.name) for name, rows in tables.items()}
    file = Path(path)
    if file.suffix.lower() == ".xlsx":
        write_atomically(file, table_file(tables, "xlsx", units_of(answer)))
        say(f"Saved {file}")
        return
    for number, (name, rows) in enumerate(tables.items()):
        own = _beside(file, name) if number else file
        write_atomically(own, table_file(rows, "csv"))
        say(f"Saved the rows of {name} as {own}")


def _beside(file: Path, table: str) -> Path:
    """A name that the user did not give, and so must not be that of another file."""
    stem = f"{file.stem}-{''.join(c if c.isalnum() else '_' for c in table)}"
    names = (file.with_stem(f"{stem}-{n}" if n > 1 else stem) for n in range(1, 10_000))
    return next(name for name in names if not os.path.lexists(name))
