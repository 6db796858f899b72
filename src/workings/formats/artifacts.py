"""Makes the spreadsheets and figures that a program wrote safe to open."""

import dataclasses
import posixpath
import re
from collections.abc import Iterable

from workings.core.answers import Answer
from workings.core.runs import Artifact
from workings.core.steps import Execution
from workings.core.text import printable
from workings.formats import formulas
from workings.formats.figures import FIGURE_TYPE, checked_figure, is_figure

_MOST_UNPACKED_BYTES = 256 * 2**20  # for all the workbooks of one run
_SPREADSHEETS = (".csv", ".tsv", ".tab", ".xls", ".xlsx", ".xlsm", ".xltx", ".xltm")
_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
# The notes below, and a backend's own, as the sandbox adds them to the end of `Run.stderr`.
_NOTE = re.compile(
    r"\[(\d+ files or figures were left out)\]$"
    r"|^\[(.+(?: kept as text| was left out: .+| can't be drawn, and were left out))\]$",
    re.MULTILINE,
)
_MOST_NOTED_CHARACTERS = 8000


def file_notes(answer: Answer) -> list[str]:
    """Which of the program's files were changed or left out, as sentences.

    Without a value, they are those of the last try, whose only file may have been left out.
    """
    tried = [step for step in answer.steps if isinstance(step, Execution)]
    executions = answer.derivation or (tried[-1:] if answer.status == "failed" else ())
    ends = (each.run.stderr[-_MOST_NOTED_CHARACTERS:] for each in executions)
    notes = (found[1] or found[2] for end in ends for found in _NOTE.finditer(end))
    return [printable(f"{note.removesuffix('.')}.") for note in dict.fromkeys(notes)]


def safe_artifacts(artifacts: Iterable[Artifact]) -> tuple[tuple[Artifact, ...], list[str]]:
    """The files that can be handed on, and a note for each that was changed or left out.

    Files that have been through this once come out the same.
    """
    kept, notes = [], []
    room = _MOST_UNPACKED_BYTES
    for given in artifacts:
        is_spreadsheet = posixpath.splitext(given.name)[1].lower() in _SPREADSHEETS
        try:
            if is_spreadsheet and given.data.startswith(_ZIP):
                if (size := formulas.unpacked_size(given.data)) > room:
                    raise ValueError("it is too large once unpacked. Write a .csv file")
                room -= size
            check = _figure if is_figure(given) else _spreadsheet if is_spreadsheet else None
            artifact, note = check(given) if check else (given, "")
        except Exception as error:  # a damaged archive raises errors of many kinds
            why = error if type(error) is ValueError else "it is damaged"
            notes.append(f"{given.name} was left out: {why}")
        else:
            kept.append(artifact)
            notes += [f"{given.name}: {note}"] * bool(note)
    return tuple(kept), notes


def _figure(given: Artifact) -> tuple[Artifact, str]:
    text, refused = checked_figure(given.data)
    note = f"{', '.join(refused[:5])} charts can't be drawn, and were left out" if refused else ""
    return Artifact(name=given.name, media_type=FIGURE_TYPE, data=text.encode()), note


def _spreadsheet(given: Artifact) -> tuple[Artifact, str]:
    """Spreadsheets go by a file's content, and so open text that is named as a workbook."""
    if given.data.startswith(_OLD_EXCEL):
        return given, ""
    if given.data.startswith(_ZIP):
        data, count = formulas.workbook_without_formulas(given.data)
    else:
        data, count = formulas.csv_without_formulas(given.data)
    cells = (
        "1 cell that looks like a formula is"
        if count == 1
        else f"{count:,} cells that look like formulas are"
    )
    return dataclasses.replace(given, data=data), f"{cells} kept as text" if count else ""
