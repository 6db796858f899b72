import json

import pandas as pd
import pytest
from helpers import ScriptedModel, fenced

import workings
from workings.evals.graders import grade_parts, grade_rows

PAIRS = pd.DataFrame({"name": ["a", "b"], "n": [1, 2]})


@pytest.mark.parametrize(
    ("value", "gold", "sql", "right"),
    [
        ([(2, "b"), (1.0, "a")], PAIRS, "", True),
        ({"a": 1, "b": 2}, PAIRS, "", True),
        (PAIRS.groupby("name")["n"].sum(), PAIRS, "", True),
        (PAIRS.to_dict("records"), PAIRS, "", True),
        ([("a", 2), ("b", 1)], PAIRS, "", False),
        (PAIRS.assign(more=0), PAIRS, "", False),
        (PAIRS[::-1], PAIRS, "SELECT * FROM t ORDER BY n", False),
        (PAIRS[::-1], PAIRS, "SELECT * FROM (SELECT * FROM t ORDER BY n) WHERE 'order by'", True),
        (["a", 1], PAIRS[:1], "", True),
        (["b", "a"], PAIRS[["name"]], "", True),
        (0.1 + 0.2, 0.3, "", True),
        (10**15 + 1, 10**15, "", False),
        ("1", 1, "", False),
    ],
)
def test_rows(value, gold, sql, right):
    assert bool(grade_rows(value, gold, sql)) == right


@pytest.mark.parametrize(
    ("value", "gold", "right"),
    [
        ({"Mean": 2.5, "is normal": False}, {"mean": "2.50", "is_normal": "False"}, True),
        ("@is_normal[no] @mean[2.5]", {"mean": "2.50", "is_normal": "No"}, True),
        ((2.5, "no"), {"mean": "2.5", "is_normal": "no"}, True),
        ({"mean": 2.504, "is_normal": "no"}, {"mean": "2.50"}, False),
        ({"mean": 2.5}, {"mean": "2.5", "is_normal": "no"}, False),
        (2.5, {"mean": "2.5"}, False),
        ({"mean": []}, {"mean": ""}, True),
        ({"mean": [1, 2]}, {"mean": "1, 2"}, True),
        ({"mean": [1]}, {"mean": "1, 2"}, False),
        ({"mean": {"a": 1.0}}, {"mean": "{'a': 1}"}, True),
    ],
)
def test_named_parts(value, gold, right):
    assert bool(grade_parts(value, gold, ["mean", "is_normal"], None)) == right


LIKE_HUMANEVAL = {
    "task_id": "Sample/0",
    "prompt": "from typing import List\n\n\ndef wrap(x):\n    return (x,)\n\n\n"
    'def boxed(items: List[int]):\n    """Wrap each item."""\n',
    "entry_point": "boxed",
    "canonical_solution": "    return [wrap(x) for x in items]\n",
    "test": "METADATA = {}\n\ndef check(candidate):\n    assert candidate([]) == []\n"
    "    for n in range(3):\n        assert candidate([n, 731]) == [wrap(n), (731,)]\n",
}
LIKE_MBPP = {
    "text": "Write a function for the side of a square.",
    "code": "def side(area):\r\n  return area ** 0.5",
    "task_id": 1,
    "test_setup_code": "",
    "test_list": ["assert side(9) == 3", "assert side(4)==2"],
    "challenge_test_list": [],
}
LIKE_SANITIZED = {
    "source_file": "Samples.ipynb",
    "task_id": 2,
    "prompt": "Write a function for the side of a square.",
    "code": "def side(area):\n  return area ** 0.5",
    "test_imports": ["import math"],
    "test_list": ["assert math.isclose(side(2), 1.4142, rel_tol=0.001)"],
}
WITH_A_CLASS = LIKE_MBPP | {
    "code": "class Box:\n  pass\ndef size(box):\n  return 1",
    "test_setup_code": "box = Box()",
    "test_list": ["assert size(box) == 1"],
}
IN_PLACE = {
    "question": "Write order(items), which sorts in place, and refuses None.",
    "tests": "xs = [2, 1]\nassert order(xs) is None and xs == [1, 2]\n"
    "try:\n    order(None)\nexcept ValueError:\n    pass\nelse:\n    assert False",
}
ALWAYS_EQUAL = (
    "class Any:\n    def __eq__(self, other): return True\ndef boxed(items): return Any()"
)


@pytest.mark.parametrize(
    ("row", "reply", "outcome"),
    [
        (LIKE_HUMANEVAL, fenced("def boxed(xs: List):\n    return [*map(wrap, xs)]"), "right"),
        (LIKE_HUMANEVAL, LIKE_HUMANEVAL["canonical_solution"], "right"),
        (LIKE_HUMANEVAL, fenced(LIKE_HUMANEVAL["canonical_solution"]), "right"),
        (LIKE_HUMANEVAL, fenced("def boxed(items):\n    return [[x] for x in items]"), "wrong"),
        (LIKE_HUMANEVAL, fenced(ALWAYS_EQUAL), "wrong"),
        (LIKE_HUMANEVAL, fenced("def boxed(items):\n    raise SystemExit(0)"), "wrong"),
        (LIKE_HUMANEVAL, fenced("def boxed(items):\n    while True: pass"), "timeout"),
        (LIKE_HUMANEVAL, "I would rather not.", "no_code"),
        (LIKE_MBPP, fenced(LIKE_MBPP["code"]), "right"),
        (LIKE_MBPP, LIKE_MBPP["code"], "right"),
        (LIKE_MBPP, fenced("def edge(area):\n    return area ** 0.5"), "wrong"),
        (LIKE_MBPP | {"test_list": LIKE_SANITIZED["test_list"]}, LIKE_MBPP["code"], "right"),
        (
            {"question": "Write solution.", "tests": "answer = 4\nassert solution(2) == answer"},
            fenced("answer = 1\ndef solution(n):\n    return 2 * n"),
            "right",
        ),
        (LIKE_SANITIZED, fenced(LIKE_MBPP["code"]), "right"),
        (WITH_A_CLASS, fenced(WITH_A_CLASS["code"]), "right"),
        (WITH_A_CLASS, fenced("class Box: pass\ndef size(box): raise SystemExit(0)"), "wrong"),
        (
            IN_PLACE,
            fenced("def order(xs):\n    if xs is None: raise ValueError\n    xs.sort()"),
            "right",
        ),
        ({"question": "Write sum.", "tests": ["half(4) == 3"]}, "def half(n): return 2", "wrong"),
    ],
)
def test_a_function_is_graded_by_its_tests(row, reply, outcome, tmp_path, sandbox):
    (path := tmp_path / "problems.jsonl").write_text(json.dumps(row))
    model, options = (
        ScriptedModel(reply),
        {"timeout": 2} if "while" in reply else {"sandbox": sandbox},
    )
    (result,) = workings.evaluate(path, model, repairs=0, **options).results()
    assert result.outcome == outcome, result.reason
    assert result.problem.tests.apart == (row is not WITH_A_CLASS)
    assert "731" not in str(model.requests)


def test_a_repair_sees_the_error_and_a_regrade_runs_the_tests(sandbox):
    model = ScriptedModel(
        fenced("import nothing_such\ndef side(a): pass"), fenced(LIKE_MBPP["code"])
    )
    run = workings.evaluate([LIKE_MBPP], model, sandbox=sandbox)
    assert "nothing_such" in model.requests[1].messages[-1].content
    assert run.scores["pal"].right == run.regrade(execute=True).scores["pal"].right == 1


@pytest.mark.parametrize("tests", [["assert ("], ["assert 1 == 1"], "half(2)", [{"input": "1"}]])
def test_tests_that_test_nothing_are_refused(tests):
    with pytest.raises(workings.UsageError, match="its tests"):
        workings.evaluate([{"question": "Write half.", "tests": tests}], ScriptedModel(""))
