"""Private: what a strategy works with: the model, the sandbox, budgets and feedback.

Read `work.py` first, then `runner.py` and `assess.py`.
"""

from workings.runtime.assess import NO_CODE, accept, misuses_of_data, review
from workings.runtime.dialogue import Dialogue
from workings.runtime.feedback import complaint, message_for_model, observation, value_for_model
from workings.runtime.outcome import Outcome, StoppedError
from workings.runtime.prompt_templates import (
    ExamplesLike,
    Prompt,
    load_examples,
    load_prompt,
    parse_prompt,
)
from workings.runtime.requirements import Requirements, requirements_from
from workings.runtime.runner import Runner, parts_of
from workings.runtime.task import Task
from workings.runtime.work import Journal, Strategy, Work

__all__ = [
    "NO_CODE",
    "Dialogue",
    "ExamplesLike",
    "Journal",
    "Outcome",
    "Prompt",
    "Requirements",
    "Runner",
    "StoppedError",
    "Strategy",
    "Task",
    "Work",
    "accept",
    "complaint",
    "load_examples",
    "load_prompt",
    "message_for_model",
    "misuses_of_data",
    "observation",
    "parse_prompt",
    "parts_of",
    "requirements_from",
    "review",
    "value_for_model",
]
