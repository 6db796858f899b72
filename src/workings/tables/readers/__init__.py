"""From the bytes of each file format to rows of cells. Read `delimited.py` first."""
