"""The script, the notebook and the Markdown of a record."""

import ast
import json
import re
from collections.abc import Sequence

from workings.core.syntax import parse_python
from workings.core.text import excerpt, printable
from workings.formats import as_markdown as markdown_table
from workings.formats import as_text, brief, displayed, holds_tables, is_tabular
from workings.records import outline
from workings.records.export.cells import ALREADY_PRINTED, Cell
from workings.records.export.source import comment
from workings.records.page import image_address
from workings.records.record import Record

_WARNING = (
    "This runs WITHOUT A SANDBOX, with all your access to files and the network, and a language "
    "model wrote its program. Read it before you run it."
)
_FUTURE = "from __future__ import annotations"
_FIXED_HASHES = """\
import os as _os
import subprocess as _subprocess
import sys as _sys

if __name__ == "__main__" and _sys.flags.hash_randomization and not _sys.flags.ignore_environment:
    # The order of a set of texts depends on this, which can be set only as Python starts.
    _fixed = {**_os.environ, "PYTHONHASHSEED": "0"}
    _sys.exit(_subprocess.call([_sys.executable, *_sys.orig_argv[1:]], env=_fixed))"""


def as_script(record: Record, cells: Sequence[Cell]) -> str:
    """A Python file that prints the value."""
    answer = record.answer
    header = (
        f"Exported from a Workings record.\n\nWARNING: {_WARNING}\n\n"
        f"Question: {excerpt(answer.question, 4000)}\n"
        f"Recorded value: {brief(answer.candidate, 300)}\n{_made_with(record)}"
    )
    pieces = [comment(header), *[_FUTURE] * _needs_future(record)]
    pieces += [_FIXED_HASHES] * _has_sets(record)
    pieces += [
        f"\n# --- {cell.title} {'-' * (70 - len(cell.title))}\n\n{cell.code}" for cell in cells
    ]
    return "\n\n".join(pieces) + "\n"


def as_notebook(record: Record, cells: Sequence[Cell]) -> str:
    """A Jupyter notebook, in version 4.5 of that format, whose last cell prints the value."""
    answer = record.answer
    opening = [
        _title(answer.question),
        f"**Warning.** {_WARNING}",
        f"Recorded value: {_words(brief(answer.candidate, 300))}",
        _words(_made_with(record)),
    ]
    if _has_sets(record):
        opening.append("If the order of a set matters here, start Jupyter with PYTHONHASHSEED=0.")
    made = [("markdown", "\n\n".join(opening)), *[("code", _FUTURE)] * _needs_future(record)]
    for cell in cells:
        code = cell.code.replace(ALREADY_PRINTED, "print(answer)")
        made += [("markdown", f"## {cell.title}"), ("code", code)]
    notebook = {
        "cells": [
            {"cell_type": kind, "id": f"cell-{n}", "metadata": {}, "source": text.splitlines(True)}
            | ({"execution_count": None, "outputs": []} if kind == "code" else {})
            for n, (kind, text) in enumerate(made, 1)
        ],
        "metadata": {
            "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
            "language_info": {"name": "python"},
        },
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    return json.dumps(notebook, indent=1, ensure_ascii=False) + "\n"


def as_markdown(record: Record) -> str:
    """A report, in which no text of the record's becomes a link, a picture or markup."""
    answer = record.answer
    pieces = [_title(answer.question), "## Answer"]
    if answer.status == "answered":
        value = displayed(answer)
        has_rows = is_tabular(value) or holds_tables(value)
        pieces.append(markdown_table(value) if has_rows else _fenced(as_text(value)))
    pieces += [_words(text) for text in (answer.explanation, outline.verdict(answer)) if text]
    pieces += [f"**Doubt:** {_words(outline.doubt_text(each))}" for each in answer.findings]
    if lines := outline.origins(answer):
        pieces += ["## Where it comes from", *map(_words, lines)]
    pieces += ["## Inputs"] * bool(answer.inputs)
    for given in answer.inputs:
        pieces.append(f"**{_line(given.name)}**: {_line(outline.about_input(given))}")
        pieces += ["\n".join(f"- {_line(note)}" for note in given.notes)] * bool(given.notes)
    pieces += ["## Workings", *map(_step, outline.entries(answer)), "## Record"]
    pieces.append("\n".join(f"- {label}: {_line(text)}" for label, text in outline.facts(record)))
    return printable("\n\n".join(pieces)) + "\n"


def _step(entry: outline.Entry) -> str:
    match entry.kind:
        case "heading":
            return f"### {entry.text}"
        case "note":
            return f"*{_line(entry.text)}*"
        case "words" | "file":
            address = image_address(entry.artifact)
            return f"**{entry.label}:** {_words(entry.text)}" + (
                f"\n\n![]({address})" if address else ""
            )
    return f"**{entry.label}:**\n\n{_fenced(entry.text, entry.language)}"


def _title(question: str) -> str:
    if len(question) <= 200 and "\n" not in question:
        return f"# {_line(question)}"
    return f"# Question\n\n{_words(question)}"


def _fenced(text: str, language: str = "") -> str:
    fence = "`" * max(3, max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence}{language if language.isalpha() else 'text'}\n{text}\n{fence}"


def _line(text: str) -> str:
    special = r"[\\`*<>\[\]&~|$#]|\b_|_\b|^[-+=]|:(?=//)|(?<=www)\."
    escaped = re.sub(special, r"\\\g<0>", " ".join(printable(text).split()))
    return re.sub(r"^(\d+)([.)])(?= |$)", r"\1\\\2", escaped)  # else it starts a list


def _words(text: str) -> str:
    paragraphs = re.split(r"\n\s*\n", text.strip())
    return "\n\n".join("  \n".join(map(_line, each.splitlines())) for each in paragraphs)


def _made_with(record: Record) -> str:
    versions = (
        f"{name} {number}" for name, number in record.versions.items() if name != "workings"
    )
    return f"Recorded on {record.saved:%Y-%m-%d} with {', '.join(versions) or '--python'}."


def _code(record: Record) -> list[str]:
    return [each.program.code for each in (*record.answer.earlier, *record.answer.derivation)]


def _needs_future(record: Record) -> bool:
    return any(_FUTURE in code for code in _code(record))


def _has_sets(record: Record) -> bool:
    trees = filter(None, map(parse_python, _code(record)))
    return any(
        isinstance(node, ast.Set | ast.SetComp)
        or getattr(node, "id", "") in ("set", "frozenset", "hash")
        for tree in trees
        for node in ast.walk(tree)
    )
