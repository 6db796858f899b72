"""The values of a column, for the checks of what a program tests it for."""

from collections.abc import Sequence
from typing import Any

from workings.checks import ColumnValues
from workings.inputs.databases.schema import Relation
from workings.inputs.tables import InputTable


def values_of(
    tables: Sequence[InputTable], relations: Sequence[Relation], name: str
) -> ColumnValues:
    """What all the columns of this name hold, as far as that is known."""
    values: list[Any] = []
    complete, has_gaps = True, False
    for table in tables:
        for column in table.profile.columns:
            if column.name.lower() != name.lower():
                continue
            if column.kind not in ("text", "integer", "decimal"):
                return ColumnValues([])
            complete &= table.frame is not None
            has_gaps |= bool(column.missing)
            if column.categories or table.frame is None:
                values += column.categories or ()
            else:
                values += table.frame[column.name].dropna().unique().tolist()
    for relation in relations:
        for stored in relation.columns:
            if stored.name.lower() == name.lower():
                values += stored.values
                complete &= stored.complete
    return ColumnValues(values, complete, has_gaps)
