"""From a name or a path to a set of problems, downloading it if need be."""

import asyncio
import dataclasses
import hashlib
import logging
import os
from collections.abc import Iterator
from pathlib import Path

from workings.core.download import download
from workings.core.errors import UnavailableError, UsageError
from workings.core.files import cache_dir
from workings.core.text import did_you_mean
from workings.evals.data.catalog import DataFile, Dataset, datasets, find_dataset
from workings.evals.data.layouts import LAYOUTS, Layout
from workings.evals.data.own import FIELD_NAMES, own_layout
from workings.evals.data.problems import Origin, Problem, ProblemSet
from workings.evals.data.rows import read_rows
from workings.solver import check_question

log = logging.getLogger("workings")


async def open_problems(name: str, data: str | os.PathLike[str] | None = None) -> ProblemSet:
    """Open a built-in data set, or a file of a user's own problems.

    Args:
        data: A local copy of the data set: its file, or a folder that holds its files.

    Raises:
        UsageError: There is no such set, or one of its problems can't be read.
        UnavailableError: It can't be downloaded.
    """
    if dataset := find_dataset(name):
        paths = [await _locate(dataset, file, data) for file in dataset.files]
        return await asyncio.to_thread(_open_builtin, dataset, paths)
    if data is not None and os.path.isfile(name):
        raise UsageError(f"{name} is a file of problems already. Leave out --data.")
    path = Path(name if data is None else data)
    if not os.path.isfile(path):
        raise UsageError(f"There is no data set or file '{name}'. {did_you_mean(name, datasets())}")
    if data is not None:
        log.info("'%s' is not a built-in data set, so %s is read as your own problems.", name, path)
    origin = Origin(name=Path(name).name, sha256=_sha256(path))
    return await asyncio.to_thread(ProblemSet, origin, _read(path, own_layout))


async def _locate(dataset: Dataset, file: DataFile, data: str | os.PathLike[str] | None) -> Path:
    if data is None:
        return await _fetch(dataset, file)
    if not os.path.exists(data):
        raise UsageError(f"There is no file or folder {data}. Check the path after --data.")
    if not os.path.isdir(data):
        if len(dataset.files) > 1:
            names = ", ".join(each.name for each in dataset.files)
            raise UsageError(f"{dataset.name} has several files. Name the folder with {names}.")
        return Path(data)
    for name in (file.name, file.url.rpartition("/")[2]):
        if os.path.isfile(path := Path(data, name)):
            return path
    raise UsageError(f"{data} has no {file.name}. Save {file.url} there under that name.")


async def _fetch(dataset: Dataset, file: DataFile) -> Path:
    path = cache_dir() / "datasets" / file.name
    if os.path.exists(path) and _sha256(path) != file.sha256:
        log.warning("%s has changed since it was downloaded. Fetching it again.", path)
        path.unlink()
    if not os.path.exists(path):
        log.info("Downloading %s (%s). Licence: %s.", dataset.name, dataset.credit, dataset.licence)
    try:
        return await download(file.url, path, sha256=file.sha256)
    except UnavailableError as error:
        raise UnavailableError(f"{error} Or pass a copy of {file.url} with --data.") from error


def _open_builtin(dataset: Dataset, paths: list[Path]) -> ProblemSet:
    hashes = [_sha256(path) for path in paths]
    pinned = hashes == [file.sha256 for file in dataset.files]
    if not pinned:
        log.warning("This copy differs from the published %s, so scores may too.", dataset.name)
    combined = hashlib.sha256("".join(hashes).encode()).hexdigest()
    origin = Origin(
        name=dataset.name,
        sha256=combined if len(hashes) > 1 else hashes[0],
        pinned=pinned,
        credit=dataset.credit,
        licence=dataset.licence,
        faults=dataset.faults,
    )
    problems = (
        dataclasses.replace(
            problem,
            family=dataset.family,
            topic=Path(file.name).stem if len(paths) > 1 else problem.topic,
        )
        for file, path in zip(dataset.files, paths, strict=True)
        for problem in _read(path, LAYOUTS[dataset.layout])
    )
    return ProblemSet(origin, problems)


def _read(path: Path, layout: Layout) -> Iterator[Problem]:
    found = False
    for place, row in read_rows(path, FIELD_NAMES):
        try:
            for problem in layout(row):
                options = {"context": problem.context, "choices": problem.choices}
                check_question(problem.question, options)  # type: ignore[arg-type]
                found = True
                yield problem
        except UsageError as error:
            raise UsageError(f"Can't use {place} of {path}: {str(error).rstrip('.')}.") from None
        except (LookupError, TypeError, AttributeError) as error:
            cause = f"it has no {error}" if isinstance(error, KeyError) else "a field is amiss"
            raise UsageError(
                f"Can't use {place} of {path}: {cause}. Name the data set's own file, or "
                "evaluate this one by its path alone."
            ) from None
    if not found:
        raise UsageError(f"{path} holds no problems. Give each a 'question' and an 'answer'.")


def _sha256(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise UsageError(f"Can't read {path}: {error.strerror}. Check the file.") from error
