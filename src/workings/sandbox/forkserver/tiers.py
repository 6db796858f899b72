"""Chooses the fork server for a program. One with fewer libraries loaded forks faster."""

import re

from workings.core.values import Symbolic
from workings.sandbox.languages import PYTHON
from workings.sandbox.protocols import Job

_NUMPY = ("numpy", "numpy.random", "numpy.linalg")
_PANDAS = (*_NUMPY, "pandas", "pickle")
# Richest first. A wrong guess costs only time, since a program can import whatever is installed.
_NUMERIC = (
    (("plotly", "px."), (*_PANDAS, "plotly.express")),
    (("matplotlib", "plt.", ".plot"), (*_PANDAS, "matplotlib.pyplot")),
    (("scipy",), (*_PANDAS, "scipy.optimize", "scipy.integrate", "scipy.stats")),
    (("pandas", "pd."), _PANDAS),
    (("numpy", "np."), _NUMPY),
)
_SYMBOLIC = ("sympy", "sp.", "sym.", "Symbol(", "symbols(")
_SIGNS = re.compile(
    "|".join(re.escape(sign) for sign in (*_SYMBOLIC, *(s for signs, _ in _NUMERIC for s in signs)))
)


def libraries_for(job: Job, *, has_preload: bool) -> tuple[str, ...]:
    """The modules that the job's server should hold."""
    if job.language != PYTHON or has_preload:
        return _PANDAS if job.tables or job.language.name == "sql" else ()
    found = {
        match[0]
        for match in _SIGNS.finditer(job.code)
        if match[0] == ".plot" or not job.code[match.start() - 1 : match.start()].isalpha()
    }
    if job.tables:
        found.add("pandas")
    for value in job.variables.values():
        found.add("sympy" if isinstance(value, Symbolic) else type(value).__module__.split(".")[0])
    if not found:
        return ()
    numeric = next((modules for signs, modules in _NUMERIC if found.intersection(signs)), ())
    return (*numeric, "sympy") if found.intersection(_SYMBOLIC) else numeric
