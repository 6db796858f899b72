"""Sources that come with their types: Parquet files and DataFrames."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from workings.core.errors import UsageError
from workings.tables.cells import Native, column_of
from workings.tables.layout.grid import Grid, column_names
from workings.tables.names import sql_name, sql_path
from workings.tables.options import Options
from workings.tables.readers.source import MB, Source, check_shape, too_large
from workings.tables.table import Account, listed
from workings.tables.types.columns import typed_frame

_PLAIN = re.compile(r"BOOLEAN|U?(TINY|SMALL|BIG)INT|U?INTEGER|DOUBLE|VARCHAR|DATE|TIMESTAMP[\w ]*")


@contextmanager
def parquet_connection() -> Iterator[Any]:
    """DuckDB, for our own statements only, kept from fetching extensions."""
    import duckdb

    settings: dict[str, Any] = {
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
    }
    try:
        with duckdb.connect(config=settings) as connection:
            connection.execute("SET enable_progress_bar = false; SET TimeZone = 'UTC'")
            yield connection
    except duckdb.Error as error:
        why = str(error).splitlines()[0][:150]
        raise UsageError(f"it is damaged, or is not Parquet ({why}). Export it again.") from error


def parquet_scan(path: str | Path) -> str:
    return f"read_parquet({sql_path(path)}, hive_partitioning = false)"


def parquet_size(connection: Any, path: Path) -> tuple[int, int]:
    """The rows and unpacked bytes that a file declares."""
    name = sql_path(path)
    (rows,) = connection.execute(f"SELECT num_rows FROM parquet_file_metadata({name})").fetchall()[
        0
    ]
    query = f"SELECT sum(total_uncompressed_size) FROM parquet_metadata({name})"
    return rows, connection.execute(query).fetchall()[0][0] or 0


def read_parquet(
    source: Source, options: Options, account: Account, *, limit: int | None = None
) -> pd.DataFrame:
    if source.data is not None:
        raise UsageError("Parquet can't be read from a pipe. Save it to a file first.")
    account.briefs.append("Parquet")
    path = source.path.resolve()
    with parquet_connection() as connection:
        relation = connection.sql(f"FROM {parquet_scan(path)}")
        types = dict(zip(relation.columns, map(str, relation.types), strict=True))
        rows, size = parquet_size(connection, path)
        check_shape(limit or rows, len(types), options.max_file_mb)
        if size > options.max_file_mb * MB and not limit:
            raise too_large(f"it unpacks to over {options.max_file_mb:,g} MB")
        chosen = ", ".join(f"{_exactly(sql_name(n), t)} AS {sql_name(n)}" for n, t in types.items())
        relation = relation.project(chosen)
        frame: pd.DataFrame = (relation.limit(limit) if limit else relation).df()
    for name, kind in types.items():
        frame[name] = _usual_type(frame[name], kind)
    if others := [
        n
        for n, t in types.items()
        if not re.fullmatch(rf"{_PLAIN.pattern}|FLOAT|DECIMAL[(\d,)]+", t)
    ]:
        account.note(f"Lists, records and other special types became text in {listed(others)}")
    return _retyped(frame, options, account)


def _exactly(column: str, kind: str) -> str:
    if _PLAIN.fullmatch(kind):
        return column
    if kind == "FLOAT":  # through text, so that 0.1 doesn't become 0.10000000149
        return f"{column}::VARCHAR::DOUBLE"
    if re.search(r"^(STRUCT|MAP)|\]$", kind):
        return f"to_json({column})::VARCHAR"
    short_decimal = re.fullmatch(r"DECIMAL\((\d|1[0-5]),[1-9]\d*\)", kind)
    return f"{column}::DOUBLE" if short_decimal else f"{column}::VARCHAR"


def _usual_type(series: "pd.Series[Any]", kind: str) -> "pd.Series[Any]":
    if re.fullmatch(r"DECIMAL[(\d,)]+", kind) and series.dtype.kind != "f":
        types = {"value": "integer" if kind.endswith(",0)") else "decimal"}
        grid = Grid(["value"], [_cells(series)], np.arange(len(series), dtype=np.int32))
        return typed_frame(grid, Options(decimal=".", types=types), Account())["value"]
    if series.dtype.kind in "iu" and kind != "UBIGINT":  # narrow integers overflow in a product
        return series.astype("Int64" if series.hasnans else "int64")
    return series.astype("str") if series.dtype == object else series


def adopt_frame(given: pd.DataFrame, options: Options, account: Account) -> pd.DataFrame:
    """A caller's frame with its types as they are, plain names, and any index as columns."""
    check_shape(0, given.shape[1], options.max_file_mb)
    account.briefs.append("DataFrame")
    frame = given.copy(deep=False)
    labels = [label if isinstance(label, tuple) else (label,) for label in frame.columns]
    names = [" ".join(filter(None, map(str, label))) for label in labels]
    if any(frame.index.names) or (frame.index.dtype.kind not in "iu" and len(frame)):
        levels = ["index" if name is None else str(name) for name in frame.index.names]
        account.note(
            f"The index became {'columns' if levels[1:] else 'a column'}: {listed(levels)}"
        )
        frame = frame.set_axis(range(len(names)), axis=1).reset_index(allow_duplicates=True)
        names = levels + names
    frame = frame.set_axis(column_names(names, account), axis=1).reset_index(drop=True)
    return _retyped(frame, options, account)


def frame_hash(frame: pd.DataFrame) -> str:
    digest = hashlib.sha256()
    for name, series in frame.items():
        digest.update(f"{name}\0{series.dtype}\0".encode(errors="replace"))
        values = series.map(repr) if series.dtype == object else series
        digest.update(pd.util.hash_pandas_object(values, index=False).to_numpy().tobytes())
    return digest.hexdigest()


def _retyped(frame: pd.DataFrame, options: Options, account: Account) -> pd.DataFrame:
    """Read again, as a file's cells would be, the columns that `types` names."""
    if not options.types:
        return frame
    account.unit = "row"
    names = [name for name in frame.columns if name in options.types]
    lines = np.arange(1, len(frame) + 1, dtype=np.int32)
    grid = Grid(names, [_cells(frame[name]) for name in names], lines)
    for name, series in typed_frame(grid, options, account, known=list(frame.columns)).items():
        frame[name] = series
    return frame


def _cells(series: "pd.Series[Any]") -> Any:
    def text(value: Any) -> str:
        return Native(value) if isinstance(value, int | float | Decimal) else str(value).strip()

    pairs = zip(series.tolist(), series.isna().tolist(), strict=True)
    return column_of(["" if absent else text(value) for value, absent in pairs])
