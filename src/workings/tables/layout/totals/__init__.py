"""Rows that sum up others. Read `deciding.py` first, then `evidence.py`."""

from workings.tables.layout.totals.deciding import without_totals

__all__ = ["without_totals"]
