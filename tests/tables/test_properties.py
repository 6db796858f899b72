import contextlib
import csv
import io
from datetime import date, datetime
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from workings import UsageError, read_table
from workings.tables import describe

ROWS = st.lists(
    st.tuples(
        st.text('abé ,;"\n|', min_size=1, max_size=8).map(lambda text: f"q{text}z"),
        st.integers(-(2**70), 2**70),
        st.integers(-(10**19), 10**19).map(lambda cents: Decimal(cents).scaleb(-2)),
        st.dates(date(1900, 1, 1), date(2200, 1, 1)),
        st.integers(0, 9999).map("{:05}".format),
    ),
    min_size=1,
    max_size=6,
)
PIECES = [
    *',,;\t\n\n\r"0179.-%$()/: eaé\0#',
    "Total",
    "2026-01-05",
    "13/01/26",
    "NA",
    "inf",
    "1e999",
]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("properties") / "data.csv"


def money(amount, style):
    text = f"{abs(amount):,.2f}"
    if style == "accounts":
        return f"(${text})" if amount < 0 else f"${text}"
    if style == "european":
        return "-" * (amount < 0) + text.translate({44: ".", 46: ","}) + " €"
    return f"{amount:.2f}"


@given(
    rows=ROWS,
    separator=st.sampled_from(",;\t|"),
    ending=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "cp1252", "utf-16"]),
    style=st.sampled_from(["plain", "accounts", "european"]),
    day=st.sampled_from(["%Y-%m-%d", "%d.%m.%Y", "%Y/%m/%d"]),
    title=st.booleans(),
    footnote=st.booleans(),
)
@pytest.mark.slow
def test_every_way_of_saving_gives_the_same_exact_values(
    path, rows, separator, ending, encoding, style, day, title, footnote
):
    writer = csv.writer(text := io.StringIO(), delimiter=separator, lineterminator=ending)
    writer.writerows([["Monthly report"], []] * title + [["who", "n", "amount", "day", "zip"]])
    writer.writerows((w, n, money(a, style), d.strftime(day), z) for w, n, a, d, z in rows)
    writer.writerows([[], ["Source: accounts"]] * footnote)
    path.write_bytes(text.getvalue().encode(encoding))
    named = encoding if encoding == "cp1252" else None  # a stray letter is too little to detect
    found = read_table(path, encoding=named).frame.astype(object).itertuples(index=False)
    assert [(w, n, Decimal(str(a)), d, z) for w, n, a, d, z in found] == [
        (w, n, a, datetime(d.year, d.month, d.day), z) for w, n, a, d, z in rows
    ]


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join).map(str.encode) | st.binary())
def test_any_bytes_give_a_table_or_a_message(path, content):
    path.write_bytes(content)
    with contextlib.suppress(UsageError):
        assert len(describe(read_table(path), max_chars=600)) <= 600
