"""Where SQLite and DuckDB would silently give a wrong value.

SQL programs import these files. Python's `query()` and exported scripts get them as text, so each
imports nothing else of Workings.
"""
