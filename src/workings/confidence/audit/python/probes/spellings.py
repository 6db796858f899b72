"""One category that is spelt in several ways, of which the program sees only one."""

import itertools
from collections import defaultdict
from collections.abc import Iterator

from workings.confidence.audit.probe import Checked, Offer, Trial
from workings.confidence.audit.python.watched import Watched, column_text
from workings.confidence.audit.vocabulary import (
    counted,
    is_identifier,
    is_typo_of,
    named,
    spelling_key,
)
from workings.inputs import InputTable

_MOST_VALUES = 20_000


def probe(watched: Watched) -> Iterator[Offer]:
    if watched.wording.settles_spelling:
        return
    for table, column in watched.columns("text"):
        if column.distinct is None or column.distinct > _MOST_VALUES:
            continue
        values = column.categories or table.frame[column.name].value_counts().index.tolist()
        changes = _changes([v for v in values if isinstance(v, str)], watched.script.texts)
        is_code = is_identifier(column.name) and len(changes) > len(values) / 10
        if not changes or (is_code and len(values) > 50):  # in a code, case may be meant
            yield Checked(f"other spellings in {column.name}")
        else:
            yield _trial(watched, table, column.name, changes)


def _changes(values: list[str], written: set[str]) -> dict[str, str]:
    """Each variant, with the spelling to use: the program's own, or else the commonest."""
    groups: dict[str, list[str]] = defaultdict(list)
    for value in values:
        groups[spelling_key(value)].append(value)
    tested = {spelling_key(text) for text in written} & groups.keys()
    # The program's own spelling comes first, and then the commonest, which takes in its typos.
    keys = sorted(groups, key=lambda key: key not in tested) if len(groups) <= 50 else []
    for key, other in itertools.combinations(keys, 2):
        if groups[key] and other not in tested and is_typo_of(key, other):
            groups[key], groups[other] = groups[key] + groups[other], []
    changes: dict[str, str] = {}
    for variants in groups.values():
        if len(variants) > 1 and not all(len(each) == 1 for each in variants):
            chosen = next((each for each in variants if each in written), variants[0])
            changes |= {each: chosen for each in variants if each != chosen and each not in written}
    return changes


def _trial(watched: Watched, table: InputTable, column: str, changes: dict[str, str]) -> Trial:
    written = watched.script.texts
    tested = {spelling_key(text) for text in written}
    chosen = next((new for new in changes.values() if spelling_key(new) in tested), None)
    chosen = chosen or next(iter(changes.values()))
    variants = [old for old, new in changes.items() if new == chosen]
    rows = int(table.frame[column].isin(variants).sum())
    others = 0 if spelling_key(chosen) in tested else len(set(changes.values())) - 1
    text = column_text(table, column)
    return Trial(
        kind="other_spellings",
        tried=f"treating the spellings in {column} as one",
        seen=f"In {column}, {named([chosen])} is also written {named(variants)}, in "
        f"{counted(rows, 'row')}."
        + f" There are several spellings of {counted(others, 'other value')} too."
        * bool(others),
        otherwise="Taken as one,",
        line=watched.script.first_mention(chosen) or watched.script.first_mention(column),
        codes=watched.script.after(f"{text} = {text}.replace({changes!r})"),
        strong=all(spelling_key(each) == spelling_key(chosen) for each in variants),
    )
