"""Running a record's programs again, with no model. Read `rerun.py` first."""

from workings.records.replay.differences import READS_CLOCK
from workings.records.replay.each import matching_files, replay_on
from workings.records.replay.entry import as_function, replay, replay_async
from workings.records.replay.input_names import inputs_named, inputs_replaced_by
from workings.records.replay.locate_inputs import gathered, open_inputs
from workings.records.replay.parameters import named_inputs
from workings.records.replay.rerun import Changes, default_sandbox, replay_record
from workings.records.replay.result import Replay

__all__ = [
    "READS_CLOCK",
    "Changes",
    "Replay",
    "as_function",
    "default_sandbox",
    "gathered",
    "inputs_named",
    "inputs_replaced_by",
    "matching_files",
    "named_inputs",
    "open_inputs",
    "replay",
    "replay_async",
    "replay_on",
    "replay_record",
]
