"""Private: writing a value as text, as JSON and its kin, as a table, or into a template.

Read `text.py` first.
"""

from workings.formats.artifacts import file_notes, safe_artifacts
from workings.formats.data import as_data
from workings.formats.display import (
    answer_text,
    as_shown,
    displayed,
    grouped,
    grouped_columns,
    reads_in_groups,
    value_with_cents,
    with_tables,
)
from workings.formats.documents import FORMATS, as_markdown
from workings.formats.downloads import MEDIA_TYPES, answer_file, table_file, units_of
from workings.formats.figures import FIGURE_ENDING, FIGURE_TYPE, checked_figure, is_figure
from workings.formats.floats import without_noise
from workings.formats.grid import Grid, as_grid, holds_tables, is_tabular
from workings.formats.lineage import lineage_text, rows_text
from workings.formats.schema_text import describe_schema, shape_of
from workings.formats.summaries import summary
from workings.formats.templates import check_template, fill_template
from workings.formats.text import (
    as_text,
    brief,
    call_text,
    cell_text,
    inert,
    is_number,
    laid_out,
    named_grids,
    numeric_columns,
    row_texts,
)
from workings.formats.workbooks import (
    EXCEL_CHARACTERS,
    EXCEL_ROWS,
    as_sheets,
    as_workbook,
    sheet_names,
)

__all__ = [
    "EXCEL_CHARACTERS",
    "EXCEL_ROWS",
    "FIGURE_ENDING",
    "FIGURE_TYPE",
    "FORMATS",
    "MEDIA_TYPES",
    "Grid",
    "answer_file",
    "answer_text",
    "as_data",
    "as_grid",
    "as_markdown",
    "as_sheets",
    "as_shown",
    "as_text",
    "as_workbook",
    "brief",
    "call_text",
    "cell_text",
    "check_template",
    "checked_figure",
    "describe_schema",
    "displayed",
    "file_notes",
    "fill_template",
    "grouped",
    "grouped_columns",
    "holds_tables",
    "inert",
    "is_figure",
    "is_number",
    "is_tabular",
    "laid_out",
    "lineage_text",
    "named_grids",
    "numeric_columns",
    "reads_in_groups",
    "row_texts",
    "rows_text",
    "safe_artifacts",
    "shape_of",
    "sheet_names",
    "summary",
    "table_file",
    "units_of",
    "value_with_cents",
    "with_tables",
    "without_noise",
]
