"""Private: the host's side of the fork server, for every backend that can launch one."""

from workings.sandbox.forkserver.backend import ForkBackend
from workings.sandbox.forkserver.exchange import pack_table
from workings.sandbox.forkserver.launch import BOOT, ENVIRONMENT, Launch

__all__ = ["BOOT", "ENVIRONMENT", "ForkBackend", "Launch", "pack_table"]
