"""From the files that a client names to a program's tables, files and database."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from workings.core.errors import UsageError
from workings.inputs import file_engine, named_apart
from workings.integrations.mcp.folders import Folders

if TYPE_CHECKING:
    from workings.tables import Table

_MOST_TABLES_DESCRIBED = 8


class Data:
    """Private copies of some files, which last until `close`, and the tables in them."""

    def __init__(self, folders: Folders, names: Sequence[str], *, as_tables: bool = True) -> None:
        self._files: dict[str, Path] = {}
        self._tables: dict[str, Table] = {}
        self._unread: list[str] = []
        self._folder = tempfile.TemporaryDirectory(prefix="workings-") if names else None
        try:
            for path in folders.copy(names, Path(self._folder.name)) if self._folder else ():
                self._files[path.name] = path
                if as_tables:
                    self._read(path)
        except BaseException:
            self.close()
            raise

    def for_program(self) -> dict[str, Any]:
        """The arguments of `Sandbox.run`."""
        return {"files": self._files, "tables": self._tables}

    def for_question(self) -> dict[str, Any]:
        """The arguments of `Solver.ask`."""
        if self._unread:
            raise UsageError(f"{self._unread[0]} Or read the file yourself, with run.")
        read = {table.source for table in self._tables.values()}
        files = {name: path for name, path in self._files.items() if str(path) not in read}
        db = next((files.pop(name) for name in list(files) if file_engine(files[name])), None)
        return {"tables": self._tables or None, "files": files or None, "db": db}

    def described(self) -> list[str]:
        """What a model needs to know of each table, to write a right program."""
        if not (self._tables or self._unread):
            return []
        from workings.tables import describe

        tables = list(self._tables.values())
        described = [describe(table) for table in tables[:_MOST_TABLES_DESCRIBED]]
        if rest := [table.name for table in tables[_MOST_TABLES_DESCRIBED:]]:
            described.append(f"More tables: {', '.join(rest)}.")
        return described + [f"{reason} It is there as a file only." for reason in self._unread]

    def close(self) -> None:
        """Delete the copies."""
        if self._folder:
            self._folder.cleanup()

    def _read(self, path: Path) -> None:
        from workings.tables import is_table_file, read_tables

        try:
            found = read_tables(path) if is_table_file(path) else []
        except UsageError as error:
            self._unread.append(str(error).replace(str(path), path.name))
            return
        self._tables |= {table.name: table for table in named_apart(found, taken=self._tables)}
