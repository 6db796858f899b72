"""From what a caller passed to `Sources`."""

import keyword
import logging
import os
import unicodedata
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from workings.core.answers import Input, InputDetails
from workings.core.errors import UsageError
from workings.inputs.contents import VERSION, free_name, sha256_of, size_of, source_of
from workings.inputs.databases.database import (
    Database,
    file_engine,
    open_database,
    open_further,
    recorded_database,
)
from workings.inputs.definitions.file import read_definitions
from workings.inputs.documents.reading import Document, read_document
from workings.inputs.prelude.builder import GIVEN_NAMES, alias_of, gives_rows, mark_as_rows
from workings.inputs.sources import Sources
from workings.inputs.tables import open_table
from workings.sandbox import Sandbox, check_files, has_pandas, shared_sandbox

_MOST_DATABASES = 10  # as many as SQLite attaches
log = logging.getLogger("workings")


def open_sources(
    *,
    tables: Mapping[str, Any] | None = None,
    files: Mapping[str, Any] | None = None,
    documents: Any = None,
    db: Any = None,
    definitions: Any = None,
    sandbox: Sandbox | None = None,
    like: Sequence[Input] = (),
    reading: Mapping[str, Any] | None = None,
) -> Sources:
    """Read the tables and documents, find the files, and learn the database's schema.

    Args:
        sandbox: Where a database file is loaded.
        like: An earlier answer's inputs. Tables of the same names are read as those were, and
            without `db`, its PostgreSQL server is left to a tool that the caller supplies.
        reading: Options for `read_table`.

    Raises:
        UsageError: One can't be read, or has a name that a program can't use.
        UnavailableError: The database's server, or the sandbox, is down.
    """
    defined = None if definitions is None else read_definitions(definitions)
    tables, files = _named("tables", tables), _named("files", files)
    _check_table_names(list(tables), has_database=db is not None)
    read = _documents(documents)
    paths = {name: each.path for name, each in read.items() if not each.member}
    found = check_files(files)
    for name, path in check_files(paths).items():  # a document is a file too, and is listed once
        if found.pop(name, path) != path:
            raise UsageError(f"A file and a document are both named {name}. Rename one.")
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
    for name in {*found, *read}.intersection(ours):
        raise UsageError(f"The name {name} is needed for another input. Rename that file.")
    further = _further_databases(found, database, sandbox)
    inputs = [
        *(each.input for each in loaded),
        *(
            _file_input(name, files[name], content, further.get(name))
            for name, content in found.items()
        ),
        *(_document_input(name, document) for name, document in read.items()),
        *([database.input] if database else []),
    ]
    as_rows = gives_rows(like)  # recorded programs expect what they had
    if inputs and not like:
        as_rows = not has_pandas(sandbox or shared_sandbox())
    for each in inputs if as_rows else ():
        mark_as_rows(each)
    return Sources(
        as_rows=as_rows,
        inputs=tuple(inputs),
        tables=loaded,
        files=found,
        documents=read,
        database=database,
        further_databases=tuple(further.values()),
        definitions=defined,
    )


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


def _documents(given: Any) -> dict[str, Document]:
    """Read a path, a list of paths, or a mapping from the names that programs find them under."""
    if not isinstance(given, Mapping):
        paths = given if isinstance(given, list | tuple) else [] if given is None else [given]
        given = {}
        for path in paths:
            given[free_name(source_of(path) or "document", given)] = path
    documents = {}
    for name, each in given.items():
        if not isinstance(each, Document | str | os.PathLike):
            raise UsageError(
                f'documents= takes paths, such as ["rules.pdf"], not {type(each).__name__}. '
                "Pass text as context=."
            )
        documents[name] = each if isinstance(each, Document) else read_document(each)
        for warning in () if isinstance(each, Document) else documents[name].warnings:
            log.warning("%s: %s", name, warning)
    return documents


def _further_databases(
    files: Mapping[str, Any], database: Database | None, sandbox: Sandbox | None
) -> dict[str, Database]:
    """Where there are several databases, those that came as files, with their schemas."""
    paths = {name: each for name, each in files.items() if isinstance(each, Path)}
    paths = {name: path for name, path in paths.items() if file_engine(path)}
    if len(paths) + bool(database) < 2:
        return {}
    if len(paths) + bool(database) > _MOST_DATABASES:
        raise UsageError(f"At most {_MOST_DATABASES} databases can be used together. Give fewer.")
    aliases = ["db"] * bool(database) + [alias_of(name).lower() for name in paths]
    for name in (name for name in paths if aliases.count(alias_of(name).lower()) > 1):
        raise UsageError(f"Two databases would be called {alias_of(name)} in SQL. Rename {name}.")
    sandbox = sandbox or shared_sandbox()
    return {name: open_further(name, path, sandbox) for name, path in paths.items()}


def _file_input(name: str, given: Any, content: Any, database: Database | None) -> Input:
    details: InputDetails = {"version": VERSION, "bytes": size_of(content)}
    return Input(
        name=name,
        kind="file",
        source=source_of(given),
        sha256=sha256_of(content),
        notes=database.input.notes if database else (),
        details=details | database.input.details if database else details,
    )


def _document_input(name: str, document: Document) -> Input:
    record = Input(
        name=name,
        kind="document",
        source=document.path.name,
        sha256=document.sha256,
        notes=document.warnings,
        details={"version": VERSION, "unit": document.unit, "length": document.length},
    )
    if document.member:
        record.details["member"] = document.member
    return record
