"""What to add to the errors that programs about tables most often make."""

import difflib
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
        return " ".join(filter(None, (_columns_of(each, message) for each in loaded[:5])))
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


def _columns_of(table: InputTable, message: str) -> str:
    """All of them or, of a wide table, those most like the name that the error quotes."""
    names, which = [column.name for column in table.profile.columns], "columns"
    if len(names) > _MOST_COLUMNS:
        wanted = "".join(re.findall("'([^']{1,200})'", message)[-1:]).casefold()
        by_case = {name.casefold(): name for name in names}
        names = [by_case[each] for each in difflib.get_close_matches(wanted, by_case, n=5)]
        which = "nearest columns"
    listed = ", ".join(f"`{name}`" for name in names)
    return listed and f"The {which} of `{table.input.name}` are {listed}."
