"""Reading an analysis's files, so that their tables keep their names from month to month."""

import contextlib
import dataclasses
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from workings.core.errors import UsageError
from workings.inputs import GIVEN_NAMES, Document, attach, free_name
from workings.workspace.contents import StoredFile, StoredTable
from workings.workspace.matching import best_match, place_of, renamed
from workings.workspace.store import new_id

if TYPE_CHECKING:
    from workings.tables import Table

_FOR_ONE_FILE = ("header", "last_row", "keep_rows", "skip_rows")


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class OpenFile:
    """A stored file, with what was read from it.

    Attributes:
        is_file: Whether a program finds the file itself, as well as any tables from it.
    """

    stored: StoredFile
    path: Path
    tables: tuple["Table", ...]
    documents: tuple[Document, ...]
    is_file: bool
    warnings: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class FileReader:
    """Reads files for an analysis. `max_file_mb` is what one may unpack to."""

    max_file_mb: float

    def read_new(
        self,
        path: Path,
        reading: Mapping[str, Any],
        others: Sequence[StoredFile],
        replaces: StoredFile | None = None,
    ) -> OpenFile:
        """Read a file beside the `others`. One that `replaces` another is read as that was."""
        if replaces is None:
            return self._read(path, reading, others, None, {})
        inherited = {k: v for k, v in replaces.reading.items() if k not in _FOR_ONE_FILE}
        alike = {}
        for old in replaces.tables:
            with contextlib.suppress(UsageError):  # such as a sheet that is gone
                given = {**reading, "like": old.options}
                alike[old.name] = given, self._table(path, given)
        # What a short month's file leaves open, such as the order in dates, the last one settled.
        settled = [{"like": old.options} for old in replaces.tables if old.name in alike]
        for earlier in (inherited, *settled[:1]):
            with contextlib.suppress(UsageError):
                return self._read(path, {**earlier, **reading}, others, replaces, alike)
        return self._read(path, reading, others, replaces, alike)

    def read_edition(
        self, path: Path, reading: Mapping[str, Any], files: Sequence[StoredFile]
    ) -> OpenFile:
        """Read a file in place of the one that it is most like, or else beside them all."""

        def in_place_of(old: StoredFile) -> OpenFile:
            return self.read_new(path, reading, [each for each in files if each is not old], old)

        try:
            new = self.read_new(path, reading, files)
        except UsageError:
            for old in files:  # it may need what was settled for the file that it follows
                with contextlib.suppress(UsageError):
                    if best_match((new := in_place_of(old)).stored, files) is old:
                        return new
            raise
        return in_place_of(found) if (found := best_match(new.stored, files)) else new

    def read_anew(
        self, path: Path, old: StoredFile, reading: Mapping[str, Any], others: Sequence[StoredFile]
    ) -> OpenFile:
        """Read the same file with these options in place of its own."""
        given = old.tables[0].given if len(old.tables) == 1 else None
        if like := (given or old.attached_with).get("like"):  # what the file before it settled
            reading = {**reading, "like": like | {"given": {}}}
        return self._read(path, reading, others, old, {})

    def read_table_anew(self, old: OpenFile, name: str, options: Mapping[str, Any]) -> OpenFile:
        """Read one of a file's tables with the options of an assumption or an alternative."""
        given = {k: v for k, v in options.items() if k not in ("name", "max_file_mb")}
        table = dataclasses.replace(self._table(old.path, given), name=name)
        part = _stored(table, given)
        stored = dataclasses.replace(
            old.stored,
            id=new_id(),
            replaces=old.stored.id,
            reading=table.options["given"] if len(old.tables) == 1 else old.stored.reading,
            tables=tuple(part if each.name == name else each for each in old.stored.tables),
        )
        tables = tuple(table if each.name == name else each for each in old.tables)
        return dataclasses.replace(old, stored=stored, tables=tables)

    def reopen(self, path: Path, stored: StoredFile) -> OpenFile:
        """Read a file as it was read when it was stored."""
        found = attach(path, reading=self._bounded(stored.attached_with), is_alone=True)
        tables = []
        for each in stored.tables:
            table: Table | None
            if each.given is not None:
                table = self._table(path, each.given)
            else:
                table = found.tables[each.index] if found.tables[each.index :] else None
            if table is None or table.options != each.options:  # the reader has changed since
                table = self._table(path, {"like": each.options})
            tables.append(dataclasses.replace(table, name=each.name))
        return OpenFile(
            stored=stored,
            path=path,
            tables=tuple(tables),
            documents=found.documents,
            is_file=found.is_file,
            warnings=found.warnings,
        )

    def _read(
        self,
        path: Path,
        reading: Mapping[str, Any],
        others: Sequence[StoredFile],
        old: StoredFile | None,
        alike: Mapping[str, tuple[dict[str, Any], "Table"]],
    ) -> OpenFile:
        from workings.tables import distinct_names, is_archive

        stem = reading.get("name") or (old.stem if old else path.stem)
        named = dict(reading) if is_archive(path) else {**reading, "name": stem}
        found = attach(path, reading=self._bounded(named), is_alone=True)
        before = old.tables if old and stem == old.stem else ()
        taken = [*GIVEN_NAMES, *(t.name for each in others for t in each.tables)]
        taken += [each.alias for each in others]
        parts, tables = list[StoredTable](), list["Table"]()
        names = _inherited_names(before, found.tables, alike)
        taken += [each.name for each in before]
        for index, table in enumerate(found.tables):
            name, given = names.get(index), None
            is_only = len(found.tables) == 1
            if name and name in alike and (is_only or _lie_together(alike[name][1], table)):
                given, table = alike[name]
            name = name or distinct_names([table.name], taken=taken)[0]
            taken.append(name)
            tables.append(dataclasses.replace(table, name=name))
            parts.append(_stored(tables[-1], given, index))
        stored = StoredFile(
            id=new_id(),
            name=path.name,
            content=path.parent.name,
            kind=found.kind,
            alias=old.alias if old else free_name(path.name, taken),
            stem=stem,
            reading=tables[0].options["given"] if "like" in reading and tables else dict(reading),
            attached_with=named,
            tables=tuple(parts),
            replaces=old.id if old else None,
        )
        return OpenFile(
            stored=stored,
            path=path,
            tables=tuple(tables),
            documents=found.documents,
            is_file=found.is_file,
            warnings=found.warnings,
        )

    def _table(self, path: Path, given: Mapping[str, Any]) -> "Table":
        from workings.tables import read_table

        return read_table(path, **self._bounded(given))

    def _bounded(self, reading: Mapping[str, Any]) -> dict[str, Any]:
        return {**reading, "max_file_mb": self.max_file_mb}


def arguments_for(files: Sequence[OpenFile]) -> dict[str, Any]:
    """The arguments of `Solver.ask`."""
    data: dict[str, Any] = {"tables": {}, "files": {}, "documents": {}, "db": None}
    for file in files:
        alias = file.stored.alias
        data["tables"] |= {table.name: table for table in file.tables}
        if file.stored.kind == "database" and not data["db"]:
            data["db"] = os.fspath(file.path)
        elif file.is_file:
            data["files"][alias] = os.fspath(file.path)
        for each in file.documents:
            data["documents"][f"{alias}/{each.member}" if each.member else alias] = each
    return data


def _inherited_names(
    before: Sequence[StoredTable],
    tables: Sequence["Table"],
    alike: Mapping[str, tuple[dict[str, Any], "Table"]],
) -> dict[int, str]:
    """For each of a file's tables that follows an earlier one, its index and that one's name."""
    if len(before) == len(tables) == 1:
        return {0: before[0].name}
    indexes = {place_of(table.options): index for index, table in enumerate(tables)}
    names: dict[int, str] = {}
    for old in before:
        place = place_of(old.options)
        moved = place_of(alike[old.name][1].options) if old.name in alike else place
        # In place of a sheet that is gone, `like` reads the main one.
        if (index := indexes.get(moved if moved[1] == place[1] else place)) is not None:
            names.setdefault(index, old.name)
    lost = [old for old in before if old.name not in names.values()]
    kept = [old for old in before if old.name in names.values()]
    new = [_stored(table, None, index) for index, table in enumerate(tables) if index not in names]
    return names | renamed(lost, kept, new)


def _lie_together(one: "Table", other: "Table") -> bool:
    return place_of(one.options) == place_of(other.options)


def _stored(table: "Table", given: dict[str, Any] | None, index: int = 0) -> StoredTable:
    columns = tuple(map(str, table.frame.columns))
    return StoredTable(
        name=table.name, columns=columns, index=index, given=given, options=table.options
    )
