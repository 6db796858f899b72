"""Private: a question's tables, files, documents and databases, as a program and a model see them.

Read `attachments.py`, which says what a path is, and then `sources.py`.
"""

from workings.checks import Uses, uses_of
from workings.inputs.attachments import (
    Attachment,
    Named,
    as_arguments,
    attach,
    named_apart,
    tables_in,
)
from workings.inputs.contents import free_name
from workings.inputs.databases.database import file_engine
from workings.inputs.databases.schema import Relation
from workings.inputs.definitions.file import (
    ApprovedAnswer,
    Definitions,
    Term,
    parse_definitions,
    read_definitions,
    with_approved,
    with_term,
    without_approved,
)
from workings.inputs.definitions.selection import shown_for
from workings.inputs.documents.reading import Document
from workings.inputs.line_numbers import line_numbers
from workings.inputs.opening import open_sources
from workings.inputs.prelude.builder import (
    GIVEN_NAMES,
    POSTGRES_TOOL,
    ROWS_TOOL,
    engine_of,
    frames_for_sql,
    needs_prelude,
    prelude,
    prelude_source,
    quoted_name,
    with_prelude_inlined,
)
from workings.inputs.questions import read_questions
from workings.inputs.sessions import DataSession
from workings.inputs.sources import Sources
from workings.inputs.tables import InputTable

__all__ = [
    "GIVEN_NAMES",
    "POSTGRES_TOOL",
    "ROWS_TOOL",
    "ApprovedAnswer",
    "Attachment",
    "DataSession",
    "Definitions",
    "Document",
    "InputTable",
    "Named",
    "Relation",
    "Sources",
    "Term",
    "Uses",
    "as_arguments",
    "attach",
    "engine_of",
    "file_engine",
    "frames_for_sql",
    "free_name",
    "line_numbers",
    "named_apart",
    "needs_prelude",
    "open_sources",
    "parse_definitions",
    "prelude",
    "prelude_source",
    "quoted_name",
    "read_definitions",
    "read_questions",
    "shown_for",
    "tables_in",
    "uses_of",
    "with_approved",
    "with_prelude_inlined",
    "with_term",
    "without_approved",
]
