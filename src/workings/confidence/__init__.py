"""Private: whatever runs more to judge an answer: voting, verifying and the audit.

Read `ensemble.py` first.
"""

from workings.confidence.ensemble import settle

__all__ = ["settle"]
