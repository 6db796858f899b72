"""Private: a record as a script, a notebook, Markdown or a page."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from workings.core.errors import UsageError
from workings.records.export.cells import cells_of, check_exportable
from workings.records.export.documents import as_markdown, as_notebook, as_script
from workings.records.page import as_page
from workings.records.record import Record
from workings.records.replay.corrections import corrections
from workings.records.replay.locate_inputs import open_inputs
from workings.records.replay.rerun import default_sandbox


def export(record: Record, form: str, folder: Path | None, given: Mapping[str, Any]) -> str:
    """Write a record as a `script`, `notebook`, `markdown` or `html`. No program is run.

    The first two need its inputs, which are `given` by name or lie in its `folder`.

    Raises:
        UsageError: An input is missing or changed, or no plain Python could give the value.
    """
    if form in ("markdown", "html"):
        return as_markdown(record) if form == "markdown" else as_page(record)
    answer = record.answer
    check_exportable(answer)
    code = "\n".join(each.program.code for each in (*answer.earlier, *answer.derivation))
    sources = open_inputs(answer.inputs, given, folder, sandbox=default_sandbox(), code=code)
    hashes = {each.name: each.sha256 for each in answer.inputs}
    for each in sources.inputs:
        if each.sha256 != hashes[each.name]:
            raise UsageError(
                f"The data given for {each.name} is not what the record was made from. Make a "
                "record of it with `workings replay --file NAME=PATH --save NEW`, and export that."
            )
    for correction in corrections(answer.inputs, sources):
        logging.getLogger("workings").warning(correction)
    cells = cells_of(answer, sources)
    return as_script(record, cells) if form == "script" else as_notebook(record, cells)
