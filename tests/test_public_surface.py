import subprocess
import sys

import workings

HEAVY = ("asyncio", "duckdb", "numpy", "openai", "pandas", "pydantic", "rich", "sympy", "xllamacpp")


def test_every_public_name_is_there():
    for module in (workings, workings.extend):
        assert all(getattr(module, name) for name in module.__all__)


def test_importing_and_asking_for_help_load_nothing_heavy():
    code = (
        "import atexit, sys, workings.cli\n"
        f"atexit.register(lambda: print([name for name in {HEAVY} if name in sys.modules]))\n"
        "workings.cli.main()"
    )
    done = subprocess.run([sys.executable, "-c", code, "--help"], capture_output=True, check=True)
    assert done.stdout.splitlines()[-1] == b"[]"
