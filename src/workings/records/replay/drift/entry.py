"""Holding each changed input against the record: first its form, and then what it holds."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from workings.core.answers import Input
from workings.core.loop import off_loop
from workings.core.steps import Program
from workings.core.text import did_you_mean, is_named
from workings.formats import is_number
from workings.inputs import Sources, uses_of
from workings.records.replay.drift import categories, periods, positions, structure
from workings.records.replay.drift.changed import ChangedTable, Remark, listed, profiles_of
from workings.records.replay.drift.comparisons import Comparison, mentions_in, with_bounds_paired
from workings.records.replay.drift.trials import Trials
from workings.records.replay.locate_inputs import opens

if TYPE_CHECKING:
    from workings.tables import Profile


class Drift:
    """How the `changed` inputs differ from their successors in `sources`, as programs see them.

    Attributes:
        stops: Reasons not to give a value.
        notes: What is only worth knowing.
    """

    def __init__(
        self, changed: Sequence[Input], sources: Sources, programs: Sequence[Program]
    ) -> None:
        self.stops: list[str] = []
        self.notes: list[str] = []
        self._changed, self._sources = changed, sources
        self._codes = {
            language: "\n".join(each.code for each in programs if each.language == language)
            for language in dict.fromkeys(program.language for program in programs)
        }
        self._code = "\n".join(self._codes.values())
        self._tables: list[ChangedTable] = []

    def compare_form(self) -> None:
        """Look for what needs no run: a missing table or column, or another type."""
        for old in self._changed:
            self._add(self._form_of(old))
        for table in self._tables:
            self._add(structure.remarks(table))

    async def compare_contents(self, trials: Trials) -> None:
        """Look at the values, dates and order of columns, rerunning the programs where in doubt."""
        if not self._changed:
            return
        columns = await off_loop(self._columns)
        tests = await off_loop(self._comparisons, columns)
        for table in self._tables:
            for remarks in (
                positions.remarks(table, self._code, trials),
                periods.remarks(table, tests, columns, trials),
                categories.remarks(table, tests, columns, self._code, trials),
            ):
                self._add([each async for each in remarks])
        if not self.stops:
            self._add(self._by_the_value(tests, trials))

    def _form_of(self, old: Input) -> Iterator[Remark]:
        new = next(each for each in self._sources.inputs if each.name == old.name)
        if old.kind == "table":
            from workings.tables import Profile

            held = next(each for each in self._sources.tables if each.input.name == old.name)
            before = Profile.from_json(old.details.get("profile"))
            if is_named(old.name, self._code) or "globals()" in self._code:
                self._keep(
                    ChangedTable(name=old.name, old=before, new=held.profile, frame=held.frame)
                )
        elif "engine" in old.details:
            yield from self._form_of_database(old, new)
        elif old.kind == "document" and not opens(self._code, old):
            yield Remark(
                f"The document {old.name} has changed, and the program still has whatever "
                "figures the model took from the old one."
            )

    def _form_of_database(self, old: Input, new: Input) -> Iterator[Remark]:
        was, now = old.details.get("engine"), new.details.get("engine")
        if was != now:
            yield Remark(f"{old.name} is {now or 'no database'}, and the program is for {was}.")
            return
        found = profiles_of(new)
        for name, before in profiles_of(old).items():
            if not is_named(name.rpartition(".")[2].strip('"'), self._code):
                continue
            if name in found:
                self._keep(ChangedTable(name=name, old=before, new=found[name]))
            else:
                yield Remark(f"The table {name} is missing. {did_you_mean(name, found)}")

    def _keep(self, table: ChangedTable) -> None:
        for language, code in self._codes.items():
            uses = uses_of(code, language, table.old)
            named = {name for name in uses.used if is_named(name, code)}
            table.used |= uses.used if named else set()  # it gives all, if none is named
            table.tested |= uses.tested
        numbered = positions.numbered_columns(table, self._code)
        table.used |= numbered
        table.tested |= numbered
        self._tables.append(table)

    def _columns(self) -> Counter[str]:
        databases = (each for each in self._sources.inputs if "engine" in each.details)
        profiles: dict[str, Profile] = {t.input.name: t.profile for t in self._sources.tables}
        profiles |= {name: p for each in databases for name, p in profiles_of(each).items()}
        read = (p for name, p in profiles.items() if is_named(name.split(".")[-1], self._code))
        return Counter(column.name.casefold() for each in read for column in each.columns)

    def _comparisons(self, columns: Counter[str]) -> list[Comparison]:
        from workings.records.replay.drift.in_python import comparisons_in_python
        from workings.records.replay.drift.in_sql import comparisons_in_sql

        found = []
        for language, code in self._codes.items():
            if language == "python":
                found += comparisons_in_python(code, columns)
            else:
                found += comparisons_in_sql(code) if language == "sql" else mentions_in(code)
        return list(dict.fromkeys(with_bounds_paired(found)))

    def _by_the_value(self, tests: Sequence[Comparison], trials: Trials) -> Iterator[Remark]:
        """Signs in the value itself, for data whose use can't be followed, as in a plain file."""
        if is_number(trials.old_value) and isinstance(trials.new_value, str):
            if positions.BY_POSITION.search(self._code):
                yield Remark(
                    "The value was a number and is now text: a column has changed its type."
                )
        elif trials.became_nothing and not any(self._dates_were_compared()):
            named = (each for each in tests if not each.negated and periods.periods_of(each))
            if texts := [text for each in named for text in each.values if text]:
                yield Remark(
                    f"The program finds nothing in the new data, and it names {listed(texts)}."
                )

    def _dates_were_compared(self) -> Iterator[bool]:
        return (old.kind == "date" for table in self._tables for old, _ in table.pairs())

    def _add(self, remarks: Iterable[Remark]) -> None:
        for remark in remarks:
            said = self.stops if remark.stops else self.notes
            if remark.text not in said:
                said.append(remark.text)
