"""WORKINGS_DEBUG."""

import json
import os
import subprocess
import sys

import pytest
from helpers import fenced

WITH_A_BROKEN_PROBE = """
from workings.cli import main
from workings.confidence.audit import reading
reading.probe = lambda subject: 1 / 0
main()
"""


@pytest.mark.parametrize("debug", ["", "1"])
def test_a_failed_probe_shows_its_traceback_on_request(debug, tmp_path):
    (tmp_path / "fees.csv").write_text("name,fee\nAnn,5\nBo,7\n")
    reply = {"question": "Total fee?", "reply": fenced("answer = fees.fee.sum()")}
    (tmp_path / "replies.jsonl").write_text(json.dumps(reply))
    asking = ["ask", "Total fee?", "--file", "fees.csv", "--model", "recorded:replies.jsonl"]
    done = subprocess.run(
        [sys.executable, "-c", WITH_A_BROKEN_PROBE, *asking],
        capture_output=True,
        text=True,
        cwd=tmp_path,
        env={**os.environ, "WORKINGS_DEBUG": debug},
        check=True,
    )
    assert done.stdout == "12\n"
    assert "Could not be tried" in done.stderr
    assert ("Traceback" in done.stderr) == ("ZeroDivisionError" in done.stderr) == bool(debug)
