"""Files long enough for the fast parser, and files that are queried in place."""

import pickle
import random
from datetime import datetime
from decimal import Decimal

import duckdb
import pandas as pd
import pytest

from workings import UsageError
from workings.tables import TooLargeError, describe, open_large, pickled

ROWS = 14_000
MIDDLE = 7_000


def long_file(middle=None, foot=""):
    lines = [f'"Shop, {n % 7}",{n},{n}.25,2026-01-{n % 28 + 1:02}\n' for n in range(ROWS)]
    if middle is not None:
        lines[MIDDLE] = f"{middle}\n"
    return "Report\nshop,n,amount,day\n" + "".join(lines) + foot


@pytest.mark.parametrize(
    ("middle", "expected"),
    [
        ("A,5,1.5,2026-01-05", ["A", 5, 1.5]),
        (" Cafe\u0301\xa0, 5 ,(1.5),2026-01-05", ["Café", 5, -1.5]),
        ("A,007,1.5,2026-01-05", ["A", "007", 1.5]),
        ("A,1.6,N/A,2026-01-05", ["A", 1.6, None]),
        (f"A,{'9' * 70},1.5,2026-01-05", ["A", int("9" * 70), 1.5]),
        ("A,5,0.1234567890123456789,2026-01-05", ["A", 5, Decimal("0.1234567890123456789")]),
        ('"two\nlines",5,1.5,2026-01-05', ["two\nlines", 5, 1.5]),
        (f"{'long ' * 30}é,5,1.5,2026-01-05", [f"{'long ' * 30}é", 5, 1.5]),
        ("NULL,5,1.5,2026-01-05", [None, 5, 1.5]),
        ("A,5,1.5", ["A", 5, 1.5]),
    ],
)
def test_one_unusual_row_in_the_middle_is_read_rightly(read, values, middle, expected):
    found = values(read(long_file(middle)))
    assert len(found["n"]) == ROWS
    assert [found[name][MIDDLE] for name in ("shop", "n", "amount")] == expected


@pytest.mark.parametrize("middle", ["A,5,1.5,2026-01-05,x", '"A,5,1.5,2026-01-05'])
def test_a_bad_row_in_the_middle_is_named(read, middle):
    with pytest.raises(UsageError, match=f"line {MIDDLE + 3}"):
        read(long_file(middle))


def test_lines_are_counted_past_a_cell_with_line_breaks(read):
    table = read(long_file('"a\nb\nc",5,1.5,2026-01-05\nA,soon,1.5,2026-01-05'))
    assert f"line {MIDDLE + 6}: 'soon'" in table.warnings[0]


def test_the_foot_of_a_long_file_is_set_aside(read):
    table = read(long_file(",,,", f"Total,{sum(range(ROWS)) - MIDDLE},,\n\nSource: tills\n"))
    assert len(table.frame) == ROWS - 1
    assert not table.warnings


def test_a_long_column_of_timestamps(read):
    times = pd.date_range("2026-01-13", periods=ROWS, freq="97s", unit="us")
    table = read("at,n\n" + "".join(f"{time:%d/%m/%Y %H:%M:%S},1\n" for time in times))
    assert table.frame["at"].tolist() == times.tolist()


def test_a_file_over_the_limit_is_refused(read):
    with pytest.raises(TooLargeError, match="--max-file-mb"):
        read(long_file(), max_file_mb=0.1)


def query(large, sql):
    with duckdb.connect() as connection:
        connection.execute(large.view(str(large.path)))
        return connection.execute(sql).fetchall()


def test_a_view_reads_as_the_reader_does(saved):
    text = (
        "Umsätze\n\ntag;plz;betrag;satz\n13.01.2026;01067;1.250,50 €;7%\n"
        "01.02.2026; 10115 ;(0,10 €);19,5%\n;;;\n02.02.2026;;-;0%\n"
        "Summe;;1.250,40 €;\nQuelle: Kasse\n"
    )
    large = open_large(saved(text.encode("iso8859-15").replace(b" \xa4", b" EUR"), "it's [1].csv"))
    assert query(large, f"FROM {large.name}") == [
        (datetime(2026, 1, 13), "01067", Decimal("1250.50"), Decimal("0.07")),
        (datetime(2026, 2, 1), "10115", Decimal("-0.10"), Decimal("0.195")),
        (datetime(2026, 2, 2), None, None, 0),
    ]
    assert '"betrag": decimal' in describe(large)


def test_a_view_fails_rather_than_round_a_cell_that_the_sample_missed(saved):
    path = saved("shop,n\n" + "Rome,1\n" * 1000)
    large = open_large(path)
    path.write_text(path.read_text() + "Rome,1.6\n")
    with pytest.raises(duckdb.Error, match="column n has a cell that is not a whole number"):
        query(large, "SELECT sum(n) FROM data")


def test_a_view_keeps_as_text_what_sql_does_not_convert(saved):
    text = "price,hours,net,amount\n$1,31:30,1.00 DR,0012.50\n€2,2:00,2.00 CR,0002.00\n"
    assert query(open_large(saved(text)), "FROM data")[0] == ("$1", "31:30", "1.00 DR", "0012.50")


def test_a_parquet_view(tmp_path):
    duckdb.sql("SELECT range AS n FROM range(30000)").write_parquet(str(tmp_path / "a.parquet"))
    large = open_large(tmp_path / "a.parquet")
    assert "30,000 rows" in large.summary
    assert query(large, "SELECT count(*) FROM a") == [(30_000,)]


@pytest.mark.parametrize("last", ["é\U0001f600", "a\0b", None])
def test_a_long_column_of_codes_is_pickled_whole(last):
    frame = pd.DataFrame({"code": [f"A-{n}" for n in range(ROWS)] + [last]})
    assert pickle.loads(pickled(frame)).equals(frame)


@pytest.mark.slow
def test_the_sandbox_answers_from_a_file_in_memory_and_in_place(saved, sandbox):
    path, total = saved(long_file()), sum(range(ROWS))
    assert sandbox.run("t['n'].sum()", tables={"t": path}).value == total
    sql = f"{open_large(path).view('t.csv')}; SELECT sum(n) FROM data"
    assert sandbox.run(sql, language="sql", files={"t.csv": path}).value == total


@pytest.mark.parametrize("quote", ["", '"'])
def test_long_columns_of_floats_are_exact(read, quote):
    rng = random.Random(7)
    printed = [rng.uniform(-1, 1) * 10 ** rng.randint(-7, 12) for _ in range(70_000)]
    rows = (f"{quote}{x!r}{quote},{x:.6e},{x:.2f}\n" for x in printed[:-1])
    small = [x for x in printed if abs(x) < 1e9]
    frame = read("a,c,d\n" + "".join(rows)).frame
    assert frame["a"].tolist() == printed[:-1]
    assert frame["c"].tolist() == [float(f"{x:.6e}") for x in printed[:-1]]
    assert frame["d"].tolist() == [float(f"{x:.2f}") for x in printed[:-1]]
    assert read("b\n" + "".join(f"{x:.17g}\n" for x in small)).frame["b"].tolist() == small


@pytest.mark.parametrize(
    "form", ["%Y-%m-%dT%H:%M:%S.%f+02:00", "%-m/%-d/%Y %-I:%M:%S.%f %p", "%d %b %Y, %H:%M:%S.%f"]
)
def test_long_columns_of_times_in_any_form(read, form):
    times = pd.date_range("2026-01-13", periods=ROWS, freq="997123ms", unit="us").tolist()
    cells = [time.strftime(form) for time in times]
    times[MIDDLE], cells[MIDDLE] = pd.NaT, "n/a"
    table = read("n;at\r\n" + "".join(f"1; {cell} \r\n" for cell in cells))
    assert table.frame["at"].tolist() == times


def test_an_impossible_time_in_a_long_column_is_named(read):
    cells = ["2026-01-13 10:15"] * ROWS
    cells[MIDDLE] = "2026-01-13 25:15"
    assert f"line {MIDDLE + 2}" in read("at,n\n" + ",1\n".join([*cells, ""])).warnings[0]
