import re
from pathlib import Path

import pytest

from workings import grade

LINES = (Path(__file__).parent / "pairs.txt").read_text(encoding="utf-8").splitlines()


@pytest.mark.parametrize("line", [line for line in LINES if line and not line.startswith("#")])
def test_pair(line):
    prediction, relation, gold = re.split(" (==|=/=) ", line)
    verdict = grade(prediction, gold, timeout=120)
    assert verdict.status == ("equal" if relation == "==" else "unequal"), verdict.reason
    assert not verdict.reason.startswith("Could not"), verdict.reason
