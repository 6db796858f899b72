"""Where SQLite and DuckDB would silently give a wrong value.

SQL programs import these files. Python's `query()` and exported scripts get them as text, so each
imports nothing else of Workings.
"""

AS_ROWS = "_rows"  # as `value_from`, it asks for the names of the columns and the rows themselves
