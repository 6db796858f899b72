"""A join or a lookup that leaves out the rows that have no match."""

import ast
import itertools
from collections.abc import Iterator

from workings.confidence.audit.comparison import is_empty
from workings.confidence.audit.probe import Checked, Offer, Trial
from workings.confidence.audit.python.script import called_name
from workings.confidence.audit.python.watched import Fact, Watched
from workings.confidence.audit.vocabulary import counted, entity_of, is_identifier, named, singular
from workings.inputs import InputTable

_SAMPLE = 1000


def probe(watched: Watched) -> Iterator[Offer]:
    script, joined = watched.script, set()
    for fact, node in watched.facts("join"):
        for (ours, theirs), how in zip(
            itertools.permutations(fact["sides"]), ("left", "right"), strict=True
        ):
            # A filtered side is there to pick rows, and one with repeated keys is no lookup.
            is_no_lookup = theirs["repeated_keys"] and not ours["repeated_keys"]
            if theirs["is_filtered"] or (is_no_lookup and not _averages_groups(watched, ours)):
                continue
            joined.add((ours["table"], theirs["table"]))
            if not ours["unmatched"] or fact["how"] in (how, "outer", "cross"):
                continue
            if fact["how"] != "inner" or (
                how == "right" and not (ours["repeated_keys"] or is_no_lookup)
            ):
                continue
            yield Trial(
                kind="join_loses_rows",
                tried="keeping the rows that a join drops",
                seen=f"{_unmatched(ours, theirs['table'])}, and the join drops them.",
                otherwise="With them",
                line=script.line(node),
                codes=script.with_keywords(node, *_keeping_blank_groups(watched), how=repr(how)),
            )
        if not any(side["unmatched"] for side in fact["sides"]):
            yield Checked("rows that a join drops")
    for ours, theirs in itertools.permutations(watched.tables, 2):
        if (ours.input.name, theirs.input.name) not in joined:
            yield from _lookups(watched, ours, theirs)


def _keeping_blank_groups(watched: Watched) -> list[tuple[ast.expr, str]]:
    """Where the value is a table of groups, the rows with no match would fall out once more."""
    last = watched.report["steps"][-1:]
    for step in (each for each in last if each["type"] in ("group", "pivot")):
        call = watched.node(step.get("grouped_at", step["node"]))
        if isinstance(call, ast.Call) and "dropna" not in (each.arg for each in call.keywords):
            for end in [*call.args, *(each.value for each in call.keywords)][-1:]:
                if called_name(call) != "resample":
                    return [(end, f"{watched.script.text(end)}, dropna=False")]
    return []


def _averages_groups(watched: Watched, side: Fact) -> bool:
    """Whether it averages a figure for each of a side's rows, in which those with none count."""
    match watched.steps("group", "reduce"):
        case [*_, {"function": "count" | "sum" | "nunique", "keys": [key]}, {"function": "mean"}]:
            return any(key.startswith(each) for each in side["key"] or ())
    return False


def _lookups(watched: Watched, ours: InputTable, theirs: InputTable) -> Iterator[Offer]:
    """However the program matches two tables, give the second a row for each key that it lacks."""
    name = theirs.input.name
    for key, their_key in _key_pairs(watched, ours, theirs):
        keys = ours.frame[key].dropna()
        lacking = keys[~keys.isin(theirs.frame[their_key])]
        if not 0 < len(lacking) <= len(keys) / 2 or keys.is_unique:
            continue
        side = {"table": ours.input.name, "rows": len(ours.frame), "unmatched": len(lacking)}
        side |= {"key": [key], "unmatched_keys": lacking.drop_duplicates().head(4).tolist()}
        others = f"{ours.input.name}[[{key!r}]].dropna().drop_duplicates()"
        others += f".set_axis([{their_key!r}], axis=1)" * (key != their_key)
        yield Trial(
            kind="join_loses_rows",
            tried=f"counting the rows that have no match in {name}",
            seen=f"{_unmatched(side, name)}, and the program leaves them out.",
            otherwise="With them",
            line=watched.script.first_mention(key),
            codes=watched.script.after(f"{name} = {name}.merge({others}, how='outer')"),
            matters=lambda other: not is_empty(other) and _reaches(watched, ours),
        )


def _key_pairs(watched: Watched, ours: InputTable, theirs: InputTable) -> Iterator[tuple[str, str]]:
    """Texts are keys if they match. Numbers match by chance, so their names must agree too."""
    for target in watched.named_in(theirs, "integer", "text"):
        meant = entity_of(target.name) or singular(theirs.input.name)
        keys = [
            column.name
            for column in watched.named_in(ours, target.kind)
            if column.name == target.name
            or (target.kind == "text" and target.name not in ours.frame.columns)
            or (is_identifier(column.name) and entity_of(column.name) == meant)
        ]
        cells = theirs.frame[target.name]
        if keys and cells.head(_SAMPLE).is_unique and cells.is_unique:
            yield from (
                (key, target.name)
                for key in keys
                if ours.frame[key].head(_SAMPLE).isin(cells).any()
            )


def _reaches(watched: Watched, table: InputTable) -> bool:
    """If the value is made of the second table's rows alone, adding some changes it trivially."""
    return bool(watched.report.get("doubt", True)) or watched.rows_behind(table) is not None


def _unmatched(side: Fact, other: str) -> str:
    keys = named(side["unmatched_keys"][:3]) + ", …" * (len(side["unmatched_keys"]) > 3)
    verb = "has" if side["unmatched"] == 1 else "have"
    return (
        f"{side['unmatched']:,} of {counted(side['rows'], 'row')} of {side['table'] or 'a table'} "
        f"{verb} no match in {other or 'the other table'} "
        f"({' and '.join(side['key'] or ['key'])} {keys})"
    )
