import sys
from dataclasses import dataclass
from decimal import Decimal

import workings

PRICES = {"lamp": Decimal("24.90"), "desk": Decimal("189.00")}


@dataclass
class Quote:
    discount: Decimal
    total: Decimal


def price(item: str) -> Decimal:
    """The price of one item, such as "lamp"."""
    if item not in PRICES:
        raise ValueError(f"We don't sell '{item}'.")
    return PRICES[item]


def discount_is_allowed(answer):
    if answer.value.discount > answer.value.total / 4:
        return "The discount is over a quarter of the total."
    return None


with workings.Solver(strategy="pal", checks=[discount_is_allowed]) as solver:
    for number, request in enumerate(sys.argv[1:], 1):
        answer = solver.ask(request, schema=Quote, tools=[price])
        answer.save(f"quote-{number}.json")
        if answer.status != "answered":
            print("No quote:", answer.error)
        elif answer.findings:
            print("For review:", answer.findings[0].message)
        else:
            print(answer.value)
