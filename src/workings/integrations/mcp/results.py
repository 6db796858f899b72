"""Runs and answers as tool results, which are small enough for a model to read."""

import base64
import json
from collections.abc import Sequence
from typing import Any

from mcp.types import CallToolResult, ContentBlock, ImageContent, TextContent

from workings.core.answers import Answer
from workings.core.runs import Artifact, Run
from workings.core.steps import Finding
from workings.core.text import excerpt, printable
from workings.core.values import encode, is_frame, is_series
from workings.formats import as_text, file_notes, lineage_text
from workings.records import doubt_text
from workings.runtime import DECLINED

_MOST_CHARACTERS = 8000  # of the value, and of standard output
_MOST_OTHER_CHARACTERS = 3000  # of any other text
_MOST_EXACT_CHARACTERS = 1000
_MOST_ROWS = 50
_MOST_ITEMS = 10
_MOST_IMAGES = 4
_MOST_IMAGE_BYTES = 2**20
_IMAGE_STARTS = {"image/png": b"\x89PNG\r\n\x1a\n", "image/jpeg": b"\xff\xd8\xff"}


def of_run(run: Run, inputs: Sequence[str] = ()) -> CallToolResult:
    """A program's value, output and charts."""
    is_printed = run.value_source == "stdout" and isinstance(run.value, str)
    fields = {
        "status": run.status,
        **(_value(run.value) if run.has_value and not is_printed else {}),
        "stdout": run.stdout,
        "stderr": run.stderr,
        "error": run.error,
        "inputs": list(inputs),
    }
    return result(fields, run.artifacts, is_error=run.status != "ok")


def of_answer(answer: Answer, *, with_notes: bool) -> CallToolResult:
    """An answer's value, with the evidence for it."""
    answered = answer.status == "answered"
    notes = [f"{each.name}: {' '.join(each.notes)}" for each in answer.inputs if each.notes]
    fields = {
        "status": answer.status,
        **(_value(answer.value) if answered else {}),
        **({"computed": answer.computed, "confidence": answer.confidence} if answered else {}),
        "findings": [_finding(each, with_facts=with_notes) for each in answer.findings],
        "lineage": lineage_text(answer.lineage) if answered and with_notes else None,
        "evidence": list(answer.evidence) if answered and with_notes else None,
        "file_notes": (file_notes(answer) or None) if with_notes else None,
        "failure": answer.failure,
        "program": answer.program,
        "error": answer.error,
        "inputs": notes if with_notes else None,
    }
    is_error = not answered and answer.failure not in DECLINED
    return result(fields, answer.artifacts if answered else (), is_error=is_error)


def _finding(finding: Finding, *, with_facts: bool) -> str:
    """The client is a model too. Where values are hidden from it, so is what the data holds."""
    if with_facts:
        return doubt_text(finding)
    if finding.kind == "absent_value":
        return finding.advice or "No row has a value that the program tests for."
    return finding.advice or finding.message


def result(
    fields: dict[str, Any], artifacts: Sequence[Artifact] = (), *, is_error: bool = False
) -> CallToolResult:
    """The fields that say something, as data and again as text, since clients show either."""
    images: list[ContentBlock] = []
    made = []
    for each in artifacts:
        is_image = each.data.startswith(_IMAGE_STARTS.get(each.media_type, ()))
        if is_image and len(each.data) <= _MOST_IMAGE_BYTES and len(images) < _MOST_IMAGES:
            data = base64.b64encode(each.data).decode()
            images.append(ImageContent(type="image", data=data, mime_type=each.media_type))
            made.append(f"{each.name[:200]} (attached)")
        else:
            made.append(f"{each.name[:200]} ({len(each.data):,} bytes, not attached)")
    kept = {
        name: value if name == "exact" else _bounded(value, name)
        for name, value in (fields | {"artifacts": made}).items()
        if name in ("text", "exact") or value not in (None, "", [])
    }
    text = TextContent(type="text", text=json.dumps(kept, ensure_ascii=False))
    return CallToolResult(content=[text, *images], structured_content=kept, is_error=is_error)


def _value(value: Any) -> dict[str, Any]:
    if (is_frame(value) or is_series(value)) and len(value) > _MOST_ROWS:
        return {"text": f"{as_text(value.head(_MOST_ROWS))}\n[{_MOST_ROWS} of {len(value):,} rows]"}
    fields = {"text": as_text(value)}
    if len(fields["text"]) <= _MOST_EXACT_CHARACTERS:
        written = json.dumps(exact := encode(value), ensure_ascii=False)
        if len(written) <= _MOST_EXACT_CHARACTERS and printable(written) == written:
            fields["exact"] = exact
    return fields


def _bounded(value: Any, name: str) -> Any:
    if isinstance(value, list):
        more = [f"[{len(value) - _MOST_ITEMS:,} more]"] if value[_MOST_ITEMS:] else []
        return [_bounded(item, name) for item in value[:_MOST_ITEMS]] + more
    if not isinstance(value, str):
        return value
    limit = _MOST_CHARACTERS if name in ("text", "stdout") else _MOST_OTHER_CHARACTERS
    shown = printable(excerpt(value, limit))
    return excerpt(shown, limit + 100)  # spelling out control codes makes a text longer
