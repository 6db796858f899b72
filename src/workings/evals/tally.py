"""One pass over a log, which keeps a few bytes of each result."""

from array import array
from collections import Counter
from collections.abc import Iterator

from workings.core.chat import Usage
from workings.core.steps import Execution
from workings.evals.log import Log
from workings.evals.trials import RIGHT, SKIPPED, WRONG, Result

_MOST_TOPICS = 40
_ABSENT, _SKIPPED, _MISSED, _HIT = range(4)


class Tally:
    """What one strategy did in a run.

    Attributes:
        executions: How many programs ran, by (was it its trial's first?, was it free of error?).
        levels: How many trials gave a value, by (confidence, was it right?).
        findings: How many answers were right or wrong, by (was it right?, had it a finding?).
        topics: How many trials there were, by (topic, was it right?).
    """

    def __init__(self, attempts: int) -> None:
        self.attempts = attempts
        self.outcomes: Counter[str] = Counter()
        self.executions: Counter[tuple[bool, bool]] = Counter()
        self.levels: Counter[tuple[str, bool]] = Counter()
        self.findings: Counter[tuple[bool, bool]] = Counter()
        self.topics: Counter[tuple[str, bool]] = Counter()
        self.usage = Usage()
        self.seconds = array("f")
        self._states = bytearray()
        self._offsets: dict[int, array[int]] = {}

    def add(self, result: Result, offset: int) -> None:
        """Count a result, unless its trial has been counted."""
        index, right = result.problem.index, result.outcome == RIGHT
        self._states.extend(bytes(max(0, (index + 1) * self.attempts - len(self._states))))
        place = index * self.attempts + result.attempt
        if self._states[place] != _ABSENT:
            return
        self.outcomes[result.outcome] += 1
        self._states[place] = _SKIPPED if result.outcome == SKIPPED else _HIT if right else _MISSED
        if result.outcome == SKIPPED:
            return
        if self.attempts > 1:
            self._offsets.setdefault(index, array("q")).append(offset)
        if result.problem.topic and len(self.topics) <= 2 * _MOST_TOPICS:
            self.topics[result.problem.topic, right] += 1
        if answer := result.answer:
            self.usage += answer.usage
            self.seconds.append(answer.seconds)
            runs = (step.run for step in answer.steps if isinstance(step, Execution))
            self.executions.update((n == 0, run.status == "ok") for n, run in enumerate(runs))
            if result.outcome in (RIGHT, WRONG):
                self.findings[right, bool(answer.findings)] += 1
            if result.verdict:
                self.levels[answer.confidence, result.verdict == "equal"] += 1

    def marks(self, index: int) -> list[bool]:
        """Whether each scored attempt at a problem was right, in order."""
        states = self._states[index * self.attempts : (index + 1) * self.attempts]
        return [state == _HIT for state in states if state >= _MISSED]

    def problems(self) -> Iterator[tuple[int, list[bool]]]:
        """Yield the index and the marks of each problem that has any."""
        for index in range(len(self._states) // self.attempts):
            if marks := self.marks(index):
                yield index, marks

    def offsets(self, index: int) -> "array[int]":
        """Where the log has a problem's results, in a run of several attempts."""
        return self._offsets[index]

    def topic_names(self) -> list[str]:
        """The topics, unless there are too few or too many to be worth a table."""
        names = sorted({topic for topic, _ in self.topics})
        return names if 1 < len(names) <= _MOST_TOPICS else []


def tally(log: Log) -> dict[str, Tally]:
    """Count a run, by strategy."""
    tallies = {name: Tally(log.manifest.attempts) for name in log.manifest.strategies}
    for offset, result in log.with_offsets():
        tallies[result.strategy].add(result, offset)
    return tallies
