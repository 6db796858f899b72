"""The generated reference pages say what the code says."""

import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
INSIDE_THE_SANDBOX = {"WORKINGS_CANARY", "WORKINGS_TIME_ZONE"}


@pytest.fixture(scope="module")
def script():
    return runpy.run_path(str(ROOT / "scripts" / "reference.py"))


def test_the_pages_are_current(script):
    pages = script["pages"]().items()
    stale = [path.name for path, text in pages if path.read_text(encoding="utf-8") != text]
    assert not stale, "These pages are out of date. Run: python scripts/reference.py"


def test_the_docs_name_the_variables_that_the_code_reads(script):
    def variables(files):
        texts = (file.read_text(encoding="utf-8") for file in files)
        return {name for text in texts for name in re.findall(r"\bWORKINGS_[A-Z0-9_]+", text)}

    settings = {f"WORKINGS_{name.upper()}" for name in script["SETTINGS"]}
    read = variables(ROOT.glob("src/**/*.py")) - settings - INSIDE_THE_SANDBOX
    assert not read - variables(ROOT.glob("docs/reference/*.md")), "Add to scripts/reference.py."
    assert script["OTHER_VARIABLES"].keys() - read == {"NO_COLOR"}
