"""What the commands print and write. Read `terminal.py` first."""
