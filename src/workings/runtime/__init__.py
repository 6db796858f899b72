"""Private: what a strategy works with: the model, the sandbox, budgets and feedback.

Read `work.py` first, then `runner.py` and `assess.py`.
"""

from workings.runtime.assess import NO_CODE, accept, review, with_own_checks
from workings.runtime.cases import Case, read_case
from workings.runtime.declining import DECLINED, decline_in_words, marked_decline
from workings.runtime.dialogue import Dialogue
from workings.runtime.effects import changed_names, harmless_steps, is_one_query
from workings.runtime.feedback import complaint, message_for_model, observation, value_for_model
from workings.runtime.looks import Looks
from workings.runtime.outcome import Outcome, StoppedError
from workings.runtime.own_checks import Check, OwnChecks, as_checks
from workings.runtime.prompt_templates import (
    ExamplesLike,
    Prompt,
    load_examples,
    load_prompt,
    parse_prompt,
)
from workings.runtime.recorded_tools import RecordedTools
from workings.runtime.requirements import Requirements, requirements_from
from workings.runtime.runner import Rerun, Runner, parts_of, with_one_value
from workings.runtime.stages import joined_stages
from workings.runtime.task import Task
from workings.runtime.telemetry import answer_span, traced
from workings.runtime.work import Journal, Strategy, Work

__all__ = [
    "DECLINED",
    "NO_CODE",
    "Case",
    "Check",
    "Dialogue",
    "ExamplesLike",
    "Journal",
    "Looks",
    "Outcome",
    "OwnChecks",
    "Prompt",
    "RecordedTools",
    "Requirements",
    "Rerun",
    "Runner",
    "StoppedError",
    "Strategy",
    "Task",
    "Work",
    "accept",
    "answer_span",
    "as_checks",
    "changed_names",
    "complaint",
    "decline_in_words",
    "harmless_steps",
    "is_one_query",
    "joined_stages",
    "load_examples",
    "load_prompt",
    "marked_decline",
    "message_for_model",
    "observation",
    "parse_prompt",
    "parts_of",
    "read_case",
    "requirements_from",
    "review",
    "traced",
    "value_for_model",
    "with_one_value",
    "with_own_checks",
]
