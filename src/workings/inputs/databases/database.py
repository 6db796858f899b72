"""Opening a database. A file is opened only inside the sandbox, even to read its schema."""

import dataclasses
import json
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from workings.core.answers import Input
from workings.core.errors import SandboxUnavailableError, UsageError
from workings.core.text import excerpt
from workings.core.values import is_frame
from workings.inputs.contents import VERSION, sha256_of, start_of
from workings.inputs.databases.postgres import Server, is_postgres_url
from workings.inputs.databases.schema import QueryError, Relation, Schema, read_schema, sql_name
from workings.inputs.prelude.builder import DATABASE_FILES, alias_of
from workings.sandbox import Sandbox, settled

ENGINE_NAMES = {"sqlite": "SQLite", "duckdb": "DuckDB", "postgresql": "PostgreSQL"}
_MOST_SCHEMAS = 32
# By the hashes of a database's files. Reading one takes two queries for each table.
_schemas: dict[tuple[str, ...], Schema] = {}
_TAKES = "Give the path of a SQLite or DuckDB file, or a URL that starts postgresql://."


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Database:
    """A database that is ready for programs.

    Attributes:
        files: What must be in the working folder.
        server: None for a file, and for a server whose answers come from a record.
    """

    input: Input
    engine: str
    relations: tuple[Relation, ...] = ()
    files: Mapping[str, Path] = field(default_factory=dict)
    server: Server | None = None


def open_database(given: Any, sandbox: Sandbox) -> Database:
    """Find a database, and learn its schema.

    Raises:
        UsageError: It is missing, damaged, empty or of another kind, or its role is refused.
        UnavailableError: Its server is down.
    """
    if not isinstance(given, str | os.PathLike):
        raise UsageError(f"db= can't take a {type(given).__name__}. {_TAKES}")
    text = os.fspath(given)
    if is_postgres_url(text):
        server = Server(text)
        name, relations = server.survey(sandbox.limits.timeout)
        record = _input("postgresql", name, "", relations)
        return Database(input=record, engine="postgresql", relations=relations, server=server)
    text = re.sub(r"^(sqlite|duckdb):///", "", text)
    if re.search(r"://|:.*@|\b(password|dbname|host)\s*=", text) and not os.path.exists(text):
        # The text may hold a password, so it is not repeated.
        raise UsageError(f"That is not a database that Workings can open. {_TAKES}")
    return _open_file(Path(text).expanduser(), sandbox)


def open_further(name: str, path: Path, sandbox: Sandbox) -> Database:
    """One of several databases. It stays a file, and its tables are named as `ALIAS.table`."""
    opened, alias = _open_file(path, sandbox), alias_of(name)
    prefix = sql_name(alias, opened.engine)
    relations = tuple(
        dataclasses.replace(each, name=f"{prefix}.{each.name.removeprefix('db.')}")
        for each in opened.relations
    )
    record = _input(opened.engine, path.name, "", relations)
    return Database(
        input=dataclasses.replace(record, name=name), engine=opened.engine, relations=relations
    )


def recorded_database(inputs: Sequence[Input]) -> Database | None:
    """The server among an earlier answer's inputs, for which the record now stands in."""
    for each in inputs:
        if each.kind == "database" and each.details.get("engine") == "postgresql":
            return Database(input=each, engine="postgresql")
    return None


def file_engine(content: Path | bytes) -> str | None:
    """The engine whose file this is, by its first bytes."""
    start = start_of(content, 16)
    return (
        "sqlite" if start == b"SQLite format 3\0" else "duckdb" if start[8:12] == b"DUCK" else None
    )


def _open_file(path: Path, sandbox: Sandbox) -> Database:
    try:
        engine = file_engine(path) if path.is_file() or not path.exists() else None
    except OSError as error:
        raise UsageError(f"Can't read the database {path}: {error.strerror}. {_TAKES}") from error
    if engine is None:
        raise UsageError(f"{path} is not a SQLite or DuckDB file. Pass a table with --file.")
    files = _files(path.resolve(), engine)
    hashes = tuple(map(sha256_of, files.values()))
    schema = _schemas.get(hashes) or _schema_of(path, engine, files, sandbox)
    if len(_schemas) >= _MOST_SCHEMAS:
        _schemas.clear()
    if schema.is_whole:
        _schemas[hashes] = schema
    relations = schema.relations
    record = _input(engine, path.name, hashes[0], relations)
    return Database(input=record, engine=engine, relations=relations, files=files)


def _schema_of(path: Path, engine: str, files: dict[str, Path], sandbox: Sandbox) -> Schema:
    with sandbox.session(language="sql", files=files) as session:

        def fetch(sql: str) -> list[list[Any]]:
            run = session.run(sql)
            if not is_frame(run.value):
                raise QueryError(run.error)
            return list(run.value.astype(object).where(run.value.notna(), None).values.tolist())

        try:
            return read_schema(engine, fetch)
        except (QueryError, ValueError, SandboxUnavailableError) as error:
            sandbox.run("SELECT 1", language="sql")  # raises if the fault is not the file's
            why = excerpt(str(error).rpartition("program: ")[2], 300).rstrip(".")
            raise UsageError(f"Can't open the database {path}: {why}. Check the file.") from error


def _files(path: Path, engine: str) -> dict[str, Path]:
    """The file, with the changes that are only in its log so far."""
    name, log = DATABASE_FILES[engine], Path(f"{path}.wal")
    has_log = engine == "duckdb" and log.is_file() and log.stat().st_size
    return {name: path, f"{name}.wal": log} if has_log else {name: settled(path)}


def _input(engine: str, source: str, sha256: str, relations: tuple[Relation, ...]) -> Input:
    if not relations:
        raise UsageError(
            f"The database {source} has no table that can be read. Check its name, and any grants."
        )
    tables = json.loads(json.dumps([dataclasses.asdict(each) for each in relations]))
    return Input(
        name="db",
        kind="database",
        source=source,
        sha256=sha256,
        notes=(f"{ENGINE_NAMES[engine]}, {len(relations):,} table{'s' * (len(relations) > 1)}.",),
        details={"version": VERSION, "engine": engine, "tables": tables},
    )
