import json
import re
import runpy
from itertools import combinations
from pathlib import Path

from workings.training import execution_reward

GENERATOR = runpy.run_path(str(Path(__file__).parents[2] / "examples/training/problems.py"))


def test_no_two_splits_share_a_wording():
    dealt = GENERATOR["deal_wordings"]()
    for one, other in combinations(dealt.values(), 2):
        assert not set(sum(one.values(), [])) & set(sum(other.values(), []))  # noqa: RUF017


def test_held_out_numbers_are_unseen_and_the_programs_are_right(tmp_path):
    GENERATOR["main"](tmp_path)
    rows = {
        file.stem: [json.loads(line) for line in file.read_text().splitlines()]
        for file in tmp_path.iterdir()
    }
    numbers = {
        name: {number for row in rows[name] for number in re.findall(r"\d+", row["question"])}
        for name in ("sft", "rl", "dev", "test")
    }
    assert not numbers["test"] & (numbers["sft"] | numbers["rl"] | numbers["dev"])
    replies = [row["reply"] for row in rows["programs"][:40]]
    assert set(execution_reward(replies, answer=[row["answer"] for row in rows["sft"][:40]])) == {1}
