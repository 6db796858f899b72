"""Writing `summary.json` and `report.html` beside a log."""

import base64
import hashlib
import json
import secrets
from collections.abc import Iterable
from importlib import resources
from pathlib import Path

import jinja2

from workings.core.errors import UsageError
from workings.core.files import write_atomically
from workings.core.stored import to_json
from workings.evals.log import Log
from workings.evals.report.figures import percent, points, probability, verdict_on
from workings.evals.report.rows import rows_as_json
from workings.evals.summary import Summary
from workings.evals.trials import FAILURES, OUTCOMES


def write_reports(log: Log, summary: Summary) -> Path:
    """Write both files, and return the page's path.

    Raises:
        UsageError: The folder can't be written.
    """
    write_atomically(log.folder / "summary.json", json.dumps(to_json(summary), indent=2) + "\n")
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(_asset), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {
        "percent": percent,
        "points": points,
        "probability": probability,
        "verdict": verdict_on,
        "thousands": "{:,.0f}".format,
    }
    script, scores = _asset("report.js"), summary.strategies.values()
    page = environment.get_template("report.html").generate(
        summary=summary,
        run=summary.run,
        scored={name: each for name, each in summary.strategies.items() if each.trials},
        outcomes=OUTCOMES,
        failures=[kind for kind in FAILURES if any(each.failures[kind] for each in scores)],
        reach=max((abs(end) for c in summary.comparisons for end in c.interval), default=1),
        rows=rows_as_json(log),
        style=_asset("report.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    _write_in_pieces(path := log.folder / "report.html", page)
    return path


def _asset(name: str) -> str:
    return (resources.files(__package__) / name).read_text(encoding="utf-8")


def _write_in_pieces(path: Path, pieces: Iterable[str]) -> None:
    partial = path.with_name(f".{secrets.token_hex(6)}.partial")
    try:
        with partial.open("x", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
            file.writelines(pieces)
        partial.replace(path)
    except OSError as error:
        raise UsageError(f"Can't write {path}: {error.strerror}. Mend that folder.") from error
    finally:
        partial.unlink(missing_ok=True)
