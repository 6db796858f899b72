"""Showing an answer."""

from typing import Any

from rich import box
from rich.table import Table

from workings.cli.outputs import save_artifacts
from workings.cli.terminal import out, print_json, print_result, safe, say
from workings.core.answers import Answer
from workings.formats.documents import FORMATS
from workings.formats.grid import as_grid, is_tabular
from workings.formats.summary import summary
from workings.formats.text import cell_text, is_number, row_texts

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
    saved = save_artifacts(answer.artifacts if answer.status == "answered" else ())
    if as_json:
        print_json({**summary(answer), "artifacts": saved})
    elif answer.status == "answered":
        _print_value(answer, form)
    return 0 if answer.status == "answered" else 1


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
    for row in row_texts(grid, _MOST_ROWS_SHOWN):
        table.add_row(*map(safe, row))
    out.print(table)
    if len(grid.rows) > _MOST_ROWS_SHOWN:
        say(
            f"The first {_MOST_ROWS_SHOWN} of {len(grid.rows):,} rows. --out or --format gives all."
        )
