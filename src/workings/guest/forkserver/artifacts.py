"""Sends the host the files and figures that a program made.

They are read here, under the program's own confinement, so no link or name that it leaves can
lead the host anywhere.
"""

import contextlib
import gc
import io
import os
import sys
from collections.abc import Iterator
from typing import Any

from .. import wire
from ..languages import Report, plotly_figures

_MAX_ENTRIES = 20_000


class Outputs:
    """Notices what is new in the working folder."""

    def __init__(self, folder: str, *, is_empty: bool) -> None:
        self._folder = folder
        self._seen = {} if is_empty else self._survey()

    def send(self, report: Report) -> None:
        """Send what has changed since last time, and note in `report` what was left out."""
        pyplot = sys.modules.get("matplotlib.pyplot")
        if pyplot is None and "plotly" not in sys.modules and not self._survey():
            return
        count = size = 0
        try:
            for name, data in self._changes(pyplot):
                if count >= wire.MAX_ARTIFACTS or size + len(data) > wire.MAX_ARTIFACT_BYTES - 4096:
                    report["left_out"] = report.get("left_out", 0) + 1
                    continue
                count, size = count + 1, size + len(data)
                wire.send(wire.ARTIFACT, os.fsencode(name) + b"\0" + data)
        except Exception:  # such as a figure that can't be drawn
            report["left_out"] = report.get("left_out", 0) + 1

    def _changes(self, pyplot: Any) -> Iterator[tuple[str, bytes]]:
        flush_open_files()
        before, self._seen = self._seen, self._survey()
        for name in sorted(self._seen):
            if before.get(name) != self._seen[name]:
                with contextlib.suppress(OSError), open(f"{self._folder}/{name}", "rb") as file:
                    yield name, file.read(min(self._seen[name][0], wire.MAX_ARTIFACT_BYTES))
        drawn = plotly_figures.take()
        if pyplot is not None:
            yield from _figures(pyplot)
        yield from drawn

    def _survey(self) -> dict[str, tuple[int, int]]:
        """Each plain file's size and time. Hidden names are libraries' caches, and are skipped."""
        found: dict[str, tuple[int, int]] = {}
        pending = [""]
        while pending and len(found) < _MAX_ENTRIES:
            prefix = pending.pop()
            try:
                for entry in os.scandir(f"{self._folder}/{prefix}"):
                    if entry.name.startswith(".") or entry.name == "__pycache__":
                        continue
                    if entry.is_dir(follow_symlinks=False):
                        pending.append(f"{prefix}{entry.name}/")
                    elif entry.is_file(follow_symlinks=False):
                        facts = entry.stat()
                        found[prefix + entry.name] = facts.st_size, facts.st_mtime_ns
            except OSError:
                continue
        return found


def flush_open_files() -> None:
    """Python would flush these on its way out, which a run never takes."""
    for candidate in gc.get_objects():
        if type(candidate) in (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom):
            with contextlib.suppress(Exception):
                candidate.flush()


def _figures(pyplot: Any) -> Iterator[tuple[str, bytes]]:
    figures = [pyplot.figure(number) for number in pyplot.get_fignums()]
    pyplot.close("all")
    unsaved = [each for each in figures if each.axes and not hasattr(each, "_workings_saved")]
    for number, figure in enumerate(unsaved, 1):
        image = io.BytesIO()
        figure.savefig(image, format="png", bbox_inches="tight")
        yield f"figure-{number}.png", image.getvalue()
