# Exact money, and queries whose rows come back as dicts. It needs no pandas, so Monty can run it.
from decimal import ROUND_HALF_UP, Decimal
from typing import Any


def as_decimal(value: Any) -> Any:
    """A number as the Decimal that was written."""
    return Decimal("NaN" if value is None else str(value))


def round_money(value: Any, places: int = 2) -> Any:
    """Round to the cent, halves away from zero, whatever noise floats have left."""
    if isinstance(value, dict):
        return {key: round_money(each, places) for key, each in value.items()}
    if isinstance(value, (list, tuple)):
        return [round_money(each, places) for each in value]
    if isinstance(value, bool) or not isinstance(value, (int, float, Decimal)):
        return value
    exact = Decimal(f"{value:.15g}") if isinstance(value, float) else Decimal(value)
    cent = Decimal(1).scaleb(-places)
    return exact.quantize(cent, rounding=ROUND_HALF_UP) if exact.is_finite() else value


def _rows_query(send: Any) -> Any:
    def query(sql: str, table: bool = False) -> Any:
        found = send(sql, None)
        if table:  # for Workings' own queries, whose result it turns into a DataFrame
            return {"__table__": found}
        names = found["columns"]
        if len(set(names)) < len(names):
            raise ValueError("Two of the query's columns have one name. Rename one with AS.")
        return [{name: row[n] for n, name in enumerate(names)} for row in found["rows"]]

    return query
