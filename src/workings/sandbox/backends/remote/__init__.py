"""Private: programs run on a Workings server, and their tools here."""

from workings.sandbox.backends.remote.backend import RemoteBackend

__all__ = ["RemoteBackend"]
