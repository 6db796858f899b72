import pytest

from workings.workspace.alternatives import changed_program

PROGRAMS = {1: "n = len(t)", 2: "big = t[t.x > 5]", 3: "m = 1", 4: "answer = big.x.sum()"}


@pytest.mark.parametrize(
    ("cells", "needed", "changed"),
    [
        (["answer = big.x.max()"], {2, 4}, (4, "answer = big.x.max()")),
        (["t = t.dropna()\n" + PROGRAMS[4]], {4}, (4, "t = t.dropna()\n" + PROGRAMS[4])),
        ([1, "big = t[t.x >= 5]", 3, 4], {2, 4}, (2, "big = t[t.x >= 5]")),
        (["big = t[t.x >= 5]", 4], {2, 4}, (2, "big = t[t.x >= 5]")),
        (["t = t.dropna()\n" + PROGRAMS[1], 2, 3, 4], {4}, (4, "t = t.dropna()\n" + PROGRAMS[4])),
        (["t = t.dropna()\n" + PROGRAMS[1], 2, 4], {2, 4}, (2, "t = t.dropna()\n" + PROGRAMS[2])),
    ],
)
def test_an_alternative_is_traced_to_the_program_that_it_changes(cells, needed, changed):
    code = "\n\n".join(PROGRAMS.get(cell, cell) for cell in cells)
    assert changed_program(code, PROGRAMS, needed) == changed
