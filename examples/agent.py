"""An agent whose programs call functions on the host."""

import sys
from decimal import Decimal

import workings

QUESTION = "What does order 17 cost in all?"
PRICES = {"lamp": Decimal("39.90"), "bulb": Decimal("4.25"), "shade": Decimal("21.25")}


def order_items(order: int) -> list[str]:
    """The items in an order."""
    return {17: ["lamp", "bulb", "shade"]}[order]


def price(item: str) -> Decimal:
    """The price of one item."""
    return PRICES[item]


answer = workings.ask(QUESTION, tools=[order_items, price])
print(answer.text)

if len(sys.argv) > 1:
    answer.save(sys.argv[1])
