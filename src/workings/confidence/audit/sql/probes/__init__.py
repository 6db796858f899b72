"""The probes of SQL. Each takes a SELECT, and starts an inquiry for each place worth a look."""

from collections.abc import Callable, Iterator

from workings.confidence.audit.sql.blocks import Block
from workings.confidence.audit.sql.facts import Inquiry
from workings.confidence.audit.sql.probes import (
    arithmetic,
    balances,
    bare_columns,
    blanks,
    counts,
    dates,
    empty_results,
    join_keys,
    logic,
    lost_rows,
    multiplied_rows,
    numbers_as_text,
    question,
    repeats,
    spellings,
    tested_values,
    ties,
    totals,
    units,
)

# By what they look for. Of two that find one cause, the earlier tells it.
PROBES: dict[str, Callable[[Block], Iterator[Inquiry]]] = {
    "joins on the wrong columns": join_keys.wrong_keys,
    "tables paired with no condition": join_keys.cross_joins,
    "other spellings of a tested text": spellings.in_tests,
    "texts that a pattern misses by their case": spellings.in_patterns,
    "tested texts that no row has": tested_values.absent_texts,
    "blanks lost in a comparison": blanks.in_comparisons,
    "a range that misses its last day": dates.last_days,
    "filters that leave no row": empty_results.emptying_steps,
    "AND and OR without brackets": logic.unbracketed,
    "a negative test on one of several joined rows": logic.negations_over_joins,
    "joins that multiply rows": multiplied_rows.multiplying_joins,
    "things counted more than once": counts.without_distinct,
    "joins that lose rows": lost_rows.losing_joins,
    "totals among the items": totals.among_items,
    "mixed units and currencies": units.mixed,
    "balances added up over time": balances.over_time,
    "repeated rows": repeats.in_tables,
    "numbers compared as text": numbers_as_text.compared,
    "blanks lost in arithmetic": blanks.in_arithmetic,
    "blanks in the groups": blanks.in_groups,
    "other spellings among the groups": spellings.in_groups,
    "one month of several years": dates.months,
    "an average of averages": arithmetic.means_of_means,
    "whole-number division": arithmetic.divisions,
    "namesakes in one group": counts.namesakes,
    "columns that vary within a group": bare_columns.beside_groups,
    "repeats in the result": repeats.in_result,
    "a bound other than the question's": question.bounds,
    "sorting from the wrong end": question.directions,
    "a category that the question names and the query ignores": question.ignored_categories,
    "": question.missing_labels,
    "ties": ties.at_the_cut,
    "rows taken in no set order": ties.unordered,
}
