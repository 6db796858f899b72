"""Values to and from JSON, as both the host and the sandbox use it. Read `encoding.py` first."""
