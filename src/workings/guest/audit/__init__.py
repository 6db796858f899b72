"""The part of the audit that runs beside a Python program. Read `watcher.py` first."""
