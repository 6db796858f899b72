"""Private: are two answers the same?"""

from workings.grading.grader import agree_async, choose_async, grade, grade_async
from workings.grading.verdict import Verdict

__all__ = ["Verdict", "agree_async", "choose_async", "grade", "grade_async"]
