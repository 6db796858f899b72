import json

import pytest

from workings import grade


@pytest.mark.slow
@pytest.mark.parametrize(("name", "target"), [("hardverify", 0.87), ("program_outputs", 0.96)])
def test_agreement_with_the_labels(shared_data, name, target):
    lines = (shared_data / "grading" / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()
    outcomes = [
        (row["equivalent"], bool(grade(row["prediction"], row["gold"], timeout=60)))
        for row in map(json.loads, lines)
    ]
    accepted = [equal for label, equal in outcomes if not label]
    assert sum(label == equal for label, equal in outcomes) >= target * len(outcomes)
    assert sum(accepted) <= 0.02 * len(accepted)
