"""One category that the data spells in several ways."""

from collections.abc import Iterator

from sqlglot import exp

from workings.confidence.audit.probe import Trial
from workings.confidence.audit.sql.blocks import Block, Query
from workings.confidence.audit.sql.facts import Inquiry
from workings.confidence.audit.sql.sources import Field
from workings.confidence.audit.sql.trees import (
    tested_texts,
)
from workings.confidence.audit.vocabulary import (
    counted,
    have,
    is_identifier,
    is_typo_of,
    named,
    spelling_key,
)

_MOST_GROUPS_MERGED = 20


def in_tests(block: Block) -> Iterator[Inquiry]:
    for test in block.own(exp.EQ, exp.NEQ, exp.In):
        subject, texts = tested_texts(test) or (test, [])
        fields = block.fields_in(subject)
        is_plain = all(
            isinstance(each, exp.Column | exp.Identifier | exp.Lower | exp.Upper | exp.Trim)
            for each in subject.walk()
        )
        if texts and is_plain and len(fields) == 1 and fields[0].kind == "text":
            yield _tested(block, test, subject, fields[0], texts)


def _tested(
    block: Block, test: exp.Expr, subject: exp.Expr, field: Field, texts: list[str]
) -> Inquiry:
    query, rows = block.query, block.rows_of([field.source])
    assert field.column
    values = field.column.values
    if not field.column.complete:
        (values,) = yield [rows.where(_in_any_case(query, field, texts)).texts(field.sql)]
    # A spelling that the query tests for elsewhere is one that its writer knows.
    written = {each.name for each in block.own(exp.Literal)} if block.field(subject) else set()
    keys = {spelling_key(text) for text in texts}
    alike = [v for v in values if v not in written and _is_among(spelling_key(v), keys)]
    if not alike:
        return
    matches = f"{block.sql(subject)} IN ({', '.join(map(query.literal, texts))})"
    is_alike = f"{field.sql} IN ({', '.join(map(query.literal, alike))})"
    missed, matched = yield [rows.count(f"{is_alike} AND NOT {matches}"), rows.count(matches)]
    if not missed:
        return
    either = f"{field.sql} IN ({', '.join(map(query.literal, [*texts, *alike]))})"
    if not block.field(subject):
        either = f"({matches} OR {is_alike})"
    table = field.source.name
    if matched:
        seen = (
            f"{counted(matched, 'row')} of {table} {have(matched)} {named(texts)} as {field.name}, "
            f"and {missed:,} {have(missed)} {named(alike)}."
        )
    else:
        seen = (
            f"No row of {table} has {named(texts)} as {field.name}. Did you mean {named(alike)}? "
            f"{counted(missed, 'row')} {have(missed)} that."
        )
    yield Trial(
        kind="other_spellings" if matched else "absent_value",
        tried="accepting other spellings",
        seen=seen,
        otherwise="With those",
        line=block.line(test),
        codes=query.replacing((test, f"NOT {either}" if isinstance(test, exp.NEQ) else either)),
        strong=not matched or any(spelling_key(each) in keys for each in alike),
        settled=query.wording.settles_spelling,
        cause=block.cause(test),
    )


def _is_among(key: str, keys: set[str]) -> bool:
    return key in keys or any(is_typo_of(key, other) for other in keys)


def _in_any_case(query: Query, field: Field, texts: list[str]) -> str:
    if query.dialect == "sqlite":  # its LOWER is slow
        listed = ", ".join(query.literal(text.strip(" ")) for text in texts)
        return f"TRIM({field.sql}) COLLATE NOCASE IN ({listed})"
    folded = ", ".join(f"LOWER(TRIM({query.literal(text)}))" for text in texts)
    return f"LOWER(TRIM(CAST({field.sql} AS TEXT))) IN ({folded})"


def in_patterns(block: Block) -> Iterator[Inquiry]:
    for test in block.own(exp.Like) if block.query.dialect != "sqlite" else ():  # it ignores case
        if (field := block.field(test.this)) and test.expression.is_string:
            yield _pattern(block, test, field)


def _pattern(block: Block, test: exp.Expr, field: Field) -> Inquiry:
    pattern, rows = block.sql(test.expression), block.rows_of([field.source])
    missed = f"{field.sql} ILIKE {pattern} AND {field.sql} NOT LIKE {pattern}"
    count, texts = yield [rows.count(missed), rows.where(missed).texts(field.sql)]
    if count:
        mended = f"{field.sql} {'NOT ' * bool(test.args.get('negate'))}ILIKE {pattern}"
        yield Trial(
            kind="other_spellings",
            tried="matching the pattern in any case",
            seen=f"LIKE {pattern} misses {counted(count, 'row')} of {field.source.name} in which "
            f"only the case differs: {named(texts)}.",
            otherwise="With those",
            line=block.line(test),
            codes=block.query.replacing((test, mended)),
            settled=block.query.wording.settles_spelling,
            cause=block.cause(test),
        )


def in_groups(block: Block) -> Iterator[Inquiry]:
    counted_once = [each for d in block.own(exp.Distinct) for each in d.expressions]
    listed_once = block.select.expressions if block.select.args.get("distinct") else []
    keys = (*block.group_keys, *counted_once, *(each.unalias() for each in listed_once))
    for field in dict.fromkeys(filter(None, map(block.field, keys))):
        if field.kind == "text" and not is_identifier(field.name):
            yield _grouped(block, field)


def _grouped(block: Block, field: Field) -> Inquiry:
    assert field.column
    query, values = block.query, field.column.values
    if not field.column.complete:
        spelt = block.filtered(field.source).derived(f"DISTINCT {field.sql} AS v")
        ranked = spelt.derived(
            "v, COUNT(*) OVER (PARTITION BY LOWER(TRIM(CAST(v AS TEXT)))) AS ways"
        )
        (values,) = yield [ranked.where("ways > 1").texts("v", 5 * _MOST_GROUPS_MERGED)]
    by_key: dict[str, list[str]] = {}
    for value in values:
        by_key.setdefault(spelling_key(value), []).append(value)
    if not (merged := [each for each in by_key.values() if len(each) > 1]):
        return
    cases = " ".join(
        f"WHEN {field.sql} IN ({', '.join(map(query.literal, others))}) THEN {query.literal(first)}"
        for first, *others in merged
    )
    uses = [
        node
        for node in block.own(exp.Column)
        if block.field(node) == field
        and not isinstance(
            node.find_ancestor(exp.Where, exp.Join, exp.Select), exp.Where | exp.Join
        )
    ]
    yield Trial(
        kind="other_spellings",
        tried="merging other spellings",
        seen=f"{field.name} has {counted(len(merged), 'value')} spelt in several ways, such as "
        f"{named(merged[0])}, and each spelling counts apart.",
        otherwise="Merged",
        line=block.line(uses[0]),
        codes=query.replacing(*((node, f"CASE {cases} ELSE {field.sql} END") for node in uses)),
        strong=field.column.complete,
        settled=query.wording.settles_spelling,
    )
