import json
import tomllib
from pathlib import Path

import pytest

from workings.confidence.audit.comparison import is_same

TRAPS = Path(__file__).parent / "traps"
FIRST = [json.loads(line) for line in (TRAPS / "pairs.jsonl").read_text("utf-8").splitlines()]
FIRST = [pair for pair in FIRST if pair["language"] == "python"]
MORE = tomllib.loads((TRAPS / "python_pairs.toml").read_text("utf-8"))["pair"]


def told(answer):
    return [(finding.kind, finding.message) for finding in answer.findings]


@pytest.mark.parametrize("pair", FIRST, ids=lambda pair: pair["kind"])
def test_a_wrong_program_is_shown_the_right_value_and_its_twin_nothing(pair, answer_by):
    wrong, right = (answer_by(pair["question"], pair[side]) for side in ("wrong", "right"))
    assert (wrong.text, right.text) == (pair["wrong_value"], pair["right_value"])
    assert told(right) == []
    (finding,) = wrong.findings
    assert wrong.confidence == "doubtful"
    assert finding.alternative.text in finding.message
    if pair["kind"] != "mixed_currencies":  # no rate of exchange is assumed
        assert finding.alternative.text == pair["right_value"]


@pytest.mark.parametrize("pair", MORE, ids=lambda pair: pair["kind"])
def test_other_idioms(pair, answer_by):
    wrong, right = (answer_by(pair["question"], pair[side]) for side in ("wrong", "right"))
    assert right.status == "answered"
    assert told(right) == []
    assert [finding.kind for finding in wrong.findings][:1] == [pair["kind"]], told(wrong)
    if pair.get("mends"):
        assert is_same(wrong.findings[0].alternative.value, right.value), told(wrong)
    for answer in (wrong, right):
        assert not any("Could not be tried" in each for each in answer.evidence), answer.evidence
