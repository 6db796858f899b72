"""Private: saved records of answers, and running, showing and exporting them."""

from workings.records.page import notebook_html
from workings.records.record import Record, load, record_data, record_text, save
from workings.records.replaying import as_function, replay, replay_async
from workings.records.result import Replay

__all__ = [
    "Record",
    "Replay",
    "as_function",
    "load",
    "notebook_html",
    "record_data",
    "record_text",
    "replay",
    "replay_async",
    "save",
]
