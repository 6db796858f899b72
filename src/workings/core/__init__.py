"""Private: the types that every package shares. Read `answers.py`, then `steps.py`."""
