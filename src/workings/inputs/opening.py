"""From what a caller passed to `Sources`."""

import dataclasses
import keyword
import unicodedata
from collections.abc import Container, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from workings.core.answers import Input
from workings.core.errors import UsageError
from workings.inputs.databases.database import open_database, recorded_database
from workings.inputs.prelude.builder import GIVEN_NAMES
from workings.inputs.sources import Sources
from workings.inputs.tables import open_files, open_table
from workings.sandbox import Sandbox, shared_sandbox


def open_sources(
    *,
    tables: Mapping[str, Any] | None = None,
    files: Mapping[str, Any] | None = None,
    db: Any = None,
    sandbox: Sandbox | None = None,
    like: Sequence[Input] = (),
    reading: Mapping[str, Any] | None = None,
) -> Sources:
    """Read the tables, find the files, and learn the database's schema.

    Args:
        sandbox: Where a database file is loaded.
        like: An earlier answer's inputs. Tables of the same names are read as those were, and
            without `db`, its PostgreSQL server is left to a tool that the caller supplies.
        reading: Options for `read_table`.

    Raises:
        UsageError: One can't be read, or has a name that a program can't use.
        UnavailableError: The database's server, or the sandbox, is down.
    """
    tables, files = _named("tables", tables), _named("files", files)
    _check_table_names(list(tables), has_database=db is not None)
    found, file_inputs = open_files(files)
    earlier = {each.name: each for each in like if each.kind == "table"}
    loaded = tuple(
        open_table(name, given, earlier.get(name), reading or {}) for name, given in tables.items()
    )
    database = (
        recorded_database(like) if db is None else open_database(db, sandbox or shared_sandbox())
    )
    if database and database.engine != "duckdb" and any(each.frame is None for each in loaded):
        raise UsageError(
            "A file too large for memory can be queried beside a DuckDB database only. "
            "Load it into this one, or raise --max-file-mb."
        )
    ours = [
        *(name for each in loaded for name in each.files),
        *(database.files if database else ()),
    ]
    for name in found.keys() & ours:
        raise UsageError(f"The name {name} is needed for another input. Rename that file.")
    inputs = [
        *(each.input for each in loaded),
        *file_inputs,
        *([database.input] if database else []),
    ]
    return Sources(inputs=tuple(inputs), tables=loaded, files=found, database=database)


def _named(what: str, given: Mapping[str, Any] | None) -> Mapping[str, Any]:
    if not isinstance(given, Mapping | None):
        example = '{"sales": "sales.csv"}' if what == "tables" else '{"notes.txt": "my/notes.txt"}'
        raise UsageError(f"{what}= takes a mapping from names, such as {example}.")
    return given or {}


def _check_table_names(names: Sequence[Any], *, has_database: bool) -> None:
    needed = {"answer", "ans", *GIVEN_NAMES} - ({"query"} if not has_database else set())
    seen = set()
    for name in names:
        is_plain = isinstance(name, str) and unicodedata.normalize("NFKC", name) == name
        if not (is_plain and name.isidentifier()) or keyword.iskeyword(name) or name in needed:
            from workings.tables import distinct_names

            (better,) = distinct_names([str(name)], taken=GIVEN_NAMES)
            raise UsageError(f"A program can't call a table {name!r}. Name it {better!r}.")
        if name.lower() in seen:
            raise UsageError(f"Two tables are named {name}, as SQL ignores case. Rename one.")
        seen.add(name.lower())


def named_apart(tables: Sequence[Any], *, taken: Iterable[str]) -> list[Any]:
    """The same tables, renamed where a name is taken or is one that programs are given."""
    from workings.tables import distinct_names

    names = distinct_names((table.name for table in tables), taken=(*taken, *GIVEN_NAMES))
    return [dataclasses.replace(t, name=name) for name, t in zip(names, tables, strict=True)]


def free_file_name(wanted: str, *, taken: Container[str]) -> str:
    """The name, with a number after its stem if another file has it."""
    path = Path(wanted)
    name, number = str(path), 1
    while name in taken:
        number += 1
        name = str(path.with_stem(f"{path.stem}_{number}"))
    return name
