# Queries, whose rows come back as a DataFrame.
from decimal import Decimal
from typing import Any

import pandas as pd

from workings.guest.sql.columns import exact_column as _exact_column
from workings.guest.sql.duckdb_rows import fetch_rows as _fetch_rows
from workings.guest.sql.sqlite_quotes import check_quotes as _check_quotes


def _by_database(own: Any, others: list[tuple[list[str], Any]]) -> Any:
    named = {name: each for names, each in others for name in names}

    def query(*arguments: Any, database: str = "", **more: Any) -> Any:
        return named.get(database, own)(*arguments, **more)

    return query


def _sqlite_query(path: str, attached: dict[str, str] | None = None) -> Any:
    import sqlite3
    from urllib.parse import quote

    address = "file:{}?mode=ro&immutable=1"
    connection = sqlite3.connect(address.format(quote(path)), uri=True)
    for alias, other in (attached or {}).items():
        connection.execute(f'ATTACH ? AS "{alias}"', [address.format(quote(other))])

    def query(sql: str, parameters: Any = ()) -> pd.DataFrame:
        _check_quotes(connection, sql, parameters)
        cursor = connection.execute(sql, parameters)
        return _frame([column[0] for column in cursor.description or ()], cursor.fetchall())

    return query


def _duckdb_query(statements: list[str]) -> Any:
    import duckdb

    connection = duckdb.connect(
        config={
            "threads": 1,
            "async_threads": 0,
            "memory_limit": "512MB",
            "temp_directory": ".spill",
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
        }
    )
    for statement in statements:
        connection.execute(statement)

    def query(sql: str, parameters: Any = None) -> pd.DataFrame:
        *before, last = connection.extract_statements(sql)
        for statement in before:
            connection.execute(statement)
        return _frame(*_fetch_rows(connection, last, parameters))

    return query


def _postgres_query(send: Any) -> Any:
    return lambda sql, parameters=None: _frame(**send(sql, parameters))


def _postgres_value(result: dict[str, Any]) -> Any:
    if len(result["rows"]) == len(result["columns"]) == 1:
        return result["rows"][0][0]
    return _frame(**result, floats=False)


def _frame(columns: list[str], rows: list[Any], floats: bool = True) -> pd.DataFrame:
    cells = {n: _typed([row[n] for row in rows], floats) for n in range(len(columns))}
    return pd.DataFrame(cells).set_axis(columns, axis=1)


def _typed(cells: list[Any], floats: bool) -> Any:
    """As in a table from a file: decimals are floats unless that would lose a digit."""
    kinds = {type(cell) for cell in cells}
    is_decimal = floats and kinds - {type(None)} == {Decimal}
    if is_decimal and all(c is None or Decimal(str(float(c))) == c for c in cells):
        return pd.Series(cells, dtype="float64")
    return _exact_column(cells)
