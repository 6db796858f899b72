"""Private: saved records of answers. Read `record.py` first.

`replay/` runs a record again, and `export/` turns it into a script, notebook or page.
"""

from workings.records.outline import about_input, doubt_text, entries, facts, origins, verdict
from workings.records.page import notebook_html
from workings.records.record import Record, load, opened, record_data, record_text, save

__all__ = [
    "Record",
    "about_input",
    "doubt_text",
    "entries",
    "facts",
    "load",
    "notebook_html",
    "opened",
    "origins",
    "record_data",
    "record_text",
    "save",
    "verdict",
]
