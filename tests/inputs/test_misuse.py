import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from workings.core.runs import Isolation, Run
from workings.core.steps import Program
from workings.inputs import open_sources, uses_of
from workings.tables import profile

FRAME = pd.DataFrame(
    {
        "qty": range(1, 21),
        "taxable": ["ja", "nein"] * 10,
        "sales region": ["North", "South"] * 10,
        "day": pd.date_range("2026-01-01", periods=20),
    }
)
SOURCES = open_sources(tables={"t": FRAME})
CLEAN = Run(
    status="ok", value=1, value_source="variable", isolation=Isolation(backend="", level="")
)


def doubts(code, language="python", before=""):
    found = SOURCES.misuses("", Program(code=code, language=language), CLEAN, before=before)
    return " ".join(finding.message for finding in found)


def test_retyped_rows_are_flagged_and_repaired(ask):
    answer, sent = ask("answer = sum([1, 2, 3, 4, 5])", "answer = t.qty.sum()", tables={"t": FRAME})
    assert (answer.value, answer.findings) == (210, ())
    assert "never reads the data" in sent


def test_a_value_that_does_not_occur_is_flagged_and_repaired(ask):
    programs = [f"answer = t[t.taxable == {word!r}].qty.sum()" for word in ("Ja", "ja")]
    answer, sent = ask(*programs, tables={"t": FRAME})
    assert answer.value == 100 and "Did you mean 'ja'?" in sent
    answer, _ = ask(programs[0], tables={"t": FRAME})
    assert (answer.confidence, answer.findings[0].kind) == ("doubtful", "absent_value")


def test_a_program_that_looks_for_the_data_is_told_where_it_is(ask):
    programs = ("pd.read_csv('t.csv')", "t['Qty'].sum()", "t.qty.sum()")
    answer, sent = ask(*programs, tables={"t": FRAME})
    assert answer.value == 210
    assert "`t` is already loaded" in sent and "The columns of `t` are `qty`" in sent


def test_a_misspelt_column_of_a_wide_table_gets_the_nearest(ask):
    wide = pd.DataFrame({"Net Pay": [3, 4], **{f"q{n}": [n, n] for n in range(60)}})
    answer, sent = ask("t['net_pay'].sum()", "t['Net Pay'].sum()", tables={"t": wide})
    assert answer.value == 7 and "The nearest columns of `t` are `Net Pay`." in sent


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("t = pd.DataFrame({'qty': [1, 2]})\nanswer = t.qty.sum()", "never reads"),
        ("print(t.head())\nanswer = 1 + 2 + 3", "never reads"),
        ("wanted = 'north'\nanswer = (t['sales region'] == wanted).sum()", "mean 'North'"),
        ("answer = t['sales region'].isin(['North', 'Suoth']).sum()", "mean 'South'"),
        ("answer = t.query('`sales region` == \"West\"')", "It has 'North', 'South'"),
        ("answer = t[t['sales region'].str.lower() == 'North']", "mean 'north'"),
        ("answer = t[t.taxable == True]", "holds text"),
        ("answer = sum(r.qty if r.taxable else 0 for r in t.itertuples())", "holds text"),
        ("answer = t[t.qty == '3']", "holds numbers"),
        ("answer = t[t.qty == 2031]", "No row of `qty`"),
        ("SELECT 1 + 2 + 3 -- t", "never reads"),
        ("WITH t(qty) AS (VALUES (1), (2)) SELECT sum(qty) FROM t", "never reads"),
        ("SELECT sum(qty) FROM t WHERE t.TAXABLE = 'Ja'", "mean 'ja'"),
        ("SELECT 1 FROM t WHERE \"sales region\" NOT IN ('North', 'south')", "mean 'South'"),
        ("SELECT CASE taxable WHEN 'yes' THEN 1 END FROM t", "mean 'ja'"),
        ("SELECT 1 FROM t WHERE 'Ja' = taxable", "mean 'ja'"),
        ("SELECT 1 FROM t WHERE upper(trim(`sales region`)) = 'North'", "mean 'NORTH'"),
    ],
)
def test_misuses_are_flagged(code, message):
    assert message in doubts(code, "sql" if "SELECT" in code else "python")


@pytest.mark.parametrize(
    "code",
    [
        "answer = t[t.taxable.isin(['ja', 'Ja', 'yes'])]",
        "answer = t[t['sales region'].str.strip().str.upper() == 'NORTH']",
        "t['taxable'] = t['taxable'].map({'ja': 'x'})\nanswer = t[t.taxable == 'x']",
        "answer = t[(t.qty != 0) & (t.day == '2026-01-02') & (t.day.dt.day == 2)]",
        "def solution():\n    return len(t)",
        "total = 0\nfor _, row in t.iterrows():\n    total += row['qty']\nprint(total)",
        "SELECT 1 FROM t WHERE lower(\"sales region\") = 'north' AND day = '2026-01-02'",
        "SELECT 1 FROM t WHERE qty = '3'",
        "SELECT 1 FROM t WHERE \"sales region\" || taxable = 'Northja'",
        "SELECT 1 FROM t WHERE taxable = 'j' || 'a' OR taxable COLLATE NOCASE = 'JA'",
        "SELECT 1 FROM t WHERE trim(taxable, 'j') = 'a'",
        "SELECT * FROM (SELECT upper(taxable) taxable FROM t) WHERE taxable = 'JA'",
        "SELECT 'taxable = ''x''' FROM t -- taxable = 'x'",
        "SELECT * FROM (SELECT upper(taxable) AS taxable FROM t) WHERE taxable = 'JA'",
    ],
)
def test_sound_programs_are_not(code):
    assert doubts(code, "sql" if "SELECT" in code else "python") == ""


def test_a_cell_may_build_on_those_before_it():
    assert doubts("answer = total * 2", before="total = t.qty.sum()") == ""


@pytest.mark.parametrize(
    ("code", "used", "tested"),
    [
        ("answer = t[t.taxable == 'ja'].qty.sum()", {"qty", "taxable"}, {"taxable"}),
        ("answer = t.groupby('sales region').qty.sum()", {"qty", "sales region"}, set()),
        ("answer = t.taxable.map({'ja': 1.07}).sum()", {"taxable"}, {"taxable"}),
        ("answer = t.taxable.str.startswith('j').sum()", {"taxable"}, {"taxable"}),
        ("answer = t.iloc[:, 0].sum()", set(FRAME), set()),
        ("SELECT sum(QTY) FROM t WHERE taxable LIKE 'j%' -- day", {"qty", "taxable"}, {"taxable"}),
    ],
)
def test_the_columns_that_a_program_relies_on(code, used, tested):
    uses = uses_of(code, "sql" if "SELECT" in code else "python", profile(FRAME))
    assert (uses.used, uses.tested) == (used, tested)


@pytest.mark.parametrize(
    "sql",
    [
        "SHOW t",
        f"SELECT {'(' * 5000}qty{')' * 5000} FROM t",
        f"SELECT {'ARRAY[' * 60}qty{']' * 60} FROM t",
        f"SELECT 1 FROM t{' JOIN t' * 60}",
        f"SELECT 1 FROM t WHERE {'qty = 1 OR ' * 20_000} true",
    ],
    ids=["command", "brackets", "arrays", "joins", "long"],
)
def test_sql_that_is_hard_to_parse_is_passed_over_quietly(sql, caplog):
    assert doubts(sql, "sql") == "" and not caplog.records


PIECES = "t . taxable qty [ ] ( ) == = IN 'ja' ' \" ` -- /* \n , lower query SELECT if 1 \0 AS"


@given(st.lists(st.sampled_from([*PIECES.split(" "), " "]), max_size=25).map("".join))
def test_any_text_can_be_read(code):
    for language in ("python", "sql"):
        assert isinstance(doubts(code, language), str)
        uses = uses_of(code, language, SOURCES.tables[0].profile)
        assert uses.tested <= uses.used
