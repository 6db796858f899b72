"""A problem, and a set of them that is kept on disk."""

import dataclasses
import hashlib
import json
import tempfile
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Self

from workings.core.errors import UsageError
from workings.core.stored import from_json, to_json
from workings.core.text import did_you_mean
from workings.core.values import Value
from workings.evals.data.attached import Attached

MAX_PROBLEMS = 10_000_000
_FIRST_FIELDS = ("index", "id", "question", "gold", "context", "choices", "family", "topic")


@dataclass(frozen=True, slots=True, kw_only=True)
class Tests:
    """What a function must pass.

    Attributes:
        code: A Python script that raises an exception if the function is wrong.
        given: Code that the question gave, such as imports and the function's signature.
        functions: The names that the script takes from the program.
        apart: Whether the script can run in another process than the program.
    """

    code: str
    given: str = ""
    functions: tuple[str, ...]
    apart: bool = True


@dataclass(frozen=True, slots=True, kw_only=True)
class Problem:
    """A question and its right answer.

    Attributes:
        index: Its place in its set, from 0.
        id: What its source calls it, if anything.
        question: What is asked.
        gold: The right answer.
        choices: The options of a multiple-choice question.
        context: Text that the model sees before the question, such as a table.
        family: Which worked examples suit it; None picks them by the question.
        topic: The part of its set that it belongs to, by which scores are broken down.
        data: The files that it is about.
        gold_sql: A query whose result is the right answer. A result's problem has that as `gold`.
        parts: The names of the values asked for, where `gold` has a label for each.
        tests: What grades it, if its answer is a function.
    """

    index: int = 0
    id: str = ""
    question: str
    gold: Value
    context: str = ""
    choices: tuple[str, ...] = ()
    family: str | None = None
    topic: str = ""
    data: tuple[Attached, ...] = ()
    gold_sql: str = ""
    parts: tuple[str, ...] = ()
    tests: Tests | None = None


def hashed_form(problem: Problem) -> dict[str, Any]:
    """A problem as the JSON that a stored run has a hash of.

    It leaves out the later fields that are empty, so that adding one stops no run from resuming.
    """
    fields = to_json(problem).items()
    return {name: value for name, value in fields if value or name in _FIRST_FIELDS}


@dataclass(frozen=True, slots=True, kw_only=True)
class Origin:
    """Where a set of problems came from.

    Attributes:
        sha256: The hash of its file; of several, or with data, the hash of their hashes.
        files: The hash of each file of data, by its path as the problems wrote it.
        pinned: Whether it is a built-in set, byte for byte as it was published.
    """

    name: str
    sha256: str
    pinned: bool = False
    credit: str = ""
    licence: str = ""
    faults: str = ""
    files: dict[str, str] = field(default_factory=dict)


class ProblemSet:
    """Problems in a temporary file, so that a large set takes next to no memory.

    All are read at the start, which shows a bad one before anything is paid for.
    """

    def __init__(self, origin: Origin, problems: Iterable[Problem]) -> None:
        self.origin = origin
        self.families: set[str | None] = set()
        self.has_data = False
        self._offsets = array("q")
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        try:
            for index, problem in enumerate(problems):
                if index == MAX_PROBLEMS:
                    raise UsageError(f"{origin.name} has over {index:,} problems. Split it.")
                self._offsets.append(self._file.tell())
                self.families.add(problem.family)
                self.has_data |= bool(problem.data)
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

    def sample(self, limit: int | None, seed: int, topic: str | None = None) -> "array[int]":
        """Draw the indexes of `limit` problems. A larger sample starts with the smaller one.

        Raises:
            UsageError: No problem has that topic.
        """

        def rank(index: int) -> bytes:  # unlike `random`, the same in every version of Python
            return hashlib.sha256(f"{seed}:{index}".encode()).digest()[:8]

        indexes = range(len(self)) if topic is None else self._indexes_of(topic)
        return array("q", sorted(indexes, key=rank)[:limit])

    def _indexes_of(self, topic: str) -> list[int]:
        if indexes := [each.index for each in self if each.topic.casefold() == topic.casefold()]:
            return indexes
        topics = sorted({each.topic for each in self} - {""})[:40]
        mend = did_you_mean(topic, topics) if topics else "It has no topics."
        raise UsageError(f"{self.origin.name} has no topic '{topic}'. {mend}")

    def close(self) -> None:
        """Delete the temporary file."""
        self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
