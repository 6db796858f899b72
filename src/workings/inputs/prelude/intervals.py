# DuckDB hands an interval to Python with 30 days for each month, so one with months stays text.
from typing import Any


def _duckdb_rows(connection: Any, statement: Any, parameters: Any) -> tuple[list[str], list[Any]]:
    result = connection.execute(statement, parameters)
    names = [column[0] for column in result.description or ()]
    spans = [str(column[1]) == "INTERVAL" for column in result.description or ()]
    if statement.type.name != "SELECT" or not any(spans):
        return names, result.fetchall()
    result.abort()
    columns = (
        f"{{'span': #{n}, 'text': if(year(#{n}) OR month(#{n}), #{n}::VARCHAR, NULL)}}"
        if is_span
        else f"#{n}"
        for n, is_span in enumerate(spans, 1)
    )
    rows = connection.sql(statement, params=parameters).project(", ".join(columns)).fetchall()
    return names, [
        [
            cell["text"] or cell["span"] if is_span else cell
            for cell, is_span in zip(row, spans, strict=True)
        ]
        for row in rows
    ]
