"""An answer's findings, lineage and source rows, as text and as JSON."""

import re
from collections.abc import Sequence
from typing import Any

from workings.core.answers import Answer
from workings.core.lineage import LineageStep, Provenance
from workings.core.steps import Finding
from workings.core.stored import to_json
from workings.core.text import excerpt
from workings.core.values import is_frame, is_series
from workings.formats.data import as_data

_MOST_ROWS = 1000
_MOST_LINE_CHARACTERS = 80
_TOTAL = re.compile(r"(back to [^:]*: )?(sum|count|average)")


def lineage_text(steps: Sequence[LineageStep]) -> str:
    """The steps in a line: "orders, 160 rows → where month == 3, 41 → sum of amount"."""
    parts = []
    for number, step in enumerate(steps):
        is_input = step.line is None and step.rows_in in (None, step.rows_out)
        is_result = step.rows_out == 1 and _TOTAL.match(step.description)
        count = "" if step.rows_out is None or is_result else f", {step.rows_out:,}"
        noun = f" row{'s' * (step.rows_out != 1)}" * bool(count and (is_input or not number))
        parts += [" → "] * bool(number) + [f"{step.description}{count}{noun}"]
    return "".join(parts)


def rows_text(provenance: Provenance) -> str:
    """Which rows are behind a value, in a sentence; or why that isn't known."""
    if provenance.unknown:
        return f"The rows behind the value are not known. {provenance.unknown}"
    parts = []
    for each in provenance.rows:
        lines = each.lines
        if len(lines) > _MOST_LINE_CHARACTERS:
            lines = f"{lines[:_MOST_LINE_CHARACTERS].rpartition(', ')[0]}, …"
        where = f" (line{'s' * (each.count != 1)} {lines})" * bool(lines)
        parts.append(f"{each.count:,} row{'s' * (each.count != 1)} of {each.table}{where}")
    return f"It comes from {' and '.join(parts)}." if parts else ""


def audit_json(answer: Answer) -> dict[str, Any]:
    """The fields of `--json` that tell what the answer depends on."""
    provenance = answer.provenance or Provenance()
    return {
        "findings": [_finding_json(each) for each in answer.findings],
        "lineage": [to_json(step) for step in answer.lineage],
        "source_rows": [
            {"table": each.table, "count": each.count, "lines": each.lines}
            for each in provenance.rows
        ],
        "source_rows_unknown": provenance.unknown,
    }


def _finding_json(finding: Finding) -> dict[str, Any]:
    alternative = None
    if other := finding.alternative:
        is_long = (is_frame(other.value) or is_series(other.value)) and len(
            other.value
        ) > _MOST_ROWS
        alternative = {
            "value": None if is_long else as_data(other.value, keep_noise=True),
            "text": excerpt(other.text, 100 * _MOST_ROWS),
            **{name: getattr(other, name) for name in ("program", "table", "options")},
        }
    said = {name: getattr(finding, name) for name in ("kind", "message", "line", "advice")}
    return said | {"alternative": alternative}
