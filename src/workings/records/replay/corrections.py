"""Saying how today's reading of a file differs from the one that a record was made with."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from workings.core.answers import Input
from workings.inputs import Sources

if TYPE_CHECKING:
    from workings.tables import ColumnProfile, Profile

_MOST_TOLD = 6
_AS_THEN = "Read as the earlier version"  # how the reader starts to say what it would now do


def corrections(recorded: Sequence[Input], sources: Sources) -> list[str]:
    """What to say of tables whose bytes are the same, but which today are read another way."""
    said = []
    earlier = {each.name: each for each in recorded if each.kind == "table" and each.source}
    for new in sources.tables:
        old = earlier.get(new.input.name)
        if old is None or old.sha256 != new.input.sha256:
            continue
        from workings.tables import Profile

        said += [f"{old.name}: {each}" for each in new.table.warnings if each.startswith(_AS_THEN)]
        if how := list(_differences(Profile.from_json(old.details.get("profile")), new.profile)):
            how += [note for note in new.input.notes if note not in old.notes]
            told = " ".join(how[:_MOST_TOLD])
            said.append(
                f"The reading of {old.name} was corrected since the record was made. {told}"
            )
    return said


def _differences(old: "Profile", new: "Profile") -> Iterator[str]:
    if old.rows != new.rows:
        yield f"It had {old.rows:,} row{'s' * (old.rows != 1)}, and now has {new.rows:,}."
    was, now = ({column.name: column for column in each.columns} for each in (old, new))
    if was.keys() != now.keys():
        yield f"Its columns were {_listed(list(was))}, and now are {_listed(list(now))}."
    for name, before in was.items():
        after = now.get(name, before)
        is_comparable = old.rows == new.rows or before.kind != after.kind
        if is_comparable and _held(before) != _held(after):
            yield f"The column '{name}' held {_held(before)}, and now holds {_held(after)}."


def _held(column: "ColumnProfile") -> str:
    kind = "text" if column.kind == "text" else f"{column.kind} values"
    ends = f" from {column.low} to {column.high}" if column.low is not None else ""
    texts = f" ({_listed(sorted(column.categories))})" if column.categories else ""
    return f"{kind}{ends}{texts}" + f" with {column.missing:,} missing" * bool(column.missing)


def _listed(names: list[str]) -> str:
    return ", ".join(repr(name[:40]) for name in names[:8]) + ", …" * (len(names) > 8)
