"""Comparing new data with what a program relied on, before it gives a quietly wrong total.

Read `entry.py` first. `structure.py`, `categories.py`, `periods.py` and `positions.py` each look
for one kind of change.
"""

from workings.records.replay.drift.entry import Drift
from workings.records.replay.drift.trials import Trials

__all__ = ["Drift", "Trials"]
