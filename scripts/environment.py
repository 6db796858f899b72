"""Makes a virtual environment from pinned versions, once. It needs only the standard library."""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def prepare(folder: str, *pins: str) -> Path:
    """Return the folder of programs of an environment that has the project and `pins` in it."""
    if sys.version_info < (3, 11):  # noqa: UP036 - this runs before anything has checked
        sys.exit(f"Workings needs Python 3.11 or newer, and this is {sys.version.split()[0]}.")
    home = ROOT / folder
    programs = home / ("Scripts" if os.name == "nt" else "bin")
    files = [ROOT / "requirements" / name for name in pins]
    recipe = [*(file.read_bytes() for file in (*files, ROOT / "pyproject.toml")), bytes(ROOT)]
    digest = hashlib.sha256(b"".join(recipe) + sys.version.encode()).hexdigest()
    stamp = home / "made-from"
    if stamp.exists() and stamp.read_text() == digest:
        return programs
    print(f"Installing Workings into {folder}. This takes a few minutes, once.", file=sys.stderr)
    install = (programs / "python", "-m", "pip", "install", "-qq", "--disable-pip-version-check")
    shutil.rmtree(home, ignore_errors=True)
    _step(
        "Install Python's venv module (Debian: python3-venv).", sys.executable, "-m", "venv", home
    )
    mend = "Check the network and the free disk space, and run this again."
    _step(mend, *install, *(f"--requirement={file}" for file in files))
    _step(mend, *install, "--no-deps", "--editable", ROOT)
    stamp.write_text(digest)
    return programs


def _step(mend: str, *command: object) -> None:
    try:
        done = subprocess.run([str(part) for part in command], stdout=sys.stderr, check=False)
    except KeyboardInterrupt:
        print("Interrupted. Run this again to finish installing.", file=sys.stderr)
        sys.exit(130)
    if done.returncode:
        print(f"The installation failed. {mend}", file=sys.stderr)
        sys.exit(3)
