"""Fine-tuning and reinforcement learning, with TRL. Read `running.py` first."""

from workings.training.trainers.folder import RunFolder
from workings.training.trainers.frameworks import is_main_process
from workings.training.trainers.plan import Plan, Watcher, trainable
from workings.training.trainers.rl import Practice, reinforce
from workings.training.trainers.sft import fine_tune

__all__ = [
    "Plan",
    "Practice",
    "RunFolder",
    "Watcher",
    "fine_tune",
    "is_main_process",
    "reinforce",
    "trainable",
]
