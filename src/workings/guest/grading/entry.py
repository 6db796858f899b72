"""What the grader's fork server loads, and the one call that each grade makes in it."""

import logging
from typing import Any

from .algebra import SymbolicAlgebra
from .compare import Comparer
from .expressions import forbid_evaluation
from .shapes import from_json

# The LaTeX parser builds its tables as it goes. Built here once, they serve every fork.
_WARM_UP = (
    (r"\frac{-1 + \sqrt{5}}{2} - \frac{3\pi}{4}", "sqrt(5)/2 - 1/2 - 3*pi/4"),
    (r"2\sqrt[3]{4} \cdot 10^{-2} + 3i", r"1.5 \times 2^{n-1} - 5!"),
    (r"\frac{(x - 1)^2 (2x + y)}{a_1 b^{2}}", r"-x^{3} + 4x^2 y - \left(7x - 3\right)"),
    (r"\sin^2 x + \cos(2\theta) + \log_{2} 3", r"\binom{n}{2} e^{-t} + |x| + \ln 2"),
    ("y = 5 - 2x", r"2x + \frac{y}{1} - 5 = 0"),
    (r"(-\infty, -2] \cup \{1\}", r"a \le -2 \text{ or } a = 1"),
)


def same(prediction: Any, gold: Any, tolerance: float | None) -> bool:
    """Whether two answers, in the form that `shapes.from_json` reads, are equal."""
    comparer = Comparer(tolerance, SymbolicAlgebra(tolerance))
    return comparer.same(from_json(prediction), from_json(gold))


logging.getLogger("math_verify").setLevel(logging.ERROR)  # it warns that its own timer is off
forbid_evaluation()
for _pair in _WARM_UP:
    same(*_pair, None)
