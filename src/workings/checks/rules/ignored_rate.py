"""A rate that a question about data says to apply, such as "with 7% tax", and that isn't used.

Other numbers in such a question are years, ids, limits or instructions, which a right program
need not spell out.
"""

import re
from collections.abc import Iterator

from workings.checks.case import Case, Sign

_APPLIES = re.compile(
    r"\b(with|after|plus|(add|apply|deduct)(ing)?|carry|carries|incurs?|subject to)( an?)? $", re.I
)
_CHARGE = re.compile(r"( \w+)? (tax|vat|discount|fee|commission|markup|surcharge|raise)\b", re.I)


def find(case: Case) -> Iterator[Sign]:
    flow = case.flow
    # Any other number, even in a query's text, may be the rate in another form.
    if flow is None or any(number % 1 or number > 2 for number in flow.numbers):
        return
    if any(re.search(r"\d", text) for text in flow.texts):
        return
    for each in case.question.quantities:
        is_applied = _APPLIES.search(each.before) and _CHARGE.match(each.after)
        is_used = any(map(each.is_spelled, set(flow.numbers)))
        if each.form == "percent" and is_applied and not is_used:
            message = f"The question's “{each.phrase}” never reaches the result."
            yield Sign("ignored_quantity.rate", message, case.result_line)
