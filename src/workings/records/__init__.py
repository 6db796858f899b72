"""Private: saved records of answers, and running, showing and exporting them."""

from workings.records.page import notebook_html
from workings.records.record import Record, load, record_data, record_text, save

__all__ = ["Record", "load", "notebook_html", "record_data", "record_text", "save"]
