"""Reading a program's Python or SQL without running it. Read `flow.py` first."""
