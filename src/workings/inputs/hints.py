"""What to add to the errors that programs about tables most often make."""

import re
from collections.abc import Sequence

from workings.core.runs import Run
from workings.inputs.tables import InputTable

_MOST_COLUMNS = 40


def hint_for(run: Run, tables: Sequence[InputTable], engine: str | None) -> str:
    """A sentence for the model that says how to get at the data, or nothing."""
    message = (run.error or "").partition("\n")[0]
    loaded = [each for each in tables if each.frame is not None]
    if re.search("No module named '(matplotlib|plotly)", message):
        return """Charts need the 'charts' extra: pip install ".[charts]"."""
    if run.error_type in ("FileNotFoundError", "NameError") and (loaded or engine):
        ways = [f"The table `{each.input.name}` is already loaded." for each in loaded[:10]]
        return " ".join([*ways, *["Call `query` to run SQL."] * bool(engine)])
    if run.error_type == "KeyError" or re.search("'DataFrame' object has no attribute", message):
        return " ".join(map(_columns_of, loaded[:5]))
    return ""


def hint_without_pandas(run: Run, names: Sequence[str]) -> str:
    """The same, where the data is reached through `query` alone."""
    message = (run.error or "").partition("\n")[0]
    if re.search(r"operand.*(Decimal.*float|float.*Decimal)", message):
        return "Wrap the float in `as_decimal`."
    is_about_frames = run.error_type == "NameError" or re.search("pandas|numpy|list", message)
    if is_about_frames and "query" in names:
        return "There is no pandas here. `query(sql)` reads the data, and returns a list of dicts."
    return ""


def _columns_of(table: InputTable) -> str:
    names = [f"`{column.name}`" for column in table.profile.columns]
    if len(names) > _MOST_COLUMNS:
        return ""
    return f"The columns of `{table.input.name}` are {', '.join(names)}."
