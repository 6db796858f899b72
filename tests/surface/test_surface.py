import runpy
import subprocess
import sys
from pathlib import Path

import pytest

HEAVY = ("asyncio", "duckdb", "numpy", "openai", "pandas", "pydantic", "rich", "sympy", "xllamacpp")


@pytest.mark.slow
def test_the_public_surface_is_the_pinned_one():
    listing = runpy.run_path(str(Path(__file__).with_name("listing.py")))
    pinned, current = listing["pinned"](), listing["current"]()
    assert not listing["lost"](current), "Released programs rely on these. Put them back."
    assert not current - pinned, "If these are to be public for good, run listing.py."


def test_importing_and_asking_for_help_load_nothing_heavy():
    code = (
        "import atexit, sys, workings.cli\n"
        f"atexit.register(lambda: print([name for name in {HEAVY} if name in sys.modules]))\n"
        "workings.cli.main()"
    )
    done = subprocess.run([sys.executable, "-c", code, "--help"], capture_output=True, check=True)
    assert done.stdout.splitlines()[-1] == b"[]"
