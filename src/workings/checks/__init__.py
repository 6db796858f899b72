"""Private: does this program look wrong? Judged from its text and value, with no model call."""

from workings.checks.flow import Flow, follow
from workings.checks.signs.apis import invented_api
from workings.checks.weighing import check, is_typed_in

__all__ = ["Flow", "check", "follow", "invented_api", "is_typed_in"]
