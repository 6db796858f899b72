"""The files that a command writes: a record, a value, and what a program made."""

import dataclasses
import itertools
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from workings.cli.options.reading import split_name
from workings.cli.render.terminal import say
from workings.core.answers import Answer
from workings.core.errors import UsageError
from workings.core.files import check_writable, write_atomically
from workings.core.runs import Artifact
from workings.formats import FORMATS, summary, table_file, units_of, value_with_cents
from workings.records import openable

if TYPE_CHECKING:
    from workings.records.replay import Replay

_AnyAnswer = TypeVar("_AnyAnswer", bound=Answer)

_ENDINGS = {".txt": "text", ".json": "json", ".yaml": "yaml", ".yml": "yaml", ".xml": "xml"}
_ENDINGS |= {".csv": "csv", ".md": "markdown", ".xlsx": "xlsx"}


def check_outputs(*, save: str | None, out: str | None, inputs: Iterable[str | None] = ()) -> None:
    """Refuse a `--save` or `--out` that would fail or do harm, before there is an answer to lose.

    Args:
        inputs: What the command reads, each as PATH or NAME=PATH.
    """
    if out and Path(out).suffix.lower() not in _ENDINGS:
        raise UsageError(f"Can't tell what to write to {out}. End it in {', '.join(_ENDINGS)}.")
    if save and out and os.path.realpath(save) == os.path.realpath(out):
        raise UsageError(f"--save and --out both name {out}. Give each a file of its own.")
    read = {os.path.realpath(split_name(each)[1]) for each in inputs if each}
    for path in filter(None, (save, out)):
        check_writable(path)
        if os.path.isfile(path) and os.path.realpath(path) in read:
            raise UsageError(f"Writing {path} would replace an input. Choose another name.")


def write_outputs(answer: Answer, *, save: str | None, out: str | None) -> None:
    """Write the record, and the value if there is one, to those of the files that are named."""
    if save:
        answer.save(save)
    if out and answer.status == "answered":
        answer = naming_saved_files(answer)
        is_for_people = form_of(out) in ("text", "markdown", "xlsx")
        write_value(
            value_with_cents(answer) if is_for_people else answer.value, out, units_of(answer)
        )


def save_artifacts(artifacts: Iterable[Artifact]) -> list[str]:
    """Write a program's charts and files to `workings-output/`, never over another file."""
    paths = []
    for artifact in map(openable, artifacts):
        wanted = Path("workings-output", Path(artifact.name).name.lstrip(".") or "file")
        others = (wanted.with_stem(f"{wanted.stem}-{n}") for n in itertools.count(2))
        path = next(p for p in itertools.chain([wanted], others) if not os.path.lexists(p))
        write_atomically(path, artifact.data)
        say(f"Saved {path}")
        paths.append(str(path))
    return paths


def save_files_of(answer: _AnyAnswer) -> tuple[_AnyAnswer, list[str]]:
    """Save an answer's charts and files. Returns the answer as it is to be shown, and the paths."""
    paths = save_artifacts(answer.artifacts if answer.status == "answered" else ())
    return naming_saved_files(answer, paths), paths


def naming_saved_files(answer: _AnyAnswer, paths: Sequence[str] = ()) -> _AnyAnswer:
    """Where the value only names the program's files, put the names that they are saved under."""
    run = answer.derivation[-1].run if answer.derivation else None
    if answer.status != "answered" or run is None or run.value_source != "artifacts":
        return answer
    own = paths[-len(run.artifacts) :] or [openable(each).name for each in run.artifacts]
    names = ", ".join(Path(path).name for path in own)
    return dataclasses.replace(answer, candidate=names, text=names)


def replay_json(result: "Replay", saved: list[str]) -> dict[str, Any]:
    """What `--json` prints of a replay, with the paths of its charts and files."""
    more = {name: list(getattr(result, name)) for name in ("changes", "differences", "notes")}
    verdict = {"identical": result.identical, "failure": result.failure, **more}
    return {**summary(result), **verdict, "artifacts": saved}


def form_of(path: str) -> str:
    """The format that a file's ending stands for, once `check_outputs` has passed it."""
    return _ENDINGS[Path(path).suffix.lower()]


def write_value(value: Any, path: str, units: Mapping[str, str] | None = None) -> None:
    """Write a value in the format of the file's ending."""
    form = form_of(path)
    is_table = form in ("csv", "xlsx")
    write_atomically(
        path, table_file(value, form, units) if is_table else f"{FORMATS[form](value)}\n"
    )
    say(f"Saved {path}")
