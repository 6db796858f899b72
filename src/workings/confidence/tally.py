"""A question's solutions so far, grouped by value."""

from dataclasses import dataclass, field
from typing import Any, Literal

from workings.confidence.audit.comparison import without_row_numbers
from workings.confidence.reward_model import RewardModel
from workings.core.loop import off_loop
from workings.core.text import excerpt
from workings.core.values import identical, is_frame, is_series
from workings.formats import as_grid, as_text, is_number
from workings.runtime import Outcome, Work

FLAGGED_WEIGHT = 0.5
NO_OPTION_WEIGHT = 0.05  # for a value that is none of a multiple-choice question's options
CONFIRMING_MARGIN = 2  # two against one is right no more often than a lone unflagged program


@dataclass(frozen=True, slots=True)
class Solution:
    """A try that is over. `route` says how it went about it, such as "reasoning in words"."""

    outcome: Outcome
    route: str
    sample: int


@dataclass(slots=True, eq=False)
class Group:
    """Solutions with the same value.

    Attributes:
        option: The letter of the option that the value picks, if it picks one.
        satisfies: What a checking program said of the value, if it said anything of worth.
    """

    members: list[Solution]
    option: str | None = None
    satisfies: bool | None = None

    @property
    def best(self) -> Solution:
        """The solution to report: a computed one, then an unflagged one, then the earliest."""
        return min(
            self.members,
            key=lambda each: (not each.outcome.computed, bool(each.outcome.findings), each.sample),
        )

    @property
    def routes(self) -> list[str]:
        """The different routes that led here."""
        ordered = sorted(self.members, key=lambda each: each.sample)
        return list(dict.fromkeys(each.route for each in ordered))


@dataclass(slots=True)
class Tally:
    """Everything that bears on which value to report.

    Attributes:
        reward_model: What weighs the votes, in place of the findings.
        tries: How many have been started, and so the next one's sample number.
        needs_two_routes: Whether agreement counts only between different routes.
        remarks: Evidence other than the solutions, in words.
        objected: Whether a review said that the answer makes no sense.
        preferred: The value to report whatever the count, if there is one.
    """

    work: Work
    reward_model: RewardModel | None = None
    groups: list[Group] = field(default_factory=list)
    failures: list[Solution] = field(default_factory=list)
    tries: int = 0
    needs_two_routes: bool = False
    remarks: list[str] = field(default_factory=list)
    objected: bool = False
    preferred: Group | None = None
    ran_out_of: Literal["time", "tokens"] | None = None
    _votes: dict[int, float] = field(default_factory=dict)  # by the solution's sample number

    @property
    def verifies(self) -> bool:
        """Whether the caller asked for verification, which naming another model does."""
        return bool(self.work.settings.verify or self.work.other_model)

    def branch(self, **changes: Any) -> Work:
        """Start another independent try."""
        self.tries += 1
        return self.work.branch(self.tries - 1, **changes)

    def can_go_on(self) -> bool:
        """Whether the token budget allows another reply. If not, the evidence will say so."""
        budget = self.work.settings.token_budget
        if budget and self.work.journal.usage.output_tokens >= budget:
            self.ran_out_of = "tokens"
        return self.ran_out_of is None

    async def add(self, solution: Solution) -> Group | None:
        """Count a solution, and return its group if it has a value."""
        if solution.outcome.failure:
            self.failures.append(solution)
            self.can_go_on()
            return None
        self._votes[solution.sample] = await self._vote_of(solution.outcome)
        group = await self._group_for(solution.outcome.value)
        if not group.members:
            self.groups.append(group)
        group.members.append(solution)
        return group

    def weight(self, group: Group) -> float:
        """A group's votes, with the doubtful ones discounted."""
        votes = sum(self._votes[each.sample] for each in group.members)
        return votes * (NO_OPTION_WEIGHT if self.work.task.choices and not group.option else 1)

    @property
    def leader(self) -> Group | None:
        """The value to report, as things stand."""
        return self.preferred or max(self.groups, key=self._rank, default=None)

    @property
    def lead(self) -> float:
        """By how many votes the heaviest value is ahead of the next."""
        first, second, *_ = (*sorted(map(self.weight, self.groups), reverse=True), 0, 0)
        return first - second

    @property
    def voters(self) -> int:
        """How many solutions gave a value."""
        return sum(len(group.members) for group in self.groups)

    def margin(self, group: Group) -> int:
        """How many more solutions gave this value than gave any other that isn't refuted."""
        rivals = (each for each in self.groups if each is not group and each.satisfies is not False)
        return len(group.members) - sum(len(each.members) for each in rivals)

    def is_agreed(self, group: Group) -> bool:
        """Whether enough of the solutions gave this value."""
        if self.needs_two_routes:
            return len(group.routes) > 1 and self.margin(group) >= CONFIRMING_MARGIN
        return len(group.members) > 1 and self.margin(group) > 0

    async def _vote_of(self, outcome: Outcome) -> float:
        task, model = self.work.task, self.reward_model
        usual = FLAGGED_WEIGHT if outcome.findings else 1
        if model is None:
            return usual
        is_python = {each.program.language for each in outcome.derivation} == {"python"}
        if not is_python or task.sources.inputs or task.tools:  # unlike all that it learnt from
            return usual * model.usual
        context = f"{task.context}\n{task.options}".strip()
        return await off_loop(model.chance, task.question, outcome.code, outcome.value, context)

    def _rank(self, group: Group) -> tuple[bool, int, float, int]:
        checked = {True: 1, None: 0, False: -1}[group.satisfies]
        first = min(each.sample for each in group.members)
        return group.best.outcome.computed, checked, self.weight(group), -first

    async def _group_for(self, value: Any) -> Group:
        from workings.grading import agree_async, choose_async

        ours = _comparable(value)
        known = [(group, _comparable(group.members[0].outcome.value)) for group in self.groups]
        for group, theirs in known:
            if identical(ours, theirs):
                return group
        choices, timeout = self.work.task.choices, self.work.settings.timeout
        if choices:
            option = await choose_async(value, choices, timeout=timeout)
            picking_it = (each for each in self.groups if option and each.option == option)
            return next(picking_it, Group([], option))
        for group, theirs in known:
            if await agree_async(ours, theirs, timeout=timeout):
                return group
        return Group([])


def brief(value: Any) -> str:
    """A value, short enough for a sentence."""
    if is_frame(value) or is_series(value):
        return f"a table of {len(value):,} row{'s' * (len(value) != 1)}"
    return " ".join(excerpt(as_text(value), 80).split())


def _comparable(value: Any) -> Any:
    """A table as its rows, with their labels: pandas and SQL name and order them differently."""
    if not (is_frame(value) or is_series(value)):
        return value.model_dump() if hasattr(value, "model_dump") else value
    rows = as_grid(without_row_numbers(value)).rows
    if len(rows) == 1 and len(rows[0]) == 1:
        return rows[0][0]
    return sorted(rows, key=lambda row: [(0, c) if is_number(c) else (1, str(c)) for c in row])
