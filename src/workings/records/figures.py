"""Plotly figures in HTML, drawn by the installed package's plotly.js and a script of our own."""

import base64
import functools
import hashlib
import importlib.util
from importlib.resources import files
from pathlib import Path

from workings.core.runs import Artifact
from workings.formats import checked_figure, is_figure

NEEDS_EXTRA = """To draw this chart, install the 'charts' extra: pip install ".[charts]"."""


@functools.cache
def scripts() -> tuple[str, ...]:
    """What draws figures, or nothing if Plotly is not installed."""
    package = importlib.util.find_spec("plotly")
    if package is None or package.origin is None:
        return ()
    library = Path(package.origin).parent / "package_data" / "plotly.min.js"
    ours = files("workings.records") / "templates" / "figures.js"
    return tuple(file.read_text(encoding="utf-8") for file in (library, ours))


@functools.cache
def policy(*, draws: bool) -> str:
    """A Content Security Policy that loads nothing, and runs only `scripts()` if it `draws`."""
    rules = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
    if not (draws and scripts()):
        return rules
    digests = (base64.b64encode(hashlib.sha256(each.encode()).digest()) for each in scripts())
    allowed = " ".join(f"'sha256-{digest.decode()}'" for digest in digests)
    return f"{rules} blob:; script-src {allowed}; base-uri 'none'; form-action 'none'"


def figure_json(artifact: Artifact) -> str | None:
    """A figure's data, checked again since a record may come from anyone. None for other files."""
    try:
        return checked_figure(artifact.data)[0] if is_figure(artifact) else None
    except ValueError:
        return None
