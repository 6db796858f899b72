"""The audit of an answer about data: try the other choice, and speak only if the value changes.

Read `probe.py` first, then `auditor.py`. The probes are in `python/` and `sql/`.
"""

from workings.confidence.audit.auditor import Audit
from workings.confidence.audit.comparison import is_empty, is_same
from workings.confidence.audit.entry import audit, audited, earlier_cells_needed

__all__ = ["Audit", "audit", "audited", "earlier_cells_needed", "is_empty", "is_same"]
