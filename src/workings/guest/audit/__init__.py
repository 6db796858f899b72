"""The part of the audit that runs beside a Python program, and watches what it does to its rows.

Read `watcher.py` first. What it reports is untrusted, like anything else from the sandbox.
"""
