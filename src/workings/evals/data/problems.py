"""A problem, and a set of them that is kept on disk."""

import dataclasses
import hashlib
import json
import tempfile
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

from workings.core.errors import UsageError
from workings.core.stored import from_json, to_json
from workings.core.values import Value

MAX_PROBLEMS = 10_000_000


@dataclass(frozen=True, slots=True, kw_only=True)
class Problem:
    """A question and its right answer.

    Attributes:
        index: Its place in its set, from 0.
        id: What its source calls it, if anything.
        context: Text that the model sees before the question, such as a table.
        family: Which worked examples suit it; None picks them by the question.
        topic: The part of its set that it belongs to, by which scores are broken down.
    """

    index: int = 0
    id: str = ""
    question: str
    gold: Value
    context: str = ""
    choices: tuple[str, ...] = ()
    family: str | None = None
    topic: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Origin:
    """Where a set of problems came from.

    Attributes:
        sha256: The hash of its file; of several, the hash of their hashes.
        pinned: Whether it is a built-in set, byte for byte as it was published.
    """

    name: str
    sha256: str
    pinned: bool = False
    credit: str = ""
    licence: str = ""
    faults: str = ""


class ProblemSet:
    """Problems in a temporary file, so that a large set takes next to no memory.

    All are read at the start, which shows a bad one before anything is paid for.
    """

    def __init__(self, origin: Origin, problems: Iterable[Problem]) -> None:
        self.origin = origin
        self.families: set[str | None] = set()
        self._offsets = array("q")
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        try:
            for index, problem in enumerate(problems):
                if index == MAX_PROBLEMS:
                    raise UsageError(f"{origin.name} has over {index:,} problems. Split it.")
                self._offsets.append(self._file.tell())
                self.families.add(problem.family)
                numbered = to_json(dataclasses.replace(problem, index=index))
                self._file.write(json.dumps(numbered).encode() + b"\n")
        except BaseException:
            self.close()
            raise

    def __len__(self) -> int:
        return len(self._offsets)

    def __getitem__(self, index: int) -> Problem:
        self._file.seek(self._offsets[index])
        return from_json(Problem, json.loads(self._file.readline()))

    def __iter__(self) -> Iterator[Problem]:
        return (self[index] for index in range(len(self)))

    def sample(self, limit: int | None, seed: int) -> "array[int]":
        """Draw the indexes of `limit` problems. A larger sample starts with the smaller one."""

        def rank(index: int) -> bytes:  # unlike `random`, the same in every version of Python
            return hashlib.sha256(f"{seed}:{index}".encode()).digest()[:8]

        return array("q", sorted(range(len(self)), key=rank)[:limit])

    def close(self) -> None:
        """Delete the temporary file."""
        self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
