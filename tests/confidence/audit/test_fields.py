import pandas as pd
import pytest
from confidence.audit.field_tables import HARMLESS, IDIOMS, TRAPS, Replies, ask, twins

import workings

# The audit has a finding of another kind for these, or leaves them to the free checks.
TOLD_AS = {
    "Show the minutes of all visits by specialty.": "blanks_in_groups",
    "How many hours went on priority 1?": "empty_result",
    "How many vehicles passed in all?": "implausible_result",
}


def of_the_audit(answer):
    assert answer.status == "answered", answer.error
    assert not any("Could not be tried" in each for each in answer.evidence), answer.evidence
    return [(finding.kind, finding.message) for finding in answer.findings if finding.advice]


@pytest.mark.parametrize("trap", TRAPS, ids=lambda trap: trap["kind"])
def test_a_wrong_program_gets_its_finding_and_its_twin_none(trap, fields, sandbox):
    wrong, right = twins(trap, fields, sandbox)
    assert of_the_audit(right) == []
    kind = TOLD_AS.get(trap["question"], trap["kind"])
    assert [finding.kind for finding in wrong.findings][:1] == [kind], of_the_audit(wrong)


@pytest.mark.parametrize("case", [*HARMLESS, *IDIOMS], ids=lambda case: case["question"])
def test_a_program_gets_only_the_finding_that_it_should(case, fields, sandbox):
    found = of_the_audit(ask(case, case["program"], fields, sandbox))
    assert [kind for kind, _ in found] == [case["kind"]] if "kind" in case else not found, found


ROWS = 'rows = league.to_dict("records")\n'
TWO_SUMS = """a = b = 0
for r in league.itertuples():
    if r.points > 40:
        a += r.goals
    else:
        b += r.goals
answer = a"""


@pytest.mark.parametrize(
    ("program", "lines"),
    [
        (
            "answer = len(league[league.points > 40]) + len(league[league.points < 20])",
            [3, 5, 6, 8],
        ),
        (ROWS + 'answer = sorted(rows, key=lambda r: -r["goals"])[0]["team"]', [5]),
        (ROWS + 'answer = sum(r["points"] > 40 for r in rows)', [3, 5]),
        ('answer = league.groupby("points").goals.sum().get(19)', [6, 8]),
        ("def low(t):\n    return t[t.points < 20]\nanswer = low(league).goals.sum()", [6, 8]),
        ('answer = league.sort_values("goals", ignore_index=True).head(2).goals.sum()', [6, 8]),
        ('answer = f"{league[league.points < 20].goals.sum():>{3 + 4}.1f} {{goals}}"', [6, 8]),
        ("answer = np.sum(league[league.points < 20].goals)", [6, 8]),
        (TWO_SUMS, [3, 5]),
    ],
)
def test_the_rows_behind_a_value(program, lines, fields, sandbox):
    answer = ask({"question": "What is it?"}, program, fields, sandbox)
    assert list(answer.source_rows()["league"].index) == lines


@pytest.mark.parametrize(
    "program",
    [
        'out = {k: g.goals.sum() for k, g in league.groupby("points") if k > 30}\nanswer = out',
        ROWS + 'rows.sort(key=lambda r: r["goals"])\nanswer = [r["team"] for r in rows[:2]]',
        ROWS + 'answer = len(list(filter(lambda r: r["points"] > 40, rows)))',
        "answer = league.pipe(lambda t: t[t.points > 40]).goals.sum()",
        "answer = league.goals.cumsum().iloc[2]",
        'answer = league.groupby(["team", "points"]).goals.sum().unstack()[44].sum()',
        'for r in league.itertuples():\n    if r.team == "City":\n        answer = r.goals',
    ],
)
def test_rows_that_can_not_be_known_are_not_guessed(program, fields, sandbox):
    with pytest.raises(workings.NoValueError, match="not known"):
        ask({"question": "What is it?"}, program, fields, sandbox).source_rows()


def test_a_long_loop_is_followed_to_its_end(fields, sandbox):
    program = TWO_SUMS.replace("league", "visits").replace("points", "minutes")
    answer = ask({"question": "Fees?"}, program.replace("goals", "fee"), fields, sandbox)
    assert answer.source_rows()["visits"].fee.sum() == pytest.approx(answer.value)


def asked(program, sandbox, **data):
    return workings.ask("What is the total?", model=Replies([program]), sandbox=sandbox, **data)


def test_a_dataframe_may_hold_lists_and_repeat_its_index(sandbox):
    columns = {"ref": list("abcdeff"), "tags": [["x"]] * 7, "paid": [1, 2, 4, 8, 16, 50, 50]}
    answer = asked("answer = t.paid.sum()", sandbox, tables={"t": pd.DataFrame(columns, [0] * 7)})
    assert [kind for kind, _ in of_the_audit(answer)] == ["repeated_rows"]


def test_a_file_that_the_program_opens_is_said_to_be_unaudited(sandbox):
    program = 'answer = sum(map(int, open("paid.txt")))'
    answer = asked(program, sandbox, files={"paid.txt": b"1\n2\n"})
    assert any("a file that the program opens by itself" in each for each in answer.evidence)


@pytest.mark.parametrize(
    ("text", "program"),
    [
        ("Unit,Staff\nNorth,12\nSouth,20\nWest,19\n", "t.Staff.sum()"),
        (
            "team,spend\nAll teams,30\nA,10\nB,20\nAll teams,70\nA,45\nB,25\n",
            't[t.team == "All teams"].spend.sum()',
        ),
    ],
)
def test_a_file_read_as_it_was_meant_gets_no_finding(text, program, sandbox, tmp_path):
    (tmp_path / "t.csv").write_text(text)
    assert not asked(f"answer = {program}", sandbox, tables={"t": tmp_path / "t.csv"}).findings


def test_a_category_of_a_table_that_the_program_never_reads(sandbox):
    tables = {
        "sales": pd.DataFrame({"buyer": ["Ash", "Elm", "Ash", "Oak"], "paid": [1, 20, 300, 4000]}),
        "buyers": pd.DataFrame(
            {"buyer": ["Ash", "Elm", "Oak"], "sector": ["trade", "public", "public"]}
        ),
    }
    model = Replies(['answer = sales[sales.buyer != "Elm"].paid.sum()'])
    question = "What was paid, leaving out public buyers?"
    answer = workings.ask(question, model=model, sandbox=sandbox, tables=tables, repairs=0)
    (finding,) = answer.findings
    assert (finding.kind, finding.alternative.value, finding.strong) == (
        "ignored_category",
        301,
        True,
    )


def test_a_filter_on_a_flag_that_never_reaches_the_value(sandbox):
    tables = {"bills": pd.DataFrame({"net": [100, 200, 400], "taxable": ["yes", "no", "yes"]})}

    def kinds(program):
        question = "Taxable bills carry 5% tax. What do all the bills come to?"
        answer = workings.ask(
            question, model=Replies([program]), sandbox=sandbox, tables=tables, repairs=0
        )
        return [finding.kind for finding in answer.findings]

    taxed = 'taxed = bills[bills.taxable == "yes"]\nanswer = bills.net.sum()'
    assert kinds(f"{taxed} * 1.05") == ["ignored_category"]
    assert kinds(f"{taxed} + taxed.net.sum()") == ["ignored_quantity"]
    assert kinds(f"{taxed} + taxed.net.sum() * 0.05") == []
