"""The engine that stays loaded between commands, in a process of its own.

Read `client.py` first. It starts `server.py` when none is running, and `address.py` says where the
two meet. A connection carries one request, as a line of JSON, and then lines of JSON in reply.
"""
