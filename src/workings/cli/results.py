"""Showing an answer, and writing what it made."""

import itertools
from pathlib import Path
from typing import Any

from rich import box
from rich.table import Table

from workings.cli.terminal import out, print_json, print_result, safe, say
from workings.core.answers import Answer
from workings.core.errors import UsageError
from workings.core.files import write_atomically
from workings.formats.documents import FORMATS, as_workbook
from workings.formats.grid import as_grid, is_tabular
from workings.formats.summary import summary
from workings.formats.text import cell_text, is_number

_ENDINGS = {".txt": "text", ".json": "json", ".yaml": "yaml", ".yml": "yaml", ".xml": "xml"}
_ENDINGS |= {".csv": "csv", ".md": "markdown", ".xlsx": "xlsx"}
_MOST_ROWS_SHOWN = 60


def show_answer(answer: Answer, *, form: str | None = None, as_json: bool = False) -> int:
    """Print the result, and beside it what a reader should know. Return the exit status."""
    for finding in answer.findings:
        say(f"Doubt: {finding.message}", style="yellow")
    if answer.status != "failed" and (answer.evidence or answer.findings):
        say(" ".join((f"Confidence: {answer.confidence}.", *answer.evidence)), style="dim")
    if answer.status != "answered":
        say(f"No answer. {answer.error}", style="red")
    elif not answer.computed:
        say("Not computed: the model only stated this.", style="yellow")
    saved = [str(path) for path in save_artifacts(answer)]
    if as_json:
        print_json({**summary(answer), "artifacts": saved})
    elif answer.status == "answered":
        _print_value(answer, form)
    return 0 if answer.status == "answered" else 1


def save_artifacts(answer: Answer) -> list[Path]:
    """Write a program's charts and files to `workings-output/`, never over another file."""
    paths = []
    for artifact in answer.artifacts if answer.status == "answered" else ():
        wanted = Path("workings-output", Path(artifact.name).name.lstrip(".") or "file")
        others = (wanted.with_stem(f"{wanted.stem}-{n}") for n in itertools.count(2))
        path = next(
            p for p in itertools.chain([wanted], others) if not (p.exists() or p.is_symlink())
        )
        write_atomically(path, artifact.data)
        say(f"Saved {path}")
        paths.append(path)
    return paths


def check_output_path(path: str) -> None:
    """Refuse a kind of file that `write_value` can't write, before there is a value to lose."""
    if Path(path).suffix.lower() not in _ENDINGS:
        raise UsageError(f"Can't tell what to write to {path}. End it in {', '.join(_ENDINGS)}.")


def write_value(value: Any, path: str) -> None:
    """Write a value to a file of the kind that its ending names."""
    form = _ENDINGS[Path(path).suffix.lower()]
    if form == "xlsx":
        write_atomically(path, as_workbook(value))
    else:
        text = FORMATS[form](value)
        mark = "\ufeff" if form == "csv" and not text.isascii() else ""  # Excel needs it for UTF-8
        write_atomically(path, f"{mark}{text}\n")
    say(f"Saved {path}")


def _print_value(answer: Answer, form: str | None) -> None:
    if form:
        if answer.explanation:
            say(answer.explanation)
        print_result(FORMATS[form](answer.value))
    elif answer.explanation:
        print_result(answer.explanation, style="bold")
    elif not out.is_terminal:
        print_result(answer.text or "")
    elif isinstance(answer.value, dict) and any(map(is_tabular, answer.value.values())):
        for name, part in answer.value.items():
            print_result(
                f"{name}:" if is_tabular(part) else f"{name}: {cell_text(part)}", style="bold"
            )
            if is_tabular(part):
                _print_table(part)
    elif is_tabular(answer.value):
        _print_table(answer.value)
    else:
        print_result(answer.text or "", style="bold")


def _print_table(value: Any) -> None:
    grid = as_grid(value)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False)
    for name, cells in zip(grid.header, grid.columns(), strict=True):
        numeric = any(map(is_number, cells))
        table.add_column(
            safe(cell_text(name)), justify="right" if numeric else "left", overflow="fold"
        )
    for row in grid.rows[:_MOST_ROWS_SHOWN]:
        table.add_row(*(safe(cell_text(cell)) for cell in row))
    out.print(table)
    if len(grid.rows) > _MOST_ROWS_SHOWN:
        say(
            f"The first {_MOST_ROWS_SHOWN} of {len(grid.rows):,} rows. --out or --format gives all."
        )
