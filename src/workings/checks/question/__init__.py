"""Reading a question for what it gives and asks. Read `parser.py` first."""
