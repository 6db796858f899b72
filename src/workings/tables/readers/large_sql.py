"""SQL that reads a CSV file's cells as the reader would, or fails at one that it can't."""

import pandas as pd

from workings.tables import cells
from workings.tables.cells import Row
from workings.tables.names import sql_name, sql_text
from workings.tables.options import Options
from workings.tables.profiles import profile
from workings.tables.readers.dialect import Dialect
from workings.tables.table import Account, DateForm, NumberForm

_SPARE_PLACES = 2
_FORMATS = {
    "dmy": ("%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y", "%d %b %Y", "%d-%b-%Y"),
    "mdy": ("%m/%d/%Y", "%m.%d.%Y", "%m-%d-%Y", "%b %d, %Y"),
    "ymd": ("%Y/%m/%d",),
}


def csv_scan(
    path: str, dialect: Dialect, encoding: str, skip: int, width: int, *, pad: bool
) -> str:
    """All fields as text, with nothing left for DuckDB to guess. Short rows fail without `pad`."""
    columns = ", ".join(f"'c{at}': 'VARCHAR'" for at in range(width))
    return (
        f"read_csv({path}, auto_detect = false, header = false, skip = {skip}, "
        f"delim = {sql_text(dialect.separator)}, quote = '\"', "
        f"escape = {sql_text(dialect.escape or chr(34))}, encoding = '{encoding}', "
        f"columns = {{{columns}}}, strict_mode = true, hive_partitioning = false, "
        "compression = 'none', buffer_size = 4194304, "
        f"null_padding = {pad})"
    )


def typed_query(
    scan: str,
    sample: pd.DataFrame,
    places: dict[str, int],
    foot: list[Row],
    options: Options,
    account: Account,
) -> str:
    """Select each column with its type, from the rows that are not blank or in `foot`."""
    columns = []
    for column in profile(sample).columns:
        cell = f"trim(c{places[column.name]})"
        form = account.forms.get(column.name)
        if isinstance(form, NumberForm):
            scale = 0 if column.kind == "integer" else (column.places or 12) + _SPARE_PLACES
            value = _number(cell, form, scale, column.name)
        elif isinstance(form, DateForm):
            value = _date(cell, form, column.name)
        else:
            spellings = () if options.types.get(column.name) == "text" else cells.MISSING_IN_TEXT
            value = f"CASE WHEN {_among(cell, ('', *spellings))} THEN NULL ELSE {cell} END"
        if options.missing:
            value = f"CASE WHEN {_among(cell, options.missing)} THEN NULL ELSE {value} END"
        columns.append(f"{value} AS {sql_name(column.name)}")
    fields = [f"c{at}" for at in places.values()]
    tests = [f"coalesce({', '.join(fields)}) IS NOT NULL", *map(_is_not, foot)]
    return f"SELECT {', '.join(columns)} FROM {scan} WHERE {' AND '.join(tests)}"


def _among(cell: str, texts: tuple[str, ...]) -> str:
    return f"{cell} IN ({', '.join(map(sql_text, texts))})"


def _is_not(row: Row) -> str:
    filled = [(at, cell) for at, cell in enumerate(row.cells) if cell][:3]
    return (
        "(" + " OR ".join(f"trim(c{at}) IS DISTINCT FROM {sql_text(c)}" for at, c in filled) + ")"
    )


def _otherwise(cell: str, name: str, kind: str) -> str:
    """The end of a CASE: missing, or an error. It quotes no cell, as a model may see it."""
    missing = f"(?i){cells.MISSING.pattern}|{cells.SPREADSHEET_ERROR.pattern}"
    message = (
        f"The column {name} has a cell that is not {kind}, unlike those sampled. "
        "Give the column's type with --type, or the spelling with --missing."
    )
    return (
        f"WHEN {cell} IS NULL OR regexp_full_match({cell}, {sql_text(missing)}) THEN NULL "
        f"ELSE error({sql_text(message)}) END"
    )


def _number(cell: str, form: NumberForm, scale: int, name: str) -> str:
    """DuckDB rounds in a cast, so the pattern admits no more places than the type holds."""
    is_percent = form.unit == "%"
    places = max(scale - 2 * is_percent, 0)
    group = "[, ']" if form.mark == "." else "[. ']"
    fraction = rf"(?:[{form.mark}]\d{{0,{places}}}0*)?"
    body = rf"(?:0|[1-9]\d*|[1-9]\d{{0,2}}(?:{group}\d{{3}})+){fraction}"
    kind = f"DECIMAL({18 if scale <= 6 else 38}, {scale})" if scale else "BIGINT"
    bare = f"trim(replace({cell}, {sql_text(form.unit)}, ''))" if form.unit else cell
    pattern = sql_text(rf"[-+]? ?{body}|{body}-|\( ?{body} ?\)")
    digits = f"replace(regexp_replace({cell}, '[^0-9{form.mark}]', '', 'g'), ',', '.')"
    if "." in form.unit:
        digits = digits.replace(cell, bare, 1)
    sign = f"CASE WHEN regexp_matches({cell}, '[-(]') THEN '-' ELSE '' END"
    value = f"({sign} || {digits} || '{'e-2' * is_percent}')::{kind}"
    fits = f"regexp_full_match({bare}, {pattern})"
    if is_percent:
        fits += f" AND contains({cell}, '%')"
    plain = rf"-?(?:0|[1-9]\d*){fraction}"
    quick = f"WHEN regexp_full_match({cell}, '{plain}') THEN {cell}::{kind} "
    what = f"a number with at most {places} decimal places" if scale else "a whole number"
    return (
        f"CASE {quick * (form.mark == '.' and not is_percent)}"
        f"WHEN {fits} THEN {value} {_otherwise(cell, name, what)}"
    )


def _date(cell: str, form: DateForm, name: str) -> str:
    days = dict.fromkeys((*_FORMATS[form.order], *_FORMATS["ymd"]))
    formats = [f"{day}{time}" for time in ("", " %H:%M:%S", " %H:%M", " %I:%M %p") for day in days]
    parsed = f"try_strptime({cell}, [{', '.join(map(sql_text, formats))}])"
    iso = sql_text(r"\d{4}-\d\d-\d\d(?:[T ][\d:.]+Z?)?")
    return (
        f"CASE WHEN regexp_full_match({cell}, {iso}) THEN {cell}::TIMESTAMP "
        f"WHEN regexp_matches({cell}, '\\d{{4}}') AND {parsed} IS NOT NULL THEN {parsed} "
        + _otherwise(cell, name, "a date in a form that SQL reads")
    )
