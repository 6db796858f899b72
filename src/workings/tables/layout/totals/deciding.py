"""Setting aside the rows that a sum would count twice, or keeping them with a warning."""

from workings.tables.layout.grid import Grid
from workings.tables.layout.patterns import is_value
from workings.tables.layout.totals.amounts import Amounts, amounts_of
from workings.tables.layout.totals.balances import without_balances
from workings.tables.layout.totals.evidence import DOUBTFUL, SURE, Evidence
from workings.tables.layout.totals.verdicts import assume_kept, set_aside
from workings.tables.layout.totals.weighing import SMALL, Weighing
from workings.tables.options import Options
from workings.tables.table import Account, count, quoted

_MOST_CHARGES = 5
_MOST_AFTER = 40
_TWICE = "a sum over all rows would count them twice"


def without_totals(grid: Grid, options: Options, account: Account) -> Grid:
    """Set aside the rows that are surely totals, and warn of those that may be."""
    if len(grid) < 2:
        return grid
    grid = without_balances(grid, options, account)
    kept, end = set(grid.rows_at(options.keep_rows)), len(grid)
    while end > 2 and end - 1 in kept and not any(map(is_value, grid.row(end - 1).filled[1:])):
        end -= 1  # footnotes that were kept don't move the totals away from the end
    weighing = Weighing(grid.start(end), options)
    sure, doubtful = _verdicts(weighing)
    charges = [] if options.keep_totals else _charges(grid, weighing, sure)
    if options.keep_totals:
        sure, doubtful = [], sorted(sure + doubtful)
    sure, doubtful, charges = (
        [row for row in rows if row not in kept] for rows in (sure, doubtful, charges)
    )
    if doubtful:
        assume_kept(
            grid, doubtful, f"Kept what may be totals of other rows, at {{}}; {_TWICE}", account
        )
    if charges:
        fact = "Set aside what is added between the subtotal and the total, at {}"
        set_aside(grid, charges, fact, account, warns=True)
    elif sure and not doubtful:
        _doubt_what_follows(grid, weighing, sure, kept, account)
    _tell_set_aside(grid, sure, weighing.evidence, account)
    _tell_names(grid, weighing, {*sure, *doubtful, *kept}, account)
    has_parts = _doubt_parts(grid, weighing, {*sure, *doubtful, *kept}, account)
    grid = grid.without(sorted(sure + charges))
    if not doubtful and not has_parts:
        amounts = amounts_of(grid.start(SMALL), options) if sure else weighing.amounts
        _doubt_subtotals(amounts, grid, account)
    return grid


def _verdicts(weighing: Weighing) -> tuple[list[int], list[int]]:
    """The rows that are surely totals, and those that may be."""
    evidence, end = weighing.evidence, weighing.end
    sure = [row for row, each in evidence.items() if each.weight >= SURE]
    doubtful = [row for row, each in evidence.items() if each.weight == DOUBTFUL]
    inner = [row for row in doubtful if row < end and evidence[row].word in ("total", "phrase")]
    if inner:  # setting aside only some of the subtotals would mislead
        are_full = not any(evidence[row].is_sparse for row in inner)
        last = [row for row in sure if row >= end and are_full and evidence[row].is_sparse]
        return last, sorted({*sure, *doubtful} - set(last))
    return sure, sorted(doubtful + weighing.unweighed)


def _charges(grid: Grid, weighing: Weighing, sure: list[int]) -> list[int]:
    """An invoice's tax and carriage: a few rows between its only subtotal and its total."""
    inner = [row for row in sure if row < weighing.end]
    if len(inner) != 1 or weighing.end not in sure:
        return []
    rows = range(inner[0] + 1, weighing.end)
    are_charges = (
        len(rows) <= _MOST_CHARGES
        and any(each.sums(inner[0], 0, inner[0]) for each in weighing.amounts)
        and all(len(grid.row(row).filled) < 3 for row in rows)
        and len(grid.row(0).filled) > 2
    )
    return list(rows) if are_charges else []


def _doubt_what_follows(
    grid: Grid, weighing: Weighing, sure: list[int], kept: set[int], account: Account
) -> None:
    """Warn of rows after the total of all above, unless a later total shows them to be items."""
    first, evidence = sure[0], weighing.evidence
    rows = [row for row in range(first + 1, len(grid))[: _MOST_AFTER + 1] if row not in sure]
    if not 0 < len(rows) <= _MOST_AFTER or not first or kept.intersection(rows):
        return
    later = [row for row in sure[1:] if evidence[row].word != "statistic"]
    columns = [each.leaving_out(sure) for each in weighing.amounts if each.has(first)]
    again = [each for each in columns if each.sums(first, first + 1, len(grid))]
    if len(again) > len(columns) / 2 and len(rows) > 1:
        fact = f"The rows at {{}} add up to the total above them, so they may repeat it; {_TWICE}"
        assume_kept(grid, rows, fact, account)
    elif not later and evidence[first].word == "total":
        assume_kept(grid, rows, "Kept {}, after the total, which doesn't count them", account)


def _tell_set_aside(
    grid: Grid, sure: list[int], evidence: dict[int, Evidence], account: Account
) -> None:
    if not sure:
        return
    account.briefs.append(f"{count(len(sure), 'totals row')} set aside")
    account.detected["totals"] = grid.lines[sure[-100:]].tolist()
    groups: dict[tuple[str, bool, bool], list[int]] = {}
    for row in sure:
        groups.setdefault(_how_sure(evidence[row]), []).append(row)
    for (fact, settled, warns), rows in groups.items():
        set_aside(grid, rows, fact, account, settled=settled, warns=warns)


def _how_sure(each: Evidence) -> tuple[str, bool, bool]:
    """What to say of a row that is set aside, whether that is settled, and whether to warn."""
    if each.word in ("statistic", "none") and not (each.word == "none" and each.proof):
        return "Set aside {}, which summarise the rows above", each.weight > SURE, False
    if each.has_numbers and not each.proof:
        return "Set aside the totals at {}, though they are not the sums of the rows", False, True
    # "Colgate Total, 3" under 1 and 2 looks just like "Total sales, 3".
    may_be_name = each.word == "phrase" and each.proof < 3 and not each.has_peers
    if may_be_name and not (each.is_sparse or each.is_misplaced):
        return "Set aside {} as a total, though it may add up by chance", False, True
    return (
        "Set aside the totals at {}",
        each.word != "none" or each.proof > 2 or each.is_wordless,
        False,
    )


def _tell_names(grid: Grid, weighing: Weighing, decided: set[int], account: Account) -> None:
    """Record the close calls among the rows that were kept without a warning."""
    left = {row: each for row, each in weighing.evidence.items() if row not in decided}
    # A last total that adds up with these rows among its items shows that they are items.
    are_counted = any(
        each.proof > 1
        for row, each in weighing.evidence.items()
        if row >= weighing.end and row in decided
    )
    for settled in (True, False):
        rows = [
            row
            for row, each in left.items()
            if (row in weighing.labels or each.is_after_gap) and each.has_numbers
            if settled
            == (are_counted or each.has_details or (each.weight < 1 and not each.is_after_gap))
        ]
        if rows:
            fact = "Kept {} as data, as too little marks them as totals"
            assume_kept(grid, rows, fact, account, warns=False, settled=settled)


def _doubt_parts(grid: Grid, weighing: Weighing, decided: set[int], account: Account) -> bool:
    """Warn of "of which" rows, and of subtotals that only a last total reveals."""
    rows = sorted({*weighing.parts, *weighing.subtotals} - decided)
    if rows and weighing.amounts:
        fact = f"Kept {{}}, which seem to be totals, subtotals or parts of other rows; {_TWICE}"
        assume_kept(grid, rows, fact, account)
    return bool(rows)


def _doubt_subtotals(amounts: list[Amounts], grid: Grid, account: Account) -> None:
    for each in amounts[:20]:
        if rows := each.unlabelled_subtotals(SMALL):
            account.note(
                f"Subtotals seem to be mixed among the items: in {quoted(each.name)}, "
                f"{len(rows):,} or more rows are the sums of rows beside them, so a sum over all "
                "rows would count some twice",
                mend=f"See {account.places(grid.lines[rows].tolist())}.",
                warns=True,
                columns=[column.name for column in amounts],
            )
            return
