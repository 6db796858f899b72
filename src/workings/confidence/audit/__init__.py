"""The audit of an answer about data: try the other choice, and speak only if the value changes.

Read `probe.py` first, then `auditor.py`. The probes are in `python/` and `sql/`.
"""

from workings.confidence.audit.auditor import Audit
from workings.confidence.audit.comparison import is_empty, is_same
from workings.confidence.audit.entry import audit, audited
from workings.confidence.audit.reruns import is_one_query

__all__ = ["Audit", "audit", "audited", "is_empty", "is_one_query", "is_same"]
