"""What the grader returns."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

VerdictStatus: TypeAlias = Literal["equal", "unequal", "incomplete", "no_answer", "timeout"]


@dataclass(frozen=True, slots=True)
class Verdict:
    """Whether a prediction equals the gold answer. It is truthy only if it does.

    Attributes:
        status: `equal` or `unequal`; `incomplete` if the reply was cut off before its answer;
            `no_answer` if it is empty; `timeout` if the comparison passed its time limit.
        reason: The same in words, with what was compared.
    """

    status: VerdictStatus
    reason: str

    def __bool__(self) -> bool:
        return self.status == "equal"
