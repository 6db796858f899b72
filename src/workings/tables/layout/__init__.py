"""Where a table lies among the rows: its header, body and totals. Read `header.py` first."""
