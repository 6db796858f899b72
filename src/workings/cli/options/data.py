"""From `--file` and `--db` to the arguments of `Solver.ask`."""

from collections.abc import Mapping, Sequence
from typing import Any

from workings.cli.options.reading import split_name
from workings.cli.render.terminal import say
from workings.core.errors import UsageError
from workings.inputs import Named, as_arguments, attach, named_apart


def data_arguments(
    files: Sequence[str], db: str | None, reading: Mapping[str, Any]
) -> dict[str, Any]:
    """Read the files, and say what each was taken for."""
    given = [split_name(argument) for argument in files]
    names = [name for name, _ in given if name]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise UsageError(f"Two files are named {twice}. Give each a name of its own.")
    attachments = [
        attach(path, name=name, reading=reading, is_alone=len(given) == 1, in_place=True)
        for name, path in given
    ]
    named = named_apart(attachments, has_database=bool(db))
    for each in named:
        _report(each)
    tables = [table for each in attachments for table in each.tables]
    columns = {c for t in tables for c in (t.frame if hasattr(t, "frame") else t.sample)}
    for column in reading.get("types", {}).keys() - columns:
        raise UsageError(f"--type names the column '{column}', which no table has. Check its name.")
    return as_arguments(named) | ({"db": db} if db else {})


def _report(named: Named) -> None:
    source = named.origin.path.name
    if named.argument == "tables":
        say(f"{source} as `{named.name}`: {named.given.summary}", style="dim")
    elif named.argument == "documents":
        say(f"{source} as the document {named.name}: {named.given.summary}", style="dim")
    elif named.argument == "files" and named.origin.kind == "database":
        say(f"{source} as the database {named.name}, read-only", style="dim")
    elif named.argument == "files" and named.origin.kind != "document":
        say(f"{source} as the file {named.name}, read-only", style="dim")
    for warning in getattr(named.given, "warnings", named.origin.warnings):
        say(f"Warning: {warning}", style="yellow")
