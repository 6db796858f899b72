"""SQLite, DuckDB and PostgreSQL databases. Read `database.py` first."""
