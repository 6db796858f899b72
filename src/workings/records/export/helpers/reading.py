from typing import Any


def _read_table(
    path: str, columns: dict[str, tuple[str, str]], *, above: int, below: int, **source: Any
) -> Any:
    """Read the rows between those `above` and `below`. Each column has a form and a type."""
    import pandas

    rows = _rows(path, **source)
    rows = [row for row in rows[above : len(rows) - below] if any(row)]
    return pandas.DataFrame(
        {
            name: _column([row[n] if n < len(row) else "" for row in rows], form, dtype)
            for n, (name, (form, dtype)) in enumerate(columns.items())
        }
    )


def _rows(path: str, encoding: str = "", separator: str = "", sheet: str = "") -> list[list[str]]:
    if sheet:
        from python_calamine import CalamineWorkbook

        cells = CalamineWorkbook.from_path(path).get_sheet_by_name(sheet).to_python()
        return [[str(cell).strip() for cell in row] for row in cells]
    import csv

    with open(path, encoding=encoding, newline="") as file:
        return [[cell.strip() for cell in row] for row in csv.reader(file, delimiter=separator)]


def _column(cells: list[str], form: str, dtype: str) -> Any:
    """`form` is "text", a sample number such as "1.234,5", or a date's format."""
    import re
    from decimal import Decimal

    import pandas

    def number(cell: str) -> Any:
        if not (found := re.fullmatch(r"([^\d.,]*)([\d.,'’\s]+(?:[eE][-+]?\d+)?)(\D*)", cell)):
            raise ValueError(f"{cell!r} is not a number like {form}")
        mark = "," if ",5" in form else "."
        value = Decimal(re.sub(rf"[^\deE+\-{mark}]", "", found[2]).replace(mark, "."))
        value = value.copy_negate() if re.search(r"[-−(]", found[1] + found[3]) else value
        value = value / 100 if form.endswith("%") else value
        if "int" in dtype.lower() and value == int(value):
            return int(value)
        return value if dtype == "object" else float(value)

    if form == "text":
        return pandas.Series([cell or None for cell in cells], dtype=dtype)
    blank = ("", "-", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none")
    present = [None if cell.lower() in blank else cell for cell in cells]
    if dtype.startswith("datetime"):
        return pandas.Series(pandas.to_datetime(pandas.Series(present), format=form), dtype=dtype)
    return pandas.Series([cell and number(cell) for cell in present], dtype=dtype)
