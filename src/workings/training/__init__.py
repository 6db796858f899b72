"""Rewards from running a model's programs, for TRL and verl. They need no PyTorch.

The names in `__all__` are public. Read `rewards/reward.py` first.
"""

from workings.training.rewards.reward import execution_reward
from workings.training.rewards.verl import compute_score

__all__ = ["compute_score", "execution_reward"]
