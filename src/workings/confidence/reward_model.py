"""A learned estimate of whether a program answers its question. `workings train reward` fits it."""

import functools
import json
import math
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from workings.confidence.program_features import features_of
from workings.core.errors import UsageError
from workings.core.files import read_text

VERSION = 1
_FORMAT = "workings reward model"
_LARGEST_WEIGHT = 1e6


@dataclass(frozen=True, slots=True)
class RewardModel:
    """A logistic regression. Its file is JSON, so opening a stranger's runs nothing.

    Attributes:
        usual: The share of right programs among those that it learnt from.
    """

    weights: Mapping[str, float]
    bias: float
    usual: float

    def chance(self, question: str, program: str, value: Any, context: str = "") -> float:
        """How likely a program that ran to this value is to be right."""
        return self.chance_of(features_of(question, program, value, context).values)

    def chance_of(self, features: Mapping[str, float]) -> float:
        """The same, from its features."""
        odds = self.bias + sum(self.weights.get(name, 0) * size for name, size in features.items())
        return 1 / (1 + math.exp(-max(-30, min(odds, 30))))

    def as_text(self) -> str:
        """What its file holds."""
        numbers = {"bias": self.bias, "usual": self.usual, "weights": self.weights}
        return json.dumps({"format": _FORMAT, "version": VERSION, **numbers}, indent=1) + "\n"


def read_reward_model(path: str) -> RewardModel:
    """Read a reward model's file.

    Raises:
        UsageError: It is missing, is something else, or is from a later version of Workings.
    """
    return _parsed(read_text(os.path.expanduser(path), what="the reward model", max_mb=64), path)


@functools.lru_cache(maxsize=2)  # a vote reads it for each question
def _parsed(text: str, path: str) -> RewardModel:
    try:
        data = json.loads(text)
        if data["format"] == _FORMAT and data["version"] > VERSION:
            raise UsageError(f"{path} is from a later version of Workings. Upgrade Workings.")
        model = RewardModel(data["weights"], data["bias"], data["usual"])
        numbers = (model.bias, *model.weights.values())
        are_sound = all(abs(each) < _LARGEST_WEIGHT for each in numbers) and 0 <= model.usual <= 1
        if data["format"] == _FORMAT and are_sound:
            return model
    except (json.JSONDecodeError, LookupError, TypeError, AttributeError, RecursionError):
        pass
    raise UsageError(f"{path} is not a reward model. 'workings train reward' writes one.")
