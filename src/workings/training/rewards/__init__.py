"""What a model's reply is worth, judged by running it. Read `reward.py` first."""

from workings.training.rewards.judging import Judge
from workings.training.rewards.reward import Reward

__all__ = ["Judge", "Reward"]
