# Left to itself, pandas turns whole numbers into floats beside a gap or a float.
from typing import Any


def exact_column(cells: list[Any]) -> Any:
    """A Series of a query's cells, in which every whole number keeps its digits."""
    import pandas

    kinds = {type(cell) for cell in cells}
    largest = max((abs(cell) for cell in cells if type(cell) is int), default=0)
    if kinds == {int, type(None)}:
        return pandas.Series(cells, dtype="Int64" if largest < 2**63 else object)
    return pandas.Series(cells, dtype=object if float in kinds and largest > 2**53 else None)
