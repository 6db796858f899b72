"""From cells to typed columns of numbers, dates and text. Read `columns.py` first."""
