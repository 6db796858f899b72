"""Rewards from running a model's programs, for TRL and verl. They need no PyTorch.

The names in `__all__` are public. Read `rewards/reward.py` first.
"""

from workings.training.rewards.reward import compute_score, execution_reward

__all__ = ["compute_score", "execution_reward"]
