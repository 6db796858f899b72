"""JSON that always fits a schema: a value that doesn't is repaired, or is no answer."""

import sys

import pydantic

import workings

QUESTION = "Make an order for 12 bolts at 0.35 each, with its item, quantity and total."


class Order(pydantic.BaseModel):
    item: str
    quantity: int = pydantic.Field(gt=0)
    total: float


answer = workings.ask(QUESTION, schema=Order)
print(answer.value.model_dump_json())

if len(sys.argv) > 1:
    answer.save(sys.argv[1])
