"""What a path is, decided once for the command, the server and MCP."""

import dataclasses
import functools
import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeAlias

from workings.core.errors import UsageError
from workings.inputs.contents import free_name, sha256_of, start_of
from workings.inputs.databases.database import file_engine
from workings.inputs.documents.reading import TEXT_ENDINGS, Document, is_document, read_document
from workings.inputs.prelude.builder import GIVEN_NAMES
from workings.inputs.tables import open_in_place

Kind: TypeAlias = Literal["table", "database", "document", "archive", "file"]

_MOST_DOCUMENTS = 20  # in one archive
_MARKUP = re.compile(rb"[\s\0\xef\xbb\xbf\xfe\xff]*<")


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Attachment:
    """A user's file, and what was read from it.

    Attributes:
        name: What the user chose to call it, if anything.
        is_file: Whether a program finds the file itself, as well as any tables from it.
        warnings: What could not be read. Tables and documents have their own too.
    """

    path: Path
    name: str | None
    kind: Kind
    tables: tuple[Any, ...] = ()
    documents: tuple[Document, ...] = ()
    is_file: bool = False
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Named:
    """A table, document, file or database under a name of its own, with where it came from."""

    argument: Literal["tables", "documents", "files", "db"]
    name: str
    given: Any
    origin: Attachment


def attach(
    path: str | os.PathLike[str],
    *,
    name: str | None = None,
    reading: Mapping[str, Any] | None = None,
    is_alone: bool = False,
    in_place: bool = False,
) -> Attachment:
    """Find what a file is, and read its tables or its text.

    Args:
        reading: Options for `read_table`.
        is_alone: Whether those are for this file only, so that a separator makes it a table,
            and a type for a column that it lacks is an error.
        in_place: Whether a table too large for memory is left to SQL, and not refused.

    Raises:
        UsageError: It is missing, or is a table, document or archive that can't be read.
    """
    from workings.tables import is_archive, is_plain_table, is_table_file

    reading = dict(reading or {})
    if name:  # with an ending, it is the file's name, and the table's is the part before
        reading["name"] = name if is_table_file(path) else Path(name).stem
    plain = Attachment(path=Path(path), name=name, kind="file", is_file=True)
    file, ending = plain.path, plain.path.suffix.lower()
    tables = functools.partial(tables_in, path, reading, is_alone=is_alone, in_place=in_place)
    try:
        if file.is_dir():
            raise UsageError(f"{path} is a folder. Pass each file in it, or a zip of them.")
        if is_table_file(path) or (file.exists() and not file.is_file()):  # a pipe
            read = tables()
            start = start_of(file, 100) if ending == ".xls" and file.is_file() else b""
            is_markup = bool(_MARKUP.match(start))  # a web page saved under Excel's ending
            return dataclasses.replace(plain, kind="table", tables=read, is_file=is_markup)
        if file_engine(file):
            return dataclasses.replace(plain, kind="database")
        if is_archive(path):
            return _archive(plain, reading)
        if "separator" in reading and (is_alone or ending in ("", ".txt", ".dat")):
            return dataclasses.replace(plain, kind="table", tables=tables())
        if is_plain_table(path):
            return _text_table(plain, tables)
        return _document(plain, reading) if is_document(file) else plain
    except OSError as error:
        raise UsageError(f"Can't read {path}: {error.strerror}. Check the path.") from error


def named_apart(attachments: Sequence[Attachment], *, has_database: bool = False) -> list[Named]:
    """Name all that the files hold. Where two would have one name, the later gets a number."""
    if not attachments:
        return []
    from workings.tables import distinct_names

    named: list[Named] = []
    # Names that the user chose come first, so that they are never the ones to give way.
    for each in sorted(attachments, key=lambda each: not each.name):
        taken = [other.name for other in named]
        names = distinct_names((t.name for t in each.tables), taken=(*taken, *GIVEN_NAMES))
        for name, table in zip(names, each.tables, strict=True):
            named.append(Named("tables", name, dataclasses.replace(table, name=name), each))
        wanted = each.name if each.name and each.name not in names else each.path.name
        own = free_name(wanted, {*taken, *names})
        if each.kind == "database" and not (each.name or has_database):
            has_database = True
            named.append(Named("db", "db", os.fspath(each.path), each))
        elif each.is_file:
            named.append(Named("files", own, os.fspath(each.path), each))
        for document in each.documents:
            name = f"{own}/{document.member}" if document.member else own
            named.append(Named("documents", name, document, each))
    return named


def as_arguments(named: Sequence[Named]) -> dict[str, Any]:
    """The arguments of `Solver.ask`."""
    arguments: dict[str, Any] = {}
    for each in named:
        if each.argument == "db":
            arguments["db"] = each.given
        else:
            arguments.setdefault(each.argument, {})[each.name] = each.given
    return arguments


def tables_in(
    path: Any, reading: dict[str, Any], *, is_alone: bool, in_place: bool
) -> tuple[Any, ...]:
    """Every table of a file. The options are those of `attach`."""
    from workings.tables import TooLargeError, list_tables, with_its_own_types

    def read(**options: Any) -> list[Any]:
        try:
            return list_tables(path, **options)
        except TooLargeError as refusal:
            if not in_place:
                raise
            return [open_in_place(path, refusal, options)]

    return tuple(read(**reading) if is_alone else with_its_own_types(read, reading))


def _text_table(plain: Attachment, tables: Callable[[], tuple[Any, ...]]) -> Attachment:
    """Only its looks say that it is a table, so one that can't be read so is still a file."""
    try:
        return dataclasses.replace(plain, kind="table", tables=tables())
    except UsageError as error:
        return dataclasses.replace(plain, warnings=(f"It is not loaded as a table. {error}",))


def _document(plain: Attachment, reading: dict[str, Any]) -> Attachment:
    try:
        document = read_document(plain.path, encoding=reading.get("encoding"))
    except UsageError as error:
        if plain.path.suffix.lower() not in TEXT_ENDINGS:
            raise
        # A huge log, say, which a program can still open.
        return dataclasses.replace(plain, warnings=(f"Only the program can read it. {error}",))
    return dataclasses.replace(plain, kind="document", documents=(document,))


def _archive(plain: Attachment, reading: dict[str, Any]) -> Attachment:
    from workings.tables import NoTablesError, is_plain_table, open_archive

    documents, warnings, sha256 = list[Document](), list[str](), sha256_of(plain.path)
    with open_archive(plain.path, reading.get("max_file_mb")) as archive:
        names = [n for n in archive.names if n.lower().endswith((".pdf", ".docx", *TEXT_ENDINGS))]
        for name in names:
            try:
                with archive.unpacked(name) as file:
                    if is_plain_table(file):
                        continue
                    if len(documents) + len(warnings) == _MOST_DOCUMENTS:
                        warnings.append(f"Only its first {_MOST_DOCUMENTS} documents are read.")
                        break
                    read = read_document(file)
            except UsageError as error:
                warnings.append(str(error))
            else:
                documents.append(
                    dataclasses.replace(read, path=plain.path, sha256=sha256, member=name)
                )
    try:
        tables = tables_in(plain.path, reading, is_alone=True, in_place=False)
    except NoTablesError as error:
        tables, warnings = (), [*warnings, *error.failures[:_MOST_DOCUMENTS]]
    return dataclasses.replace(
        plain, kind="archive", tables=tables, documents=(*documents,), warnings=(*warnings,)
    )
