"""From the files that a client names to a program's tables, files, documents and database."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from workings.core.errors import UsageError
from workings.core.files import PrivateFolder
from workings.inputs import Attachment, as_arguments, attach, named_apart
from workings.integrations.mcp.folders import Folders

_MOST_TABLES_DESCRIBED = 8


class Data:
    """Private copies of some files, which last until `close`, and what was read from them."""

    def __init__(self, folders: Folders, names: Sequence[str], *, as_tables: bool = True) -> None:
        self._unread: list[str] = []
        self._folder = PrivateFolder("mcp") if names else None
        try:
            self._paths = folders.copy(names, self._folder.path) if self._folder else []
            attached = [each for path in self._paths if as_tables and (each := self._attach(path))]
            self._arguments = as_arguments(named_apart(attached))
            self._warnings = [
                w.replace(str(a.path), a.path.name) for a in attached for w in a.warnings
            ]
        except BaseException:
            self.close()
            raise

    def for_program(self) -> dict[str, Any]:
        """The arguments of `Sandbox.run`."""
        files = {path.name: path for path in self._paths}
        return {"files": files, "tables": self._arguments.get("tables", {})}

    def for_question(self) -> dict[str, Any]:
        """The arguments of `Solver.ask`."""
        if self._unread:
            raise UsageError(f"{self._unread[0]} Or read the file yourself, with run.")
        return self._arguments

    def described(self) -> list[str]:
        """What a model needs to know of each table, to write a right program."""
        described, tables = [], list(self._arguments.get("tables", {}).values())
        if tables:
            from workings.tables import describe

            described = [describe(table) for table in tables[:_MOST_TABLES_DESCRIBED]]
        if rest := [table.name for table in tables[_MOST_TABLES_DESCRIBED:]]:
            described.append(f"More tables: {', '.join(rest)}.")
        described += self._warnings
        return described + [f"{reason} It is there as a file only." for reason in self._unread]

    def close(self) -> None:
        """Delete the copies."""
        if self._folder:
            self._folder.close()

    def _attach(self, path: Path) -> Attachment | None:
        try:
            return attach(path)
        except UsageError as error:
            self._unread.append(str(error).replace(str(path), path.name))
            return None
