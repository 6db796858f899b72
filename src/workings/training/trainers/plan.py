"""What a training run is asked to do, and how it is watched."""

import hashlib
import json
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from workings.core.errors import UsageError
from workings.evals import Problem
from workings.models import HubModel


@dataclass(frozen=True, slots=True, kw_only=True)
class Plan:
    """The settings that both trainers have.

    Attributes:
        model: The model to start from: a folder, or a hub repository.
        batch_size: Examples or problems in a step, on each device.
        trl: Further fields of TRL's configuration.
        dev: Problems on which the model is tried as it learns.
    """

    model: str
    learning_rate: float
    batch_size: int
    rank: int
    seed: int
    checkpoint_every: int
    trl: Mapping[str, Any] = field(default_factory=dict)
    dev: tuple[Problem, ...] = ()

    def fixed(self) -> dict[str, Any]:
        """The settings that a resumed run must share."""
        names = ("model", "learning_rate", "batch_size", "rank", "seed", "trl")
        return {name: getattr(self, name) for name in names}


@dataclass(frozen=True, slots=True, kw_only=True)
class Watcher:
    """Follows a run.

    Attributes:
        on_start: Gets the number of steps that are done, and of all.
        on_step: Gets a step's number and its figures.
        on_end: Gets the figures of every step.
    """

    on_start: Callable[[int, int], None] = lambda done, total: None
    on_step: Callable[[int, Mapping[str, float]], None] = lambda step, figures: None
    on_end: Callable[[Sequence[Mapping[str, float]]], None] = lambda steps: None


def trainable(name: str) -> str:
    """Return the folder or repository that a model's name means, without the network.

    Raises:
        UsageError: It has no weights that can be trained.
    """
    where = name.removeprefix("local:")
    path = Path(os.path.abspath(os.path.expanduser(where)))
    if os.path.isfile(path / "config.json"):
        return str(path)
    if os.path.isfile(path / "training.json"):
        raise UsageError(f"The run in {where} is not finished. Run its command again to resume it.")
    found = None if os.path.exists(path) else HubModel.parse(where)
    if found and not (found.file or found.quantisation):
        return found.repo
    raise UsageError(
        f"Can't train '{name}'. Name a folder as Transformers saves it, or a repository of one, "
        "such as local:HuggingFaceTB/SmolLM2-135M-Instruct. A GGUF file can't be trained."
    )


def digest(data: Any) -> str:
    """A short hash of JSON data."""
    return hashlib.sha256(json.dumps(data).encode()).hexdigest()[:16]
