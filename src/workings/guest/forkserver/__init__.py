"""The process that forks and supervises runs. Read `server.py`, then `worker.py`."""
