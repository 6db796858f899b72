"""What this machine has for the embedded model, and what it lacks."""

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from workings.core.files import cache_dir
from workings.models.embedded.default import Default
from workings.models.embedded.machine import OPENMP_MEND, thread_count


@dataclass(frozen=True, slots=True, kw_only=True)
class EmbeddedStatus:
    """What `workings doctor` says of the embedded model.

    Attributes:
        problem: Why llama.cpp can't run here and how to mend that, or None if it can.
        cpu_features: The instruction sets that this build of llama.cpp uses.
        default: What `local` stands for; just `local` if the hub has not been asked yet.
        default_file: Its file, or None if the first question will download it.
        downloaded: The size in bytes of each model's file in the cache.
    """

    problem: str | None
    cpu_features: tuple[str, ...]
    threads: int
    default: str
    default_file: Path | None
    downloaded: dict[Path, int]


def embedded_status() -> EmbeddedStatus:
    """Look at the engine and the cache, without the network and without loading a model."""
    probe = subprocess.run(
        [sys.executable, "-P", "-c", "import xllamacpp; print(xllamacpp.get_system_info())"],
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    problem = None
    if probe.returncode:
        cause = probe.stderr.strip().rpartition("\n")[2] or "it crashes on this processor"
        mend = "Build it here: pip install --force-reinstall --no-binary xllamacpp xllamacpp"
        problem = f"llama.cpp does not load: {cause}. {OPENMP_MEND if 'gomp' in cause else mend}"
    features = probe.stdout.rpartition(":")[2].split("|")
    default = Default()
    return EmbeddedStatus(
        problem=problem,
        cpu_features=tuple(each.split()[0] for each in features if "= 1" in each),
        threads=thread_count(),
        default=default.name,
        default_file=default.model.cached() if default.model else None,
        downloaded={file: file.stat().st_size for file in sorted(cache_dir().rglob("*.gguf"))},
    )
