"""Running a record's programs again, with no model. Read `rerun.py` first."""

from workings.records.replay.entry import as_function, replay, replay_async
from workings.records.replay.locate_inputs import gathered, open_inputs
from workings.records.replay.parameters import named_inputs
from workings.records.replay.rerun import Changes, default_sandbox, replay_record
from workings.records.replay.result import Replay

__all__ = [
    "Changes",
    "Replay",
    "as_function",
    "default_sandbox",
    "gathered",
    "named_inputs",
    "open_inputs",
    "replay",
    "replay_async",
    "replay_record",
]
