"""Rows that total other rows, and are counted along with them."""

from collections.abc import Iterator

from workings.confidence.audit.comparison import is_empty
from workings.confidence.audit.probe import Checked, Offer, Trial
from workings.confidence.audit.python.watched import Watched, column_text, columns_of
from workings.confidence.audit.vocabulary import counted, is_identifier, is_total_label, named
from workings.inputs import InputTable
from workings.tables import ColumnProfile

_MOST_ROWS_WITHOUT_A_LABEL = 20_000
_MOST_VALUES = 20_000


def probe(watched: Watched) -> Iterator[Offer]:
    for table in watched.tables:
        numbers = watched.named_in(table, "integer", "decimal") or columns_of(
            table, "integer", "decimal"
        )
        amounts = [each.name for each in numbers if not is_identifier(each.name)][:3]
        if not amounts:
            continue
        yield Checked("totals among the items")
        for column in columns_of(table, "text"):
            labels, is_proved = _labels_of_totals(table, column, amounts)
            if labels and not _are_asked_for(watched, table, column.name, labels):
                yield _trial(watched, table, column.name, labels, is_proved)


def _labels_of_totals(
    table: InputTable, column: ColumnProfile, amounts: list[str]
) -> tuple[list[str], bool]:
    """The labels in a column whose rows total others, and whether their numbers prove it."""
    if column.distinct is None or not 3 <= column.distinct <= _MOST_VALUES:
        return [], False
    cells = table.frame[column.name]
    values = column.categories or cells.dropna().unique().tolist()
    labels = [each for each in values if isinstance(each, str) and is_total_label(each)]
    if not labels and len(cells) > _MOST_ROWS_WITHOUT_A_LABEL:
        return [], False
    for amount in amounts:
        sums = table.frame[amount].astype(float).groupby(cells).sum()
        largest = str(sums.abs().idxmax())
        for chosen in (labels, [largest] * (len(sums) > 3)):
            ours, rest = sums[chosen].sum(), sums.drop(chosen).sum()
            # With subtotals and a grand total, the labelled rows come to twice the others.
            close = 0.005 if chosen is labels else 1e-9
            is_round = chosen is not labels and abs(rest) < 200 and rest == int(rest)
            if (
                chosen
                and rest
                and not is_round
                and any(
                    abs(ours / rest - n) <= close for n in (1, 2, 3)[: 3 if chosen is labels else 1]
                )
            ):
                return chosen, True
        plain = [
            each
            for each in labels
            if len(each.split()) == 1 or each.lower().startswith(("all ", "grand", "sub"))
        ]
        if largest in plain and not table.frame[amount].lt(0).any():
            return plain, False
    return [], False


def _are_asked_for(watched: Watched, table: InputTable, column: str, labels: list[str]) -> bool:
    """Whether the program takes none of those rows, or nothing else."""
    if watched.rows_behind(table) is None:
        return not watched.script.texts.isdisjoint(labels)
    is_total = watched.rows_in_play(table, column)[column].isin(labels)
    return bool(is_total.all() or not is_total.any()) or not watched.script.texts.isdisjoint(labels)


def _trial(
    watched: Watched, table: InputTable, column: str, labels: list[str], is_proved: bool
) -> Trial:
    name, rows = table.input.name, int(table.frame[column].isin(labels).sum())
    verb = (
        ("adds" if is_proved else "seems to add")
        if rows == 1
        else ("add" if is_proved else "seem to add")
    )
    return Trial(
        kind="totals_among_items",
        tried="leaving out the rows of totals",
        seen=f"{counted(rows, 'row')} of {name} with {column} {named(labels)} {verb} up other "
        "rows, and the program takes both.",
        otherwise="Without the totals",
        codes=watched.script.after(
            f"{name} = {name}[~{column_text(table, column)}.isin({labels!r})]"
        ),
        strong=is_proved,
        matters=lambda other: not is_empty(other),
    )
