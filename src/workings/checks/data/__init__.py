"""Signs that a program misused the user's data. Read `misuse.py` first."""
