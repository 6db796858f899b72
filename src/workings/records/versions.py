"""The versions that an answer could depend on."""

import functools
import platform
import re
import sys

from workings import __version__
from workings.core.answers import Answer
from workings.core.steps import Execution

_IMPORT = re.compile(r"^[ \t]*(?:from[ \t]+(\w+)|import[ \t]+([\w., \t]+))", re.MULTILINE)
DISTRIBUTIONS = {
    "PIL": "pillow",
    "dateutil": "python-dateutil",
    "sklearn": "scikit-learn",
    "yaml": "pyyaml",
}
_OF_LANGUAGES = {"sql": {"duckdb", "pandas"}, "javascript": {"quickjs-ng"}}
_OF_INPUTS = {"table": {"pandas"}, "database": {"duckdb", "pandas"}}
_BENEATH = {"pandas": "numpy", "scipy": "numpy", "sympy": "mpmath"}
_MOST_LIBRARIES = 50


def versions_for(answer: Answer) -> dict[str, str]:
    """What is installed now: Workings, Python, and the libraries that the programs use."""
    if answer.settings.get("python"):  # the programs had the libraries of another environment
        return {"workings": __version__}
    names = {name for each in answer.inputs for name in _OF_INPUTS.get(each.kind, ())}
    for step in (*answer.earlier, *answer.derivation, *answer.steps):
        if isinstance(step, Execution):
            code = "\n".join((*step.run.added_imports, step.program.code))
            names |= _OF_LANGUAGES.get(step.program.language) or _imported(code)
    names |= {_BENEATH[name] for name in names & _BENEATH.keys()}
    found = {name: _installed(name) for name in sorted(names)[:_MOST_LIBRARIES]}
    libraries = {name: version for name, version in found.items() if version}
    return {"workings": __version__, "python": platform.python_version(), **libraries}


def _imported(code: str) -> set[str]:
    listed = (part for found in _IMPORT.findall(code) for part in "".join(found).split(","))
    modules = {re.split(r"[. \t]", part.strip())[0] for part in listed}
    return {DISTRIBUTIONS.get(name, name) for name in modules - sys.stdlib_module_names - {""}}


@functools.lru_cache(maxsize=256)
def _installed(name: str) -> str | None:
    from importlib import metadata

    try:
        return metadata.version(name)
    except (metadata.PackageNotFoundError, ValueError):
        return None
