"""Plain arithmetic programs share a process, so nothing else may ever run in one."""

import pytest

import workings
from workings.guest.languages.arithmetic import is_plain


def compiled(code):
    found = [compile(code, "<test>", "exec")]
    for each in found:
        found += [inner for inner in each.co_consts if hasattr(inner, "co_code")]
    return found


@pytest.mark.parametrize(
    "code",
    [
        "price = 4.5\nanswer = round(price * 3 // 2, 2)",
        "def solution():\n    '''Why.'''\n    a = [1, 2]\n    return max(a) - -a[0]",
        "n = 0\nwhile n < 3 and n != 7:\n    n += 1\nfor k in range(2):\n    print(f'{n:.2f}')",
    ],
)
def test_arithmetic_is_recognised(code):
    assert is_plain(compiled(code))


@pytest.mark.parametrize(
    "code",
    [
        "import math",
        "(1).real",
        "print.x = 1",
        "__builtins__['abs'] = 1",
        "_＿builtins__",
        "def f():\n    return globals()",
        "getattr(1, 'real')",
        "open('x')",
        "class A: pass",
        "def f():\n    yield",
        "try:\n    x\nfinally:\n    print(1)",
        "match 1:\n    case int(real=x): pass",
    ],
)
def test_all_else_is_not(code):
    assert not is_plain(compiled(code))


def test_programs_that_share_a_process_share_nothing_else():
    with workings.Sandbox(workers=1) as sandbox:
        assert sandbox.run("secret = 7\nabs = print = 1\nanswer = secret").value == 7
        assert sandbox.run("print(abs(-2))").value == 2
        assert "secret" not in sandbox.run("n = 1 is 1").stderr
        assert sandbox.run("__builtins__['abs'] = len").status == "ok"
        assert sandbox.run("abs(-2)").value == 2
        assert sandbox.run("answer = 7\nsecret = 7").value == 7
        assert sandbox.run("secret").error_type == "NameError"
