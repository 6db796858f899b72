"""Checks that `pip install` needs no compiler on Windows or macOS: `python scripts/resolve.py`.

It needs uv, which resolves for another system from wheels alone. Versions are held to those in
`requirements/test.txt`, so a missing wheel is reported at once.
"""

import os
import subprocess
import sys
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[1]
PLATFORMS = {
    "Windows on x86-64": "x86_64-pc-windows-msvc",
    "Windows on ARM": "aarch64-pc-windows-msvc",
    "macOS on x86-64": "x86_64-apple-darwin",
    "macOS on ARM": "aarch64-apple-darwin",
}
PYTHONS = ("3.11", "3.13")
UNSUPPORTED = {("Windows on ARM", "3.11")}  # PyYAML has wheels for it from Python 3.12
OLDEST_MACOS = "14.0"
EXTRAS = ((), ("charts", "mcp", "postgres", "server"))


def problem_with(platform: str, python: str, extras: tuple[str, ...]) -> str:
    """What the resolver objects to, or nothing."""
    command = ["uv", "pip", "compile", "pyproject.toml", "--quiet", "--only-binary", ":all:"]
    command += ["--python-platform", platform, "--python-version", python]
    command += ["--constraint", "requirements/test.txt", *(f"--extra={each}" for each in extras)]
    done = subprocess.run(
        command,
        cwd=PROJECT,
        env=os.environ | {"MACOSX_DEPLOYMENT_TARGET": OLDEST_MACOS},
        capture_output=True,
        text=True,
        timeout=900,  # the first time, it may have to download the wheels
        check=False,
    )
    return done.stderr.strip() if done.returncode else ""


def main() -> int:
    failures = 0
    for name, platform in PLATFORMS.items():
        for python in (each for each in PYTHONS if (name, each) not in UNSUPPORTED):
            for extras in EXTRAS:
                problem = problem_with(platform, python, extras)
                print(f"{name}, Python {python}, [{','.join(extras)}]: {problem or 'resolves'}")
                failures += bool(problem)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
