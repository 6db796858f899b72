"""Private: whatever runs more to judge an answer: voting, verifying and the audit.

Read `ensemble.py` first.
"""

from workings.confidence.audit import Audit, audited
from workings.confidence.audit import audit as audit_answer
from workings.confidence.ensemble import settle

__all__ = ["Audit", "audit_answer", "audited", "settle"]
