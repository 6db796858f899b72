"""Clients' files: saved in the server's own folder, and read once."""

import asyncio
import os
import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Literal

from workings.core.errors import UsageError
from workings.core.text import excerpt
from workings.inputs import file_engine, free_file_name, named_apart
from workings.sandbox import is_safe_name
from workings.server.http.serializers import table_preview

if TYPE_CHECKING:
    from workings.tables import Table


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Upload:
    """A file, and what was read from it.

    Attributes:
        reading: The options of `read_table` that came with it.
        size: Of both, on disk and in memory.
    """

    path: Path
    reading: Mapping[str, Any]
    kind: Literal["table", "file", "database"]
    tables: tuple["Table", ...]
    size: int
    about: dict[str, Any]

    def read_like(self, earlier: Mapping[str, Any]) -> "Table":
        """Read it as an earlier table was read, but for the options that came with it."""
        from workings.tables import read_table

        return read_table(self.path, **self.reading, like=earlier)

    async def close_async(self) -> None:
        await asyncio.to_thread(shutil.rmtree, self.path.parent, ignore_errors=True)


def receive(content: BinaryIO, filename: str, folder: Path, reading: Mapping[str, Any]) -> Upload:
    """Save a file under its bare name, and read it if it is a table.

    Raises:
        UsageError: Its name can't be used, or it is a table that can't be read.
    """
    name = filename.replace("\\", "/").rpartition("/")[2]
    if not is_safe_name(name):
        raise UsageError(f"{excerpt(name, 80)!r} can't name a file. Use one like 'sales.csv'.")
    path = Path(tempfile.mkdtemp(dir=folder), name)
    try:
        with path.open("xb") as file:
            shutil.copyfileobj(content, file)
        return _read(path, reading)
    except BaseException:
        shutil.rmtree(path.parent, ignore_errors=True)
        raise


def _read(path: Path, reading: Mapping[str, Any]) -> Upload:
    from workings.tables import is_table_file, read_tables

    kind: Literal["table", "file", "database"] = "database" if file_engine(path) else "file"
    tables: tuple[Table, ...] = ()
    if is_table_file(path) or reading.get("separator"):
        try:
            kind, tables = "table", tuple(named_apart(read_tables(path, **reading), taken=()))
        except UsageError as error:
            raise UsageError(str(error).replace(f"{path.parent}{os.sep}", "")) from None
    on_disk = path.stat().st_size
    in_memory = sum(int(table.frame.memory_usage(deep=True).sum()) for table in tables)
    previews = [table_preview(table) for table in tables]
    about = {"name": path.name, "bytes": on_disk, "kind": kind, "tables": previews}
    size = on_disk + in_memory
    return Upload(path=path, reading=reading, kind=kind, tables=tables, size=size, about=about)


def as_data(uploads: Mapping[str, Upload]) -> tuple[dict[str, Any], dict[str, str]]:
    """The arguments of `Solver.ask` for these uploads, and the id behind each input's name."""
    data: dict[str, Any] = {"tables": {}, "files": {}, "db": None}
    ids: dict[str, str] = {}
    for id, upload in uploads.items():
        if upload.kind == "table":
            for table in named_apart(upload.tables, taken=tuple(data["tables"])):
                data["tables"][table.name], ids[table.name] = table, id
        elif upload.kind == "database" and data["db"] is None:
            data["db"], ids["db"] = upload.path, id
        else:
            name = free_file_name(upload.path.name, taken=data["files"])
            data["files"][name], ids[name] = upload.path, id
    return {kind: given for kind, given in data.items() if given}, ids
