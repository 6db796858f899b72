"""One subcommand a file, each with a `command` in it. Read `ask.py` first."""
