"""Private: the fork server in a virtual machine. Read `backend.py` first."""

from workings.sandbox.backends.microvm.backend import MicroVMBackend

__all__ = ["MicroVMBackend"]
