"""One probe a file. Each has `probe(watched)`, which offers the choices worth trying.

Where two findings give the same other value, the one earlier in this list is told.
"""

from workings.confidence.audit.python.probes import (
    balances,
    blank_arithmetic,
    blank_groups,
    counts,
    division,
    empty_results,
    join_keys,
    last_day,
    lost_rows,
    mean_of_means,
    multiplied_rows,
    numbers_as_text,
    order,
    repeated_rows,
    spellings,
    ties,
    totals,
    units,
    years,
)
from workings.confidence.audit.python.probes.question import bounds, figures, omissions

PROBES = (
    join_keys.probe,
    spellings.probe,
    totals.probe,
    multiplied_rows.probe,
    repeated_rows.probe,
    counts.probe,
    units.probe,
    balances.probe,
    numbers_as_text.probe,
    years.probe,
    last_day.probe,
    blank_arithmetic.probe,
    lost_rows.probe,
    blank_groups.probe,
    mean_of_means.probe,
    division.probe,
    empty_results.probe,
    omissions.categories,
    omissions.flags,
    omissions.periods,
    bounds.bounds,
    bounds.directions,
    figures.probe,
    ties.probe,
    order.probe,
)
