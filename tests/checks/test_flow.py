"""What reaches a program's result, and whether it was computed at all."""

import pytest

from workings.checks import follow, invented_api, is_typed_in


@pytest.mark.parametrize(
    ("program", "numbers"),
    [
        ("answer = 1\nans = 2\ndef solution(): return 3\nprint(4)\n5", {1}),
        ("ans = 2\ndef solution(): return 3\nprint(4)\n5", {2}),
        ("def solution(): return 3\nprint(4)\n5", {3}),
        ("solution = 3\nprint(4)\n5", {5}),
        ("print(3)\nprint(4)", {3, 4}),
        ("def main():\n    print(4)\nif __name__ == '__main__':\n    main()", {4}),
        ("a = 1\na = 2\nb = 3\nanswer = a", {2}),
        ("a, b = 1, 2\nanswer = b", {2}),
        ("answer = 1\nif 2 > 3:\n    answer = 4", {1, 2, 3, 4}),
        ("a = b = 0\nfor i in range(5):\n    a += b\n    b += 7\nanswer = a", {0, 5, 7}),
        ("a = []\nb = a\nb.append(6)\nanswer = a", {6}),
        ("a = {1: []}\na[1].append(6)\nanswer = a", {1, 6}),
        ("def fill(xs): xs.append(6)\na = []\nfill(a)\nanswer = a", {6}),
        ("import heapq\na = []\nheapq.heappush(a, 6)\nanswer = a[0]", {0, 6}),
        ("n = 0\ndef step():\n    global n\n    n += 6\nstep()\nanswer = n", {0, 6}),
        ("def main():\n    global answer\n    answer = 6\nmain()", {6}),
        ("def f(a, b=8): return b\nanswer = f(1)", {8}),
        ("k = 3\nanswer = sorted([], key=lambda x: x % k)", {3}),
        ("k = 3\nclass A:\n    def f(self): return k\nanswer = A().f()", {3}),
        ("def g():\n    yield 3\nanswer = list(g())", {3}),
    ],
)
def test_the_numbers_that_reach_the_result(program, numbers):
    assert set(follow(program).numbers) == numbers


def test_names_lines_and_inputs():
    program = "rate = 0.07\nspare = costs.head()\ntotal = sales['net'].sum()\nanswer = total * rate"
    flow = follow(program, inputs=["sales", "costs"])
    assert flow.inputs == {"sales"}
    assert flow.names == {"rate", "sales", "total", "answer"}
    assert flow.lines == {1, 3, 4}
    assert flow.texts == ["net"]


def test_a_caller_can_name_the_source():
    assert follow("answer = 1\ntotal = 2", value_from="total").numbers == [2]


@pytest.mark.parametrize("program", ["SELECT 1 FROM t", "x = 1", "", "answer = 1\n" * 6000])
def test_no_flow_without_a_result_in_python_of_a_fair_size(program):
    assert follow(program) is None


@pytest.mark.parametrize(
    "program",
    [
        "answer = 42",
        "x = 6 * 7\ny = 42\nanswer = y",
        "print('The answer is 42')",
        "x = 42\nprint(f'{x:.1f} apples')",
        "def solution():\n    '''6 * 7'''\n    return float('42')",
        "answer = int('4' + '2')",
        "answer = [1, 42][1]",
        "answer = {'a': 42}['a']",
        "answer = (lambda: 42)()",
        "def same(x): return x\nanswer = same(42)",
        "from fractions import Fraction\nanswer = Fraction(3, 8)",
        "import sympy\nanswer = sympy.Integer(42)",
        "answer = 42 + 0",
        "answer = 1 * 42 / 1",
        "x = 6 * 7\nanswer = 42 + x - x",
        "x = 6 * 7\nanswer = x * 0 + 42",
        "answer = max(42, 0)",
        "answer = sum([42])",
        "if True:\n    answer = 42",
        "for _ in range(3):\n    answer = 42",
        "if 6 * 7 > 1:\n    answer = 42\nelse:\n    answer = 42",
        "try:\n    answer = 42\nexcept ValueError:\n    pass",
    ],
)
def test_a_literal_is_typed_in_however_it_is_dressed(program):
    assert is_typed_in(program)


@pytest.mark.parametrize(
    "program",
    [
        "answer = 6 * 7",
        "answer = 10 - 5",
        "answer = 2 * 2 - 2",
        "answer = max(3, 8)",
        "import math\nanswer = math.factorial(5)",
        "answer = len('strawberry')",
        "answer = 'yes' if 3 > 2 else 'no'",
        "for n in range(99):\n    if n * n == 49:\n        answer = n",
        "import sympy\nanswer = sympy.sympify('6*7')",
        "answer = int('ff', 16)",
        "answer = sales['net'][0]",
        "not python at all",
    ],
)
def test_what_is_worked_out_is_not_typed_in(program):
    assert not is_typed_in(program, inputs=["sales"])


def test_the_question_shows_up_padding():
    assert is_typed_in("answer = 41 + 1", question="What is 6 times 7?")
    assert not is_typed_in("answer = 41 + 1", question="What is 41 plus 1?")
    assert not is_typed_in("answer = 42 * 1", question="What does 1 bag at $42 cost?")


@pytest.mark.parametrize(
    ("program", "is_invented"),
    [
        ("import math\nmath.average([1])", True),
        ("from itertools import choose", True),
        ("import wordproblems", True),
        ("[1].mean()", True),
        ("round(1.5, places=1)", True),
        ("None.real", False),
        ("1 / 0", False),
        ("answer = total", False),
        ("answer = 1", False),
    ],
)
def test_a_run_that_died_of_an_invented_api(program, is_invented, sandbox):
    assert invented_api(sandbox.run(program)) is is_invented
