"""From a name or a path to a set of problems, downloading it if need be."""

import asyncio
import dataclasses
import functools
import hashlib
import json
import logging
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from workings.core.download import download
from workings.core.errors import UnavailableError, UsageError
from workings.core.files import cache_dir
from workings.core.text import did_you_mean
from workings.core.values import is_frame
from workings.evals.data.attached import DataFolder, combined_hash, sha256_of
from workings.evals.data.catalog import DataFile, Dataset, datasets, find_dataset
from workings.evals.data.data_layouts import DATA_LAYOUTS
from workings.evals.data.layouts import LAYOUTS, Layout
from workings.evals.data.own import FIELD_NAMES, own_layout
from workings.evals.data.problems import Origin, Problem, ProblemSet, hashed_form
from workings.evals.data.rows import Row, read_rows
from workings.solver import check_question

log = logging.getLogger("workings")


async def open_problems(name: str, data: str | os.PathLike[str] | None = None) -> ProblemSet:
    """Open a built-in data set, or a file of a user's own problems.

    Args:
        data: A local copy of the data set: its file, or a folder that holds its files. For
            a user's own problems, a further folder in which their data may be.

    Raises:
        UsageError: There is no such set, or one of its problems can't be read.
        UnavailableError: It can't be downloaded.
    """
    if dataset := find_dataset(name):
        paths = [await _locate(dataset, file, data) for file in dataset.files]
        return await asyncio.to_thread(_open_builtin, dataset, paths)
    further = None
    if data is not None and os.path.isfile(name):
        if not os.path.isdir(data):
            raise UsageError(
                f"{name} is a file of problems already. Leave out --data, or name the folder "
                "of their data."
            )
        further, data = Path(data), None
    path = Path(name if data is None else data)
    if not os.path.isfile(path):
        raise UsageError(f"There is no data set or file '{name}'. {did_you_mean(name, datasets())}")
    if data is not None:
        log.info("'%s' is not a built-in data set, so %s is read as your own problems.", name, path)
    origin = Origin(name=Path(name).name, sha256=sha256_of(path))
    folder = DataFolder(path.parent, further)
    problems = _read(path, functools.partial(own_layout, folder=folder))
    return await asyncio.to_thread(_gathered, origin, problems, folder)


async def problems_from(rows: Any, data: str | os.PathLike[str] | None = None) -> ProblemSet:
    """Read problems that the user's own code made: mappings, or a DataFrame of them.

    Args:
        data: The folder that their relative paths start from. By default, the current one.
    """
    rows = rows.to_dict("records") if is_frame(rows) else rows
    if isinstance(rows, Mapping) or not isinstance(rows, Iterable):
        raise UsageError("Problems are a data set's name, a file, or a list of dicts.")
    folder, digest = DataFolder(None, None if data is None else Path(data)), hashlib.sha256()

    def numbered() -> Iterator[Row]:
        for number, row in enumerate(rows, 1):
            if not (isinstance(row, Mapping) and all(isinstance(name, str) for name in row)):
                raise UsageError(f"Problem {number} is not a dict with a 'question' and 'answer'.")
            yield f"item {number}", dict(row)

    def hashed() -> Iterator[Problem]:
        for problem in _laid_out(
            numbered(), functools.partial(own_layout, folder=folder), "the list"
        ):
            # Without the paths, so that a run can resume after its data has moved.
            placeless = tuple(dataclasses.replace(each, path="") for each in problem.data)
            digest.update(
                json.dumps(hashed_form(dataclasses.replace(problem, data=placeless))).encode()
            )
            yield problem

    problems = await asyncio.to_thread(ProblemSet, Origin(name="problems", sha256=""), hashed())
    problems.origin = Origin(name="problems", sha256=digest.hexdigest(), files=folder.hashes)
    return problems


def _gathered(origin: Origin, problems: Iterable[Problem], folder: DataFolder) -> ProblemSet:
    """The set, whose hash covers the data that its problems turned out to name."""
    gathered = ProblemSet(origin, problems)
    sha256 = combined_hash([origin.sha256, *folder.hashes.values()])
    gathered.origin = dataclasses.replace(origin, sha256=sha256, files=folder.hashes)
    return gathered


async def _locate(dataset: Dataset, file: DataFile, data: str | os.PathLike[str] | None) -> Path:
    if data is None and not file.url:
        raise UsageError(f"{dataset.name} is not downloaded. Pass --data with {dataset.source}.")
    if data is None:
        return await _fetch(dataset, file)
    if not os.path.exists(data):
        raise UsageError(f"There is no file or folder {data}. Check the path after --data.")
    if not os.path.isdir(data):
        if len(dataset.files) > 1:
            names = ", ".join(each.name for each in dataset.files)
            raise UsageError(f"{dataset.name} has several files. Name the folder with {names}.")
        return Path(data)
    for name in (file.name, file.url.rpartition("/")[2], *file.other_names):
        if os.path.isfile(path := Path(data, name)):
            return path
    mend = f"Save {file.url} there under that name" if file.url else f"Name {dataset.source}"
    raise UsageError(f"{data} has no {file.name}. {mend}.")


async def _fetch(dataset: Dataset, file: DataFile) -> Path:
    path = cache_dir() / "datasets" / file.name
    if os.path.exists(path) and sha256_of(path) != file.sha256:
        log.warning("%s has changed since it was downloaded. Fetching it again.", path)
        path.unlink()
    if not os.path.exists(path):
        log.info("Downloading %s (%s). Licence: %s.", dataset.name, dataset.credit, dataset.licence)
    try:
        return await download(file.url, path, sha256=file.sha256)
    except UnavailableError as error:
        raise UnavailableError(f"{error} Or pass a copy of {file.url} with --data.") from error


def _open_builtin(dataset: Dataset, paths: list[Path]) -> ProblemSet:
    hashes = [sha256_of(path) for path in paths]
    pinned = hashes == [file.sha256 for file in dataset.files]
    if not pinned and not dataset.source:
        log.warning("This copy differs from the published %s, so scores may too.", dataset.name)
    origin = Origin(
        name=dataset.name,
        sha256=combined_hash(hashes),
        pinned=pinned,
        credit=dataset.credit,
        licence=dataset.licence,
        faults=dataset.faults,
    )
    folder = DataFolder(paths[0].parent, named=paths[0].parent)
    layout = LAYOUTS.get(dataset.layout) or DATA_LAYOUTS[dataset.layout](paths[0], folder)
    problems = (
        dataclasses.replace(
            problem,
            family=dataset.family,
            topic=Path(file.name).stem if len(paths) > 1 else problem.topic,
        )
        for file, path in zip(dataset.files, paths, strict=True)
        for problem in _read(path, layout)
    )
    return _gathered(origin, problems, folder)


def _read(path: Path, layout: Layout) -> Iterator[Problem]:
    return _laid_out(read_rows(path, FIELD_NAMES), layout, path)


def _laid_out(rows: Iterable[Row], layout: Layout, path: object) -> Iterator[Problem]:
    found = False
    for place, row in rows:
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
