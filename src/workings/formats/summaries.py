"""An answer as the one JSON object that `--json` prints."""

from typing import Any

from workings.core.answers import Answer
from workings.core.stored import to_json
from workings.core.values import encode
from workings.formats.artifacts import file_notes
from workings.formats.data import as_data
from workings.formats.lineage import audit_json


def summary(answer: Answer) -> dict[str, Any]:
    """The value twice, as plain JSON and in its exact form, with the evidence for it."""
    value = answer.value if answer.status == "answered" else None
    return {
        "status": answer.status,
        "value": as_data(value, keep_noise=True),
        "exact": encode(value),
        "text": answer.text,
        "computed": answer.computed,
        "program": answer.program,
        **audit_json(answer),
        "explanation": answer.explanation,
        "confidence": answer.confidence,
        "evidence": list(answer.evidence),
        "error": answer.error,
        "failure": answer.failure,
        "trace": [to_json(line) for each in answer.derivation[-1:] for line in each.run.trace],
        "inputs": [{"name": each.name, "notes": list(each.notes)} for each in answer.inputs],
        "file_notes": file_notes(answer),
        "model": answer.model,
        "strategy": answer.strategy,
        "usage": to_json(answer.usage),
        "seconds": round(answer.seconds, 3),
    }
