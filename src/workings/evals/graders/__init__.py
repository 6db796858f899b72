"""Private: graders for answers that are not one value: rows, named parts, and functions."""

from workings.evals.graders.named_parts import grade_parts
from workings.evals.graders.query_rows import grade_rows
from workings.evals.graders.unit_tests import grade_function

__all__ = ["grade_function", "grade_parts", "grade_rows"]
