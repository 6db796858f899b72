"""Private: saved records of answers. Read `record.py` first.

`replay/` runs a record again, and `export/` turns it into a script, notebook or page.
"""

from workings.records.figures import policy as figure_policy
from workings.records.outline import about_input, doubt_text, entries, facts, origins, verdict
from workings.records.page import analysis_html, figure_page, notebook_html, openable
from workings.records.record import Record, load, opened, record_data, record_text, save
from workings.records.workbook import analysis_workbook

__all__ = [
    "Record",
    "about_input",
    "analysis_html",
    "analysis_workbook",
    "doubt_text",
    "entries",
    "facts",
    "figure_page",
    "figure_policy",
    "load",
    "notebook_html",
    "openable",
    "opened",
    "origins",
    "record_data",
    "record_text",
    "save",
    "verdict",
]
