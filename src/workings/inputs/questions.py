"""A file of questions, as people type it or save it from a spreadsheet."""

import csv
import io
import json
import os
import re
from pathlib import Path
from typing import Any

from workings.core.errors import UsageError
from workings.core.files import read_text
from workings.core.text import printable

MAX_QUESTIONS = 10_000
MAX_MB = 16
_HEADINGS = ("question", "questions", "frage", "fragen", "pregunta", "prompt")
_BULLET = re.compile(r"(?:Q?\d{1,5}[.):]|\(\d{1,5}\)|[-*•–])\s+(?:\[[ x]\] )?")
_COMMENT = re.compile(r"#(?! ?of )|[-=*_]{3,}$")
_WRAPPED_AT = 60  # characters; a shorter line was not broken by an editor
_NAME_A_COLUMN = "Put the word 'question' above the column that holds them."


def read_questions(path: str | os.PathLike[str]) -> list[str]:
    """Read one question from each line, row or item.

    Raises:
        UsageError: The file is missing, empty, too large or of an unknown form.
    """
    ending = Path(path).suffix.lower()
    is_workbook = ending in (".xlsx", ".xlsm", ".xls", ".ods")
    text = read_text(path, what="the questions", max_mb=MAX_MB)
    try:
        if is_workbook:
            found = _in_rows(_rows_of_workbook(path))
        elif "\0" in text or text.startswith(("%PDF-", "{\\rtf")):
            raise UsageError("it is not plain text. Save it as .txt, .csv or .xlsx.")
        elif ending in (".csv", ".tsv"):
            found = _in_rows(_rows_of_csv(text))
        elif ending in (".json", ".jsonl"):
            found = _in_json(text, has_lines=ending == ".jsonl")
        else:
            found = _in_lines(text)
        questions = [each.strip() for each in found if each.strip()]
        if not questions:
            raise UsageError("it has no question. Write one on each line.")
        if len(questions) > MAX_QUESTIONS:
            raise UsageError(
                f"it has {len(questions):,}, and the limit is {MAX_QUESTIONS:,}. Split the file."
            )
    except UsageError as error:
        raise UsageError(printable(f"Can't read the questions {path}: {error}")) from None
    return questions


def _in_lines(text: str) -> list[str]:
    questions: list[list[str]] = []
    before = ""
    for line in text.split("\n"):
        words = line.strip()
        bullet = _BULLET.match(words)
        if not words or _COMMENT.match(words) or _is_heading(words):
            line = ""
        elif not bullet and _continues(before, line):
            questions[-1].append(words)
        else:
            questions.append([words[bullet.end() if bullet else 0 :]])
        before = line.rstrip()
    return [" ".join(each) for each in questions]


def _continues(before: str, line: str) -> bool:
    """Whether a line is the rest of a question that was wrapped."""
    if not before or before.endswith("?"):
        return False
    is_indented = len(line) - len(line.lstrip()) > len(before) - len(before.lstrip())
    is_cut = len(before) >= _WRAPPED_AT and before[-1] not in ".!" and line.lstrip()[0].islower()
    return is_indented or is_cut


def _is_heading(text: str) -> bool:
    return text.strip(' ":').casefold() in _HEADINGS


def _rows_of_csv(text: str) -> list[list[str]]:
    """A file of one column is often typed with no quotes around its commas."""
    start = text.split("\n")[:10]
    marks = (
        m for m in ",;\t" for line in start if m in line and any(map(_is_heading, line.split(m)))
    )
    mark = next(marks, None)
    try:
        rows = list(csv.reader(io.StringIO(text), delimiter=mark or ",", strict=True))
    except csv.Error as error:
        raise UsageError(f"it is not valid CSV ({error}). Save it again, or as .txt.") from None
    if mark is None:
        if len(rows) > 1 and all(
            re.match(r"\w{0,3}\d+[,;\t]\D", ",".join(r)) for r in rows[1:] if r
        ):
            raise UsageError(f"it has several columns. {_NAME_A_COLUMN}")
        return [[",".join(row).rstrip(",;")] for row in rows]
    width = next((len(row) for row in rows if any(map(_is_heading, row))), 1)
    if any(len(row) > width and any(row[width:]) for row in rows):
        if not any(len(row) == width and _is_heading(row[-1]) for row in rows):
            raise UsageError(
                f"a row has too many cells. Put quotes around any text with a '{mark}'."
            )
        return [[*row[: width - 1], mark.join(row[width - 1 :])] for row in rows]
    return rows


def _rows_of_workbook(path: str | os.PathLike[str]) -> list[list[str]]:
    """Its first sheet, read as a table with no header so that the reader's limits hold."""
    from workings.tables import cell_text, read_table

    table = read_table(path, sheet=1, block=0, header=0, keep_totals=True)
    rows = [list(map(cell_text, row)) for row in table.frame.itertuples(index=False)]
    lines = dict(zip(() if table.lines is None else table.lines.tolist(), rows, strict=False))
    if table.frame.shape[1] == 1:  # there, a line that looks like a note is a question too
        lines |= {line: [text] for line, text in table.set_aside.items()}
    return [lines[line] for line in sorted(lines)]


def _in_rows(rows: list[list[str]]) -> list[str]:
    for number, row in enumerate(rows[:10]):
        for at in (at for at, cell in enumerate(row) if _is_heading(cell)):
            return [each[at] for each in rows[number + 1 :] if at < len(each)]
    worded = {at for row in rows for at, cell in enumerate(row) if " " in cell.strip()}
    if len(worded) > 1:
        raise UsageError(f"it has several columns of text. {_NAME_A_COLUMN}")
    at = worded.pop() if worded else 0
    return [row[at] for row in rows if at < len(row)]


def _in_json(text: str, *, has_lines: bool) -> list[str]:
    try:
        lines = filter(str.strip, text.split("\n"))
        items: Any = [json.loads(line) for line in lines] if has_lines else json.loads(text)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"it is not valid JSON ({error}). Mend it, or save it as .txt.") from None
    items = items.get("questions") if isinstance(items, dict) else items
    if isinstance(items, list):
        items = [each.get("question") if isinstance(each, dict) else each for each in items]
        if all(isinstance(each, str) for each in items):
            return list(items)
    raise UsageError('it must be a list of texts, or of objects that each have a "question".')
