"""The built-in data sets, which `catalog.toml` declares."""

import functools
import re
import tomllib
from dataclasses import dataclass
from importlib import resources


@dataclass(frozen=True, slots=True, kw_only=True)
class DataFile:
    """One file, pinned to a commit of its repository. Without a `url`, the user supplies it.

    Attributes:
        other_names: Where else it may be in the folder given with `--data`.
    """

    name: str
    url: str = ""
    sha256: str = ""
    problems: int
    other_names: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Dataset:
    """A public set of problems.

    Attributes:
        layout: How its files are read.
        family: Which worked examples suit it.
        source: Where to get a set that is not downloaded.
        training: Whether it is a training split. No other may be trained on.
        faults: What is known to be wrong with it, or would mislead a reader of its scores.
    """

    name: str
    title: str
    files: tuple[DataFile, ...]
    layout: str
    family: str
    credit: str
    licence: str
    aliases: tuple[str, ...] = ()
    training: bool = False
    faults: str = ""
    source: str = ""

    @property
    def size(self) -> int:
        """How many problems it has."""
        return sum(file.problems for file in self.files)


@functools.cache
def datasets() -> dict[str, Dataset]:
    """Return the built-in data sets, by name."""
    catalog = tomllib.loads((resources.files(__package__) / "catalog.toml").read_text("utf-8"))
    files = {
        name: DataFile(name=name, other_names=tuple(fields.pop("other_names", ())), **fields)
        for name, fields in catalog["files"].items()
    }
    return {
        name: Dataset(
            name=name,
            files=tuple(files[file] for file in fields.pop("files")),
            aliases=tuple(fields.pop("aliases", ())),
            **fields,
        )
        for name, fields in catalog["datasets"].items()
    }


def find_dataset(name: str) -> Dataset | None:
    """Return the data set of this name, whatever its case and hyphens."""
    for dataset in datasets().values():
        if _bare(name) in map(_bare, (dataset.name, *dataset.aliases)):
            return dataset
    return None


def _bare(name: str) -> str:
    return re.sub(r"[-_ ]", "", name.lower())
