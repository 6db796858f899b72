"""The saved record: one versioned JSON file, and the checks that a stranger's must pass."""

import hashlib
import json
import os
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from workings.core.answers import Answer
from workings.core.errors import UsageError
from workings.core.files import write_atomically
from workings.core.stored import from_json, json_schema, refuse_newer, to_json
from workings.records.redaction import redacted
from workings.records.versions import versions_for

FORMAT = "workings-record"
VERSION = 1  # raise it, and migrate in `_parsed`, when an older file would no longer open whole
MAX_MB = 256


@dataclass(frozen=True, slots=True, kw_only=True)
class Record:
    """An answer as Workings saves it.

    Attributes:
        digest: The SHA-256 of the other fields, as compact ASCII JSON with sorted keys. It shows
            a change. It is no signature: anyone can compute it again.
        versions: Of Workings, Python, and the libraries that the programs used.
    """

    format: Literal["workings-record"]
    version: Literal[1]
    digest: str
    saved: datetime
    versions: dict[str, str]
    answer: Answer


def record_of(answer: Answer) -> Record:
    """Wrap an answer that has not been saved, and so has no digest."""
    return Record(
        format="workings-record",
        version=1,
        digest="",
        saved=datetime.now().astimezone().replace(microsecond=0),
        versions=versions_for(answer),
        answer=answer,
    )


def record_data(answer: Answer) -> dict[str, Any]:
    """Return an answer's record as JSON data."""
    data: dict[str, Any] = redacted(to_json(record_of(answer)), answer)
    return data | {"digest": digest_of(data)}


def record_text(answer: Answer) -> str:
    """Return an answer's record as the text of its file.

    Raises:
        UsageError: It would be too large to open again.
    """
    data = record_data(answer)
    for indent in (2, None):
        text = json.dumps(data, indent=indent, ensure_ascii=False, allow_nan=False)
        encoded = f"{text}\n".encode(errors="backslashreplace")  # JSON's own escape of a surrogate
        if len(encoded) <= MAX_MB * 2**20:
            return encoded.decode()
    raise UsageError(
        f"The record would be over {MAX_MB} MB, the most that can be opened again. "
        "Ask for a smaller value, or write the value alone with --out."
    )


def save(answer: Answer, path: str | os.PathLike[str]) -> None:
    """Write an answer's record whole, or leave the file as it was."""
    write_atomically(path, record_text(answer))


def load(path: str | os.PathLike[str]) -> Record:
    """Read a record, which may be a stranger's. Nothing in it is run.

    Raises:
        UsageError: It is missing, too large, cut short, edited, or from a newer Workings.
    """
    if not isinstance(path, str | os.PathLike):
        raise UsageError(f"A record is a path or an Answer, not {type(path).__name__}.")
    limit = MAX_MB * 2**20
    try:
        with open(path, "rb") as file:
            too_large = os.fstat(file.fileno()).st_size > limit
            content = b"" if too_large else file.read(limit + 1)
        if too_large or len(content) > limit:
            raise UsageError(f"it is over {MAX_MB} MB, the limit for a record. Check the path.")
        return _parsed(content)
    except OSError as error:
        raise UsageError(
            f"Can't read the record {path}: {error.strerror}. Check the path."
        ) from None
    except UsageError as error:
        raise UsageError(f"Can't read the record {path}: {error}") from None
    except RecursionError:
        raise UsageError(f"Can't read the record {path}: it is nested too deeply.") from None


def digest_of(data: dict[str, Any]) -> str:
    """Hash a record's content, whatever its spacing and the order of its keys."""
    content = {key: item for key, item in data.items() if key != "digest"}
    text = json.dumps(content, sort_keys=True, separators=(",", ":"))
    return f"sha256:{hashlib.sha256(text.encode()).hexdigest()}"


def schema_text() -> str:
    """The JSON Schema that is published as `record.schema.json`."""
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", **json_schema(Record)}
    return f"{json.dumps(schema, indent=2)}\n"


def opened(record: str | os.PathLike[str] | Answer) -> tuple[Record, Path | None]:
    """A record from a file or from memory, with the folder that it lies in, if it does."""
    if isinstance(record, Answer):
        return record_of(record), None
    return load(record), Path(record).absolute().parent


def _parsed(content: bytes) -> Record:
    data = _json_in(content)
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise UsageError("it is not a Workings record. Make one with --save or answer.save().")
    refuse_newer(data.get("version"), VERSION)
    if data.get("digest") != digest_of(data):
        raise UsageError(
            "it has been edited or damaged since it was saved, for its digest does not match. "
            "Use the original: --set changes a number, and export gives a script to edit."
        )
    try:
        record: Record = from_json(Record, data)
    except UsageError as error:
        raise UsageError(f"it is damaged at {error}. Use the original.") from None
    return record


def _json_in(content: bytes) -> Any:
    try:
        return json.loads(
            content, object_pairs_hook=_once_each, parse_constant=_finite, parse_float=_finite
        )
    except ValueError as error:
        if not content.strip():
            raise UsageError("it is empty. Save or copy it again.") from None
        if content.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{"):
            raise UsageError(
                f"it is truncated or damaged, and not valid JSON ({error}). Save or copy it again."
            ) from None
        return None


def _once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A repeated key would show a person one value, and the digest another."""
    found = dict(pairs)
    if len(found) < len(pairs):
        raise ValueError("a key is repeated")
    return found


def _finite(text: str) -> float:
    if abs(number := float(text)) < float("inf"):
        return number
    raise ValueError(f"{text[:20]} is not a JSON number")
