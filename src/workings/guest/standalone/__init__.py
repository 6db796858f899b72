"""A process that runs programs with no fork server, on any system. Read `serving.py` first."""

STDOUT, STDERR, UNLOAD = range(40, 43)  # kinds of frame, beside those of `wire.py`
