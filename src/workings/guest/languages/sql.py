"""SQL, in DuckDB. If a SQLite database is among the files, it runs there instead."""

import datetime
import os
import re
import sqlite3
import sys
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import duckdb
import pandas

from ..codec.encoding import encode
from ..sql import AS_ROWS
from ..sql.columns import exact_column
from ..sql.duckdb_rows import fetch_rows
from ..sql.sqlite_quotes import check_quotes
from ..wire import InputError
from . import ROUNDED, BaseInterpreter, Cell, Report, failures

_MAX_ROWS = 2_000_000
_EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)
_SETTINGS: dict[str, Any] = {
    "threads": 1,
    "async_threads": 0,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "temp_directory": ".spill",
}
_RETURNS_ROWS = re.compile("SELECT|EXPLAIN|CALL|PRAGMA|EXECUTE")
_REFUSAL = re.compile(
    "(?i)read-?only|Permission denied|not permitted|not authorized|authorization denied"
    "|configuration has been locked"
)
_Rows = tuple[list[str], list[tuple[Any, ...]]]  # the columns' names, and the rows


class Interpreter(BaseInterpreter):
    def open(self, tables: dict[str, Any], files: list[str], *, session: bool) -> None:
        self._variables: dict[str, Any] = {}
        frames = {name: _as_table(frame) for name, frame in tables.items()}
        lite = [name for name in files if _header(name).startswith(b"SQLite format 3")]
        duck = [name for name in files if _header(name)[8:12] == b"DUCK"]
        memory_mb = self._config["memory_mb"] // 2
        try:
            self._engine = SQLite(lite, frames) if lite else DuckDB(duck, frames, memory_mb)
        except (duckdb.Error, sqlite3.Error, pandas.errors.DatabaseError, OverflowError) as error:
            if not (given := [*lite, *duck, *frames]):
                raise
            why = error.__cause__ or error  # pandas only says that it failed
            raise InputError(f"SQL can't open {', '.join(given)}: {why}") from error

    def bind(self, variables: dict[str, Any], tools: dict[str, Callable[..., Any]]) -> None:
        self._variables.update(variables)

    def run(self, cell: Cell) -> Report:
        try:
            found = self._engine.query(cell, self._variables)
        except (duckdb.Error, sqlite3.Error) as error:
            return _describe(error, cell.code)
        if found is None:
            return {}
        names, rows = found
        if len(rows) > _MAX_ROWS:
            problem = f"The query gives over {_MAX_ROWS:,} rows. Aggregate them, or add a LIMIT."
            return {"status": "output_limit", "error": problem}
        if cell.value_from == AS_ROWS:
            return {"source": "expression", "value": encode({"columns": names, "rows": rows})}
        if len(rows) == len(names) == 1:
            return {"source": "expression", "value": encode(rows[0][0])}
        columns = {n: exact_column([row[n] for row in rows]) for n in range(len(names))}
        return {
            "source": "expression",
            "value": encode(pandas.DataFrame(columns).set_axis(names, axis=1)),
        }


class DuckDB:
    def __init__(self, databases: list[str], frames: dict[str, Any], memory_mb: int) -> None:
        self.connection = duckdb.connect(config=_SETTINGS | {"memory_limit": f"{memory_mb}MB"})
        for name, frame in frames.items():
            self.connection.register(name, frame)
        aliases = [_alias(name) for name in databases]
        for name, alias in zip(databases, aliases, strict=True):
            self.connection.execute(f"ATTACH {_text(name)} AS {alias} (READ_ONLY)")
        if aliases:
            path = ",".join(["memory.main", *(f"{alias}.main" for alias in aliases)])
            self.connection.execute(f"SET search_path = {_text(path)}")

    def query(self, cell: Cell, variables: dict[str, Any]) -> _Rows | None:
        statements = self.connection.extract_statements(cell.code)
        self._pin(cell)
        for name, value in variables.items():
            self._set_variable(name, value, is_used=bool(re.search(rf"[$']{name}\b", cell.code)))
        found = None
        for statement in statements:
            wanted = {
                name: variables[name] for name in statement.named_parameters & variables.keys()
            }
            names, rows = fetch_rows(self.connection, statement, wanted or None, _MAX_ROWS + 1)
            # A PIVOT has no statement type of its own; what changes a table gives only a count.
            is_query = _RETURNS_ROWS.match(statement.type.name)
            if is_query or names not in ([], ["Count"], ["Success"]):
                found = names, rows
        return found

    def _set_variable(self, name: str, value: Any, *, is_used: bool) -> None:
        try:
            self.connection.execute(f'SET VARIABLE "{name}" = ?', [value])
        except duckdb.Error:  # it has no such type
            if is_used:
                raise
            return
        if is_used and isinstance(value, int | Decimal) and value == value:
            ((held,),) = self.connection.execute("SELECT getvariable(?)", [name]).fetchall()
            if isinstance(held, float) and Decimal(repr(held)) != value:
                print(ROUNDED.format(str(value)[:100], "DuckDB"), file=sys.stderr)

    def _pin(self, cell: Cell) -> None:
        """Shadow the functions that read the clock, and seed `random()`."""
        code = cell.code.lower()
        if re.search("random|sample|uuid", code):
            self.connection.execute("SELECT setseed(?)", [cell.seed % 2**32 / 2**32])
        if re.search("now|today|current_|localtime", code):
            zone = datetime.timezone(datetime.timedelta(seconds=cell.utc_offset))
            now = (_EPOCH + datetime.timedelta(microseconds=cell.now // 1000)).astimezone(zone)
            instant, day = f"TIMESTAMPTZ '{now}'", f"DATE '{now.date()}'"
            macros = dict.fromkeys(
                ("now", "get_current_timestamp", "transaction_timestamp"), instant
            )
            macros |= {"today": day, "current_date": day}
            macros["current_localtimestamp"] = f"TIMESTAMP '{now.replace(tzinfo=None)}'"
            for name, body in macros.items():
                self.connection.execute(f'CREATE OR REPLACE TEMP MACRO "{name}"() AS {body}')


class SQLite:
    def __init__(self, databases: list[str], frames: dict[str, Any]) -> None:
        from urllib.parse import quote

        self._rounded: Decimal | None = None
        sqlite3.register_adapter(Decimal, self._as_float)
        first, *others = [f"file:{quote(name)}?mode=ro&immutable=1" for name in databases]
        # Tables go in a database in memory, so then every file is attached beside it.
        main = "file::memory:" if frames else first
        self.connection = sqlite3.connect(main, uri=True, isolation_level=None)
        named = list(zip(databases, [first, *others], strict=True))
        for name, address in named if frames or others else []:
            self.connection.execute(f"ATTACH ? AS {_alias(name)}", [address])
        for name, frame in frames.items():
            frame.to_sql(name, self.connection, index=False)

    def query(self, cell: Cell, variables: dict[str, Any]) -> _Rows | None:
        found, statement = None, ""
        for piece in f"{cell.code}\n".split(";"):
            statement += f"{piece};"
            if sqlite3.complete_statement(statement):
                check_quotes(self.connection, statement, variables)
                cursor, statement = self.connection.execute(statement, variables), ""
                if cursor.description:
                    found = (
                        [each[0] for each in cursor.description],
                        cursor.fetchmany(_MAX_ROWS + 1),
                    )
        if statement:
            self.connection.execute(statement)  # says what is wrong with it
        if self._rounded is not None:
            print(ROUNDED.format(self._rounded, "SQLite"), file=sys.stderr)
        return found

    def _as_float(self, number: Decimal) -> float:
        """SQLite has no decimals: its own DECIMAL columns hold floats."""
        if number.is_finite() and Decimal(repr(float(number))) != number:
            self._rounded = number
        return float(number)


def _as_table(frame: Any) -> Any:
    """With any named index as columns, and as text what `to_period` and `cut` make."""
    frame = frame.reset_index() if any(frame.index.names) else frame.copy(deep=False)
    for n, dtype in enumerate(frame.dtypes):
        kind = dtype.categories.dtype if isinstance(dtype, pandas.CategoricalDtype) else dtype
        if isinstance(kind, pandas.PeriodDtype | pandas.IntervalDtype):
            frame.isetitem(n, frame.iloc[:, n].astype(str))
    return frame


def _header(name: str) -> bytes:
    with open(name, "rb") as file:
        return file.read(16)


def _alias(name: str) -> str:
    stem = re.sub(r"\W", "_", os.path.splitext(name)[0])
    return f'"{stem}_"' if stem.lower() in ("main", "temp", "memory", "system") else f'"{stem}"'


def _text(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _describe(error: Exception, code: str) -> Report:
    text = str(error).strip()
    place = re.search(r"\s*LINE (\d+):", text)
    message = text[: place.start()] if place else text
    status = "runtime_error"
    if isinstance(error, duckdb.ParserException) or message.endswith("syntax error"):
        status = "syntax_error"
    elif isinstance(error, duckdb.OutOfMemoryException):
        status = "memory"
    elif isinstance(error, duckdb.PermissionException) or _REFUSAL.search(message):
        status = "denied"
    line = int(place[1]) if place and code.rstrip().rstrip(";").count(";") == 0 else None
    return failures.failure(status, type(error).__name__, message, code, line)
