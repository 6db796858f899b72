"""Private: whatever runs more to judge an answer: voting, verifying and the audit.

Read `ensemble.py` first.
"""

from workings.confidence.audit import Audit, audited
from workings.confidence.audit import audit as audit_answer
from workings.confidence.ensemble import settle
from workings.confidence.program_features import Features, features_of
from workings.confidence.reward_model import RewardModel, read_reward_model
from workings.confidence.tally import FLAGGED_WEIGHT

__all__ = [
    "FLAGGED_WEIGHT",
    "Audit",
    "Features",
    "RewardModel",
    "audit_answer",
    "audited",
    "features_of",
    "read_reward_model",
    "settle",
]
