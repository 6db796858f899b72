"""Every cell of any sheet ends up in a table, a header or a note."""

import itertools
import random
import re

import pytest

from workings import read_table, read_tables

LABELS = [
    "Total",
    "Total {}",
    "Average",
    "Opening balance",
    "Of which:",
    "Source: {}",
    "{}:",
    "Unit",
]


class Sheet:
    """Draws rows in which each word and each number stands once, so that it can be looked for."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.count = itertools.count(3001)

    def word(self):
        return "".join(chr(ord("g") + int(digit)) for digit in str(next(self.count))) + "q"

    def cell(self, kind):
        if kind == "label":
            return self.random.choice(LABELS).format(self.word())
        return {"word": self.word, "number": lambda: str(next(self.count)), "": str}[kind]()

    def any_row(self, width):
        kinds = self.random.choices(["word", "number", "label", ""], [2, 2, 1, 4], k=width)
        return list(map(self.cell, kinds))

    def table(self):
        draw = self.random
        kinds = draw.choices(["word", "number"], k=draw.randint(1, 4))
        header = [self.word() for _ in kinds]
        rows = [[self.word()] for _ in range(draw.randint(0, 2))] + [header] * draw.randint(0, 1)
        for _ in range(draw.randint(0, 7)):
            odd = [[], header, [self.cell("label")], self.any_row(len(kinds))]
            rows.append(draw.choice(odd) if draw.random() < 0.25 else list(map(self.cell, kinds)))
        return rows

    def rows(self):
        rows = []
        for _ in range(self.random.randint(1, 3)):
            left, right = self.table(), self.table() * (self.random.random() < 0.3)
            for ours, theirs in itertools.zip_longest(left, right, fillvalue=[]):
                rows.append([*ours, *[""] * 5][:5] + theirs)
            rows += [[]] * self.random.randint(0, 2)
        return [*rows, self.any_row(4), [self.word()]]


def tokens(texts):
    return set(re.findall(r"[g-p]{4}q|\d{4}", " ".join(map(str, texts))))


def accounted(table):
    cells = table.frame.to_numpy(object).ravel()
    return tokens([*cells, *table.frame.columns, *table.set_aside.values()])


@pytest.mark.parametrize("seed", range(150))
def test_no_cell_is_lost(saved, seed):
    rows = Sheet(seed).rows()
    path = saved("".join(",".join([*row, *[""] * 9][:9]) + "\n" for row in rows))
    cells = tokens(itertools.chain(*rows))
    tables = read_tables(path).values()
    assert cells - set().union(*map(accounted, tables)) == set()
    assert cells - accounted(read_table(path)) == set()
    # No row of data is in two tables, where it would be counted twice.
    numbers = [
        tokens(table.frame.select_dtypes("number").to_numpy(object).ravel()) for table in tables
    ]
    assert sum(map(len, numbers)) == len(set().union(*numbers))
