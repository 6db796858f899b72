"""How much of this machine the engine may use."""

import contextlib
import math
import os
import sys
from pathlib import Path

from workings.core.errors import UsageError

OPENMP_MEND = "Install the OpenMP library: apt install libgomp1, or dnf install libgomp."


def thread_count() -> int:
    """`WORKINGS_THREADS`, or else every core that this process may use."""
    if setting := os.environ.get("WORKINGS_THREADS"):
        if not setting.isdecimal() or not 1 <= int(setting[:5]) <= 512:
            raise UsageError(f"WORKINGS_THREADS is '{setting}'. Set it to a number from 1 to 512.")
        return int(setting)
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    with contextlib.suppress(OSError, ValueError):  # a container's quota, if there is one
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        cores = min(cores, math.ceil(int(quota) / int(period)))
    return cores


def largest_pool() -> int:
    """The most tokens that the engine may hold at once."""
    with contextlib.suppress(AttributeError, ValueError, OSError):
        if os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") >= 12 * 2**30:
            return 16384
    return 8192
