"""The results of many questions, or of one program on many files, as one table."""

from collections.abc import Sequence
from typing import Any, TypeAlias

from workings.cli.render.outputs import form_of, write_value
from workings.cli.render.terminal import print_result, say
from workings.core.answers import Answer
from workings.core.files import write_atomically
from workings.core.text import excerpt
from workings.formats import (
    FORMATS,
    Grid,
    as_sheets,
    as_text,
    file_notes,
    is_tabular,
    named_grids,
    units_of,
    value_with_cents,
)
from workings.records import doubt_text

Results: TypeAlias = Sequence[tuple[str, Answer]]  # each under its question or its file

_MOST_IN_A_CELL = 8000  # characters
_MOST_SPREAD = 30  # the parts of a value that each get a column


def say_result(answer: Answer, *, before: str = "") -> None:
    """One result, in short, as it comes."""
    if answer.status != "answered":
        say(f"{before}No answer. {answer.error}", style="red")
    else:
        is_long = "\n" in str(answer) or len(str(answer)) > 200
        say(f"{before}{'answered' if is_long else answer}", style="dim")
        for finding in answer.findings:
            say(f"  Doubt: {doubt_text(finding)}", style="yellow")
    for note in file_notes(answer):
        say(f"  Note: {note}", style="yellow")


def print_results(label: str, results: Results, form: str | None) -> None:
    """Print them in a format as one table, or else each under its label."""
    if form and form != "text":
        print_result(FORMATS[form](_overview(label, results).records()))
        return
    for name, answer in results:
        text = answer.explanation or str(answer)
        doubt = " (doubtful)" * bool(answer.findings)
        print_result(f"{name}{doubt}\n{text}\n" if "\n" in text else f"{name}\t{text}{doubt}")


def write_results(label: str, results: Results, path: str) -> None:
    """Write a row for each. In a workbook, values that are tables follow on sheets of their own."""
    if form_of(path) != "xlsx":
        write_value(_overview(label, results).records(), path)
        return
    units = units_of(*(answer for _, answer in results))
    mixed = ("Value",) if label == "Question" else ()
    write_atomically(path, as_sheets(_sheets(label, results), units, mixed=mixed))
    say(f"Saved {path}")


def _sheets(label: str, results: Results) -> list[tuple[str, Grid]]:
    """Each question's table has a sheet. The files' tables are stacked, so that they pivot."""
    sheets: dict[tuple[Any, ...], tuple[str, Grid]] = {}
    references = {}
    for number, (name, answer) in enumerate(results):
        value = _value(answer)
        if not _is_table(value) or (label == "File" and _parts(value)):
            continue
        titles: list[str] = []
        for part, grid in named_grids(value):
            if label == "File":
                empty = (
                    f"Rows {len(sheets) + 1}" if sheets else "Rows",
                    Grid([label, *grid.header], []),
                )
                title, stacked = sheets.setdefault((part, *map(str, grid.header)), empty)
                stacked.rows += [[name, *row] for row in grid.rows]
            else:
                title = f"Answer {number + 1}" + f".{len(titles) + 1}" * bool(titles)
                sheets[number, title] = title, grid
            titles.append(f"'{title}'")
        references[number] = f"See the sheet {', '.join(titles)}"
    return [(f"{label}s", _overview(label, results, references)), *sheets.values()]


def _overview(label: str, results: Results, references: dict[int, str] | None = None) -> Grid:
    values = [_value(answer) for _, answer in results]
    parts = [_parts(value) if label == "File" else {} for value in values]
    spread = list(dict.fromkeys(name for each in parts for name in each))
    has_whole = not spread or any(
        v is not None and not p for v, p in zip(values, parts, strict=True)
    )
    header = [label, *["Value"] * has_whole, *spread, "Status", "Confidence", "Doubts", "Notes"]
    rows = []
    for number, (name, answer) in enumerate(results):
        whole = None if parts[number] else (references or {}).get(number, _cell(values[number]))
        is_answered = answer.status == "answered"
        notes = (answer.error, answer.explanation, *getattr(answer, "notes", ()))
        stated = ["Not computed: the model only stated this."] * (
            is_answered and not answer.computed
        )
        cells = [
            name,
            *[whole] * has_whole,
            *(parts[number].get(part) for part in spread),
            "stopped" if answer.failure == "changed_input" else answer.status,
            answer.confidence if is_answered else None,
            "\n".join(map(doubt_text, answer.findings)) or None,
            "\n".join(filter(None, (*stated, *notes))) or None,
            *[answer.program] * (label == "Question"),
        ]
        rows.append([excerpt(c, _MOST_IN_A_CELL) if isinstance(c, str) else c for c in cells])
    return Grid(header + ["Program"] * (label == "Question"), rows)


def _value(answer: Answer) -> Any:
    return value_with_cents(answer) if answer.status == "answered" else None


def _is_table(value: Any) -> bool:
    return is_tabular(value) or (isinstance(value, dict | list | tuple) and len(value) > 0)


def _cell(value: Any) -> Any:
    return as_text(value) if _is_table(value) or isinstance(value, dict | list | set) else value


def _parts(value: Any) -> dict[str, Any]:
    """A mapping of a few plain values, such as a total and a count, by their names."""
    if (
        not isinstance(value, dict)
        or len(value) > _MOST_SPREAD
        or any(map(_is_table, value.values()))
    ):
        return {}
    return {str(name): _cell(cell) for name, cell in value.items()}
