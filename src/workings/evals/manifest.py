"""What a run is: all that its scores depend on, and what may change when it resumes."""

import dataclasses
import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from workings import __version__
from workings.core.errors import UsageError
from workings.core.stored import STEPS_VERSION
from workings.evals.data import Origin, ProblemSet
from workings.runtime import load_examples, load_prompt
from workings.strategies import builtin_prompt, prompt_files

LOG_VERSION = 1

# The prompt folders that are used by strategies with none of their own, and by verifying.
_BORROWED = {
    "calculator": ("cot",),
    "chain": ("plan", "pal"),
    "verify": ("pal", "cot", "check", "review"),
}
# A change in these must not keep a run from resuming, unless its problems have data or tests.
_FOR_DATA = {"tables", "tables_sql", "query", "files", "documents"}
_FOR_TESTS = {"function"}


@dataclass(frozen=True, slots=True, kw_only=True)
class Manifest:
    """The content of `run.json`.

    Attributes:
        seed: What chose the sample of problems, and seeded the model and its programs.
        strategies: How many problems each was set.
        attempts: How many times each strategy tries each problem.
        topic: The only topic that problems were drawn from, if one was chosen.
        scorer: The name of the user's own scorer, if it took the grader's place.
        prompts: The version and hash of each template, by its name.
        history: What was done to the results after the model gave them, in words.
    """

    version: int = LOG_VERSION
    steps_version: int = STEPS_VERSION
    workings: str = __version__
    started: str
    data: Origin
    model: str
    seed: int
    strategies: dict[str, int]
    attempts: int = 1
    tolerance: float | None = None
    topic: str | None = None
    scorer: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    prompts: dict[str, str] = field(default_factory=dict)
    history: tuple[str, ...] = ()

    def extended(self, new: "Manifest", place: object) -> "Manifest":
        """Return this run with the strategies, problems and attempts that `new` adds.

        Raises:
            UsageError: `new` differs in a way that would mix results that can't be compared.
        """
        if changes := list(self._changes(new)):
            raise UsageError(
                f"{place} holds a run with other settings: {'; '.join(changes)}. "
                "Use the same ones to resume it, or another --out to start afresh."
            )
        sizes = {name: max(n, self.strategies.get(name, 0)) for name, n in new.strategies.items()}
        return dataclasses.replace(
            self,
            strategies=self.strategies | sizes,
            attempts=new.attempts,
            prompts=self.prompts | new.prompts,
        )

    def _changes(self, new: "Manifest") -> Iterator[str]:
        before, now = self.data.files, new.data.files
        if changed := [name for name in before if now.get(name, before[name]) != before[name]]:
            yield f"the content of {', '.join(changed[:5])} has changed"
        elif self.data.sha256 != new.data.sha256:
            same_name = self.data.name == new.data.name
            yield f"the data was {'another version of ' * same_name}{self.data.name}"
        if new.attempts < self.attempts:
            yield f"attempts was {self.attempts}, and is now {new.attempts}"
        yield from self.differences(new)

    def differences(self, new: "Manifest") -> Iterator[str]:
        """Say which of the model, the settings and the prompts are not the same in `new`."""
        before, now = self._fixed(), new._fixed()
        for name in before:
            if name in now and before[name] != now[name]:
                yield f"{name} was {_shown(before[name])}, and is now {_shown(now[name])}"

    def _fixed(self) -> dict[str, Any]:
        own = {"--prompt": None, "--examples": None}
        prompts = {f"the prompt {name}": mark for name, mark in (own | self.prompts).items()}
        fixed = {**self.settings, **prompts, "model": self.model, "tolerance": self.tolerance}
        fixed |= {"topic": self.topic, "scorer": self.scorer}
        # A server may come back at another address, and a cached reply is the model's own.
        return {name: value for name, value in fixed.items() if name not in ("base_url", "cache")}


def prompt_marks(
    strategies: Iterable[str], problems: ProblemSet, solving: Mapping[str, Any]
) -> dict[str, str]:
    """Return the version and hash of every template that these strategies may use."""
    marks = {}
    if solving.get("examples") is not None:
        marks["--examples"] = _digest(load_examples(solving["examples"], "python"))
    if solving.get("prompt") is not None:
        own = load_prompt(solving["prompt"])
        return marks | {"--prompt": f"v{own.version} {_digest(dataclasses.astuple(own)[2:])}"}
    for owner in sorted({each for name in strategies for each in _BORROWED.get(name, (name,))}):
        if not (every := set(prompt_files(owner))):
            continue
        families = {*filter(None, problems.families), *(_FOR_DATA if problems.has_data else ())}
        if None in problems.families:
            families |= every - _FOR_DATA - _FOR_TESTS
        for family in sorted(families):
            prompt = builtin_prompt(owner, family)
            marks[prompt.name] = f"v{prompt.version} {_digest(dataclasses.astuple(prompt)[2:])}"
    return marks


def _digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:12]


def _shown(value: Any) -> str:
    return "not set" if value is None else str(value)
