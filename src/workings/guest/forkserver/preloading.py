"""Loads libraries in the fork server, and uses them once, so that no run pays for either."""

import contextlib
import importlib
import importlib.util
import io
import sys
from collections.abc import Callable
from typing import Any

from ..languages import plotly_figures


def load(modules: list[str], *, required: list[str]) -> None:
    """Import what is there of `modules`, and all of `required`."""
    for name in modules:
        with contextlib.suppress(ImportError):  # the program's own import will say so
            module = importlib.import_module(name)
            if name in _EXERCISES:
                _EXERCISES[name](module)
    for name in required:
        require(name)


def require(name: str) -> Any:
    """Import a module that the server is of no use without."""
    try:
        return importlib.import_module(name)
    except Exception as error:
        raise ImportError(f"The sandbox can't load {name}: {error}.") from error


def versions() -> dict[str, Any]:
    """What decides whether the host's pickled tables can be read here."""
    found = [getattr(sys.modules.get(name), "__version__", None) for name in ("pandas", "numpy")]
    return {"tables": [*found, importlib.util.find_spec("pyarrow") is not None]}


def typical_work(modules: list[str]) -> Callable[[], None] | None:
    """The least that a program does with these modules, if they are large ones.

    It is kept small, since a page that is copied for nothing costs as much as one that is needed.
    """
    names = [name for name in _TYPICAL if name in modules and name in sys.modules]

    def work() -> None:
        for name in names:
            _TYPICAL[name](sys.modules[name])

    return work if names else None


def _solve_afresh(sympy: Any) -> None:
    """With symbols and numbers that are not in SymPy's cache."""
    u, v = sympy.symbols("u v")
    sympy.solve([sympy.Eq(3 * u + v, 41), sympy.Eq(u, v - 17)], [u, v])


def _total_by_key(pandas: Any) -> None:
    frame = pandas.DataFrame({"key": ["a", "b", "a"], "n": [1.5, 2, 3]})
    frame[frame["n"] > 1].groupby("key")["n"].sum()


def _exercise_sympy(sympy: Any) -> None:
    x, y = sympy.symbols("x y")
    sympy.solve([sympy.Eq(2 * x + y, 7.5), x - y / 3], [x, y])
    sympy.solve(x**2 - 3 * x + 1)
    sympy.solve(sympy.Eq(1.5 * x, 4), x, dict=True)
    sympy.latex(sympy.simplify(sympy.sin(x) ** 2 + sympy.sqrt(8) / (x + 1)))
    str(sympy.integrate(sympy.diff(x**3, x), (x, 0, sympy.pi)).evalf())
    sympy.Matrix([[1, 2], [3, 5]]).inv()
    sympy.factor(sympy.sympify("x**2 - 1"))


def _exercise_pandas(pandas: Any) -> None:
    frame = pandas.read_csv(io.StringIO("key,day,n\na,2020-01-02,1.5\nb,2020-03-04,2"))
    frame["day"] = pandas.to_datetime(frame["day"])
    frame[frame["n"] > 1].groupby("key")["n"].agg(["sum", "mean"]).sort_values("sum").to_csv()
    str(frame.merge(frame, on="key").describe())


def _exercise_pyplot(pyplot: Any) -> None:
    pyplot.plot([1, 2])
    pyplot.savefig(io.BytesIO(), format="png")
    pyplot.close("all")
    # Fonts hold their files open, and a run inherits no descriptors.
    sys.modules["matplotlib.font_manager"]._get_font.cache_clear()


def _exercise_plotly(express: Any) -> None:
    for draw in (express.bar, express.line):
        draw(x=["a", "b"], y=[1, 2]).to_json()
    plotly_figures.take()


_TYPICAL = {"sympy": _solve_afresh, "pandas": _total_by_key}
_EXERCISES = {
    "plotly.express": _exercise_plotly,
    "sympy": _exercise_sympy,
    "pandas": _exercise_pandas,
    "matplotlib.pyplot": _exercise_pyplot,
}
