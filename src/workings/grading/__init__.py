"""Private: are two answers the same? Read `grader.py` first."""

from workings.grading.grader import agree_async, choose_async, grade, grade_async
from workings.grading.verdict import Verdict, VerdictStatus

__all__ = ["Verdict", "VerdictStatus", "agree_async", "choose_async", "grade", "grade_async"]
