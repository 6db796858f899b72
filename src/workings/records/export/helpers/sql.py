from typing import Any

from workings.guest.sql.columns import exact_column as _exact_column
from workings.guest.sql.duckdb_rows import fetch_rows as _fetch_rows


def _duckdb(frames: dict[str, Any], databases: dict[str, str], views: str) -> Any:
    """A function that runs SQL in DuckDB, over the frames and the attached databases."""
    import duckdb

    connection = duckdb.connect(config={"threads": 1})
    for name, frame in frames.items():
        connection.register(name, frame.reset_index() if any(frame.index.names) else frame)
    for alias, path in databases.items():
        connection.execute(f"ATTACH '{path}' AS \"{alias}\" (READ_ONLY)")
    schemas = ",".join(f'"{alias}".main' for alias in ("memory", *databases))
    connection.execute(f"SET search_path = '{schemas}'; {views}")

    def run(sql: str, _shape: Any = _sql_value, **variables: Any) -> Any:
        for name, value in variables.items():
            connection.execute(f'SET VARIABLE "{name}" = ?', [value])
        found = None
        for statement in connection.extract_statements(sql):
            wanted = {name: variables[name] for name in statement.named_parameters}
            names, rows = _fetch_rows(connection, statement, wanted or None)
            if statement.type.name == "SELECT" or names not in ([], ["Count"], ["Success"]):
                found = _shape(names, rows)
        return found

    return run


def _sqlite(frames: dict[str, Any], databases: dict[str, str]) -> Any:
    """The same in SQLite."""
    import sqlite3

    connection = sqlite3.connect(":memory:", isolation_level=None)
    for alias, path in databases.items():
        connection.execute(f'ATTACH ? AS "{alias}"', [path])
    for name, frame in frames.items():
        frame.to_sql(name, connection, index=any(frame.index.names))

    def run(sql: str, _shape: Any = _sql_value, **variables: Any) -> Any:
        found, statement = None, ""
        for piece in f"{sql}\n".split(";"):
            statement += f"{piece};"
            if sqlite3.complete_statement(statement):
                cursor, statement = connection.execute(statement, variables), ""
                if cursor.description:
                    found = _shape([each[0] for each in cursor.description], cursor.fetchall())
        return found

    return run


def _sql_value(names: list[str], rows: list[Any]) -> Any:
    """One cell as itself, and more as a DataFrame."""
    import pandas

    if len(rows) == len(names) == 1:
        return rows[0][0]
    columns = {n: _exact_column([row[n] for row in rows]) for n in range(len(names))}
    return pandas.DataFrame(columns).set_axis(names, axis=1)


def _columns_and_rows(names: list[str], rows: list[Any]) -> dict[str, Any]:
    return {"columns": names, "rows": rows}
