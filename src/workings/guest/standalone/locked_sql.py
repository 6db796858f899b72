"""SQL where the system confines nothing, so the engine must: it can reach only the given data."""

import os
import sqlite3
from typing import Any

from ..languages import Cell, Report, sql

# Those that describe the schema. Others can name a folder, or lift a limit.
_PRAGMAS = {
    *("table_info", "table_xinfo", "table_list", "database_list", "foreign_key_list"),
    *("index_list", "index_info", "index_xinfo", "collation_list", "function_list"),
    "data_version",  # full-text tables ask for it
}
_REFUSED_FUNCTIONS = {"load_extension", "fts3_tokenizer"}


class Interpreter(sql.Interpreter):
    def open(self, tables: dict[str, Any], files: list[str], *, session: bool) -> None:
        super().open(tables, files, session=session)
        if isinstance(self._engine, sql.SQLite):
            _lock_sqlite(self._engine.connection, self._config["memory_mb"])
        else:
            _lock_duckdb(self._engine.connection, files, self._config["disk_mb"])

    def forget(self) -> None:
        self._engine.connection.close()
        del self._engine

    def run(self, cell: Cell) -> Report:
        os.environ["WORKINGS_TIME_ZONE"] = cell.time_zone or "UTC"
        return super().run(cell)


def _lock_duckdb(connection: Any, files: list[str], disk_mb: int) -> None:
    settings = {
        "allowed_paths": files,
        "allowed_configs": ["TimeZone"],
        "Calendar": "gregorian",  # or it would follow the machine's locale
        "enable_progress_bar": False,
        "max_temp_directory_size": f"{disk_mb}MB",
        "allow_community_extensions": False,
        "allow_persistent_secrets": False,
        "enable_external_access": False,
        "lock_configuration": True,  # last, since nothing can be set after it
    }
    for name, value in settings.items():
        connection.execute(f"SET {name} = ?", [value])


def _lock_sqlite(connection: sqlite3.Connection, memory_mb: int) -> None:
    connection.execute("PRAGMA trusted_schema = OFF")
    connection.execute(f"PRAGMA hard_heap_limit = {memory_mb * 2**20}")
    connection.set_authorizer(_authorise)


def _authorise(action: int, first: str | None, second: str | None, *_: str | None) -> int:
    is_refused = (
        action == sqlite3.SQLITE_ATTACH  # which VACUUM INTO needs too
        or (action == sqlite3.SQLITE_PRAGMA and str(first).lower() not in _PRAGMAS)
        or (action == sqlite3.SQLITE_FUNCTION and str(second).lower() in _REFUSED_FUNCTIONS)
    )
    return sqlite3.SQLITE_DENY if is_refused else sqlite3.SQLITE_OK
